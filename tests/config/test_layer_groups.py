import asyncio

from config.layer import Layer


async def joined(layer, *groups):
    channel = await layer.new_channel()
    for group in groups:
        await layer.group_add(group, channel)
    return channel


def test_events_reach_only_a_groups_sockets_and_in_order():
    async def check():
        layer = Layer()
        both, one = await joined(layer, "a", "b"), await joined(layer, "b")
        waiting = asyncio.create_task(layer.receive(one))
        await asyncio.sleep(0)
        for group in ("a", "b", "empty"):
            await layer.group_send(group, {"type": group})
        assert [await layer.receive(both), await layer.receive(both)] == [
            {"type": "a"},
            {"type": "b"},
        ]
        assert await waiting == {"type": "b"}

    asyncio.run(asyncio.wait_for(check(), 5))


def test_a_socket_that_does_not_read_holds_up_no_other_and_leaves_nothing_behind():
    async def check():
        layer = Layer()
        stalled, reading = await joined(layer, "inbox"), await joined(layer, "inbox")
        for number in range(layer.capacity + 5):
            await layer.group_send("inbox", {"number": number})
            assert await layer.receive(reading) == {"number": number}
        assert layer.queues[stalled].qsize() == layer.capacity
        for channel in (stalled, reading):
            await layer.group_discard("inbox", channel)
        assert (layer.groups, dict(layer.queues)) == ({}, {})

    asyncio.run(asyncio.wait_for(check(), 5))
