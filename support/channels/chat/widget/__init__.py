"""The widget's script, and the services behind its features."""
