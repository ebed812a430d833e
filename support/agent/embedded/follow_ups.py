"""Reads a message again, beside what was just offered or shown and what they bought."""

import re
from collections.abc import Sequence
from functools import partial

from orders.records import Goods
from support.agent.embedded import offers, questions, searches
from support.agent.embedded.clauses import demands, is_question, split
from support.agent.embedded.intents import HANDOFFS, family_of
from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.matching import hits, named_goods
from support.agent.embedded.paraphrases import things_in, titles_meant, titles_shortened
from support.agent.embedded.requests import CLEAR
from support.agent.embedded.resolution.items import bought_lines
from support.agent.embedded.resolution.kept_items import NOT
from support.agent.embedded.resolution.order_references import is_about_orders
from support.agent.embedded.resolution.orders import LISTED
from support.agent.embedded.resolution.products import is_product_named
from support.agent.embedded.resolution.saved_addresses import speaks_of_an_order
from support.agent.embedded.routing import is_unreadable, workflow_for
from support.agent.embedded.situation import SURE, Situation
from support.agent.embedded.task_words import latest
from support.agent.order_history import if_readable
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.agent.utterances import Utterance
from support.agent.words import pattern
from support.knowledge.policy_talk import GOING_BACK
from support.models import Status
from support.tools.reads import get_cart, list_orders

SENTENCE = 6  # words, which is more than a product's name has
DEADLINE = re.compile(pattern("questions.deadline"), re.I)
BUYING = re.compile(pattern("products.buying"), re.I)
THE_ACCOUNT = re.compile(pattern("saved_addresses.account"), re.I)
ABOUT_SENDING_BACK = ("return", "exchange", "return_policy", "return_deadline")


def in_context(turn: Turn, utterances: list[Utterance]) -> list[Utterance]:
    """Read a message again beside the conversation and the shop, which the classifier cannot see."""
    if _is_in_another_language(turn, utterances):
        return [Utterance(intent=Intent.OTHER, text=utterances[0].said, said=utterances[0].said)]
    utterances = _without_echoes(utterances)
    if if_readable(lambda: offers.takes_an_item_off(turn, utterances[0].said)):
        return _as_a_correction(utterances)
    for each in utterances:
        if_readable(partial(_add_titles_meant, turn, each))
        if if_readable(partial(_asks_for_their_deadline, turn, each)):
            each.intent, each.confidence = "return_deadline", 1
    if for_an_order := if_readable(lambda: _address_for_an_order(turn, utterances[0])):
        return [*for_an_order, *utterances[1:]]
    if len(utterances) == 2 and utterances[0].intent == Intent.NEVER_MIND:
        intents = if_readable(lambda: searches.looked_up(turn, utterances[1]))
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
    is_about_goods = workflow is not None and bool(workflow.family)
    if not (is_about_goods or things_in(f"{utterance.item} {utterance.excepted}")):
        return
    goods: Sequence[Goods] = []
    if name in ("cart_remove", "cart_quantity"):
        goods = turn.read(get_cart).lines
    elif is_about_orders(name) or utterance.confidence < SURE:
        goods = bought_lines(turn)
    if utterance.excepted:
        titles = titles_meant(turn, goods, utterance.excepted)
        utterance.excepted = " ".join([utterance.excepted, *titles])
    utterance.item = " ".join([utterance.item, *titles_shortened(goods, utterance.item)])
    # Beside a title, another noun is mostly one of its parts. In a list it is one more item.
    if not named_goods(goods, utterance.item) or LISTED.search(utterance.item):
        utterance.item = " ".join([utterance.item, *titles_meant(turn, goods, utterance.item)])


def _read_again(turn: Turn, utterance: Utterance) -> list[Utterance]:
    if utterance.intent == "return_deadline":
        return [utterance]
    if button := offers.yes_or_no(turn, utterance):
        return [offers.as_pressed(button)]
    if meant := _fault_by_fault(turn, utterance) or offers.another_variant(turn, utterance):
        return meant
    if offers.swaps_what_they_bought(turn, utterance):
        return [_instead(utterance, utterance.intent)]
    if questions.is_clearly_answered(turn, utterance):
        return [_instead(utterance, "question")]
    if questions.is_a_guests_question(turn, utterance):
        return [_instead(utterance, "question")]
    if questions.may_spare_a_guest_the_proof(turn, utterance):
        return [_instead(utterance, "question"), utterance]
    if questions.names_a_code_from_an_article(turn, utterance):
        return [_instead(utterance.model_copy(update={"order": None}), "question")]
    if offers.wants_it_sent(turn, utterance):
        return [_instead(utterance, "exchange")]
    if offers.asks_about_the_card(turn, utterance):
        return [_instead(utterance, "question")]
    if offers.pushes_back(turn, utterance):
        return [_instead(utterance, "needs_staff")]
    if not turn.state.task and _wants_to_buy(turn, utterance):
        return [_instead(utterance.model_copy(update={"order": None}), "search")]
    if turn.state.task or utterance.order or utterance.address:
        return [utterance]
    if narrower := searches.narrower_search(turn, utterance):
        return [narrower]
    utterance = offers.with_what_was_unclear(turn, _without_its_name(turn, utterance))
    intents = searches.about_what_was_shown(turn, utterance) or searches.looked_up(turn, utterance)
    if "undo" in intents and not utterance.quantity:
        added = turn.conversation.actions.filter(status=Status.DONE).last()
        utterance.quantity = added.arguments.get("quantity") if added else None
    return [_instead(utterance, each) for each in intents] or [utterance]


