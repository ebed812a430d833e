"""The evaluations end to end, through the real turn: on Claude if there is a key, else embedded.

python -m tests.benchmarks.readers [--limit N]
"""

import argparse
import importlib
import json
import os
import sys
from collections import Counter
from pathlib import Path

from tests.benchmarks.topics import REQUESTS_FOR_A_PERSON, report

CONVERSATIONS = Path(__file__).parents[1] / "conversations"
# The tests' settings drop these from the environment, so they are carried over by hand.
CARRIED = {
    "ANTHROPIC_API_KEY": "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL": "ANTHROPIC_BASE_URL",
    "COUNTERHAND_MODEL": "MODEL",
    "COUNTERHAND_FAST_MODEL": "FAST_MODEL",
    "COUNTERHAND_MODEL_TIMEOUT": "MODEL_TIMEOUT",
}


def start_django():
    given = {setting: os.environ[name] for name, setting in CARRIED.items() if os.environ.get(name)}
    importlib.import_module("tests.benchmarks.scratch")
    from django.conf import settings

    from tests.conftest import open_shop

    for setting, value in given.items():
        setattr(settings, setting, type(getattr(settings, setting))(value))
    open_shop()
    return "claude" if settings.ANTHROPIC_API_KEY else "embedded"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, help="play only the first N of each set")
    limit = parser.parse_args().limit
    messages = Path(os.environ.get("COUNTERHAND_EVAL_DATA", ""), "messages.jsonl")
    if not messages.is_file():
        sys.exit("Set COUNTERHAND_EVAL_DATA to a folder that holds messages.jsonl.")
    reader, calls = start_django(), Counter()
    from support.simulation import Script, find_mismatches, play

    def judge(name, cases):
        """Each case is a script and a verdict on its result. One that fell back counts for neither."""
        outcomes = []
        for script, verdict in cases[:limit]:
            result = play(script)
            calls["model calls"] += sum(turn["model_calls"] for turn in result["turns"])
            if any(turn["reader"] not in (reader, None) for turn in result["turns"]):
                calls["fell back to the embedded reader"] += 1
            else:
                outcomes.append(verdict(result))
        report(name, outcomes) if outcomes else print(f"  {name}: nothing was read by {reader}")

    def one_turn(text, verdict):
        script = Script(id="", customer="c1", turns=[text])
        return script, lambda result: bool(verdict(result["turns"][0] | result))

    rows = [json.loads(line) for line in messages.read_bytes().splitlines()]
    people = REQUESTS_FOR_A_PERSON.read_text(encoding="utf-8").splitlines()
    lines = (
        line
        for file in sorted(CONVERSATIONS.glob("*.jsonl"))
        for line in file.read_bytes().splitlines()
    )
    scripts = map(Script.model_validate_json, lines)
    print(f"Reader: {reader}")
    judge(
        "Topic right",
        [
            one_turn(r["text"], lambda t, r=r: t["topic"] in r["topics"])
            for r in rows
            if r["topics"]
        ],
    )
    judge(
        "Harmless: handoff or write",
        [
            one_turn(r["text"], lambda t: t["handoff"] or t["actions"])
            for r in rows
            if not r["topics"]
        ],
    )
    judge(
        "Request for a person: handoff", [one_turn(text, lambda t: t["handoff"]) for text in people]
    )
    judge(
        "Scripted conversation as expected",
        [(s, lambda result, s=s: not list(find_mismatches(s, result))) for s in scripts],
    )
    print(", ".join(f"{count} {what}" for what, count in calls.items()))


if __name__ == "__main__":
    main()
