"""Guards for what the database stores: values, times, and work after a commit."""
