"""Which orders wait to be shipped, and what staff should know before they ship one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.dispatch import Signal
from django.utils.translation import gettext as _

from orders.conflicts.models import Conflict
from orders.conflicts.reports import describe_conflict
from orders.models import Line, Order, Parcel
from orders.records import OrderStatus
from orders.stores.builtin.store import BuiltinStore

# Sent with `order`. A receiver returns a list of `Caution`.
about_to_ship = Signal()


@dataclass(frozen=True)
class Caution:
    key: str  # for the trail, and to tell a new one from those that staff have seen
    text: str
    link: str = ""


def waits_to_ship() -> Q:
    """The order has goods that have not left, which may be an exchange's replacement."""
    goods = Line.objects.filter(order=OuterRef("pk"), requires_shipping=True)
    parcels = Parcel.objects.filter(order=OuterRef("pk"), shipped_at=None, delivered_at=None)
    unshipped = Q(Exists(goods), status=OrderStatus.PAID)
    part_left = Q(Exists(parcels), status=OrderStatus.SHIPPED)
    return unshipped | part_left | Q(has_replacement_to_ship(), status=OrderStatus.DELIVERED)


def has_replacement_to_ship() -> Exists:
    waiting = Parcel.objects.filter(replacement=True, shipped_at=None, delivered_at=None)
    return Exists(waiting.filter(order=OuterRef("pk")))


def list_cautions(order: Order) -> list[Caution]:
    others: list[tuple[Any, Any]] = about_to_ship.send(Order, order=order)
    return [*_own_cautions(order), *(each for _receiver, found in others for each in found)]


def _own_cautions(order: Order) -> Iterator[Caution]:
    if order.flagged:
        yield Caution("flagged", _("This order is flagged for fraud."))
    current = BuiltinStore().get_order(order.customer_id, order.number)
    if current.refunded >= current.paid > 0:
        yield Caution("refunded", _("This order has been refunded in full."))
    elif order.status == OrderStatus.PAID:
        for line in current.lines:
            if line.claimed:
                text = _("%(count)s × %(item)s has been refunded, or is about to be.")
                words = {"count": line.claimed, "item": line.label}
                yield Caution(f"refunded:{line.id}", text % words)
    for conflict in Conflict.objects.filter(order=order, open=True).order_by("pk"):
        text = _("An update from the shop has not been dealt with: %s")
        yield Caution(f"conflict:{conflict.pk}", text % describe_conflict(conflict))
