"""Proves who a customer is, by the shop's JWT or a one-time code."""
