"""Resolves how a customer wants to pay or be paid, and whether a parcel is to be collected."""

import re
from collections.abc import Sequence
from datetime import date

from django.utils import timezone

from orders.records import PaymentMethod, Provider
from support.agent import words
from support.agent.embedded.matching import hits
from support.agent.embedded.task_words import narrow
from support.agent.state import Task
from support.agent.turn import MUST_ASK, Option, Turn
from support.agent.utterances import Utterance
from support.workflows.swaps import method_options

DAYS_AWAY = {1: words.pattern("dates.tomorrow"), 2: words.pattern("dates.day_after_tomorrow")}
WEEKDAY_ENDING = words.pattern("dates.short_weekday_after")
PICKUP = words.spaced("handover.pickup")
DROP_OFF = re.compile(words.pattern("handover.drop_off"), re.I)
GIFT_CARD = words.spaced("payments.gift_card")
OF_ANY_METHOD = set(words.listed("payments.any_method"))


def resolve_method(turn: Turn) -> None:
    task = turn.task
    if not any(_method_words(each) or each.step == "payment" for each in task.utterances):
        return
    options = method_options(turn)

    def named(utterance: Utterance) -> list[Option[PaymentMethod]]:
        text = _method_words(utterance)
        scores = [len(hits(_names(option.value), text) - OF_ANY_METHOD) for option in options]
        return [o for o, score in zip(options, scores, strict=True) if score == max(scores) > 0]

    if meant := narrow(task, "payment", options, named):
        turn.values.choices["payment"] = MUST_ASK if meant[1:] else meant[0].key


def wants_pickup(task: Task) -> bool:
    wanted = False
    for each in task.utterances:
        if each.step == "handover" and each.picks:
            wanted = each.picks == ["pickup"]
        elif not each.pressed and DROP_OFF.search(each.text):
            wanted = False
        elif not each.pressed and hits(PICKUP, each.text):
            wanted = True
    return wanted


def meant_days(task: Task, options: Sequence[Option[date]]) -> Sequence[Option[date]]:
    return narrow(task, "slot", options, lambda said: [o for o in options if _is_on(o.value, said)])


def _method_words(utterance: Utterance) -> str:
    return utterance.wanted or (utterance.item if utterance.step in ("payment", "confirm") else "")


def _names(method: PaymentMethod) -> str:
    return f"{method.label} {GIFT_CARD}" if method.provider is Provider.GIFT_CARD else method.label


def _is_on(day: date, utterance: Utterance) -> bool:
    relative = DAYS_AWAY.get((day - timezone.localdate()).days)
    names = "|".join(filter(None, [rf"\b{day:%a}{WEEKDAY_ENDING}?\b", relative]))
    return bool(hits(f"{day:%A}", utterance.text) or re.search(names, utterance.text, re.I))
