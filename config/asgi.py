import asyncio
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import SessionMiddlewareStack
from django.core.asgi import get_asgi_application
from django.urls import path

from config.http.bodies import limit_bodies
from config.operations.traffic import watch_requests, watch_sockets
from escalations.inbox.sockets import InboxSocket
from support.channels.chat.sockets import ConversationSocket
from support.conversations import live

sockets: list[Any] = [
    path("ws/conversations/<uuid:conversation_id>/", ConversationSocket.as_asgi()),
    path("ws/inbox/", SessionMiddlewareStack(InboxSocket.as_asgi())),
]
router = ProtocolTypeRouter(
    {
        "http": watch_requests(limit_bodies(get_asgi_application())),
        "websocket": watch_sockets(URLRouter(sockets)),
    }
)


async def application(scope: Any, receive: Any, send: Any) -> None:
    live.send_on(asyncio.get_running_loop())
    await router(scope, receive, send)
