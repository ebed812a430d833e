"""The admin pages for conversations, articles, the policy and the widget."""

from support.admin import conversations, help, policy, widget

__all__ = ["conversations", "help", "policy", "widget"]
