"""Django's SQLite backend, with the pool that its PostgreSQL backend has."""
