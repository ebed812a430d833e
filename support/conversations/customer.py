"""What a customer can do. The HTTP API and `simulate` both come through here."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from audit.database.clock import SKEW
from audit.trail.events import SYSTEM
from orders.errors import Category, Refusal
from orders.port import get_store
from orders.records import Address
from support.channels.chat.widget import tokens
from support.conversations.card_numbers import mask_cards
from support.conversations.changes import (
    add_message,
    changing,
    customer_of,
    load,
    note,
)
from support.conversations.handoff import Handoff, Trigger, hand_off
from support.conversations.replies import Reply
from support.identity import codes, contact
from support.identity.verification import Identity, bind_identity
from support.models import (
    Action,
    Author,
    Consent,
    Control,
    Conversation,
    CustomerContext,
    Message,
    Policy,
    TaskState,
)
from support.policy.rollout import straight_to_staff
from support.tools import actions

MAX_MESSAGE_LENGTH = 4000
MINUTE = timedelta(minutes=1)


def start_conversation(
    *, identity: Identity | None, client_address: str, language: str = "en"
) -> tuple[Conversation, str]:
    """Returns the conversation with its token, which is not stored."""
    client = salted_hmac("support.client", client_address, algorithm="sha256").hexdigest()[:32]
    token, token_hash = tokens.new_token()
    with transaction.atomic():
        since, until = _last_minute()
        recent = Conversation.objects.filter(client=client, started_at__range=(since, until))
        if recent.count() >= settings.CONVERSATIONS_PER_MINUTE:
            message = _("Too many new conversations from your address. Please wait a minute.")
            raise Refusal("TOO_MANY_CONVERSATIONS", message, Category.LIMIT)
        conversation = Conversation.objects.create(
            token_hash=token_hash, client=client, language=language
        )
        CustomerContext.objects.create(conversation=conversation)
        TaskState.objects.create(conversation=conversation)
        note("conversation.started", conversation, customer_of(conversation))
        if identity:
            bind_identity(conversation, identity)
    return conversation, token


def find_conversation(conversation_id: UUID, token: str) -> Conversation | None:
    """Return the conversation that a token opens. A wrong token and a wrong id look the same."""
    try:
        conversation = load(conversation_id)
    except ObjectDoesNotExist:
        return None
    return conversation if tokens.opens(conversation, token) else None


def sign_in(*, conversation_id: UUID, identity: Identity, token: str) -> None:
    with changing(conversation_id) as conversation:
        if not conversation.context.verified:
            conversation.resume = True
            tokens.keep_only(conversation, token)
        bind_identity(conversation, identity)


def request_code(*, conversation_id: UUID) -> None:
    """For a customer whose identity has lapsed, also while the agent is frozen."""
    prompt = mail_code(conversation_id=conversation_id)
    with changing(conversation_id) as conversation:
        add_message(conversation, SYSTEM, prompt)


def mail_code(*, conversation_id: UUID, browser: str = "") -> Reply:
    """Returns the words that ask for it."""
    owner = CustomerContext.objects.get(pk=conversation_id).customer
    customer = get_store().get_customer(owner) if owner else None
    if not customer or not customer.email or not codes.can_send_codes():
        raise Refusal("NO_ADDRESS", _("There is no e-mail address that a code could go to."))
    with changing(conversation_id) as conversation:
        prompt = codes.send_code(conversation, customer.email, customer, browser)
    if prompt.form is None:
        raise Refusal("TOO_MANY_CODES", prompt.lead, Category.LIMIT)
    return prompt


def leave_contact(*, conversation_id: UUID, email: str) -> None:
    """Where staff can reach a guest. It proves nothing, and never replaces a customer's address."""
    with changing(conversation_id) as conversation:
        if conversation.context.customer or not conversation.frozen:
            message = _("Only a guest who is waiting for our team can leave an address.")
            raise Refusal("CONTACT_NOT_NEEDED", message)
        _limit_rate(conversation, Author.SYSTEM)
        contact.keep_address(conversation, email)


def post_message(
    *,
    conversation_id: UUID,
    client_id: UUID,
    text: str,
    seen: int | None,
    address: Address | None = None,
    token: str = "",
) -> Message:
    """Store a customer's message.

    `token` is the sender's, which alone is kept if the message's code verifies them.
    """
    with changing(conversation_id) as conversation:
        if stored := conversation.messages.filter(client_id=client_id).first():
            return stored
        _limit_rate(conversation, Author.CUSTOMER)
        reopen(conversation)
        codes.keep_alive(conversation)
        masked = mask_cards(text)
        text, code = (masked, None) if address else codes.take_code(conversation, masked)
        recipient = Author.STAFF if conversation.frozen else Author.AGENT
        stored = add_message(
            conversation,
            customer_of(conversation),
            text,
            client_id=client_id,
            seen=seen,
            recipient=Author.SYSTEM if code else recipient,
            extra={"address": address.model_dump()} if address else {},
        )
        if code:
            was_verified = conversation.context.verified
            codes.check_code(conversation, code)
            if token and conversation.context.verified and not was_verified:
                tokens.keep_only(conversation, token)
        elif recipient is Author.AGENT:
            conversation.heard_seq = stored.seq
        elif not conversation.context.customer:
            contact.take_address(conversation, stored)
    return stored


def confirm_action(*, conversation_id: UUID, action_id: UUID) -> None:
    with changing(conversation_id) as conversation:
        actions.confirm(conversation, _own_action(conversation, action_id), Consent.BUTTON)


def decline_action(*, conversation_id: UUID, action_id: UUID) -> None:
    with changing(conversation_id) as conversation:
        actions.decline(conversation, _own_action(conversation, action_id))


def ask_for_person(*, conversation_id: UUID) -> None:
    """Hand off at once. The button needs no worker, so it never waits behind a slow turn."""
    with changing(conversation_id) as conversation:
        reopen(conversation)
        unserved = straight_to_staff(conversation, Policy.current())
        handoff = unserved or Handoff(Trigger.CUSTOMER_REQUEST, "button")
        hand_off(conversation, handoff, customer_of(conversation))


def _own_action(conversation: Conversation, action_id: UUID) -> Action:
    if not conversation.context.verified:
        raise Refusal("SIGN_IN_REQUIRED", _("Please sign in again first."), Category.PERMISSION)
    codes.keep_alive(conversation)
    return Action.objects.get(conversation=conversation.id, pk=action_id)


def reopen(conversation: Conversation) -> None:
    if conversation.control == Control.CLOSED:
        conversation.control = Control.AGENT
        note("conversation.reopened", conversation, customer_of(conversation))


def _last_minute() -> tuple[datetime, datetime]:
    """It has an end, or after the clock is set back an hour, that whole hour would count."""
    now = timezone.now()
    return now - MINUTE, now + SKEW


def _limit_rate(conversation: Conversation, author: Author) -> None:
    since, until = _last_minute()
    recent = conversation.messages.filter(author=author, at__gt=since, at__lt=until)
    if recent.count() >= settings.MESSAGES_PER_MINUTE:
        message = _("That's too many messages in a minute. Please wait a moment.")
        raise Refusal("TOO_MANY_MESSAGES", message, Category.LIMIT)
