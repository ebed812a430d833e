"""Questions, answered only from the help articles and the catalogue."""

from collections.abc import Sequence
from functools import partial

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.records import Product
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.knowledge.answers import refers_to_staff
from support.knowledge.passages import Passage
from support.models import Conversation
from support.models.help import UnansweredQuestion
from support.tools.reads import search_help
from support.workflows.cards import product_card, quoted
from support.workflows.catalogue import CATALOGUE_TOOLS, given_products
from support.workflows.declaration import Workflow

LONGEST_DESCRIPTION = 400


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
    if picked := turn.picked("passage"):
        answers = [each for each in _maybes(turn) if each.gist == picked]
    else:
        answers = turn.read(search_help, query=query, best_only=True, about=turn.values.products)
    if answers and answers[0].from_product and products[1:]:
        _answer_for_each(turn, products)
    elif answers:
        quote_answer(turn, answers[0])
        if refers_to_staff(answers[0]):
            turn.say(_("Would you like me to bring in a person from our team?"))
            turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
    elif len(products) == 1:
        # Its record often has the answer in other words: "Bluetooth" for "is it wireless?".
        lead = _("I'm not sure. Here's what I know about it, or you can ask a person.")
        about = Truncator(products[0].description).chars(LONGEST_DESCRIPTION)
        turn.say(f"{lead}\n{about}".strip(), [product_card(products[0])])
        _offer_maybes(turn)
        note_unanswered(turn, query)
    else:
        if _offer_maybes(turn):
            turn.say(_("I'm not sure. One of these may help, or shall I bring in a person?"))
        else:
            turn.say(_("I don't know the answer to that. Would you like me to bring in a person?"))
        note_unanswered(turn, query, on_yes=True)
        if turn.state.finished:  # the subject is still that of the last answer
            turn.task.summary["question"] = turn.state.finished.summary.get("question", "")


def quote_answer(turn: Turn, passage: Passage) -> None:
    """Quote a passage once in a turn. If it was the last answer too, quote only its gist."""
    before = turn.state.finished
    turn.task.summary["answer"] = passage.text
    if before and before.summary.get("answer") == passage.text:
        if before.changed_this_turn and any(each.task is before for each in turn.outcomes):
            return
        passage = passage.model_copy(update={"text": passage.gist or passage.text})
    turn.say(quoted(passage))


def _answer_for_each(turn: Turn, products: Sequence[Product]) -> None:
    """A product whose record has no answer is shown whole, to compare with."""
    for product in products:
        found = turn.read(search_help, query=turn.values.query, best_only=True, about=[product.id])
        if found and found[0].from_product:
            turn.say(quoted(found[0]))
        else:
            turn.say(cards=[product_card(product)])


def _maybes(turn: Turn) -> list[Passage]:
    return turn.read(search_help, query=turn.values.query, maybes=True)


def _offer_maybes(turn: Turn) -> bool:
    """Give a button to each passage that may answer. Return whether there is any."""
    for each in (maybes := _maybes(turn)):
        turn.offer(each.gist, "question", query=turn.values.query, choices={"passage": each.gist})
    return bool(maybes)


def note_unanswered(turn: Turn, question: str, *, on_yes: bool = False) -> None:
    """Count a miss, offer a person, and list the question for the shop to answer."""
    turn.outcome.miss = "no answer found"
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=on_yes)
    turn.outcome.effects.append(partial(_list_for_the_shop, question))


def _list_for_the_shop(question: str, conversation: Conversation) -> None:
    UnansweredQuestion.objects.get_or_create(conversation=conversation, text=question)
