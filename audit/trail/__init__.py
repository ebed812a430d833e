"""Records events, and seals, verifies and exports them."""
