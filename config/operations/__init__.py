"""Runs a server day to day: probes, logs, shutdown and backups."""
