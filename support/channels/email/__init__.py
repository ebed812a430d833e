"""Sends e-mail to customers and staff."""
