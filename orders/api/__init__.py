"""The shop API, and what every API shares: permissions, parsing and the shape of an error."""
