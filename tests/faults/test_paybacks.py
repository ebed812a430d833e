import os

import pytest

from tests.faults.paybacks.machine import SEEN, Paybacks
from tests.stripe_server import StripeServer

ORDERS = 600 if os.environ.get("COUNTERHAND_TEST_THOROUGH") else 24
MOVES = 30


@pytest.fixture(scope="module")
def server():
    with StripeServer() as running:
        yield running
    print(*(f"{count:6} {what}" for what, count in sorted(SEEN.items())), sep="\n")


@pytest.mark.parametrize("seed", range(ORDERS))
def test_nothing_comes_back_twice_or_past_a_limit(shop, server, settings, monkeypatch, seed):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    settings.STRIPE_KEY, settings.STRIPE_URL = server.key, server.url
    Paybacks(server, seed).run(MOVES)
