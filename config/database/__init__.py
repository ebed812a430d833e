"""Our changes to Django's database backends."""
