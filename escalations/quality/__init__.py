"""The dashboard, reviews and bad cases."""
