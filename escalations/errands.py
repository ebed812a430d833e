"""Staff tasks: work that only a person can do, while the agent carries on with the customer."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.trail import SYSTEM, Actor
from escalations.models import StaffTask
from escalations.team import name_of
from escalations.working import refuse, working_in
from orders.builtin import fulfilment
from support import approvals, live
from support.conversations import add_message, note
from support.masking import mask_cards


@transaction.atomic
def finish_task(*, task: StaffTask, staff: User, text: str = "") -> None:
    """`text` is for the customer. It is no takeover: the agent stays in control if it was."""
    actor, pays = Actor.staff(staff), task.kind == StaffTask.Kind.PAY_REFUND
    if pays:
        # The customer's lock comes before the conversation's, as when a return is received.
        fulfilment.mark_paid_out(key=task.key, actor=actor)
    with working_in(task.conversation_id, staff) as conversation:
        task.refresh_from_db()
        if task.closed_at:
            raise refuse("TASK_CLOSED", gettext_lazy("This task has already been finished."))
        task.closed_at = timezone.now()
        task.save(update_fields=["closed_at"])
        note("task.finished", conversation, actor, order=task.order, task=task.id, kind=task.kind)
        if pays and task.action:
            approvals.complete(conversation, task.action, actor)
        else:
            paid = _("Our team has paid your refund for order %(order)s.")
            outcome = paid if pays else _("Our team has finished tracing order %(order)s.")
            add_message(conversation, SYSTEM, outcome % {"order": task.order}, private=True)
        if text:
            add_message(conversation, actor, mask_cards(text), name=name_of(staff), private=True)
        live.nudge(live.INBOX)
