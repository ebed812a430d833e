"""What carriers last said of an order's parcels, in sentences."""

from django.utils.translation import gettext as _

from orders.labels import PARCEL_LABELS, PARCEL_NEWS, common_state
from orders.prose import join_sentences
from orders.records import Order, Parcel, ParcelState
from orders.rules.parcels import silent_since, under_way
from support.workflows.cards import day


def parcel_news(order: Order) -> str:
    """Empty if there is no more to say than that it is on its way, or was delivered."""
    state, silences = common_state(order), [silent_since(parcel) for parcel in order.parcels]
    if state is ParcelState.IN_TRANSIT:
        if not any(silences):
            return ""
        news = _("Order %(order)s was last reported in transit.") % {"order": order.number}
    elif state:
        news = PARCEL_NEWS[state] % {"order": order.number}
    else:
        return _parcel_by_parcel(order)
    return join_sentences(news, *dict.fromkeys(map(_silence, order.parcels)))


def _parcel_by_parcel(order: Order) -> str:
    sentences = []
    for number, parcel in enumerate(order.parcels, 1):
        ordinary = parcel.state is ParcelState.IN_TRANSIT and not silent_since(parcel)
        if parcel.state and parcel in under_way(order) and not ordinary:
            names = {"number": number, "order": order.number, "state": PARCEL_LABELS[parcel.state]}
            sentences += [_("Parcel %(number)s of order %(order)s: %(state)s.") % names]
            sentences += [_silence(parcel)]
    return join_sentences(*sentences)


def _silence(parcel: Parcel) -> str:
    since = silent_since(parcel)
    return _("There has been no news since %(date)s.") % {"date": day(since)} if since else ""
