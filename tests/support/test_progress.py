"""The line that tells a customer what the agent is doing."""

import asyncio
import json
from uuid import uuid4

from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator

from support.channels.chat.sockets import ConversationSocket
from support.conversations import live
from support.conversations.customer import start_conversation


async def listen(conversation, **first):
    route = {"kwargs": {"conversation_id": conversation.id}}
    scope = {"type": "websocket", "headers": [], "url_route": route}
    socket = ApplicationCommunicator(ConversationSocket.as_asgi(), scope)
    await socket.send_input({"type": "websocket.connect"})
    await socket.send_input({"type": "websocket.receive", "text": json.dumps(first)})
    for _ in ("accepted", "the transcript, or closed"):
        await socket.receive_output(10)
    return socket


def test_progress_reaches_only_that_conversations_sockets_that_asked_for_it(
    committed_shop, monkeypatch
):
    mine, token = start_conversation(identity=None, client_address="a")
    other, other_token = start_conversation(identity=None, client_address="b")

    async def play():
        monkeypatch.setattr(live, "_loop", asyncio.get_running_loop())
        asked = await listen(mine, token=token, progress=True)
        deaf = [
            await listen(mine, token=token),
            await listen(mine, token=other_token, progress=True),
            await listen(other, token=other_token, progress=True),
        ]
        live.show_progress(mine.id, "Checking your order…")
        frame = json.loads((await asked.receive_output(10))["text"])
        assert frame == {"type": "progress", "text": "Checking your order…"}
        assert all([await socket.receive_nothing() for socket in deaf])

    async_to_sync(play)()
    assert not mine.messages.exists()


def test_a_broken_channel_layer_does_not_stop_the_turn(settings, caplog):
    settings.CHANNEL_LAYERS = {}
    live.show_progress(uuid4(), "Checking…")
    assert "Progress could not be sent" in caplog.text
