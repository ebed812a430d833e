"""What only a person can arrange, such as a repair, an invoice or a change to a subscription."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.requests import Intent
from support.agent.turn import Turn
from support.knowledge.answers import CLOSE
from support.tools.reads import search_help
from support.workflows.declaration import Workflow
from support.workflows.question import quote_answer


@Workflow(
    name="needs_staff",
    topic="question",
    label=gettext_lazy("Ask for something else"),
    tools=[search_help],
)
def needs_staff(turn: Turn) -> None:
    query = turn.values.query
    if query and search_help.name not in turn.policy.disabled_tools:
        # An article may say how they can do it themselves.
        for passage in turn.read(search_help, query=query, best_only=True, about=[]):
            if passage.score >= CLOSE:
                quote_answer(turn, passage)
    turn.outcome.miss = "only staff can arrange it"
    turn.say(_("I can't arrange that myself. Shall I bring in a person?"))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
