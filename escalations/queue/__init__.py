"""The rules for escalations and staff tasks, from opening to closing."""
