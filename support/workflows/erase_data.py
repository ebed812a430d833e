"""The agent erases nothing. It asks staff to, and gives them a date."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone, translation
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Category, Refusal
from support import signals
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.models import Conversation
from support.workflows.declaration import Workflow

TERM = timedelta(days=28)  # the GDPR allows a month, and February is the shortest


@Workflow(
    name="erase_data",
    topic="account",
    label=gettext_lazy("Delete my data"),
    about="Ask staff to delete their account or their personal data",
    takes=[],
    tools=[],
)
def erase_data(turn: Turn) -> None:
    context = turn.conversation.context
    if not context.verified:
        raise Refusal(
            "SIGN_IN_REQUIRED", _("I need to know who you are first."), Category.PERMISSION
        )
    if turn.picked("erase") is None:
        turn.outcome.exact = True  # they consent to these words
        turn.offer_pick(_("Yes, delete my data"), "erase", "yes", on_yes=True)
        turn.offer(_("No, leave it"), Intent.NEVER_MIND)
        question = _(
            "I can ask our team to delete your details, addresses, photos and conversations from "
            "our support system. Orders are kept for our accounts, without your name or address. "
            "It can't be undone. Shall I ask them?"
        )
        turn.ask("erase", question)
    due = timezone.localdate() + TERM
    with translation.override(settings.LANGUAGE_CODE):  # staff read this, not the customer
        details = _("Customer %(customer)s asks for their data to be erased.")
        details %= {"customer": context.customer}

    def open_task(conversation: Conversation) -> None:
        signals.ask_staff(
            conversation,
            kind="erase_data",
            details=details,
            key=f"erase:{context.customer}",
            due_on=due,
        )

    turn.do(open_task)
    lead = _(
        "I've asked our team to delete your data. They'll deal with it by %(date)s. Any order, "
        "return or refund that is still open has to be completed first."
    )
    turn.say(lead % {"date": date_format(due)})
