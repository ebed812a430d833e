"""Pauses a task until the customer has proved who they are."""

from django.utils import timezone
from django.utils.translation import gettext as _

from audit.trail.events import AGENT
from orders.port import get_store
from orders.rules.consistency import require_sound
from support.agent.commands import Intent
from support.agent.refusals import offer_person
from support.agent.state import Heard
from support.agent.turn import Turn
from support.conversations.changes import add_message
from support.identity import codes
from support.identity.contact import TO_IDENTIFY_THEM, address_in_answer, own_addresses
from support.models import Conversation

RESEND = "resend"


def ask_for_proof(turn: Turn) -> None:
    task, context = turn.task, turn.conversation.context
    store = get_store()
    customer = store.get_customer(context.customer) if context.customer else None
    if not codes.can_send_codes() or (customer and not customer.email):
        turn.say(_("I need to be sure it's you. Please sign in to the shop again, then ask me."))
        offer_person(turn)
        turn.miss = "could not prove who they are"
        return
    typed = [address for heard in task.heard for address in _claimed(heard)]
    email = customer.email if customer else next(reversed(typed), "")
    if not email:
        question = _(
            "I can help once I know it's you. What's the e-mail address on your order or account? "
            "I'll send a code to it."
        )
        turn.ask("email", question, form="email")
    last = task.heard[-1]
    wants_another = task.stirred and (RESEND in last.picks or _claimed(last))
    awaited = codes.asked_by(turn.conversation).filter(
        sent_at__gt=timezone.now() - codes.LIFETIME, used=False
    )
    if task.step == "code" and not wants_another and (code := awaited.last()):
        turn.offer_pick(_("Send a new code"), "code", RESEND)
        turn.offer(_("I can't get the code"), Intent.NO_CODE)
        question = _("Please type the %(length)s-digit code from the e-mail.")
        turn.ask("code", question % {"length": code.length}, form="code")
    owner = customer or store.find_customer(email)
    if owner:
        require_sound(owner, owner=context.customer or owner.id)

    def send(conversation: Conversation) -> None:
        add_message(conversation, AGENT, codes.send_code(conversation, email, owner))

    task.step, turn.progressed = "code", True
    turn.effects.append(send)


def _claimed(heard: Heard) -> list[str]:
    """The addresses that they gave as theirs, or as the answer when they were asked for it."""
    if heard.step in ("email", "code") and (answer := address_in_answer(heard.said)):
        return [answer]
    return own_addresses(heard.said, TO_IDENTIFY_THEM)
