"""Saves what the models answered in a conversation, and plays it again without them.

Answers are kept by role and order, so a recording outlives a change to a prompt.
"""

import json
import os
from datetime import datetime
from pathlib import Path

import time_machine
from django.conf import settings
from django.test import override_settings

from tests.benchmarks.conversations import shops
from tests.benchmarks.conversations.exchange import Unanswered, write
from tests.benchmarks.conversations.plays import Play, take_turn

OUTSIDE = "COUNTERHAND_EVAL_DATA"
SECRET_KEY = (
    "conversations"  # so that codes and signed links outlast a restart, and recur in a replay
)


def save(path, shop, play, began, answers):
    """A retail task is kept as its id, because tau2-bench's data stays outside the repository."""
    source = {"task": play.scenario.id}
    if shop.files:
        source = {"store": list(map(_portable, shop.files)), "scenario": play.scenario.model_dump()}
    recording = source | {
        "began": began.isoformat(),
        "key": bool(settings.ANTHROPIC_API_KEY),
        "outcome": outcome_of(play),
        "answers": {
            role: [{"text": answer["text"], "calls": answer["calls"]} for answer in given]
            for role, given in answers.items()
        },
    }
    write(path, json.dumps(recording, indent=1) + "\n")


def outcome_of(play):
    """What a replay has to repeat. The wording of replies is free to change."""
    result = play.result
    return {
        "ending": play.ending,
        "passed": result.get("passed"),
        "writes": [[each["tool"], each["status"], each["amount"]] for each in result["writes"]],
        "handoffs": [each["trigger"] for each in result["handoffs"]],
        "fallbacks": result["fallbacks"],
        "answers_used": play.asked,
    }


def needs_outside_data(recording):
    return "task" in recording or any(OUTSIDE in file for file in recording["store"])


@override_settings(SECRET_KEY=SECRET_KEY)
def replay(recording):
    """Opens the recording's shop in an empty database, and returns the finished play."""
    if "task" in recording:
        shop = shops.Retail(Path(os.environ[OUTSIDE]) / "tau-retail")
        [scenario] = shops.choose(shop.scenarios("train", "test"), [recording["task"]])
    else:
        shop = shops.Imported(settings.ROOT / os.path.expandvars(f) for f in recording["store"])
        scenario = shops.Scenario(**recording["scenario"])
    play = Play(scenario=scenario, clock=datetime.fromisoformat(recording["began"]))
    with time_machine.travel(play.clock, tick=False):
        shop.open()

    def answer(role, place, _request):
        given = recording["answers"].get(role, [])
        if place > len(given):
            raise Unanswered(f"{role} {place}")
        return given[place - 1]

    with override_settings(ANTHROPIC_API_KEY="stand-in" if recording["key"] else ""):
        try:
            while not play.ending:
                play = take_turn(play, shop, answer)
        except Unanswered as missing:
            so_far = "\n".join(text for _source, text in play.lines)
            raise AssertionError(
                f"No answer was recorded for {missing}, after:\n{so_far}"
            ) from None
    return play


def _portable(file):
    if file.is_relative_to(settings.ROOT):
        return str(file.relative_to(settings.ROOT))
    if os.environ.get(OUTSIDE) and file.is_relative_to(
        outside := Path(os.environ[OUTSIDE]).resolve()
    ):
        return f"${OUTSIDE}/{file.relative_to(outside)}"
    return str(file)
