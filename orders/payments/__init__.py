"""Charges and refunds through Stripe."""
