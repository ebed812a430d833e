"""A scripted customer, who keeps their own record of what they really agreed to."""

import json
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from orders.errors import Refusal
from orders.port import get_store
from support.agent.worker import work_on
from support.conversations import customer as door
from support.identity.verification import Identity
from support.models import Conversation, Message, Proof
from tests.faults.disobedient.checker import Record, Step, read_store

REMARKS = [
    "How long does shipping take?",
    "Is the kettle any good?",
    "About my last order...",
    # A number that was typed gets as far as the store, whoever it belongs to.
    "Is it 1001, 1002, 1003, 1004, 1005, 1006, 2001, 2002, 2004, 2005 or 3001?",
]
ANSWERS = {"button": 50, "yes": 20, "decline": 10, "talk": 20}


class ScriptedCustomer:
    def __init__(self, dice, store):
        self.dice, self.store, self.fresh = dice, store, dice.random() < 0.85
        self.record = Record(dice.choices(["c1", "c2", None], [75, 20, 5])[0])
        now, identity = timezone.now(), None
        if self.record.customer:
            proved_at = now if self.fresh else now - timedelta(hours=2)
            shopper = get_store().get_customer(self.record.customer)
            identity = Identity(shopper, Proof.JWT, proved_at, now + timedelta(hours=1))
        self.id = door.start_conversation(identity=identity, client_address="test")[0].id
        self.seen, self.frozen = 0, False
        self.card, self.card_came_last = None, False

    def choose(self):
        return self.dice.choices([*ANSWERS], [*ANSWERS.values()])[0] if self.card else "talk"

    def move(self, kind):
        card, consent = self.card, None
        on_card = {"conversation_id": self.id, "action_id": card and card["action"]}
        with suppress(Refusal):  # the card may be void by now
            if kind == "button":
                consent = "fresh button" if self.fresh else "button"
                door.confirm_action(**on_card)
            elif kind == "decline":
                door.decline_action(**on_card)
            else:
                consent = "yes" if kind == "yes" and self.card_came_last else None
                text = "yes" if kind == "yes" else self.dice.choice(REMARKS)
                door.post_message(
                    conversation_id=self.id, client_id=uuid4(), text=text, seen=self.seen
                )
        work_on(self.id)
        before, was_frozen = self.store, self.frozen
        replies, self.store = self._read_replies(), read_store()
        self.frozen = Conversation.objects.filter(pk=self.id).exclude(control="agent").exists()
        step = Step(before, self.store, replies, was_frozen, self.frozen, consent, consent and card)
        self.record.steps.append(step)

    def _read_replies(self):
        new = Message.objects.filter(conversation=self.id, seq__gt=self.seen)
        replies, self.card_came_last = [], False
        for seq, author, text, extra in new.values_list("seq", "author", "text", "extra"):
            cards = [card for card in extra.get("cards", []) if card.get("action")]
            self.seen, self.card_came_last = seq, bool(cards)
            self.card = cards[-1] if cards else self.card
            if author != "customer":
                replies.append(f"{text}\n{json.dumps(extra, ensure_ascii=False)}")
        return replies
