"""Carries out what staff answer to a conflict."""

from django.db import transaction
from django.utils import timezone

from audit.trail.events import Actor, record
from orders.conflicts.models import Conflict
from orders.imports.reported_refunds import book_reported_refunds
from orders.models import Order, PaymentMethod
from orders.money import ZERO
from orders.records import OrderStatus
from orders.stores.builtin.store import lock_customer

Kind = Conflict.Kind


@transaction.atomic
def answer_conflict(*, conflict: Conflict, yes: bool, actor: Actor) -> None:
    """No leaves the books as they are."""
    lock_customer(conflict.customer_id)
    conflict = Conflict.objects.select_related("order", "card").get(pk=conflict.pk)
    if yes and conflict.order:
        _correct_order(conflict, conflict.order)
    elif yes and conflict.card:
        _correct_balance(conflict, conflict.card)
    conflict.open = False
    conflict.save(update_fields=["open"])
    record(
        "conflict.answered",
        actor=actor,
        customer=conflict.customer_id,
        order=conflict.order_id or "",
        rule=conflict.kind,
        yes=yes,
        amount=conflict.amount,
    )


def _correct_order(conflict: Conflict, order: Order) -> None:
    match conflict.kind:
        case Kind.SECOND_REFUND:
            # Not past the shop's figure: a later update may have said so plainly, and booked it.
            booked = sum((refund.amount for refund in order.refunds.filter(at=None)), ZERO)
            book_reported_refunds({order: min(conflict.amount, conflict.reported - booked)})
            order.refunds_matched = max(order.refunds_matched - conflict.amount, ZERO)
        case Kind.CANCELLED_AFTER_SHIPPING:
            order.status = OrderStatus.CANCELLED
        case Kind.OTHER_CONTENTS:
            order.as_of, order.changed_here = timezone.now(), True
    order.save()


def _correct_balance(conflict: Conflict, card: PaymentMethod) -> None:
    if not conflict.is_question or card.balance is None:
        return
    card.balance = max(card.balance + conflict.amount, ZERO)
    if conflict.kind == Kind.EARLIER_BALANCE:
        card.imported_balance = conflict.reported
    card.save(update_fields=["balance", "imported_balance"])
