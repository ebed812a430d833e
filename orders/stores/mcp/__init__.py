"""A shop's own MCP servers as the store, and a reference server."""
