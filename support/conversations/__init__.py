"""Stores a conversation's messages, and decides who may work on it."""
