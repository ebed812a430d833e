"""Finds, exports and erases what conversations hold on a person."""
