# Importing the declarations is what registers them.
from support.tools import reads, writes

__all__ = ["reads", "writes"]
