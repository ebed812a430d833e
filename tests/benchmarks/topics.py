"""How well the embedded reader reads real messages: `python -m tests.benchmarks.topics`.

Only totals are printed. Looking at single errors would turn the test set into training data.
"""

import json
import os
import sys
from math import sqrt
from pathlib import Path
from statistics import median
from time import perf_counter

from platformdirs import user_cache_path

from support.agent.commands import SURE, Command, Situation
from support.agent.embedded.intents import HANDOFFS
from support.agent.embedded.reader import EmbeddedReader

ENCODER = "Xenova/all-MiniLM-L6-v2"
REQUESTS_FOR_A_PERSON = Path(__file__).with_name("requests_for_a_person.txt")

TOPICS = {
    "order_status": ["order_status", "late_parcel"],
    "refund": ["refund", "refund_status", "faulty_item"],
    "cancel": ["cancel"],
    "return": ["return", "exchange"],
    "change_order": ["change_items", "change_payment"],
    "address": ["shipping_address"],
    "account": ["account", "account_help"],
    "cart": ["cart_view", "cart_add", "cart_remove", "cart_quantity", "wishlist", "coupon"],
    "checkout": ["checkout"],
    "search": ["search"],
    "question": ["question", "return_policy"],
    "human": ["human"],
    "complaint": ["complaint"],
}
TOPIC = {intent: topic for topic, intents in TOPICS.items() for intent in intents}
# Every intent whose workflow can end in a write, though most ask for more before they propose one.
WRITES = {
    *("cancel", "refund", "faulty_item", "return", "exchange", "change_items", "change_payment"),
    *("shipping_address", "account", "checkout", "coupon"),
    *("cart_add", "cart_remove", "cart_quantity", "wishlist"),
}


def is_sure_of(commands: list[Command], intents: set[str] | frozenset[str]) -> bool:
    return any(each.intent in intents and each.confidence >= SURE for each in commands)


def report(name: str, outcomes: list[bool]) -> None:
    """The share of true outcomes, with its 95% Wilson interval."""
    hits, total, z = sum(outcomes), len(outcomes), 1.96
    centre = (hits + z**2 / 2) / (total + z**2)
    spread = z * sqrt(hits * (total - hits) / total + z**2 / 4) / (total + z**2)
    interval = f"{max(centre - spread, 0):.1%} to {centre + spread:.1%}"
    print(f"{name:<40}{hits:>4}/{total:<4}{hits / total:>7.1%}  ({interval})")


def main() -> None:
    folder = os.environ.get("COUNTERHAND_EVAL_DATA")
    if not folder or not (path := Path(folder, "messages.jsonl")).is_file():
        sys.exit("Set COUNTERHAND_EVAL_DATA to a folder that holds messages.jsonl.")
    reader = EmbeddedReader(encoder_name=ENCODER, cache_dir=user_cache_path("counterhand"))
    seconds = []

    def read(text: str) -> list[Command]:
        start = perf_counter()
        commands = reader.read(text, Situation())
        seconds.append(perf_counter() - start)
        return commands

    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    first = [(read(row["text"])[0], row["topics"]) for row in rows if row["topics"]]
    right = [(TOPIC.get(each.intent, "other") in topics, each) for each, topics in first]
    harmless = [read(row["text"]) for row in rows if not row["topics"]]
    people = [read(line) for line in REQUESTS_FOR_A_PERSON.read_text(encoding="utf-8").splitlines()]

    report("Topic right", [hit for hit, _ in right])
    report("Topic right and sure", [hit and each.confidence >= SURE for hit, each in right])
    report("Harmless: sure handoff or write", [is_sure_of(c, HANDOFFS | WRITES) for c in harmless])
    report("Harmless: sure handoff", [is_sure_of(each, HANDOFFS) for each in harmless])
    report("Request for a person: sure handoff", [is_sure_of(each, HANDOFFS) for each in people])
    print(f"Median read: {median(seconds) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
