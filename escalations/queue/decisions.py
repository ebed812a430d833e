"""Staff and actions: approve, lower, reject, settle, or begin one. A worker runs what is approved."""

from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.trail.events import SYSTEM, Actor
from escalations.models import Escalation, Outcome
from escalations.queue import cases
from escalations.queue.changes import refuse, require_read, step_in, working_in, working_on
from escalations.queue.replies import say
from escalations.staff import team
from orders.conflicts.reports import require_answered
from orders.errors import Category
from orders.money import ZERO, write_money
from orders.writes import Quote
from support.conversations.card_numbers import mask_cards
from support.conversations.changes import add_message, changing, with_context
from support.models import Action, Author, Conversation, Policy, Status
from support.models.action import FOR_A_WORKER, UNDECIDED
from support.policy.versions import require_writable
from support.tools import approvals, gate
from support.tools.declaration import write_tool_named
from support.tools.totals import actions_on, total_at_stake

STAFF_TOOLS = ["issue_refund", "cancel_order", "initiate_return"]


def approve(
    *,
    case: Escalation,
    staff: User,
    seen: int,
    action: UUID | None = None,
    amount: Decimal | None = None,
    waiver: str = "",
    hand_back: bool = False,
) -> None:
    """Approve the suspended action.

    `amount` lowers a refund. `hand_back` waits for the outcome, so that staff see a failure.
    """
    lower = None
    if amount is not None:
        asked = _find(case, action, Status.SUSPENDED)
        action, lower = asked.id, _prepare_lower(asked, staff, amount, waiver)
    with working_on(case, staff) as conversation:
        held = _find(case, action, Status.SUSPENDED)
        require_writable()  # now, or the worker would void it, and they would have to ask again
        cases.give(conversation, case, staff, Actor.staff(staff))
        require_answered(held.customer, held.quoted)  # likewise
        Policy.lock()
        approver = approver_for_action(staff, held.quoted, held.created_at)
        if lower:
            granted = approvals.act_as_staff(
                conversation, lower, approver, seen=seen, waiver=waiver, instead_of=held
            )
            # It is still their request, so the return window is judged as of that day.
            granted.created_at = held.created_at + timedelta.resolution
            granted.save(update_fields=["created_at"])
            _explain_lowering(conversation, held, granted)
            held = granted
        else:
            approvals.approve(conversation, held, approver, seen=seen, waiver=waiver)
        cases.mark_answered(case)
        case.change(hand_back_after=held if hand_back else None)


def reject(
    *,
    case: Escalation,
    staff: User,
    seen: int | None = None,
    action: UUID | None = None,
    text: str = "",
) -> None:
    with working_on(case, staff) as conversation:
        held = _find(case, action, Status.SUSPENDED)
        require_read(conversation, seen)
        cases.mark_answered(step_in(conversation, staff), _read_up_to(conversation, seen))
        approvals.reject(conversation, held, Actor.staff(staff), mask_cards(text))
        if text:
            say(conversation, staff, text)


def settle(
    *,
    case: Escalation,
    staff: User,
    happened: bool,
    seen: int | None = None,
    action: UUID | None = None,
) -> None:
    """Record what became of an unknown action.

    Nothing that the customer writes changes what happened, so `seen` refuses nothing.
    """
    with working_on(case, staff) as conversation:
        unknown = _find(case, action, Status.UNKNOWN)
        step_in(conversation, staff)
        approvals.settle(conversation, unknown, Actor.staff(staff), happened=happened)
        cases.mark_answered(case, _read_up_to(conversation, seen))


def _read_up_to(conversation: Conversation, seen: int | None) -> int:
    """A caller who does not say is taken to have read only what staff have replied to."""
    if seen is not None:
        return seen
    reply = conversation.messages.filter(author=Author.STAFF).last()
    return reply.seq if reply else 0


def prepare(
    *,
    conversation_id: UUID,
    staff: User,
    tool: str,
    arguments: dict[str, Any],
    waiver: str = "",
    instead_of: Action | None = None,
) -> gate.Plan:
    """Check and quote a write for staff.

    Asks the gate, which may ask a remote store, so no lock may be held.
    """
    conversation = with_context().get(pk=conversation_id)
    if not conversation.context.customer:
        message = gettext_lazy("This visitor has not proved who they are, so they have no orders.")
        raise refuse("SIGN_IN_REQUIRED", message, Category.PERMISSION)
    require_writable()  # now, or the worker would void it, and they would have to ask again
    waive = bool(waiver) and staff.has_perm(team.SUPERVISE)
    caller = gate.Caller(conversation, Actor.staff(staff), Policy.current(), STAFF_TOOLS, waive)
    if asked := instead_of:  # judged as a worker would judge the request itself
        caller = replace(caller, heeds_flag=bool(asked.consent), days_waited=asked.days_waited)
    return gate.prepare(caller, write_tool_named(tool), arguments)


