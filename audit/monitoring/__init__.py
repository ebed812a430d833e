"""Collects the checks and metrics that each app registers in its `health.py`."""
