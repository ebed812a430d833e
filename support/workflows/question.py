"""Questions, answered only from the help articles and the catalogue."""

from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.requests import Intent
from support.agent.turn import Turn
from support.models import Conversation
from support.models.help import UnansweredQuestion
from support.tools.reads import search_help
from support.workflows.cards import product_card, quoted
from support.workflows.catalogue import CATALOGUE_TOOLS, given_products
from support.workflows.declaration import Workflow


@Workflow(
    name="question",
    topic="question",
    label=gettext_lazy("Ask a question"),
    tools=[search_help, *CATALOGUE_TOOLS],
)
def question(turn: Turn) -> None:
    query, products = turn.values.query, given_products(turn)
    if not query:
        turn.ask("question", _("What would you like to know?"))
    turn.task.summary["question"] = query
    if answers := turn.read(search_help, query=query, best_only=True, about=turn.values.products):
        turn.say(quoted(answers[0]))
    elif len(products) == 1:
        # The card often has the answer in other words: "Bluetooth" for "is it wireless?".
        lead = _("I'm not sure. Here's what I know about it, or you can ask a person.")
        turn.say(lead, [product_card(products[0])])
        note_unanswered(turn, query)
    else:
        say_unknown(turn, query)
        if turn.state.finished:  # the subject is still that of the last answer
            turn.task.summary["question"] = turn.state.finished.summary.get("question", "")


def say_unknown(turn: Turn, question: str) -> None:
    turn.say(_("I don't know the answer to that. Would you like me to bring in a person?"))
    note_unanswered(turn, question, on_yes=True)


def note_unanswered(turn: Turn, question: str, *, on_yes: bool = False) -> None:
    """Count a miss, offer a person, and list the question for the shop to answer."""
    turn.outcome.miss = "no answer found"
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=on_yes)
    turn.outcome.effects.append(partial(_list_for_the_shop, question))


def _list_for_the_shop(question: str, conversation: Conversation) -> None:
    UnansweredQuestion.objects.get_or_create(conversation=conversation, text=question)
