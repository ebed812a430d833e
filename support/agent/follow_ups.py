"""Messages that mean something only beside what was just offered or shown, or what they bought."""

import re

from django.utils.translation import gettext as _

from orders.errors import Category, Refusal
from orders.records import Line, Reason
from orders.search.wishes import OPPOSITES, describe_wish
from orders.search.words import words
from support.agent.commands import ABOUT_MONEY, SURE, Intent, Situation
from support.agent.embedded.clauses import is_question, split
from support.agent.embedded.intents import HANDOFFS, family_of
from support.agent.embedded.requests import CLEAR
from support.agent.readers import embedded_reader
from support.agent.state import Heard
from support.agent.turn import Turn
from support.conversations.handoff import Handoff, Trigger
from support.models import Status
from support.tools.gate import PARTIAL
from support.tools.reads import list_orders
from support.workflows import workflow_for
from support.workflows.matching import hits, named_goods
from support.workflows.order_numbers import read_recent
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
    try:
        if meant := _fault_by_fault(turn, heard) or _another_variant(turn, heard):
            return meant
        if turn.state.task or heard.order or heard.address:
            return [heard]
        if narrower := _narrower_search(turn, heard):
            return [narrower]
        heard = _with_what_was_unclear(turn, _without_its_name(turn, heard))
        intents = _about_what_was_shown(turn, heard) or _looked_up(turn, heard)
    except Refusal as refusal:
        if refusal.category is Category.ANOMALY and refusal.code != PARTIAL:
            raise Handoff(Trigger.ANOMALY, refusal.code, refusal.message) from refusal
        return [heard]  # a workflow that needs the catalogue will meet the refusal again
    if "undo" in intents and not heard.quantity:
        added = turn.conversation.actions.filter(status=Status.DONE).last()
        heard.quantity = added.arguments.get("quantity") if added else None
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


def _bought(turn: Turn) -> list[Line]:
    orders = read_recent(turn) if turn.conversation.context.verified else []
    return [line for order in orders for line in order.lines]


def _without_its_name(turn: Turn, heard: Heard) -> Heard:
    """A product's name can drown the request: "where is my radio" is read again about "my item"."""
    if heard.intent in HANDOFFS or (heard.confidence >= SURE and heard.intent != Intent.OTHER):
        return heard
    groups = named_goods(_bought(turn), heard.text)
    names = [name for group in groups for name in hits(group[0].title, heard.text)]
    if not names:
        return heard
    text = re.sub(rf"(?i)(?:\b(?:{'|'.join(map(re.escape, names))})s?\b ?)+", "item ", heard.text)
    again = embedded_reader().read(text, Situation(after=turn.state.last))[0]
    workflow = workflow_for(again.intent)
    if again.confidence < CLEAR or not workflow or list_orders.name not in workflow.tool_names:
        return heard
    return Heard(**dict(again) | {"text": heard.text, "item": heard.item}, said=heard.said)


def _fault_by_fault(turn: Turn, heard: Heard) -> list[Heard]:
    """A cracked mug and missing coasters are two requests. Only the orders say what is an item."""
    pieces = split(heard.item)  # which leaves out whatever is said to be fine
    about_goods = heard.intent in family_of("refund") and heard.confidence >= SURE
    if not (about_goods and pieces[1:] and (lines := _bought(turn))):
        return []
    parts, seen = [""], set[str]()
    for piece in pieces:
        named = {line.sku for group in named_goods(lines, piece) for line in group}
        if seen and named and not named & seen:
            parts.append("")
        parts[-1] += piece
        seen |= named
    if len(parts) < 2:
        return []
    commands = [embedded_reader().read(part, Situation())[0] for part in parts]
    reasons = {command.reason for command in commands}
    if None in reasons or len(reasons) < 2:
        return []
    shared = {"intent": heard.intent, "confidence": heard.confidence, "everything": False}
    return [
        Heard(**dict(command) | shared | {"order": command.order or heard.order}, said=heard.said)
        for command in commands
    ]


def _another_variant(turn: Turn, heard: Heard) -> list[Heard]:
    """Beside the card for a return or a refund, "do you have it in large?" asks for an exchange."""
    task = turn.state.task
    if not task or task.workflow not in ("return", "refund") or task.step != "confirm":
        return []
    if heard.intent not in (Intent.ANSWER, "stock") or heard.reason or heard.wanted:
        return []
    orders = [order for order in read_recent(turn) if order.number == turn.state.focus]
    if not orders or named_goods(orders[0].lines, heard.text, by_option=True):
        return []  # it corrects which item is meant
    if not any(named_options(product, heard.text) for product in products_in_hand(turn)):
        return []
    swap = {"intent": "exchange", "confidence": 1, "item": "", "wanted": heard.text}
    return [heard.model_copy(update=swap)]


def _with_what_was_unclear(turn: Turn, heard: Heard) -> Heard:
    """After "I'm not sure I understood", a bare "refund" is about the item that they had named."""
    unclear = turn.state.buttons.get(turn.state.offered or "")
    workflow = workflow_for(heard.intent)
    if not unclear or unclear.pressed or not workflow or not workflow.family:
        return heard
    if is_product_named(turn, heard.text):
        return heard
    return heard.model_copy(update={"item": f"{unclear.item} {heard.item}", "order": unclear.order})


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
    after_policy = heard.intent == Intent.ANSWER and turn.state.last == "return_policy"
    if after_policy and is_product_named(turn, heard.text):
        return ["return"]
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
