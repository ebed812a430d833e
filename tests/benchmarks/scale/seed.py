"""A few customers' conversations, played through the product, for `copying` to multiply."""

import itertools
from uuid import UUID

from audit.trail.events import SYSTEM
from demo.shop import demo_store
from orders.imports.store_file import StoreFile
from orders.search.vectors import store_vectors
from support.conversations.changes import changing
from support.conversations.handoff import close
from support.models import Conversation
from support.models.widget import ReadMarker
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.benchmarks.peers.our_shop import shopper
from tests.cast import Chat
from tests.escalations.desk import Staff

_numbers = itertools.count(1)


class Shopper(Chat):
    """Has three orders: shipped, paid and delivered, each of a mug and a throw."""

    def __init__(self):
        number = next(_numbers)
        self.name = f"shopper{number}"
        self.shipped, self.paid, self.delivered = (f"{number}100{n}" for n in (1, 2, 3))
        self.file = shopper(self.name, str(number), ("MUG-BLUE", "THROW-GREY"))
        load_store(StoreFile.model_validate({"currency": "USD"} | self.file))
        super().__init__(self.name)


def plant():
    load_store(demo_store().model_copy(update={"customers": [], "orders": []}))
    store_vectors(seconds=60)
    change_policy(actor=SYSTEM, mode="full", refund_per_customer=10**6, refund_per_day=10**6)
    staff = Staff("supervisor")
    for number in range(10):
        chat = Shopper()
        chat.say(f"Where is order {chat.shipped}?")
        chat.say("How long does shipping take?")
        chat.say("Do you have a mechanical keyboard?")
        if number < 2:
            chat.say(f"Please cancel order {chat.paid}")
            chat.confirm()
        elif number == 2:
            chat.say(f"The mug in order {chat.delivered} arrived broken, I want a refund")
            chat.confirm()
        elif number == 3:
            chat.say(f"I want to return the mug in order {chat.delivered}, I changed my mind")
            chat.confirm()
        elif number == 4:
            chat.say("Do you have a branch in Lisbon?")
        chat.say("Thanks")
        if number > 7:
            chat.post("person")
            staff.within(chat, "messages", text="Hello, I can help with that.")
            assert staff.do(chat, "resolve").status_code < 300
            chat.post("rating", score=4)
        else:
            with changing(UUID(chat.id)) as conversation:
                close(conversation)
    for conversation in Conversation.objects.all():  # or each copy would be owed an e-mail
        seq = conversation.last_seq
        ReadMarker.objects.create(conversation=conversation, shown_seq=seq, mailed_seq=seq)
