"""Messages that code can read by itself: buttons, forms, and a plain yes or no."""

import re
from functools import cache
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from support.agent import proof
from support.agent.language import speak
from support.agent.requests import Intent, Request, Values
from support.agent.turn import Turn
from support.agent.words import fill
from support.identity.contact import EMAIL
from support.models import Message
from support.workflows import WORKFLOWS

# A yes is the whole message: these words, in any combination, and no others.
YES = re.compile(
    fill("(?:{answers.polite} ?)?{answers.yes}(?: ?(?:{answers.yes}|{answers.polite})){0,3}")
)
TAKING_LEAVE = re.compile(fill("{answers.okay} ?{answers.thanks}"))  # a yes only to a card
NO = re.compile(fill("{answers.no}(?: ?(?:{answers.no}|{answers.polite})){0,3}"))


def read_plainly(turn: Turn, message: Message, *, alone: bool) -> Request | None:
    """Return None if it takes a reader. `alone` is false when more messages came with it."""
    state, text = turn.state, message.text

    def meaning(intent: Intent, **values: Any) -> Request:
        return Request(intent=intent, said=text, values=Values(**values))

    if address := message.extra.get("address"):
        return meaning(Intent.ANSWER, address=address)
    words = plain(text)
    if pressed := _button(turn, words):
        return pressed
    if state.task and state.task.step in proof.STEPS and EMAIL.fullmatch(text.strip(" .")):
        return meaning(Intent.ANSWER)
    if words.isdecimal() and len(words) < 3 and (listed := listed_button(turn, int(words))):
        return listed
    if NO.fullmatch(words):
        if state.offered and not state.buttons[state.offered].values.choices:
            return meaning(Intent.NO_THANKS)  # to the offer, so a task that is waiting goes on
        return meaning(Intent.NEVER_MIND) if state.offered or _saw_card(turn, message) else None
    if not YES.fullmatch(words):
        return None
    if state.offered:
        return None if TAKING_LEAVE.fullmatch(words) else state.buttons[state.offered]
    if turn.card and _saw_card(turn, message):
        return meaning(
            Intent.CONFIRM if alone and message.seen == message.seq - 1 else Intent.STRAY_YES
        )
    return None


def yes_or_no(text: str) -> bool | None:
    """Say which of the two a message is, if that is all that it is."""
    words = plain(text)
    return False if NO.fullmatch(words) else True if YES.fullmatch(words) else None


def listed_button(turn: Turn, position: int) -> Request | None:
    """Return the listed option at this position, where -1 is the last."""
    listed = turn.state.listed
    if not listed or position == 0 or abs(position) > len(listed):
        return None
    return turn.state.buttons.get(listed[position - (position > 0)])


def _saw_card(turn: Turn, message: Message) -> bool:
    return turn.card is not None and turn.card.card_seq == message.seq - 1


def _button(turn: Turn, words: str) -> Request | None:
    for label, request in turn.state.buttons.items():
        if plain(label) == words:
            return request
    for language, _name in settings.LANGUAGES:
        if standing := _standing_in(language).get(words):
            # The shop's own language says nothing of the customer's: its buttons are on any page.
            if language != settings.LANGUAGE_CODE:
                speak(turn.conversation, language)
            return standing
    return None


@cache
def _standing_in(language: str) -> dict[str, Request]:
    """Return the buttons that work whenever they are pressed, however old their message is."""
    with translation.override(language):
        intents = {str(workflow.label): name for name, workflow in WORKFLOWS.items()}
        intents |= {
            _("Talk to a person"): Intent.HUMAN,
            _("I can't get the code"): Intent.NO_CODE,
            _("Send a new code"): Intent.NEW_CODE,
        }
    return {plain(label): Request(intent=name, said=label) for label, name in intents.items()}


def plain(text: str) -> str:
    """A question mark is kept: "yes?" is not a yes."""
    return " ".join(re.sub(r"[.,!。，！]", " ", text.casefold().replace("’", "'")).split())
