import asyncio
import json

import pytest
from channels.layers import get_channel_layer

from config.asgi import router
from tests.cast import Chat


def test_a_customer_who_leaves_while_a_frame_is_on_its_way_leaves_nothing_running(committed_shop):
    chat, layer = Chat("c1"), get_channel_layer()
    scope = {"type": "websocket", "path": f"/ws/conversations/{chat.id}/", "headers": []}

    async def send(message):
        if message["type"] == "websocket.send":
            assert layer.groups
            raise OSError  # as an ASGI server says that the client has gone

    async def visit():
        heard = asyncio.Queue()
        heard.put_nowait({"type": "websocket.connect"})
        heard.put_nowait({"type": "websocket.receive", "text": json.dumps({"token": chat.token})})
        with pytest.raises(OSError, match=r"^$"):
            await router(scope, heard.get, send)
        await asyncio.sleep(0)  # cancelled tasks end
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert asyncio.run(visit()) == set()
    assert not layer.groups