def _asks_for_their_deadline(turn: Turn, utterance: Utterance) -> bool:
    """With goods of their own in mind, they want a date and not the rule."""
    state, text = turn.state, utterance.text
    if not (turn.conversation.context.verified and DEADLINE.search(text) and questions.asks(text)):
        return False
    only_asks = utterance.intent in (*family_of("question"), Intent.ANSWER, Intent.OTHER)
    if utterance.intent in ABOUT_SENDING_BACK:
        only_asks |= not any(map(demands, split(text)))
    if utterance.intent in HANDOFFS or not (only_asks or utterance.confidence < CLEAR):
        return False
    before = state.task.workflow if state.task else state.last
    if not (re.search(GOING_BACK, text.casefold()) or before in ABOUT_SENDING_BACK):
        return False
    return bool(utterance.order or state.focus or named_goods(bought_lines(turn), utterance.item))


def _address_for_an_order(turn: Turn, utterance: Utterance) -> list[Utterance]:
    """An address that comes with words about an order is for that order, and not the account."""
    task = turn.state.task
    if utterance.intent == Intent.ANSWER:
        sounds_like_it = task and task.workflow == "account" and latest(task, "address")
    else:
        sounds_like_it = utterance.intent == "account" and utterance.address
    if not (sounds_like_it and turn.conversation.context.verified):
        return []
    if utterance.phone or utterance.name or THE_ACCOUNT.search(utterance.text):
        return []
    if not (utterance.order or speaks_of_an_order(turn, utterance.text)):
        return []
    # A question about the account is what made all of it sound so.
    asked = filter(is_question, split(utterance.text))
    commands = [embedded_reader().read(piece, Situation())[0] for piece in asked]
    others = [each for each in commands if each.intent == "account" and not each.address]
    return [
        _instead(utterance, "shipping_address"),
        *(Utterance(**dict(each), said=utterance.said) for each in others),
    ]


def _as_a_correction(utterances: list[Utterance]) -> list[Utterance]:
    """What sounded like giving up, or like the cart, is for the task. A question is still asked."""
    first = utterances[0]
    if first.intent in (Intent.NEVER_MIND, Intent.OTHER, "cart_remove", "cancel") or (
        first.confidence < SURE
    ):
        return [_instead(first, Intent.ANSWER), *utterances[1:]]
    if first.intent in family_of("question"):
        answer = Utterance(intent=Intent.ANSWER, text=first.text, said=first.said)
        return [answer, *utterances] if questions.asks(first.said) else [answer]
    return utterances


def _wants_to_buy(turn: Turn, utterance: Utterance) -> bool:
    """A list of goods can drown the request. Showing them is safe, and each has its button."""
    is_unclear = utterance.confidence < SURE or utterance.intent == Intent.OTHER
    is_unclear |= utterance.intent == "account" and not utterance.field  # "with my saved card"
    if utterance.intent in HANDOFFS or not is_unclear or not BUYING.search(utterance.text):
        return False
    return not NOT.search(utterance.text) and is_product_named(turn, utterance.text)


def _without_echoes(utterances: list[Utterance]) -> list[Utterance]:
    """Leave out a clause that is only part of the request beside it."""
    intents = {each.intent for each in utterances}

    def is_echo(each: Utterance) -> bool:
        if each.intent == "order_status":  # "was it refunded? when do I get it?"
            return "refund_status" in intents and each.which_order == "same"
        # The fault is why they ask for a repair.
        is_for_staff = each.intent == "faulty_item" and "needs_staff" in intents
        return is_for_staff and any(o.reason is each.reason for o in utterances if o is not each)

    return [each for each in utterances if not is_echo(each)]


def _instead(utterance: Utterance, intent: str) -> Utterance:
    return utterance.model_copy(update={"intent": intent, "confidence": 1})


def _without_its_name(turn: Turn, utterance: Utterance) -> Utterance:
    """A product's name can drown the request: "where is my radio" is read again about "my item"."""
    if utterance.intent in HANDOFFS or (
        utterance.confidence >= SURE and utterance.intent != Intent.OTHER
    ):
        return utterance
    groups = named_goods(bought_lines(turn), utterance.text)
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
    if not (about_goods and pieces[1:] and (lines := bought_lines(turn))):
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
