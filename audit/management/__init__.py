"""The base class of our commands, and the commands that any app's data needs."""
