"""Performs an action that has its authority: commit the intent, call out, record the outcome."""

import logging
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import ValidationError

from audit.models import ActorKind
from audit.trail.events import AGENT, SYSTEM, Actor
from orders.errors import Category, Refusal, quote_changed
from orders.port import get_store
from orders.writes import CancelOrder, Receipt
from support import signals
from support.conversations.changes import add_message, changing, note
from support.conversations.handoff import Handoff, Trigger, hand_off
from support.conversations.lease import Lease
from support.conversations.replies import Reply
from support.models import Action, Conversation, Policy, Status
from support.models.action import UNFINISHED
from support.notices.updates import tell_of_account_change
from support.tools import actions, gate, settlement
from support.tools.cards import describe, write_receipt
from support.tools.checks import check_receipt, check_result, malformed
from support.tools.declaration import write_tool_named
from support.tools.hooks import Call, installed_hooks
from support.tools.limits import find_hold

log = logging.getLogger(__name__)

GRACE = timedelta(seconds=5)


class MustWait(Exception):
    """Another write is under way."""


def run_action(lease: Lease, action: Action) -> None:
    """Check a confirmed or approved action again, perform it, and record its outcome."""
    if action.status == Status.RUNNING:
        _recover(action)
        return
    tool = write_tool_named(action.tool)
    actor = Actor(ActorKind.STAFF, action.approver) if action.approver else AGENT
    caller = gate.Caller(
        lease.conversation,
        actor,
        Policy.current(),
        [tool.name],
        waive_window=action.waived,
        days_waited=action.days_waited,
        # A degraded write has had its extra step, and so has one that staff approved.
        accepts_partial=bool(lease.conversation.degraded or action.approver),
        # The order had no flag when the customer asked, so the approver has not seen this one.
        heeds_flag=bool(action.consent),
        lease=lease,
    )
    try:
        plan = gate.prepare(caller, tool, action.arguments)
        # The limits are not looked at again after an approval, so that has to cover what they saw.
        cancels = isinstance(plan.write, CancelOrder)  # which pays only what is left
        if action.approver and not cancels and action.quoted.was_overtaken(plan.quote):
            raise Refusal(settlement.SETTLED, "")
        if not plan.quote.same_effect(action.quoted):
            raise quote_changed()
        call = replace(caller.call("perform", tool, plan.write), quote=plan.quote)
        for hook in installed_hooks():
            hook.before(call)
        if not _commit_intent(lease, action, caller, call):
            return
    except Refusal as refusal:
        with lease.changing() as conversation:
            _void(conversation, action, refusal)
        return
    scope = caller.scope
    try:
        with scope.store.deadline(tool.timeout):
            answer = tool.perform(scope, plan.write, plan.quote, str(action.id))
        receipt = check_result(tool, call, answer)
    except Exception as error:
        if isinstance(error, Refusal) and error.changed_nothing:
            with changing(action.conversation_id) as conversation:
                _stop(conversation, action, Status.FAILED, error)
        else:
            log.warning("Action %s got no usable answer: %s", action.id, type(error).__name__)
            fault = malformed(error) if isinstance(error, ValidationError) else error
            look_up(action, fault if isinstance(fault, Refusal) and not fault.retryable else None)
        return
    # Not through the lease: what has happened is recorded even if a person took over meanwhile.
    with changing(action.conversation_id) as conversation:
        finish(conversation, action, receipt, actor)
    try:
        for hook in installed_hooks():
            hook.after(call, receipt)
    except Exception as veto:
        with changing(action.conversation_id) as conversation:
            hand_off(conversation, Handoff(Trigger.ANOMALY, "hook", str(veto)))


def look_up(action: Action, anomaly: Refusal | None = None) -> None:
    """Settles a write whose answer was lost or unusable, by its key. It is never sent again."""
    store = get_store()
    try:
        with store.deadline(write_tool_named(action.tool).timeout):
            if receipt := store.find_receipt(str(action.id)):
                check_receipt(receipt, action.quoted)
    except (Refusal, ValidationError):
        receipt = None
    if receipt is None and action.status == Status.UNKNOWN:
        return
    with changing(action.conversation_id) as conversation:
        action.refresh_from_db()
        handoff = Handoff.over(anomaly) if anomaly else None
        if anomaly:
            personal = {"error": anomaly.as_data(), "text": anomaly.message}
            note(
                "tool.refused",
                conversation,
                AGENT,
                tool=action.tool,
                rule=anomaly.code,
                personal=personal,
            )
        if receipt:
            finish(conversation, action, receipt, SYSTEM)
        elif action.status == Status.RUNNING:
            actions.move(conversation, action, Status.UNKNOWN, SYSTEM, rule="outcome_unknown")
            detail = f"It is not known whether this happened: {describe(action)}."
            handoff = Handoff(Trigger.TOOL_FAILURE, "outcome_unknown", detail)
        if handoff:
            hand_off(conversation, handoff)


