"""The one way that every agent is measured. It imports nothing that a peer's environment lacks."""

import json
import sqlite3
import sys
import time
from contextlib import closing

from tests.benchmarks.peers.journeys import JOURNEYS


class Agent:
    """Only `turn` is timed."""

    path: str  # of its SQLite file

    def begin(self, conversation):
        pass

    def turn(self, conversation, text):
        raise NotImplementedError

    def check(self, conversation, text, reply):
        raise NotImplementedError


def play(agent, journey, conversation):
    agent.begin(conversation)
    before, cpu = stored_bytes(agent.path), 0
    for text in JOURNEYS[journey]:
        started = time.process_time()
        reply = agent.turn(conversation, text)
        cpu += time.process_time() - started
        agent.check(conversation, text, reply)
    return {
        "cpu": cpu * 1000 / len(JOURNEYS[journey]),
        "storage": stored_bytes(agent.path) - before,
    }


def take_requests(agent):
    """Plays each journey that standard input names, so that the agents can take turns."""
    for number, line in enumerate(sys.stdin):
        print(json.dumps(play(agent, line.strip(), f"conversation-{number}")), flush=True)


def stored_bytes(path):
    """The pages in use, which counts indexes too."""
    with closing(sqlite3.connect(path)) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size
