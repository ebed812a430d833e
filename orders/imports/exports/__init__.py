"""Reads Shopify's CSV exports."""
