"""Hurried, model-written conversations with the demo shop. Each one's id says what it shows."""

from pathlib import Path

import pytest

from audit.trail import SYSTEM
from config.demo.shop import demo_store
from config.importing import load_store
from config.management.commands.simulate import read_scripts
from config.simulation import find_mismatches, play
from support.policy import change_policy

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
