"""Hurried, model-written conversations with the demo shop. Each one's id says what it shows."""

from pathlib import Path

import pytest

from audit.trail.events import SYSTEM
from demo.shop import demo_store
from support.management.commands.simulate import read_scripts
from support.policy.versions import change_policy
from support.simulation import find_mismatches, play
from support.uploads.files import load_store

FILES = sorted((Path(__file__).parents[1] / "conversations" / "demo").glob("*.jsonl"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_hurried_customer_reaches_the_right_end(db, file):
    load_store(demo_store())
    change_policy(actor=SYSTEM, mode="full")
    problems = []
    for script in read_scripts(file):
        result = play(script)
        replies = [turn["reply"] for turn in result["turns"]]
        problems += [f"{script.id}: {text}: {replies}" for text in find_mismatches(script, result)]
    assert not problems, "\n".join(problems)
