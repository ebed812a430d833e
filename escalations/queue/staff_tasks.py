"""Staff tasks: work that only a person can do, while the agent carries on with the customer."""

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from audit.trail.events import SYSTEM, Actor
from escalations.models import StaffTask
from escalations.queue.changes import refuse, working_in
from escalations.queue.replies import say
from escalations.staff.team import SUPERVISE, approver_for
from orders.conflicts.answers import answer_conflict
from orders.conflicts.models import Conflict
from orders.errors import Category
from orders.models import Shop
from orders.stores.builtin import by_staff
from orders.stores.builtin.ledger import has_pending_transfer
from support.conversations import live
from support.conversations.changes import add_message, note
from support.models import Conversation, Status
from support.notices import conflicts
from support.tools import actions, approvals

Kind = StaffTask.Kind
MOVE_MONEY = (Kind.PAY_REFUND, Kind.COLLECT_PAYMENT, Kind.CHANGE_ORDER)
CONFLICTS = (Kind.CHECK_CONFLICT, Kind.ANSWER_CONFLICT)
OUTCOMES: dict[str, StrOrPromise] = {
    Kind.PAY_REFUND: _("Our team has paid your refund for order %(order)s."),
    Kind.COLLECT_PAYMENT: _("Our team has taken your payment for order %(order)s."),
    Kind.FIND_PARCEL: _("Our team has finished tracing order %(order)s."),
    Kind.ERASE_DATA: _("Our team has closed your request. Your data has not been deleted."),
    Kind.SEND_DATA: _("Our team has dealt with your request for a copy of your data."),
}


def finish_task(
    *,
    task: StaffTask,
    staff: User,
    text: str | None = None,
    done: bool = True,
    details: str | None = None,
) -> None:
    """`text` is for the customer, and `details` are the task's as staff saw them.

    It is no takeover: the agent stays in control if it was.
    """
    actor, seen = Actor.staff(staff), task.details if details is None else details
    # A bank can bounce a refund after its conversation was erased, and it is still owed.
    with working_in(
        task.conversation_id, staff, even_erased=not text, in_the_books=True
    ) as conversation:
        _require_finishable(task, staff, text, seen, done=done)
        if task.kind in CONFLICTS:
            _answer(task, staff, yes=done)
        else:
            _settle(task, actor, done=done)
        task.closed_at = timezone.now()
        task.save(update_fields=["closed_at"])
        facts = {"task": task.id, "kind": task.kind, "done": done}
        note("task.finished", conversation, actor, order=task.order, **facts)
        if task.kind not in CONFLICTS:  # of which the customer knows nothing
            _tell_outcome(conversation, task, actor, done=done)
        if text:
            say(conversation, staff, text, private=True)
        live.nudge(live.INBOX)


def _require_finishable(
    task: StaffTask, staff: User, text: str | None, seen: str, *, done: bool
) -> None:
    task.refresh_from_db()
    if task.closed_at:
        raise refuse("TASK_CLOSED", _("This task has already been finished."))
    if task.details.split() != seen.split():
        raise refuse("TASK_CHANGED", _("More has been added to this task. Please read it again."))
    if task.kind == Kind.ERASE_DATA and not (text and staff.has_perm(SUPERVISE)):
        message = _("Erasing closes this task. Only a supervisor can decline it, with a reason.")
        raise refuse("ERASURE_OWED", message)
    if task.kind == Kind.FIND_PARCEL and text == "":
        raise refuse("TEXT_NEEDED", _("Tell the customer what you found."), Category.VALIDATION)
    if not done and not task.can_fail:
        raise refuse("TASK_OWED", _("This is owed to the customer, and can't be turned down."))


def _answer(task: StaffTask, staff: User, *, yes: bool) -> None:
    conflict = Conflict.objects.get(pk=task.key.removeprefix(conflicts.KEY))
    if yes and conflict.is_question and conflict.card_id:  # raising a balance gives money away
        approver_for(staff).require_within_limit(conflict.amount, Shop.load().currency)
    answer_conflict(conflict=conflict, yes=yes, actor=Actor.staff(staff))


def _settle(task: StaffTask, actor: Actor, *, done: bool) -> None:
    if done and task.kind in MOVE_MONEY:
        by_staff.mark_paid_out(key=task.key, actor=actor)
        if task.action:
            by_staff.copy_swap(key=task.key, quote=task.action.quoted)
    elif not done and task.kind == Kind.COLLECT_PAYMENT:
        by_staff.drop_payment(key=task.key, actor=actor)
    elif not done and task.action:
        by_staff.release_request(key=task.key, quote=task.action.quoted, actor=actor)


def _tell_outcome(conversation: Conversation, task: StaffTask, actor: Actor, *, done: bool) -> None:
    if not done and task.kind == Kind.COLLECT_PAYMENT:
        if task.action and task.action.status == Status.REQUESTED:
            actions.move(conversation, task.action, Status.FAILED, actor)
        outcome = _("We couldn't take that payment for order %(order)s, and won't try again.")
        add_message(conversation, SYSTEM, outcome % {"order": task.order}, private=True)
    elif task.action and not done:
        approvals.give_up(conversation, task.action, actor)
    elif has_pending_transfer(task.key):  # `follow_up` completes the action once that is through
        outcome = _("Our team has done its part for order %(order)s. The rest is with your bank.")
        add_message(conversation, SYSTEM, outcome % {"order": task.order}, private=True)
    elif task.action and task.kind in MOVE_MONEY:
        approvals.complete(conversation, task.action, actor)
    else:
        add_message(conversation, SYSTEM, OUTCOMES[task.kind] % {"order": task.order}, private=True)
