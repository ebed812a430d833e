"""Finds, exports and erases personal data."""
