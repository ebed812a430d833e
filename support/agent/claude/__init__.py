from support.agent.claude.client import Unavailable, compose

__all__ = ["Unavailable", "compose"]
