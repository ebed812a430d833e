from support.admin import conversations, help, policy, widget

__all__ = ["conversations", "help", "policy", "widget"]
