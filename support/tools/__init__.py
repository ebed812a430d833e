# Importing the declarations is what registers them.
from support.tools import reads, remote, writes

__all__ = ["reads", "remote", "writes"]
