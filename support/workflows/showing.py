"""Orders and products as cards."""

from collections.abc import Iterator
from datetime import datetime
from urllib.parse import quote

from django.conf import settings
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from orders.money import write_money
from orders.prose import join_items
from orders.records import Order, OrderStatus, Parcel, Product
from orders.wording import LABELS
from support.replies import Card, Link
from support.tools.cards import Row, counted


def day(moment: datetime) -> str:
    return date_format(timezone.localdate(moment), "DATE_FORMAT")


def order_card(order: Order) -> Card:
    rows: list[Row] = []
    unpacked = order.lines_in(None)
    if unpacked:
        rows.append((_("Items"), join_items(counted(ln.quantity, ln.label) for ln in unpacked)))
        if order.status is not OrderStatus.CANCELLED:
            rows += (
                _progress(order, order)
                if not order.parcels
                else [(_("Status"), _("Being prepared"))]
            )
    for number, parcel in enumerate(order.parcels, 1):
        alone = len(order.parcels) == 1 and not unpacked
        heading = _("Items") if alone else _("Parcel %(number)s") % {"number": number}
        rows.append(
            (heading, join_items(counted(ln.quantity, ln.label) for ln in order.lines_in(parcel)))
        )
        rows += _progress(order, parcel)
        if parcel.tracking or parcel.carrier:
            rows.append((_("Tracking"), f"{parcel.carrier} {parcel.tracking}".strip()))
    rows.append((_("Total"), write_money(order.total, order.currency)))
    if order.refunds:
        rows.append((_("Refunds"), write_money(order.refunded, order.currency)))
    if order.as_of:
        rows.append(
            (_("Last updated"), _("%(age)s ago") % {"age": timesince(order.as_of, depth=1)})
        )
    title = _("Order %(order)s") % {"order": order.number}
    return Card(kind="order", title=title, badge=str(LABELS[order.status]), rows=rows)


def _progress(order: Order, journey: Order | Parcel) -> Iterator[Row]:
    if journey.delivered_at:
        yield pgettext("on a date", "Delivered"), day(journey.delivered_at)
        return
    if journey.shipped_at:
        yield pgettext("on a date", "Shipped"), day(journey.shipped_at)
    elif journey is order:
        yield _("Placed"), day(order.placed_at)
    elif isinstance(journey, Parcel) and not journey.tracking:
        yield _("Status"), _("Being prepared")
    if promised := journey.promised_at or order.promised_at:
        yield _("Expected by"), day(promised)


def product_card(product: Product) -> Card:
    prices = sorted({variant.price for variant in product.variants})
    price = " - ".join(write_money(p, product.currency) for p in sorted({prices[0], prices[-1]}))
    in_stock = [variant for variant in product.variants if variant.covers(1)]
    versions = [" / ".join(variant.options.values()) for variant in in_stock if variant.options]
    rows = [(name.capitalize(), value) for name, value in sorted(product.specs.items())[:4]]
    stock = join_items(versions[:8]) or (_("Yes") if in_stock else _("No"))
    link = None
    if settings.PRODUCT_URL:
        link = Link(label=_("View"), url=settings.PRODUCT_URL.format(id=quote(product.id)))
    return Card(
        kind="product",
        title=product.title,
        badge=price,
        rows=[*rows, (_("In stock"), stock)],
        link=link,
    )
