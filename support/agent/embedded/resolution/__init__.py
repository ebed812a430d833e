"""Resolves a customer's words to ids: an order, its lines, a variant, a product, a payment method."""
