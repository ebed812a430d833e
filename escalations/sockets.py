from support.api.sockets import ConversationSocket as InboxSocket

__all__ = ["InboxSocket"]