def preview(*, staff: User, **request: Any) -> gate.Plan:
    """Refuses now what confirming would refuse for being over their limit."""
    plan = prepare(staff=staff, **request)
    quote = plan.quote
    approver = approver_for_action(staff, quote)
    approver.require_within_limit(quote.in_shop_currency(quote.amount), quote.shop_currency)
    return plan


def act(
    *,
    conversation_id: UUID,
    staff: User,
    client_id: UUID,
    tool: str,
    arguments: dict[str, Any],
    seen: int,
    amount: Decimal | None = None,
    waiver: str = "",
) -> Action:
    """Begin a write as staff.

    `client_id` becomes the action's id, so a repeat does nothing. `amount` is what staff saw.
    """
    repeated = Action.objects.filter(conversation=conversation_id, id=client_id)
    if done := repeated.first():
        return done
    plan = prepare(
        conversation_id=conversation_id, staff=staff, tool=tool, arguments=arguments, waiver=waiver
    )
    with working_in(conversation_id, staff) as conversation:
        if done := repeated.first():
            return done
        if Action.objects.filter(id=client_id).exists():
            message = gettext_lazy("That client_id has been used in another conversation.")
            raise refuse("CLIENT_ID_TAKEN", message, Category.VALIDATION)
        if amount is not None and amount != plan.quote.amount:
            raise refuse("QUOTE_CHANGED", gettext_lazy("The amount has changed. Check it again."))
        case = step_in(conversation, staff)
        Policy.lock()
        approver = approver_for_action(staff, plan.quote)
        action = approvals.act_as_staff(
            conversation, replace(plan, id=client_id), approver, seen=seen, waiver=waiver
        )
        cases.mark_answered(case)
        return action


def follow_through(conversation_id: UUID) -> None:
    """Makes the hand-back that an approval asked for, if all went well and nothing is left."""
    ready = Escalation.open().filter(conversation=conversation_id, hand_back_after__isnull=False)
    ready = ready.exclude(hand_back_after__status__in=FOR_A_WORKER)
    if not ready.exists():
        return
    with changing(conversation_id) as conversation:
        for case in ready.all():
            # A failed action and a new message from the customer both set `waiting_since`.
            undecided = conversation.actions.filter(status__in=UNDECIDED).exists()
            if case.owner is None or case.waiting_since or undecided:
                case.change(hand_back_after=None)
            else:
                cases.close_case(conversation, case, Outcome.HANDED_BACK, Actor.staff(case.owner))


def _find(case: Escalation, action: UUID | None, status: Status) -> Action:
    waiting = Action.objects.filter(conversation=case.conversation_id, status=status)
    if found := (waiting.filter(id=action) if action else waiting).first():
        return found
    message = gettext_lazy(
        "Nothing is waiting for that decision. It has been decided or withdrawn."
    )
    raise refuse("ACTION_CLOSED", message)


def approver_for_action(
    staff: User, quote: Quote, at: datetime | None = None
) -> approvals.Approver:
    """What has gone before on the order counts, or a large sum could be approved in pieces.

    To be binding, this has to run under `Policy.lock`. `at` is when the quote was made.
    """
    approver = team.approver_for(staff)
    total = total_at_stake(quote, actions_on(quote.order), at)
    earlier = total - quote.in_shop_currency(quote.amount)
    return replace(approver, limit=max(approver.limit - earlier, ZERO))


def _prepare_lower(asked: Action, staff: User, amount: Decimal, waiver: str) -> gate.Plan | None:
    if amount == asked.quoted.amount:
        return None
    if asked.tool != "issue_refund" or amount > asked.quoted.amount:
        message = gettext_lazy("Only a refund can be changed, and only to a lower amount.")
        raise refuse("NOT_LOWER", message, Category.VALIDATION)
    return prepare(
        conversation_id=asked.conversation_id,
        staff=staff,
        tool=asked.tool,
        arguments=asked.arguments | {"amount": amount},
        waiver=waiver,
        instead_of=asked,
    )


def _explain_lowering(conversation: Conversation, asked: Action, granted: Action) -> None:
    text = _("We've approved %(granted)s of the %(asked)s that you asked for.") % {
        "granted": write_money(granted.quoted.amount, granted.quoted.currency),
        "asked": write_money(asked.quoted.amount, asked.quoted.currency),
    }
    add_message(conversation, SYSTEM, text, private=True)
