"""Writes a backup, and restores one."""
