"""A fourth store, with one of each part that a store package can have."""
