"""Counterhand in a process of its own, on a scratch SQLite file: STAND_IN_URL."""

import sys

from django.conf import settings

import tests.benchmarks.scratch  # noqa: F401

# isort: split
from config.database.sqlite3.base import keep_connections
from tests.benchmarks.peers.measuring import take_requests
from tests.benchmarks.peers.our_agent import Counterhand

settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "none", sys.argv[1]
keep_connections()  # as a server does
take_requests(Counterhand())
