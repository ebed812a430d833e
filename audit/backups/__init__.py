"""A backup's format, and what each app registers about it. `config.operations` runs them."""
