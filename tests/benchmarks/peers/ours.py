"""Counterhand in a process of its own, on a scratch SQLite file: STAND_IN_URL."""

import sys

from django.conf import settings

import tests.benchmarks.scratch  # noqa: F401

# isort: split
from config.database.sqlite3.base import keep_connections
from support.startup import load_readers
from tests.benchmarks.peers.measuring import take_requests
from tests.benchmarks.peers.our_agent import Counterhand

settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "none", sys.argv[1]
# As a server does. On a busy machine, the first turn would run out of time while loading.
load_readers()
keep_connections()
take_requests(Counterhand())
