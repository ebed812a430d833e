"""What a shop reports and Counterhand cannot simply take. Each becomes a task for staff."""
