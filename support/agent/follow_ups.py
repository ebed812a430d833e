"""Short messages that mean something only beside what was just offered or shown."""

import re

from django.utils.translation import gettext as _

from orders.errors import Category, Refusal
from orders.records import Reason
from orders.search.wishes import OPPOSITES, describe_wish
from orders.search.words import words
from support.agent.commands import ABOUT_MONEY, SURE, Intent
from support.agent.embedded.clauses import is_question
from support.agent.embedded.intents import HANDOFFS
from support.agent.state import Heard
from support.agent.turn import Turn
from support.handoff import Handoff, Trigger
from support.tools.gate import PARTIAL
from support.workflows import workflow_for
from support.workflows.products import is_product_named, kind_of, named_options, products_in_hand
from support.workflows.question import CHAT_WORDS, sources_for

SHORT = 3  # words that carry meaning
AGREES = re.compile(
    r"^(?:yes|yeah|yep|yup)\b|\b(?:right|correct|fine)\b|没错|没问题|^对|[是对]的|正确", re.I
)
DISAGREES = re.compile(r"^no(?:pe)?\b|\bnot\b|n'?t\b|\b(?:wrong|old|moved)\b|不|(?<!没)错|旧", re.I)
HEDGES = re.compile(r"\bbut\b|[?？但吗]", re.I)
TAKES_BACK = re.compile(
    r"\b(?:wait|sorry|actually|meant?|instead|make (?:it|that))\b|不对|改|换", re.I
)
QUALITIES = {*OPPOSITES, *OPPOSITES.values()}


def in_context(turn: Turn, heard: Heard) -> list[Heard]:
    """Claude is sent the conversation. The embedded reader sees one message, and not the shop."""
    if heard.pressed or turn.reading.get("reader") != "embedded":
        return [heard]
    if button := _yes_or_no(turn, heard):
        return [button.model_copy()]
    if turn.state.task or heard.order or heard.address:
        return [heard]
    try:
        if narrower := _narrower_search(turn, heard):
            return [narrower]
        intents = _about_what_was_shown(turn, heard) or _looked_up(turn, heard)
    except Refusal as refusal:
        if refusal.category is Category.ANOMALY and refusal.code != PARTIAL:
            raise Handoff(Trigger.ANOMALY, refusal.code, refusal.message) from refusal
        return [heard]  # a workflow that needs the catalogue will meet the refusal again
    meant = [heard.model_copy(update={"intent": each, "confidence": 1}) for each in intents]
    return meant or [heard]


def _yes_or_no(turn: Turn, heard: Heard) -> Heard | None:
    """In more words than one. It never confirms a card, because no button is offered beside one."""
    state = turn.state
    gives = heard.order or heard.address or heard.picks
    if not state.offered or heard.intent != Intent.ANSWER or gives or HEDGES.search(heard.text):
        return None
    if DISAGREES.search(heard.text):
        return state.buttons.get(_("No"))
    return state.buttons[state.offered] if AGREES.search(heard.text) else None


def _narrower_search(turn: Turn, heard: Heard) -> Heard | None:
    """After keyboards, "something quieter" is a quiet keyboard."""
    if turn.state.last not in ("search", "question") or not turn.state.products:
        return None
    wish = words(describe_wish(CHAT_WORDS.sub("", heard.text)))
    quality = next((each for each in QUALITIES if wish in ([each], [f"{each}er"])), None)
    open_ended = heard.intent in ("search", Intent.ANSWER) or _is_unplaced(heard)
    if not quality or not open_ended or is_question(heard.text):
        return None
    if any(named_options(product, heard.text) for product in products_in_hand(turn)):
        return None  # "large" is a size
    if re.search(r"(?i)\btoo\b|太", heard.text):
        quality = OPPOSITES.get(quality, "")
    if turn.state.last == "search":
        return heard.model_copy(update={"intent": Intent.ANSWER, "text": quality, "confidence": 1})
    text = f"{quality} {kind_of(products_in_hand(turn)[0])}"
    return heard.model_copy(update={"intent": "search", "text": text, "confidence": 1})


def _about_what_was_shown(turn: Turn, heard: Heard) -> list[str]:
    last, said = turn.state.last, words(heard.text)
    if last not in ("search", "question", "cart_add") or not turn.state.products:
        return []
    corrects = heard.intent in ("exchange", "change_items") and last == "cart_add"
    if not (corrects or _is_unplaced(heard) or heard.intent == Intent.ANSWER):
        return []
    if heard.position:
        return ["cart_add" if last == "cart_add" else "details"]
    if len(said) > SHORT or not any(named_options(p, heard.text) for p in products_in_hand(turn)):
        return []
    if is_product_named(turn, heard.text):
        return []
    # "Wait, make it large" takes back what was just added.
    takes_back = last == "cart_add" and (corrects or TAKES_BACK.search(heard.text))
    return ["undo", "cart_add"] if takes_back else ["stock"]


def _looked_up(turn: Turn, heard: Heard) -> list[str]:
    """What the reader cannot place may still name a product, or be answered by an article."""
    stray = heard.intent == Intent.ANSWER and not turn.state.finished
    # An unsure "socks?" is not worth asking whether they want to buy some.
    bare = heard.confidence < SURE and heard.intent == "cart_add" and len(words(heard.text)) == 1
    if bare and is_product_named(turn, heard.text):
        return ["search"]
    if not (stray or _is_unplaced(heard)):
        return []
    named = is_product_named(turn, heard.text)
    if named and heard.reason is Reason.POOR_FIT and turn.conversation.context.verified:
        return ["return"]  # "the hat is too tight" is about the one that they have
    if named and len(words(heard.text)) <= SHORT:
        return ["search"]
    asks = is_question(heard.text)
    if asks and turn.state.last in ABOUT_MONEY and not named:
        return ["refund_status"]
    if asks and turn.state.last == "search" and turn.state.products:
        return ["question"]
    found = sources_for(turn, heard.text)
    # Some line about the product in hand is a little like almost anything.
    return ["question"] if found and (named or not found[0].from_product) else []


def _is_unplaced(heard: Heard) -> bool:
    if heard.confidence >= SURE or heard.intent in HANDOFFS:
        return heard.intent == Intent.OTHER
    return workflow_for(heard.intent) is None
