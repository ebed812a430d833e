"""Counterhand as an agent to be measured.

A turn stores the message or the button press, and then does all that a worker does for it.
"""

import re
from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.utils import timezone

from audit.models import Event
from audit.trail.events import SYSTEM
from audit.trail.sealer import seal_events
from orders.imports.store_file import StoreFile
from orders.port import get_store
from orders.search import vectors
from support.agent.worker import work_on
from support.conversations import customer
from support.identity.verification import Identity
from support.models import Author, Control, Conversation, Proof, Status
from support.policy.versions import change_policy
from support.tools.actions import pending_card
from support.uploads.files import load_store
from tests.benchmarks.peers.journeys import CONFIRM, SCRIPT
from tests.benchmarks.peers.measuring import Agent
from tests.benchmarks.peers.our_shop import catalogue, shopper


class Counterhand(Agent):
    def __init__(self):
        self.path = settings.DATABASES["default"]["NAME"]
        load_store(StoreFile.model_validate(catalogue()))
        vectors.store_vectors(seconds=60)
        # Every journey's refund goes to one address, which would soon need staff.
        change_policy(actor=SYSTEM, mode="full", refund_per_customer=10**6, refund_per_day=10**6)
        self.shoppers = 0

    def begin(self, name):
        """A new customer each time, because a journey uses its orders up."""
        self.shoppers += 1
        self.prefix = f"{self.shoppers}A"
        load_store(StoreFile.model_validate({"currency": "USD"} | shopper(name, self.prefix)))
        now = timezone.now()
        identity = Identity(get_store().get_customer(name), Proof.JWT, now, now + timedelta(days=1))
        self.conversation, _ = customer.start_conversation(identity=identity, client_address=name)
        vectors._embed_query.cache_clear()  # real customers do not repeat each other word for word

    def turn(self, name, text):
        conversation = self.conversation
        if text == CONFIRM:
            customer.confirm_action(conversation_id=conversation.id, action_id=self.card.id)
        else:
            customer.post_message(
                conversation_id=conversation.id,
                client_id=uuid4(),
                text=re.sub(r"A(?=100\d)", self.prefix, text),
                seen=conversation.last_seq,
            )
        work_on(conversation.id)

    def check(self, name, text, reply):
        seal_events()  # after every turn, which is the most that seals can weigh
        before = self.conversation
        now = self.conversation = Conversation.objects.get(pk=before.id)
        replies = now.messages.filter(seq__gt=before.last_seq, author=Author.AGENT)
        reply = "\n".join(message.text for message in replies).replace(self.prefix, "A")
        assert (now.control, now.due_at, now.degraded) == (Control.AGENT, None, ""), (text, reply)
        if text == CONFIRM:
            assert now.actions.get(pk=self.card.id).status == Status.DONE, reply
            assert reply
            return
        step, self.card = SCRIPT[text], pending_card(now)
        reading = Event.objects.filter(conversation=now.id, name="message.read").latest("id")
        assert reading.data["reader"] == "claude", f"the embedded reader took {text!r}"
        assert step.shows in reply, (text, reply)
        assert (self.card and self.card.tool) == step.proposes, (text, reply)
