"""Messages that mean something only beside what was just offered or shown, or what they bought."""

import re
from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from orders.records import Goods, Line, Reason
from orders.search.wishes import OPPOSITES, describe_wish
from orders.search.words import words
from support.agent.embedded.clauses import is_question, split
from support.agent.embedded.intents import HANDOFFS, family_of
from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.matching import hits, named_goods
from support.agent.embedded.paraphrases import things_in, titles_meant
from support.agent.embedded.requests import CLEAR, VERY_CLEAR
from support.agent.embedded.resolution.order_references import is_about_orders
from support.agent.embedded.resolution.orders import LISTED
from support.agent.embedded.resolution.products import (
    CHAT_WORDS,
    LONGEST_QUERY,
    is_product_named,
    named_options,
    products_asked_about,
    products_in_hand,
)
from support.agent.embedded.resolution.resolver import MONEY_WORDS
from support.agent.embedded.routing import is_unreadable, workflow_for
from support.agent.embedded.situation import ABOUT_MONEY, SURE, Situation
from support.agent.embedded.task_words import latest
from support.agent.order_history import if_readable, read_recent
from support.agent.requests import Intent, Request
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.agent.words import fill, pattern, spaced
from support.knowledge import answers
from support.knowledge.passages import Passage
from support.models import Status
from support.tools.reads import get_cart, list_orders, search_help
from support.workflows.search import kind_of

SHORT = 3  # words that carry meaning
SENTENCE = 6  # words, which is more than a product's name has
AGREES = re.compile(pattern("answers.agreeing"), re.I)
DISAGREES = re.compile(pattern("answers.disagreeing"), re.I)
HEDGES = re.compile(fill("{answers.hedging}|[?？]"), re.I)
TAKES_BACK = re.compile(pattern("cart.taking_back"), re.I)
ASKS = re.compile(fill("{questions.asking}|[?？]"), re.I)
THEIRS = re.compile(pattern("questions.personal"), re.I)
TOO = re.compile(pattern("products.too"), re.I)
HANDOVER_WORDS = spaced("handover.mention")
SENDING_WORDS = spaced("requests.sending")
QUALITIES = {*OPPOSITES, *OPPOSITES.values()}


def in_context(turn: Turn, utterances: list[Utterance]) -> list[Utterance]:
    """Read a message again beside the conversation and the shop, which the classifier cannot see."""
    if _is_in_another_language(turn, utterances):
        return [Utterance(intent=Intent.OTHER, text=utterances[0].said, said=utterances[0].said)]
    for each in utterances:
        if_readable(partial(_add_titles_meant, turn, each))
    if len(utterances) == 2 and utterances[0].intent == Intent.NEVER_MIND:
        intents = if_readable(lambda: _looked_up(turn, utterances[1]))
        return [utterances[0], _instead(utterances[1], intents[0])] if intents else utterances
    if len(utterances) > 1:
        return utterances
    return if_readable(lambda: _read_again(turn, utterances[0])) or utterances


def _is_in_another_language(turn: Turn, utterances: Sequence[Utterance]) -> bool:
    """One word that it shares with a title would otherwise be answered as if it were the message."""
    said = utterances[0].said
    if turn.state.task or any(each.intent in HANDOFFS or each.address for each in utterances):
        return False
    return len(said.split()) >= SENTENCE and is_unreadable(said)


def _add_titles_meant(turn: Turn, utterance: Utterance) -> None:
    workflow, task = workflow_for(utterance.intent), turn.state.task
    name = workflow.name if workflow else task.workflow if task else "order_status"
    if utterance.intent in HANDOFFS or not turn.conversation.context.verified:
        return
    if not things_in(f"{utterance.item} {utterance.excepted}"):
        return
    goods: Sequence[Goods] = []
    if name in ("cart_remove", "cart_quantity"):
        goods = turn.read(get_cart).lines
    elif is_about_orders(name) or utterance.confidence < SURE:
        goods = _bought(turn)
    if utterance.excepted:
        titles = titles_meant(turn, goods, utterance.excepted)
        utterance.excepted = " ".join([utterance.excepted, *titles])
    # Beside a title, another noun is mostly one of its parts. In a list it is one more item.
    if not named_goods(goods, utterance.item) or LISTED.search(utterance.item):
        utterance.item = " ".join([utterance.item, *titles_meant(turn, goods, utterance.item)])


