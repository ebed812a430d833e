"""How `support` reaches the apps above it. Each is sent inside the transaction that it reports."""

from datetime import date

from django.dispatch import Signal
from django_stubs_ext import StrOrPromise

from support.models import Action, Conversation

# With `conversation` and `handoff`. The receiver queues the case and writes the wait message.
handed_off = Signal()

staff_task_needed = Signal()


def ask_staff(
    conversation: Conversation,
    *,
    kind: str,
    key: str,
    order: str = "",
    action: Action | None = None,
    details: StrOrPromise = "",
    due_on: date | None = None,
) -> None:
    """`key` names the work: while a task with that key is open, there is no second one.

    Lazy `details` are put into the shop's language. Without any, the action is written out.
    """
    task = {"kind": kind, "order": order, "action": action, "details": details, "due_on": due_on}
    staff_task_needed.send(Conversation, conversation=conversation, key=key, **task)
