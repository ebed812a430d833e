"""Gives staff a task for each conflict between the shop's reports and what is known here."""

from typing import Any
from uuid import UUID

from django.dispatch import receiver
from django.utils.functional import lazy

from orders.conflicts.models import Conflict
from orders.conflicts.reports import conflict_raised, describe_conflict
from support import signals
from support.conversations.changes import changing
from support.models import Action, Control, Conversation, CustomerContext, TaskState
from support.models.action import RESERVING

KEY = "conflict:"  # and its id


@receiver(conflict_raised)
def ask_about_conflict(conflict: Conflict, **_rest: Any) -> None:
    with changing(_conversation_for(conflict)) as conversation:
        signals.ask_staff(
            conversation,
            kind="answer_conflict" if conflict.is_question else "check_conflict",
            order=conflict.order_id or "",
            details=lazy(describe_conflict, str)(conflict),
            key=f"{KEY}{conflict.pk}",
        )


def _conversation_for(conflict: Conflict) -> UUID:
    """Staff work in conversations. If none has to do with it, it gets one that nobody can open."""
    done = Action.objects.filter(
        customer=conflict.customer_id, status__in=RESERVING, conversation__erased_at=None
    )
    if last := (done.filter(order=conflict.order_id) if conflict.order_id else done).last():
        return last.conversation_id
    conversation, customer = Conversation.objects.create(control=Control.CLOSED), conflict.customer
    CustomerContext.objects.create(
        conversation=conversation, customer=customer.pk, name=customer.name
    )
    TaskState.objects.create(conversation=conversation)
    return conversation.pk
