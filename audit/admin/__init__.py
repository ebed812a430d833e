"""Admin behaviour that every app's pages share."""
