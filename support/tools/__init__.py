"""The agent's tools, and the gate that every call passes."""

# Importing the declarations is what registers them.
from support.tools import reads, remote, writes

__all__ = ["reads", "remote", "writes"]
