"""Proposes, confirms, declines and voids actions. Every function needs the conversation locked."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from audit.trail.events import AGENT, SYSTEM, Actor
from orders.errors import Refusal
from support.conversations.changes import add_message, customer_of, note
from support.conversations.replies import Reply
from support.models import Action, Consent, Conversation, Status
from support.models.action import FOR_A_WORKER, RESERVING, TRANSITIONS
from support.tools.cards import describe, draw_card
from support.tools.gate import Plan


def move(
    conversation: Conversation,
    action: Action,
    status: Status,
    actor: Actor,
    *,
    rule: str = "",
    personal: dict[str, Any] | None = None,
) -> None:
    """Change an action's status, if the table of transitions allows it, and record that."""
    if status not in TRANSITIONS.get(action.status, ()):
        message = _("That can't be done any more. Its state is: %(state)s.")
        message %= {"state": action.get_status_display().lower()}
        raise Refusal("ACTION_CLOSED", message, status=action.status)
    action.status, action.rule = status, rule or action.rule
    action.save(force_update=True)
    _record(conversation, action, actor, rule, personal)


def pending_card(conversation: Conversation) -> Action | None:
    waiting = {"status": Status.PROPOSED, "expires_at__gt": timezone.now()}
    return Action.objects.filter(conversation=conversation, **waiting).first()


def propose(
    conversation: Conversation,
    plan: Plan,
    actor: Actor,
    status: Status = Status.PROPOSED,
    **fields: Any,
) -> Action:
    """Store a plan as an action. One that gets a card replaces any card that was waiting."""
    if status is Status.PROPOSED:
        void_card(conversation, "replaced")
    action = Action.objects.create(
        status=status,
        **fields,
        id=plan.id,
        conversation=conversation,
        tool=plan.tool.name,
        arguments=plan.write.model_dump(mode="json"),
        quote=plan.quote.model_dump(mode="json", exclude_defaults=True),
        policy=plan.policy,
        customer=conversation.context.customer,
        order=plan.quote.order,
        address_key=plan.address_key,
        amount=plan.quote.in_shop_currency(plan.quote.amount),
        expires_at=timezone.now() + timedelta(minutes=plan.policy.proposal_minutes),
    )
    personal = {"arguments": action.arguments, "quote": action.quote, "text": describe(action)}
    _record(conversation, action, actor, action.rule, personal)
    return action


def show_card(conversation: Conversation, action: Action, actor: Actor, reply: Reply) -> None:
    reply = reply.model_copy(update={"cards": [*reply.cards, draw_card(action)]})
    action.card_seq = add_message(conversation, actor, reply, private=True).seq
    action.save(update_fields=["card_seq"])


def confirm(conversation: Conversation, action: Action, consent: Consent) -> None:
    """Record the customer's consent. Doing so again changes nothing, so a double click is harmless."""
    if action.consent and action.status in (*FOR_A_WORKER, *RESERVING, Status.SUSPENDED):
        return
    _require_unexpired(action)
    action.consent = consent
    move(conversation, action, Status.CONFIRMED, customer_of(conversation))


def decline(conversation: Conversation, action: Action) -> None:
    """Turns a card down, or withdraws a request that is waiting for approval."""
    if action.status == Status.DECLINED:
        return
    _require_unexpired(action)
    status = Status.WITHDRAWN if action.status == Status.SUSPENDED else Status.DECLINED
    move(conversation, action, status, customer_of(conversation))
    if status is Status.WITHDRAWN:
        add_message(conversation, SYSTEM, _("The request was withdrawn. Nothing was changed."))
    else:
        add_message(conversation, AGENT, _("No problem, I haven't changed anything."))
        conversation.resume = True


def overrule(card: Action, status: Status, rule: str, conversation: Conversation) -> None:
    """End a card on the customer's words, even if they pressed it while those were being read."""
    card.refresh_from_db()
    if card.status == Status.PROPOSED:
        move(conversation, card, status, customer_of(conversation), rule=rule)
    elif card.status == Status.CONFIRMED:
        move(conversation, card, Status.VOID, customer_of(conversation), rule="overruled")


def void_card(conversation: Conversation, rule: str) -> None:
    for action in Action.objects.filter(conversation=conversation.id, status=Status.PROPOSED):
        move(conversation, action, Status.VOID, SYSTEM, rule=rule)


def _require_unexpired(action: Action) -> None:
    if action.status == Status.PROPOSED and action.expires_at <= timezone.now():
        raise Refusal("ACTION_CLOSED", _("That confirmation has expired."), status=Status.EXPIRED)


def _record(
    conversation: Conversation,
    action: Action,
    actor: Actor,
    rule: str,
    personal: dict[str, Any] | None,
) -> None:
    facts: dict[str, Any] = {
        "consent": action.consent,
        "approver": action.approver,
        "waived": action.waived,
    }
    if action.status == Status.RUNNING:  # what the rules went by, which outlasts an erasure
        given = action.impersonal_arguments.items()
        facts["inputs"] = {name: value for name, value in given if value and name != "order"}
        facts["compensated"] = action.quote.get("compensated")
        facts["proof"], facts["degraded"] = conversation.context.proof, conversation.degraded
    note(
        f"action.{action.status}",
        conversation,
        actor,
        order=action.order,
        tool=action.tool,
        rule=rule,
        personal=personal,
        action=action.id,
        amount=action.amount,
        policy=action.policy_id,
        **{name: value for name, value in facts.items() if value},
    )
