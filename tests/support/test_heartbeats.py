import asyncio
from uuid import uuid4

from support.channels.chat import sockets
from support.models import Conversation
from tests.cast import Chat


def test_heartbeats_that_fall_due_together_share_one_query(committed_shop, monkeypatch):
    Chat("c1")
    Chat("c2").post("person")
    stored = dict(Conversation.objects.values_list("pk", "revision"))
    trips, in_thread, revisions = [], sockets.in_thread, sockets.Revisions()
    monkeypatch.setattr(sockets, "in_thread", lambda read: trips.append(read) or in_thread(read))

    async def beat():
        leaving, *staying = (
            asyncio.create_task(revisions.of(pk)) for pk in [*stored, *stored, uuid4()]
        )
        await asyncio.sleep(0)
        leaving.cancel()  # a socket that closes meanwhile must not take the others' answer with it
        return await asyncio.gather(*staying)

    assert asyncio.run(beat()) == [*[*stored.values()][1:], *stored.values(), None]
    assert (len(trips), len({*stored.values()})) == (1, 2)
