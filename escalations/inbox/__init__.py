"""The inbox page, where staff work on conversations."""
