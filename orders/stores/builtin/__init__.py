"""The default store, in Counterhand's own database."""
