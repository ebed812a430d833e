"""How long things usually take, for an order that has no date of its own."""

from support.agent.turn import Turn
from support.tools.reads import search_help
from support.workflows.cards import quoted

WHEN = "when"  # what the customer asks about, as the choice "about"
ENOUGH = 0.85  # they asked about their own order, so a doubtful passage is worse than none


def asks_when(turn: Turn) -> bool:
    return turn.picked("about") == WHEN


def quote_usual_time(turn: Turn, *questions: str) -> None:
    """Quote the first clear answer. The questions are ours, so no detail of theirs blurs them."""
    if search_help.name in turn.policy.disabled_tools:
        return
    for question in questions:
        for passage in turn.read(search_help, query=question, best_only=True, about=[]):
            if passage.score >= ENOUGH:
                turn.say(quoted(passage))
                return