def _read_again(turn: Turn, utterance: Utterance) -> list[Utterance]:
    if button := _yes_or_no(turn, utterance):
        return [_as_pressed(button)]
    if meant := _fault_by_fault(turn, utterance) or _another_variant(turn, utterance):
        return meant
    if _is_clearly_answered(turn, utterance) or _is_a_guests_question(turn, utterance):
        return [_instead(utterance, "question")]
    if _names_a_code_from_an_article(turn, utterance):
        return [_instead(utterance.model_copy(update={"order": None}), "question")]
    if _wants_it_sent(turn, utterance):
        return [_instead(utterance, "exchange")]
    if _asks_about_the_card(turn, utterance):
        return [_instead(utterance, "question")]
    if _pushes_back(turn, utterance):
        return [_instead(utterance, "needs_staff")]
    if turn.state.task or utterance.order or utterance.address:
        return [utterance]
    if narrower := _narrower_search(turn, utterance):
        return [narrower]
    utterance = _with_what_was_unclear(turn, _without_its_name(turn, utterance))
    intents = _about_what_was_shown(turn, utterance) or _looked_up(turn, utterance)
    if "undo" in intents and not utterance.quantity:
        added = turn.conversation.actions.filter(status=Status.DONE).last()
        utterance.quantity = added.arguments.get("quantity") if added else None
    return [_instead(utterance, each) for each in intents] or [utterance]


def _instead(utterance: Utterance, intent: str) -> Utterance:
    return utterance.model_copy(update={"intent": intent, "confidence": 1})


def _as_pressed(button: Request) -> Utterance:
    if button.utterance:
        return button.utterance.model_copy()
    values = button.values
    picks = {"product": values.products[0]} if values.products else values.choices
    step, key = next(iter(picks.items()), (None, None))
    return Utterance(
        intent=button.intent,
        said=button.said,
        order=values.order,
        step=step,
        picks=[key] if key else [],
        pressed=True,
    )


def _is_clearly_answered(turn: Turn, utterance: Utterance) -> bool:
    """Whether an article so plainly answers a question that the classifier's guess does not count."""
    workflow = workflow_for(utterance.intent)
    if (
        utterance.order
        or utterance.intent in HANDOFFS
        or (workflow and workflow.topic == "question")
    ):
        return False
    if workflow and workflow.topic == "search" and is_product_named(turn, utterance.text):
        return False
    if not (is_question(utterance.text) or ASKS.search(utterance.text)):
        return False
    if _is_about_their_order(turn, utterance):
        return False
    found = _article_for(turn, utterance.text)
    return found is not None and found.score >= answers.CLEAR


def _is_about_their_order(turn: Turn, utterance: Utterance) -> bool:
    """With an order in hand, "can I change the size?" is a request and no general question."""
    workflow = workflow_for(utterance.intent)
    if not workflow or utterance.confidence < CLEAR or not is_about_orders(workflow.name):
        return False
    return bool(turn.state.focus or named_goods(_bought(turn), utterance.item))


def _is_a_guests_question(turn: Turn, utterance: Utterance) -> bool:
    """Nobody is asked for an e-mail address over a question that says nothing of an order of theirs."""
    workflow, text = workflow_for(utterance.intent), utterance.text
    if turn.conversation.context.verified or not workflow or not is_about_orders(workflow.name):
        return False
    if utterance.order or utterance.reason or not (is_question(text) or ASKS.search(text)):
        return False
    if THEIRS.search(text):
        return False
    return utterance.confidence < VERY_CLEAR or bool(_article_for(turn, text))


def _names_a_code_from_an_article(turn: Turn, utterance: Utterance) -> bool:
    """A discount code looks like an order number, but an article never has one of those."""
    code = utterance.order
    if not code or code.isdigit() or utterance.confidence >= SURE or utterance.intent in HANDOFFS:
        return False
    found = _article_for(turn, utterance.text)
    return found is not None and code in found.text.upper()


def _wants_it_sent(turn: Turn, utterance: Utterance) -> bool:
    """Beside the card to refund a missing item, "just send it" asks for the item."""
    task = turn.state.task
    if not task or (task.step, latest(task, "reason")) != ("confirm", Reason.MISSING):
        return False
    if utterance.intent not in (Intent.ANSWER, "faulty_item") or utterance.wanted:
        return False
    return bool(hits(SENDING_WORDS, utterance.text)) and not hits(MONEY_WORDS, utterance.text)


def _asks_about_the_card(turn: Turn, utterance: Utterance) -> bool:
    """A question that gives no value cannot change the card, and showing it again answers nothing."""
    task, said = turn.state.task, utterance
    if not task or task.step != "confirm" or said.intent not in (Intent.ANSWER, task.workflow):
        return False
    if said.order or said.which_order == "other" or said.wanted or said.address or said.quantity:
        return False
    if said.reason or not is_question(said.text) or hits(HANDOVER_WORDS, said.text):
        return False
    options = (named_options(product, said.text) for product in products_in_hand(turn))
    return not any(options) and not named_goods(_bought(turn), said.item)


