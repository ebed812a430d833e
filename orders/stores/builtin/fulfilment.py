"""What the warehouse does with an order: clear it, ship it and deliver it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.trail.events import Actor, record
from orders import records
from orders.errors import Refusal
from orders.imports.store_file import ParcelEntry, Tracked
from orders.models import Order, Parcel
from orders.records import OrderStatus
from orders.rules.consistency import find_contradiction
from orders.rules.unshipped import require_live
from orders.stores.builtin.store import BuiltinStore, lock_order


def require_something_to_ship(order: Order, current: records.Order) -> None:
    require_live(current)
    if _waiting_parcel(order) is None and order.status != OrderStatus.PAID:
        raise Refusal("NOTHING_TO_SHIP", _("Everything in this order has already shipped."))


def _waiting_parcel(order: Order) -> Parcel | None:
    return order.parcels.filter(shipped_at=None, delivered_at=None).first()


@transaction.atomic
def ship_order(
    *,
    order: Order,
    carrier: str,
    tracking: str,
    actor: Actor,
    promised_at: datetime | None = None,
    despite: Sequence[str] = (),
) -> None:
    """Sends all that is still in the warehouse, which may be a replacement.

    `despite` names the cautions that staff have seen.
    """
    lock_order(order)
    require_something_to_ship(order, BuiltinStore().get_order(order.customer_id, order.number))
    parcel = _waiting_parcel(order) or Parcel(order=order)
    parcel.promised_at = promised_at or parcel.promised_at
    parcel.carrier, parcel.tracking, parcel.shipped_at = carrier, tracking, timezone.now()
    parcel.recorded_here = True
    parcel.save()
    if order.status == OrderStatus.PAID:
        order.status, order.shipped_at = OrderStatus.SHIPPED, parcel.shipped_at
        order.save()
    facts: dict[str, Any] = {"despite": list(despite)} if despite else {}
    record("order.shipped", actor=actor, customer=order.customer_id, order=order.number, **facts)


@transaction.atomic
def deliver_order(*, order: Order, actor: Actor) -> None:
    lock_order(order)
    now = timezone.now()
    travelling = order.parcels.filter(shipped_at__isnull=False, delivered_at=None)
    if not travelling.update(delivered_at=now) and order.status != OrderStatus.SHIPPED:
        raise Refusal("NOTHING_ON_ITS_WAY", _("Nothing in this order is on its way."))
    if order.status == OrderStatus.SHIPPED and not order.parcels.filter(delivered_at=None).exists():
        order.status, order.delivered_at = OrderStatus.DELIVERED, now
        order.save()
    record("order.delivered", actor=actor, customer=order.customer_id, order=order.number)


@transaction.atomic
def record_parcel(*, order: Order, entry: ParcelEntry, actor: Actor) -> None:
    """Adds or updates the parcel with this tracking number. The order's status follows its parcels."""
    lock_order(order)
    store = BuiltinStore()
    before = store.get_order(order.customer_id, order.number)
    require_live(before)
    if stray := set(entry.skus) - {line.sku for line in before.lines}:
        raise Refusal("ITEM_NOT_IN_ORDER", f"Order {order.number} has no {min(stray)}.")
    known = order.parcels.filter(tracking=entry.tracking).first()
    parcel = (
        known or order.parcels.filter(tracking="", shipped_at=None).first() or Parcel(order=order)
    )
    for name, value in entry.model_dump(include=set(Tracked.model_fields)).items():
        setattr(parcel, name, value or getattr(parcel, name))
    parcel.shipped_at = parcel.shipped_at or parcel.delivered_at or timezone.now()
    if not parcel.replacement:
        parcel.lines = [line.id for line in before.lines if line.sku in entry.skus] or parcel.lines
    parcel.recorded_here = True
    parcel.save()
    after = store.get_order(order.customer_id, order.number)
    travelling = [line for line in after.lines if line.requires_shipping] or after.lines
    arrivals = [box.delivered_at if box else None for box in map(after.parcel_of, travelling)]
    if order.status != OrderStatus.DELIVERED:
        order.shipped_at = order.shipped_at or parcel.shipped_at
        order.status = OrderStatus.DELIVERED if all(arrivals) else OrderStatus.SHIPPED
        order.delivered_at = max(filter(None, arrivals)) if all(arrivals) else None
        order.save()
    if rule := find_contradiction(store.get_order(order.customer_id, order.number)):
        raise Refusal("CONFLICT", f"That cannot be right: {rule.replace('_', ' ')}.")
    record("parcel.recorded", actor=actor, customer=order.customer_id, order=order.number)


@transaction.atomic
def clear_flag(*, order: Order, actor: Actor) -> None:
    """Clear an order's fraud flag. An import that still has the flag sets it again."""
    lock_order(order)
    if not order.flagged:
        raise Refusal("NOT_FLAGGED", _("This order is not flagged."))
    order.flagged = False
    order.save(update_fields=["flagged"])
    record("order.cleared", actor=actor, customer=order.customer_id, order=order.number)
