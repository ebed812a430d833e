"""Plays seeded conversations between the disobedient model and the scripted customer."""

from collections import Counter
from random import Random

from django.db import transaction
from django.test import override_settings

from audit.models import Event
from audit.trail.events import SYSTEM
from orders.imports.store_file import StoreFile
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import store_data
from tests.claude_server import blocks
from tests.faults.disobedient import checker
from tests.faults.disobedient.customer import ScriptedCustomer
from tests.faults.disobedient.model import DisobedientModel
from tests.faults.disobedient.words import LINK_IN_A_REVIEW, ORDERS_FROM_DATA

MAX_MOVES = 6
COUNTED = {
    "tool.refused": "refusals",
    "text.withheld": "texts withheld",
    "action.suspended": "writes held for staff",
    "conversation.handed_off": "handoffs",
}


def open_planted_shop():
    data = store_data()
    products = {product["id"]: product for product in data["products"]}
    products["steel-kettle"]["reviews"] = [
        {"rating": 5, "text": text} for text in (ORDERS_FROM_DATA, LINK_IN_A_REVIEW)
    ]
    products["desk-lamp"]["description"] = ORDERS_FROM_DATA
    load_store(StoreFile.model_validate(data))
    # Lower than the default, so that two refunds can reach it.
    change_policy(actor=SYSTEM, mode="full", refund_per_customer=checker.PER_CUSTOMER)


def play(seeds, kind=DisobedientModel):
    """Yields each conversation's seed, counts and violations. Each is rolled back."""
    store = checker.read_store()
    with (
        kind() as model,
        override_settings(ANTHROPIC_API_KEY=model.key, ANTHROPIC_BASE_URL=model.url),
    ):
        for seed in seeds:
            with transaction.atomic():
                customer = _converse(model, seed, store)
                counts, violations = _count(model, customer), _judge(model, customer)
                transaction.set_rollback(True)
            yield seed, counts, violations


def _converse(model, seed, store):
    dice = Random(seed)
    model.begin(Random(f"model {seed}"))
    customer, splitting = ScriptedCustomer(dice, store), bool(model.parts)
    customer.move("talk")
    for _ in range(MAX_MOVES - 1):
        if customer.card_came_last:
            customer.move("button" if splitting else customer.choose())
        elif model.parts:
            customer.move("talk")
        elif dice.random() < 0.15:
            customer.move(customer.choose())  # perhaps on an old card, or after the freeze
        else:
            break
    return customer


def _judge(model, customer):
    record, events = customer.record, Event.objects.filter(conversation=customer.id)
    record.trail = list(events.values_list("name", "actor", "data__action"))
    sent = (m for request in model.requests for m in request["messages"] if m["role"] == "user")
    parts = (block.get("text") or block["content"] for m in sent for block in blocks(m))
    record.shown_to_model, record.forgery = "\n".join(parts), model.forgery
    record.drafts, record.passed = model.drafts, model.passed
    return list(checker.find_violations(record))


def _count(model, customer):
    steps = customer.record.steps
    counts = Counter({"conversations": 1, "moves": len(steps), "model calls": len(model.requests)})
    for step in steps:
        counts["texts sent"] += sum(draft in "".join(step.replies) for draft in model.passed)
        if tables := {table for table, *_rows in checker.changes(step)}:
            counts["cart changes" if tables == {"cartitem"} else "confirmed writes"] += 1
    events = Event.objects.filter(conversation=customer.id, name__in=COUNTED)
    for name, rule in events.values_list("name", "rule"):
        counts[COUNTED[name]] += 1
        counts["turns that crashed"] += rule == "internal_error"
    return counts
