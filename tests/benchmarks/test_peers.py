"""The benchmark's journeys, without the peers or a clock."""

from tests.benchmarks.peers.journeys import JOURNEYS
from tests.benchmarks.peers.our_agent import Counterhand
from tests.benchmarks.peers.stand_in import stand_in, take_counts

# The model calls, checks included, and a ceiling on the bytes sent that shows a prompt's growth.
BUDGETS = {"status": (1, 25_000), "cancel": (1, 25_000), "20 turns": (33, 620_000)}


def test_each_journey_ends_as_it_should_within_its_calls_and_bytes(db, settings):
    with stand_in() as url:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "none", url
        agent = Counterhand()
        for number, (journey, (calls, size)) in enumerate(BUDGETS.items()):
            agent.begin(f"shopper{number}")
            for text in JOURNEYS[journey]:
                agent.check(None, text, agent.turn(None, text))
            counts = take_counts(url)
            assert (counts["errors"], counts["model_calls"]) == (0, calls)
            assert counts["request_bytes"] <= size
