"""Messages that code can read by itself: buttons, forms, and a plain yes or no."""

import re
from functools import cache, partial

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from orders.records import Address
from support.agent.commands import Intent
from support.agent.mending import mend_address
from support.agent.proof import RESEND
from support.agent.state import Heard
from support.agent.turn import Turn
from support.conversations.changes import customer_of
from support.identity.contact import EMAIL
from support.models import Action, Consent, Conversation, Message, Status
from support.tools import actions
from support.tools.declaration import write_tool_named
from support.workflows import WORKFLOWS

# A yes is the whole message: these words, in any combination, and no others.
AGREEING = (
    r"y|ya|ye|yes+|yeah?|yep|yup|sure|ok(ay)?|confirm(ed)?|correct|proceed|go ahead|do it|please do"
    r"|that'?s (right|correct)|sounds good"
    r"|(是|好|对|可以|行|确认|确定|没错|没问题|同意|需?要)[的啊呀吧嘞]?|嗯"
)
REFUSING = r"n|no+|nope|nah|don'?t|do not|not now|decline|否|先?不(需?要|用)?了?|不是|算了吧?"
POLITE = r"please|pls|plz|thanks|thank you|thx|谢谢|麻烦了"
YES = re.compile(rf"(({POLITE}) ?)?({AGREEING})( ?({AGREEING}|{POLITE})){{0,3}}")
TAKING_LEAVE = re.compile(r"(ok(ay)?|好的?) ?(thanks|thank you|thx|谢谢)")  # a yes only to a card
ACKNOWLEDGING = re.compile(r"ok(ay)?|[好行][的吧]?|嗯+")
NO = re.compile(rf"({REFUSING})( ?({REFUSING}|{POLITE})){{0,3}}")


def read_plainly(turn: Turn, message: Message, *, alone: bool) -> list[Heard] | None:
    """None if it takes a reader. `alone` is false when more messages came with it."""
    state, text = turn.state, message.text
    if address := message.extra.get("address"):
        return [Heard(intent=Intent.ANSWER, text=text, address=Address(**address), pressed=True)]
    plain = _plain(text)
    for label, heard in state.buttons.items():
        if _plain(label) == plain:
            return [heard.model_copy()]
    for language, _name in settings.LANGUAGES:
        if plain in (standing := _standing_in(language)):
            # The shop's own language says nothing of the customer's: its buttons are on any page.
            if language != settings.LANGUAGE_CODE:
                turn.language = language
                translation.activate(language)
            return [standing[plain].model_copy()]
    if state.task and state.task.step in ("email", "code") and EMAIL.fullmatch(text.strip(" .")):
        return [Heard(intent=Intent.ANSWER, text=text, pressed=True)]
    if plain.isdecimal() and len(plain) < 3 and (listed := press(turn, int(plain))):
        return [listed]
    if NO.fullmatch(plain):
        if state.offered and not state.buttons[state.offered].picks:
            turn.say(_("No problem."))  # to the offer, so a task that is waiting goes on
            return []
        return [Heard(intent=Intent.NEVER_MIND, text=text, pressed=True)]
    if mended := mend_address(turn, text):  # before a yes, since "OK" is also a state
        return [Heard(intent=Intent.ANSWER, text=text, address=mended, pressed=True)]
    if not YES.fullmatch(plain):
        return None
    if TAKING_LEAVE.fullmatch(plain) and (state.offered or not state.task):
        return [Heard(intent=Intent.THANKS, text=text, pressed=True)]
    if state.offered:
        return [state.buttons[state.offered].model_copy()]
    if turn.card:
        _take_yes(turn, turn.card, message, alone=alone)
        return []
    if state.task:
        return [Heard(intent=Intent.ANSWER, text=text, pressed=True)]
    if re.search("thank|thx|谢谢", plain):
        return [Heard(intent=Intent.THANKS, text=text, pressed=True)]
    if state.finished and ACKNOWLEDGING.fullmatch(plain):
        turn.say(_("Is there anything else I can help with?"))
        return []
    turn.say(_("Nothing is waiting for your confirmation. What else can I help with?"))
    return []


def press(turn: Turn, position: int) -> Heard | None:
    """The listed option at this position, where -1 is the last."""
    listed = turn.state.listed
    if not listed or position == 0 or abs(position) > len(listed):
        return None
    return turn.state.buttons[listed[position - (position > 0)]].model_copy()


def _take_yes(turn: Turn, card: Action, message: Message, *, alone: bool) -> None:
    if not turn.conversation.context.verified:
        turn.say(_("Please sign in again first."))
        return
    saw_it_last = alone and card.card_seq == message.seq - 1 == message.seen
    if Consent.TYPED not in write_tool_named(card.tool).consents(turn.conversation):
        turn.say(_("For this one, please press Confirm on the card."))
    elif not saw_it_last:
        turn.say(_("Just to be sure, is this what you're saying yes to?"))
    else:
        turn.effects.append(partial(_confirm, card))
        return
    turn.show_card_again = True


def _confirm(card: Action, conversation: Conversation) -> None:
    card.refresh_from_db()
    if card.status == Status.PROPOSED:
        card.consent = Consent.TYPED
        actions.move(conversation, card, Status.CONFIRMED, customer_of(conversation))


@cache
def _standing_in(language: str) -> dict[str, Heard]:
    with translation.override(language):
        return {_plain(label): heard for label, heard in _standing_buttons().items()}


def _standing_buttons() -> dict[str, Heard]:
    """These work whenever they are pressed, however old the message that they are on."""
    intents = {str(workflow.label): name for name, workflow in WORKFLOWS.items()}
    intents |= {_("Talk to a person"): Intent.HUMAN, _("I can't get the code"): Intent.NO_CODE}
    buttons = {
        label: Heard(intent=name, text=label, pressed=True) for label, name in intents.items()
    }
    resend = Heard(intent=Intent.ANSWER, step="code", picks=[RESEND], pressed=True)
    return buttons | {_("Send a new code"): resend}


def _plain(text: str) -> str:
    """A question mark is kept: "yes?" is not a yes."""
    return " ".join(re.sub(r"[.,!。，！]", " ", text.casefold().replace("’", "'")).split())
