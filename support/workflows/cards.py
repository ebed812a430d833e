"""Orders, products and passages, as the customer is shown them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import fmean
from urllib.parse import quote

from django.conf import settings
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.timesince import timesince
from django.utils.translation import get_language, pgettext
from django.utils.translation import gettext as _

from orders.labels import PARCEL_LABELS, common_state, status_in_words
from orders.money import ZERO, write_money
from orders.prose import join_items
from orders.records import Order, OrderStatus, Parcel, ParcelState, Product
from orders.rules.parcels import NOT_COMING, NOT_SCANNED
from orders.search.chinese import is_chinese
from support.conversations.replies import Card, Link
from support.knowledge.passages import Passage
from support.tools.cards import Row, counted


def day(moment: datetime) -> str:
    return date_format(timezone.localdate(moment), "DATE_FORMAT")


def order_card(order: Order) -> Card:
    rows: list[Row] = []
    unpacked = order.lines_in(None)
    if unpacked:
        rows.append((_("Items"), join_items(counted(ln.quantity, ln.label) for ln in unpacked)))
        if order.status is not OrderStatus.CANCELLED and not order.is_emptied:
            rows += (
                _progress(order, order)
                if not order.parcels or order.status is OrderStatus.DELIVERED
                else [(_("Status"), _("Being prepared"))]
            )
    parcels = order.parcels if order.requires_shipping else []
    for number, parcel in enumerate(parcels, 1):
        alone = len(parcels) == 1 and not unpacked
        heading = _("Items") if alone else _("Parcel %(number)s") % {"number": number}
        rows.append(
            (heading, join_items(counted(ln.quantity, ln.label) for ln in order.lines_in(parcel)))
        )
        rows += _progress(order, parcel)
        if parcel.tracking or parcel.carrier:
            rows.append((_("Tracking"), f"{parcel.carrier} {parcel.tracking}".strip()))
    if others := [counted(ln.quantity, ln.label) for ln in order.lines if not ln.requires_shipping]:
        rows.append((_("No shipping needed"), join_items(others)))
    if order.address and order.requires_shipping:
        rows.append((_("Address"), str(order.address)))
    rows.append((_("Total"), write_money(order.total, order.currency)))
    if order.held:
        rows.append((_("On hold, not charged"), write_money(order.held, order.currency)))
    for label, pending in ((_("Refunds"), False), (_("Refund requested"), True)):
        if amounts := [refund.amount for refund in order.refunds if refund.pending is pending]:
            rows.append((label, write_money(sum(amounts, ZERO), order.currency)))
    if order.as_of:
        rows.append((_("Last updated"), _age(order.as_of)))
    title = _("Order %(order)s") % {"order": order.number}
    return Card(kind="order", title=title, badge=status_in_words(order), rows=rows)


def _age(moment: datetime) -> str:
    if timezone.now() - moment < timedelta(minutes=1):
        return _("Just now")
    return _("%(age)s ago") % {"age": timesince(moment, depth=1)}


def _progress(order: Order, journey: Order | Parcel) -> Iterator[Row]:
    state = journey.state if isinstance(journey, Parcel) else None
    if state is ParcelState.PICKED_UP and journey.delivered_at:
        yield str(PARCEL_LABELS[state]), day(journey.delivered_at)
        return
    if state and not common_state(order):  # or else the badge says it
        yield _("Status"), str(PARCEL_LABELS[state])
    if state in NOT_COMING or state is ParcelState.READY_FOR_PICKUP:
        return
    if journey.delivered_at:
        yield pgettext("on a date", "Delivered"), day(journey.delivered_at)
        return
    if journey.shipped_at and state in NOT_SCANNED:
        yield pgettext("on a date", "Prepared"), day(journey.shipped_at)
    elif journey.shipped_at:
        yield pgettext("on a date", "Shipped"), day(journey.shipped_at)
    elif journey is order:
        yield _("Placed"), day(order.placed_at)
    elif isinstance(journey, Parcel) and not journey.tracking:
        yield _("Status"), _("Being prepared")
    promised, left = order.promise_for(journey), journey.shipped_at
    if promised and not (left and timezone.localdate(promised) < timezone.localdate(left)):
        yield _("Expected by"), day(promised)


def product_card(product: Product) -> Card:
    prices = sorted({variant.price for variant in product.variants})
    price = " - ".join(write_money(p, product.currency) for p in sorted({prices[0], prices[-1]}))
    rows = [(name.capitalize(), value) for name, value in sorted(product.specs.items())[:4]]
    stock = _versions_in_stock(product) or (_("Yes") if _is_in_stock(product) else _("No"))
    url = product_url(product)
    return Card(
        kind="product",
        title=product.title,
        badge=price,
        rows=[*rows, (_("In stock"), stock)],
        link=Link(label=_("View"), url=url) if url else None,
        image=product.image,
    )


def product_url(product: Product) -> str:
    return product.url or settings.PRODUCT_URL.format(id=quote(product.id))


def reviews_card(product: Product) -> Card:
    """The best and the worst are both shown, so that the card does not flatter."""
    if not product.reviews:
        return Card(kind="details", title=product.title, rows=[(_("No reviews yet"), "")])
    written = sorted((r for r in product.reviews if r.text), key=lambda review: -review.rating)
    shown = written if len(written) < 4 else [written[0], written[len(written) // 2], written[-1]]
    return Card(
        kind="details",
        title=_("Reviews of %(product)s") % {"product": product.title},
        badge=f"★ {fmean(review.rating for review in product.reviews):.1f}",
        rows=[(f"★ {review.rating}", review.text[:300]) for review in shown],
    )


def stock_in_words(product: Product) -> str:
    if versions := _versions_in_stock(product):
        sentence = _("We have %(item)s in: %(versions)s.")
    elif _is_in_stock(product):
        sentence = _("%(item)s is in stock.")
    else:
        sentence = _("%(item)s is out of stock.")
    return sentence % {"item": product.title, "versions": versions}


def _is_in_stock(product: Product) -> bool:
    return any(variant.covers(1) for variant in product.variants)


def _versions_in_stock(product: Product) -> str:
    versions = [" / ".join(v.option_labels) for v in product.variants if v.covers(1) and v.options]
    return join_items(versions[:12]) + ("…" if versions[12:] else "")


def quoted(passage: Passage) -> str:
    """Return a passage with the name of its source."""
    if passage.from_product:
        source = _("Source: %(title)s")
    elif is_chinese(passage.text) != (get_language() == "zh-hans"):
        source = _("From our help article “%(title)s”, which we don't have in your language.")
    else:
        source = _("From our help article “%(title)s”.")
    return "\n".join([passage.text, source % {"title": passage.title}])
