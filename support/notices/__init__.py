"""Tells customers and staff of what happens outside a conversation."""