def _article_for(turn: Turn, text: str) -> Passage | None:
    found = turn.read(search_help, query=text[:LONGEST_QUERY], best_only=True, about=[])
    return found[0] if found else None


def _pushes_back(turn: Turn, utterance: Utterance) -> bool:
    """After a refusal that only staff can lift, whatever is no clear request argues with it."""
    offered = turn.state.buttons.get(turn.state.offered or "")
    if not offered or offered.intent != Intent.EXCEPTION or utterance.order:
        return False
    is_request = workflow_for(utterance.intent) or utterance.intent == Intent.OTHER
    return bool(is_request) and (utterance.confidence < CLEAR or utterance.intent == Intent.OTHER)


def _yes_or_no(turn: Turn, utterance: Utterance) -> Request | None:
    """In more words than one. It never confirms a card, because no button is offered beside one."""
    state = turn.state
    gives = utterance.order or utterance.address or utterance.picks
    if not state.offered or gives or HEDGES.search(utterance.text):
        return None
    if utterance.intent != Intent.ANSWER:
        # "Yes please, sort it out" takes up the offer of a person, and only says again what for.
        offered = state.buttons.get(state.offered)
        repeats = utterance.confidence < CLEAR or utterance.intent == "needs_staff"
        is_person = offered and offered.intent in HANDOFFS
        return offered if is_person and repeats and AGREES.match(utterance.text) else None
    if DISAGREES.search(utterance.text):
        return state.buttons.get(_("No"))
    return state.buttons[state.offered] if AGREES.search(utterance.text) else None


def _bought(turn: Turn) -> list[Line]:
    orders = read_recent(turn) if turn.conversation.context.verified else []
    return [line for order in orders for line in order.lines]


def _without_its_name(turn: Turn, utterance: Utterance) -> Utterance:
    """A product's name can drown the request: "where is my radio" is read again about "my item"."""
    if utterance.intent in HANDOFFS or (
        utterance.confidence >= SURE and utterance.intent != Intent.OTHER
    ):
        return utterance
    groups = named_goods(_bought(turn), utterance.text)
    names = [name for group in groups for name in hits(group[0].title, utterance.text)]
    if not names:
        return utterance
    text = re.sub(
        rf"(?i)(?:\b(?:{'|'.join(map(re.escape, names))})s?\b ?)+", "item ", utterance.text
    )
    again = embedded_reader().read(text, Situation(after=turn.state.last))[0]
    workflow = workflow_for(again.intent)
    if again.confidence < CLEAR or not workflow or list_orders.name not in workflow.tool_names:
        return utterance
    return Utterance(
        **dict(again) | {"text": utterance.text, "item": utterance.item}, said=utterance.said
    )


def _fault_by_fault(turn: Turn, utterance: Utterance) -> list[Utterance]:
    """A cracked mug and missing coasters are two requests. Only the orders say what is an item."""
    pieces = split(utterance.item)  # which leaves out whatever is said to be fine
    about_goods = utterance.intent in family_of("refund") and utterance.confidence >= SURE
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
    shared = {"intent": utterance.intent, "confidence": utterance.confidence, "everything": False}
    return [
        Utterance(
            **dict(command) | shared | {"order": command.order or utterance.order},
            said=utterance.said,
        )
        for command in commands
    ]


def _another_variant(turn: Turn, utterance: Utterance) -> list[Utterance]:
    """Beside the card for a return or a refund, "do you have it in large?" asks for an exchange."""
    task = turn.state.task
    if not task or task.workflow not in ("return", "refund") or task.step != "confirm":
        return []
    if utterance.intent not in (Intent.ANSWER, "stock") or utterance.reason or utterance.wanted:
        return []
    orders = [order for order in read_recent(turn) if order.number == turn.state.focus]
    named = named_goods(orders[0].lines, utterance.text, by_option=True) if orders else []
    # If the wrong one came, what they ordered is what they want.
    wants_what_was_ordered = latest(task, "reason") is Reason.WRONG_ITEM and all(
        line.product in turn.state.products for group in named for line in group
    )
    if not orders or (named and not wants_what_was_ordered):
        return []  # it corrects which item is meant
    if not any(named_options(product, utterance.text) for product in products_in_hand(turn)):
        return []
    wanted = "the same" if named else utterance.text
    swap = {"intent": "exchange", "confidence": 1, "item": "", "wanted": wanted}
    return [utterance.model_copy(update=swap)]


