"""What each app registers about backups: its secrets, its removals and its steps after a restore."""
