"""Searches products and articles by their words and their meaning."""
