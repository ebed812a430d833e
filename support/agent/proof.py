"""Pauses a task until the customer has proved who they are."""

from django.utils import timezone
from django.utils.translation import gettext as _

from audit.trail.events import AGENT
from orders.port import get_store
from orders.rules.consistency import require_sound
from support.agent.refusals import offer_person
from support.agent.requests import Intent
from support.agent.state import Task
from support.agent.turn import Turn
from support.conversations.changes import add_message
from support.identity import codes
from support.identity.contact import TO_IDENTIFY_THEM, address_in_answer, own_addresses
from support.models import Conversation

STEPS = ("email", "code")


def ask_for_proof(turn: Turn) -> None:
    """Ask for an address, or send a code, or ask for the code that was sent."""
    task, context = turn.task, turn.conversation.context
    turn.outcome.exact = True
    store = get_store()
    customer = store.get_customer(context.customer) if context.customer else None
    if not codes.can_send_codes() or (customer and not customer.email):
        turn.say(_("I need to be sure it's you. Please sign in to the shop again, then ask me."))
        offer_person(turn)
        turn.outcome.miss = "could not prove who they are"
        return
    claimed = claimed_address(turn, task)
    task.email = claimed or task.email
    email = customer.email if customer else task.email
    if not email:
        question = _(
            "I can help once I know it's you. What's the e-mail address on your order or account? "
            "I'll send a code to it."
        )
        turn.ask("email", question, form="email")
    wants_another, task.wants_new_code = claimed or task.wants_new_code, False
    awaited = codes.asked_by(turn.conversation).filter(
        sent_at__gt=timezone.now() - codes.LIFETIME, used=False
    )
    if task.step == "code" and not wants_another and (code := awaited.last()):
        turn.offer(_("Send a new code"), Intent.NEW_CODE)
        turn.offer(_("I can't get the code"), Intent.NO_CODE)
        question = _("Please type the %(length)s-digit code from the e-mail.")
        turn.ask("code", question % {"length": code.length}, form="code")
    owner = customer or store.find_customer(email)
    if owner:
        require_sound(owner, owner=context.customer or owner.id)

    def send(conversation: Conversation) -> None:
        add_message(conversation, AGENT, codes.send_code(conversation, email, owner))

    task.step = "code"
    turn.do(send)


def claimed_address(turn: Turn, task: Task) -> str:
    """Return the address that this turn's messages give as theirs, or in answer to being asked."""
    for text in reversed(turn.said):
        answer = address_in_answer(text) if task.step in STEPS else None
        if found := [answer] if answer else own_addresses(text, TO_IDENTIFY_THEM):
            return found[-1]
    return ""
