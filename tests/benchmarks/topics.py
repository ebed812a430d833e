"""How well the embedded reader reads real messages: `python -m tests.benchmarks.topics`.

Only totals are printed. Looking at single errors would turn the test set into training data.
"""

import json
import os
import sys
from math import sqrt
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from platformdirs import user_cache_path

from support.agent.embedded.classifier import plain
from support.agent.embedded.intents import HANDOFFS
from support.agent.embedded.reader import EmbeddedReader
from support.agent.embedded.situation import SURE, Situation
from support.agent.embedded.weights import EXAMPLES, read_examples
from support.agent.utterances import Command

ENCODER = "Xenova/all-MiniLM-L6-v2"
REQUESTS_FOR_A_PERSON = Path(__file__).with_name("requests_for_a_person.txt")

TOPICS = {
    "order_status": ["order_status", "late_parcel"],
    "refund": ["refund", "refund_status", "faulty_item"],
    "cancel": ["cancel"],
    "return": ["return", "exchange"],
    "change_order": ["change_items", "change_payment", "add_to_order"],
    "address": ["shipping_address"],
    "account": ["account", "account_help", "erase_data"],
    "cart": ["cart_view", "cart_add", "cart_remove", "cart_quantity", "wishlist", "coupon"],
    "checkout": ["checkout"],
    "search": ["search", "cheaper"],
    "question": ["question", "return_policy", "stock", "reviews", "details", "needs_staff"],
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
    print(f"  {name:<34}{hits:>4}/{total:<4}{hits / total:>7.1%}  ({interval})")


def report_messages(readings: list[tuple[list[Command], list[str]]]) -> None:
    """Each reading comes with its acceptable topics. A harmless message has none."""
    first = [(commands[0], topics) for commands, topics in readings if topics]
    right = [(TOPIC.get(each.intent, "other") in topics, each) for each, topics in first]
    harmless = [commands for commands, topics in readings if not topics]
    report("Topic right", [hit for hit, _ in right])
    report("Topic right and sure", [hit and each.confidence >= SURE for hit, each in right])
    report("Harmless: sure handoff or write", [is_sure_of(c, HANDOFFS | WRITES) for c in harmless])


def start_reader(cache_dir: Path) -> tuple[EmbeddedReader, float]:
    start = perf_counter()
    return EmbeddedReader(encoder_name=ENCODER, cache_dir=cache_dir), perf_counter() - start


def main() -> None:
    folder = os.environ.get("COUNTERHAND_EVAL_DATA")
    if not folder or not (path := Path(folder, "messages.jsonl")).is_file():
        sys.exit("Set COUNTERHAND_EVAL_DATA to a folder that holds messages.jsonl.")
    with TemporaryDirectory() as empty:
        _, training = start_reader(Path(empty))
        _, loading = start_reader(Path(empty))
    reader, _ = start_reader(user_cache_path("counterhand"))
    seconds = []

    def read(text: str) -> list[Command]:
        start = perf_counter()
        commands = reader.read(text, Situation())
        seconds.append(perf_counter() - start)
        return commands

    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    readings = [(read(row["text"]), row["topics"]) for row in rows]
    print("All messages")
    report_messages(readings)

    # Short messages can coincide with an example, which makes them easy marks.
    trained = {text for text, _ in read_examples(EXAMPLES)}
    unseen = [
        each for each, row in zip(readings, rows, strict=True) if plain(row["text"]) not in trained
    ]
    print(f"Without the {len(rows) - len(unseen)} that equal an example")
    report_messages(unseen)

    people = [read(line) for line in REQUESTS_FOR_A_PERSON.read_text(encoding="utf-8").splitlines()]
    print("Model-written requests for a person")
    report("Sure handoff", [is_sure_of(each, HANDOFFS) for each in people])
    print(f"Training: {training:.1f} s. Loading: {loading:.2f} s.")
    print(f"Median read: {median(seconds) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
