"""What follows from the news of a parcel that no carrier has called delivered."""

from datetime import datetime, timedelta

from django.utils import timezone

from orders.records import Order, OrderStatus, Parcel
from orders.records import ParcelState as State

ASSUMED_TRANSIT = timedelta(days=7)
LONGEST_SILENCE = timedelta(days=14)
# Many carriers never report more than this.
NOT_SCANNED = {State.SUBMITTED, State.CONFIRMED, State.LABEL_PURCHASED, State.LABEL_PRINTED}
NOT_COMING = {State.LABEL_VOIDED, State.CALLED_OFF, State.NOT_DELIVERED, State.FAILED}


def under_way(order: Order) -> list[Parcel]:
    shipped = order.status is OrderStatus.SHIPPED
    return [parcel for parcel in order.parcels if shipped and not parcel.delivered_at]


def silent_since(parcel: Parcel) -> datetime | None:
    """The date of its last news, if more should have come by now."""
    last = parcel.reported_at or parcel.shipped_at
    if parcel.delivered_at or not (parcel.state and last) or parcel.state in NOT_COMING:
        return None
    patience = ASSUMED_TRANSIT if parcel.state in NOT_SCANNED else LONGEST_SILENCE
    return last if last + patience <= timezone.now() else None


def assumed_arrival(parcel: Parcel) -> datetime | None:
    """A week after the last news, once no more is to be expected."""
    last = silent_since(parcel) if parcel.followed else parcel.shipped_at
    return last + ASSUMED_TRANSIT if last and last + ASSUMED_TRANSIT <= timezone.now() else None


def needs_tracing(parcel: Parcel) -> bool:
    waiting_for_them = parcel.state is State.READY_FOR_PICKUP
    return parcel.state in NOT_COMING or (bool(silent_since(parcel)) and not waiting_for_them)


def may_be_lost(parcel: Parcel | None) -> bool:
    """Whether its carrier reports on it, and has not said that it arrived."""
    return bool(parcel and parcel.state and not parcel.delivered_at)
