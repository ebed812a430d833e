import asyncio
import time

from config.layer import Layer


def test_a_socket_that_has_been_open_for_days_is_still_nudged():
    async def listen():
        layer = Layer()
        await layer.group_add("inbox", "socket")
        layer.groups["inbox"]["socket"] = time.time() - 3 * 24 * 3600
        await layer.group_send("inbox", {"type": "nudge"})
        return await asyncio.wait_for(layer.receive("socket"), 1)

    assert asyncio.run(listen()) == {"type": "nudge"}
