"""Tells the shop's own systems about events, as Standard Webhooks."""
