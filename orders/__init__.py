"""The shop: its records and rules, the `Store` port, and the stores behind it."""