def finish(conversation: Conversation, action: Action, receipt: Receipt, actor: Actor) -> None:
    """Record a write's receipt, tell the customer, and give staff whatever is left to them."""
    action.refresh_from_db()
    if action.status not in UNFINISHED:
        return
    action.receipt = receipt.model_dump(mode="json", exclude_defaults=True)
    action.order = receipt.order or action.order
    status = Status.REQUESTED if receipt.by_staff or receipt.pending else Status.DONE
    actions.move(conversation, action, status, actor, personal={"result": receipt})
    _tell(conversation, write_receipt(action))
    if receipt.by_staff:
        signals.ask_staff(
            conversation,
            kind="change_order" if action.quoted.by_staff else "pay_refund",
            order=action.order,
            action=action,
            key=str(action.id),
        )
    tell_of_account_change(conversation, action)
    settlement.settle_requests(conversation, action)


def _commit_intent(lease: Lease, action: Action, caller: gate.Caller, call: Call) -> bool:
    """Checks the limits and reserves the amount in one transaction. False if it must not run."""
    tool = write_tool_named(action.tool)
    with lease.changing() as conversation:
        action.refresh_from_db()
        if action.status not in (Status.CONFIRMED, Status.APPROVED):
            return False
        action.policy = Policy.lock()
        gate.require_switched_on(replace(caller, policy=action.policy), tool)
        _require_order_free(action)
        if not action.approver:
            if action.consent not in tool.consents(conversation):
                raise Refusal("NOT_CONFIRMED", _("It wasn't confirmed."), Category.PERMISSION)
            assert call.quote is not None
            if hold := find_hold(conversation, tool, call.arguments, call.quote, action.policy):
                actions.move(conversation, action, Status.SUSPENDED, AGENT, rule=hold.rule)
                hand_off(conversation, Handoff(Trigger.POLICY_LIMIT, hold.rule, hold.detail))
                return False
        action.started_at = timezone.now()
        conversation.lease_until = action.started_at + timedelta(seconds=tool.timeout) + GRACE
        actions.move(conversation, action, Status.RUNNING, caller.actor)
    return True


def _require_order_free(action: Action) -> None:
    unfinished = Action.objects.filter(order=action.order, status__in=UNFINISHED)
    if action.order and (other := unfinished.first()):
        if other.status == Status.RUNNING:
            raise MustWait
        raise Refusal(
            "ORDER_BUSY", _("Our team is still checking an earlier change to this order.")
        )


def _recover(action: Action) -> None:
    """Look up a write that another worker began, once that worker's time is up."""
    assert action.started_at is not None
    timeout = timedelta(seconds=write_tool_named(action.tool).timeout)
    if abs(timezone.now() - action.started_at) < timeout + GRACE:  # the clock may be set back
        raise MustWait
    look_up(action)


def _void(conversation: Conversation, action: Action, refusal: Refusal) -> None:
    action.refresh_from_db()
    if action.status not in (Status.CONFIRMED, Status.APPROVED):
        return  # it was closed while it was being checked
    if action.approver and refusal.code in (settlement.SETTLED, *settlement.GIVEN_ALREADY):
        settlement.close_settled(conversation, action)
    else:
        _stop(conversation, action, Status.VOID, refusal)


def _stop(conversation: Conversation, action: Action, status: Status, refusal: Refusal) -> None:
    action.refresh_from_db()
    personal = {"error": refusal.as_data(), "text": refusal.message}
    actions.move(conversation, action, status, SYSTEM, rule=refusal.code, personal=personal)
    lead = _("That didn't go through, and nothing was changed.")
    _tell(conversation, Reply(lead=lead if refusal.is_fault else f"{lead} {refusal.message}"))
    if handoff := Handoff.over(refusal):
        hand_off(conversation, handoff)


def _tell(conversation: Conversation, reply: Reply) -> None:
    """Show the customer an outcome. If the agent is frozen, it comes from the system."""
    add_message(conversation, SYSTEM if conversation.frozen else AGENT, reply, private=True)
    conversation.resume = not conversation.frozen