def _with_what_was_unclear(turn: Turn, utterance: Utterance) -> Utterance:
    """After "I'm not sure I understood", a bare "refund" is about the item that they had named."""
    offered = turn.state.buttons.get(turn.state.offered or "")
    unclear = offered.utterance if offered else None
    workflow = workflow_for(utterance.intent)
    if not unclear or not workflow or not workflow.family:
        return utterance
    if is_product_named(turn, utterance.text):
        return utterance
    return utterance.model_copy(
        update={"item": f"{unclear.item} {utterance.item}", "order": unclear.order}
    )


def _narrower_search(turn: Turn, utterance: Utterance) -> Utterance | None:
    """After keyboards, "something quieter" is a quiet keyboard."""
    if turn.state.last not in ("search", "question") or not turn.state.products:
        return None
    wish = words(describe_wish(CHAT_WORDS.sub("", utterance.text)))
    quality = next((each for each in QUALITIES if wish in ([each], [f"{each}er"])), None)
    open_ended = utterance.intent in ("search", Intent.ANSWER) or _is_unplaced(utterance)
    if not quality or not open_ended or is_question(utterance.text):
        return None
    if any(named_options(product, utterance.text) for product in products_in_hand(turn)):
        return None  # "large" is a size
    if TOO.search(utterance.text):
        quality = OPPOSITES.get(quality, "")
    if turn.state.last == "search":
        return utterance.model_copy(
            update={"intent": Intent.ANSWER, "text": quality, "confidence": 1}
        )
    text = f"{quality} {kind_of(products_in_hand(turn)[0])}"
    return utterance.model_copy(update={"intent": "search", "text": text, "confidence": 1})


def _about_what_was_shown(turn: Turn, utterance: Utterance) -> list[str]:
    last, said = turn.state.last, words(utterance.text)
    if last not in ("search", "question", "cart_add") or not turn.state.products:
        return []
    corrects = utterance.intent in ("exchange", "change_items") and last == "cart_add"
    if not (corrects or _is_unplaced(utterance) or utterance.intent == Intent.ANSWER):
        return []
    if utterance.position:
        return ["cart_add" if last == "cart_add" else "details"]
    if len(said) > SHORT or not any(
        named_options(p, utterance.text) for p in products_in_hand(turn)
    ):
        return []
    if is_product_named(turn, utterance.text):
        return []
    # "Wait, make it large" takes back what was just added.
    takes_back = last == "cart_add" and (corrects or TAKES_BACK.search(utterance.text))
    return ["undo", "cart_add"] if takes_back else ["stock"]


def _looked_up(turn: Turn, utterance: Utterance) -> list[str]:
    """What the reader cannot place may still name a product, or be answered by an article."""
    stray = utterance.intent == Intent.ANSWER and not turn.state.finished
    # An unsure "socks?" is not worth asking whether they want to buy some.
    bare = utterance.confidence < SURE and utterance.intent == "cart_add"
    if bare and is_product_named(turn, utterance.text):
        return ["question" if is_question(utterance.text) else "search"]
    after_policy = utterance.intent == Intent.ANSWER and turn.state.last == "return_policy"
    if after_policy and is_product_named(turn, utterance.text):
        return ["return"]
    if not (stray or _is_unplaced(utterance)):
        found = utterance.confidence < SURE and _article_for(turn, utterance.text)
        is_theirs = utterance.intent in HANDOFFS or named_goods(_bought(turn), utterance.item)
        return ["question"] if found and found.score >= answers.CLOSE and not is_theirs else []
    named = is_product_named(turn, utterance.text)
    if named and utterance.reason is Reason.POOR_FIT and turn.conversation.context.verified:
        return ["return"]  # "the hat is too tight" is about the one that they have
    if named and len(words(utterance.text)) <= SHORT:
        return ["search"]
    asks = is_question(utterance.text)
    if asks and turn.state.last in ABOUT_MONEY and not named:
        return ["refund_status"]
    if (asks or "?" in utterance.text) and named:
        return ["question"]
    if asks and turn.state.last in ("search", "question") and turn.state.products:
        return ["question"]
    about = [product.id for product in products_asked_about(turn, utterance.text)[:1]]
    found = turn.read(
        search_help, query=utterance.text[:LONGEST_QUERY], best_only=True, about=about
    )
    # Some line about the product in hand is a little like almost anything.
    return ["question"] if found and (named or not found[0].from_product) else []


def _is_unplaced(utterance: Utterance) -> bool:
    if utterance.confidence >= SURE or utterance.intent in HANDOFFS:
        return utterance.intent == Intent.OTHER
    return workflow_for(utterance.intent) is None
