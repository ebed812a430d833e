"""Imports store files and exports into the built-in store."""
