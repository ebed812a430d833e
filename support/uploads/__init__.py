"""Imports the files that staff upload in the admin."""
