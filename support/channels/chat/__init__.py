"""The chat: its API, its socket and its widget."""
