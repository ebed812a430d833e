"""Shopify's order export: the rows of one name make an order, and the first has its totals."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import ValidationError

from orders.imports.exports.products import FLAGS, make_up_sku
from orders.imports.exports.report import Report
from orders.imports.exports.sheet import Layout, Row, head_of
from orders.imports.store_file import (
    AddressEntry,
    ExportedOrder,
    LineEntry,
    ParcelEntry,
    PaymentEntry,
)
from orders.labels import LABELS, NOTHING_TO_SHIP
from orders.money import ZERO
from orders.records import OrderStatus

QUANTITY, PRICE, TITLE = "Lineitem quantity", "Lineitem price", "Lineitem name"
SKU, SENT = "Lineitem sku", "Lineitem fulfillment status"
DISCOUNT, TAXABLE = "Lineitem discount", "Lineitem taxable"
SHIPS = "Lineitem requires shipping"
ADDRESS = ["Name", "Street", "Address1", "Address2", "City", "Zip", "Province", "Country"]
LAYOUT = Layout(
    title=gettext_noop("Shopify's order export"),
    key="Name",
    required=[
        *["Financial Status", "Fulfillment Status", "Created at", "Total"],
        *[QUANTITY, TITLE, PRICE],
    ],
    texts=[
        *["Email", "Financial Status", "Fulfillment Status", "Currency", "Risk Level"],
        *["Billing Name", TITLE, SKU, SENT, TAXABLE, SHIPS],
        *(f"Shipping {part}" for part in ADDRESS),
    ],
    numbers=[
        *["Shipping", "Taxes", "Total", "Discount Amount", "Refunded Amount"],
        *["Subtotal", "Outstanding Balance", QUANTITY, PRICE, DISCOUNT],
    ],
    dates=["Created at", "Fulfilled at", "Cancelled at"],
)
PAID = dict.fromkeys(["paid", "partially_refunded", "refunded"], True)
PAID |= dict.fromkeys(["partially_paid", "pending", "authorized", "unpaid", "due"], False)
PAID |= dict.fromkeys(["voided", "expired"], False)
SHIPPED = dict.fromkeys(["fulfilled", "partial", "partially_fulfilled", "shipped"], True)
SHIPPED |= dict.fromkeys(["", "unfulfilled", "pending", "restocked", "on_hold"], False)
SHIPPED |= dict.fromkeys(["scheduled", "in_progress", "not_eligible", "open"], False)
COLUMN_OF_FIELD = {"email": "Email", "currency": "Currency"}
COLUMN_OF_RULE = {
    "refunded_more_than_paid": "Refunded Amount",
    "discount_above_price": "Discount Amount",
    "dates_out_of_order": "Fulfilled at",
}


def read_order(rows: Sequence[Row], as_of: datetime, report: Report) -> ExportedOrder | None:
    head = head_of(rows, "Financial Status")
    for row in rows:
        row.currency = head.text("Currency").upper()
    bought = [(row, line) for row in rows if (line := _read_line(row, report))]
    if not bought:
        return None
    lines = [line for _row, line in bought]
    placed_at = head.moment("Created at", required=True)
    status, shipped_at, parcels = OrderStatus.PAID, None, []
    partly = head.text("Fulfillment Status").lower().startswith("partial")
    done = [ln for row, ln in bought if not partly or row.text(SENT).lower() == "fulfilled"]
    # Shopify fulfils a booking or a gift card at once, and nothing has left the warehouse.
    sent = [line.sku for line in done if line.requires_shipping]
    if head.choice("Fulfillment Status", SHIPPED) and (sent or not done):
        status, shipped_at = OrderStatus.SHIPPED, head.moment("Fulfilled at")
        if partly and sent:  # the export dates only a complete fulfilment
            parcels = [ParcelEntry(skus=sent, shipped_at=shipped_at or placed_at)]
    paid_back = head.text("Financial Status").lower() == "refunded"
    if head.moment("Cancelled at") or (paid_back and status is OrderStatus.PAID):
        status = OrderStatus.CANCELLED  # nobody ships what has been refunded in full
    paid = _read_paid(head)
    try:
        order = ExportedOrder(
            number=head.code("Name"),
            email=head.text("Email"),
            buyer=head.words("Billing Name") or head.words("Shipping Name"),
            currency=head.text("Currency") or None,
            status=status,
            flagged=head.text("Risk Level").lower() == "high",
            as_of=as_of,
            placed_at=placed_at,
            shipped_at=shipped_at,
            address=_read_address(head),
            lines=lines,
            titles=[row.words(TITLE) or line.sku for row, line in bought],
            parcels=parcels,
            payments=[PaymentEntry(amount=paid)] if paid else [],
            refunded=head.money("Refunded Amount"),
            **_read_sums(head, lines),
        )
    except ValidationError as error:
        column = COLUMN_OF_FIELD.get(str(error.errors()[0]["loc"][0]), "Total")
        raise head.fault(column, _("is not a valid %s") % column.lower()) from error
    if rule := order.contradiction():
        cause = _("cannot be right for order %(order)s: %(rule)s")
        facts = {"order": order.number, "rule": rule.replace("_", " ")}
        raise head.fault(COLUMN_OF_RULE.get(rule, "Created at"), cause % facts)
    report.counts[gettext_noop("orders")] += 1
    if not order.email:
        report.note(
            gettext_noop("orders without an e-mail address, which no customer can see"),
            order.number,
        )
    if paid < head.money("Total"):
        report.note(gettext_noop("orders not paid in full"), order.number)
    return order


def describe_order(order: ExportedOrder) -> dict[str, str]:
    paid = sum((payment.amount for payment in order.payments), ZERO)
    ships = order.status is not OrderStatus.PAID or any(x.requires_shipping for x in order.lines)
    return {
        _("Order"): order.number,
        _("Placed"): f"{order.placed_at:%Y-%m-%d %H:%M}",
        _("E-mail"): order.email,
        _("Status"): str(LABELS[order.status] if ships else NOTHING_TO_SHIP),
        _("First item"): f"{order.lines[0].quantity} × {order.titles[0]}",
        _("Paid"): f"{paid} {order.currency or ''}".strip(),
    }


def _read_line(row: Row, report: Report) -> LineEntry | None:
    quantity = row.whole(QUANTITY, required=True) or 0
    price = row.money(PRICE, required=True, signed=True)
    if quantity <= 0 or price < 0:
        why = (
            gettext_noop("with a quantity of zero or less")
            if quantity <= 0
            else gettext_noop("with a negative price")
        )
        report.leave_out(why, row.number)
        return None
    sku = row.code(SKU) or make_up_sku(row.words(TITLE, required=True))
    if (discount := abs(row.money(DISCOUNT, signed=True))) > price * quantity:
        raise row.fault(DISCOUNT, _("is more than the line costs"))
    tax = None if row.choice(TAXABLE, FLAGS | {"": True}) else ZERO
    try:
        return LineEntry(
            sku=sku,
            quantity=quantity,
            unit_price=price,
            discount=discount,
            tax=tax,
            requires_shipping=row.choice(SHIPS, FLAGS | {"": True}),
        )
    except ValidationError as error:
        raise row.fault(QUANTITY, _("is too large")) from error


def _read_paid(head: Row) -> Decimal:
    """Only money that was taken can be refunded."""
    total = head.money("Total", required=True)
    if head.choice("Financial Status", PAID):
        return total
    owed = head.money("Outstanding Balance", signed=True)
    deposit = head.text("Financial Status").lower().startswith("partial") and owed > 0
    return max(total - owed if deposit else ZERO, min(head.money("Refunded Amount"), total))


def _read_sums(head: Row, lines: Sequence[LineEntry]) -> dict[str, Decimal]:
    """Refunds follow these, so they must not add up to more than the total."""
    shipping, tax, stated = map(head.money, ["Shipping", "Taxes", "Discount Amount"])
    goods = sum((line.unit_price * line.quantity for line in lines), ZERO)
    own = sum((line.discount for line in lines), ZERO)
    taken_off = goods + shipping + tax - head.money("Total")
    # The order's discount may or may not count the lines' own. The total shows which.
    counts_own = stated >= own and (taken_off - stated in (0, tax) or taken_off < stated + own)
    discount = stated if counts_own else stated + own
    if (excess := taken_off - discount) >= tax:  # the prices include it
        excess, tax = excess - tax, ZERO
    discount += max(excess, ZERO)
    # A code for free shipping is part of the discount, and took nothing off the goods.
    if 0 < shipping <= discount - own and head.money("Subtotal") == goods - discount + shipping:
        discount, shipping = discount - shipping, ZERO
    return {"shipping": shipping, "tax": tax, "discount": discount}


def _read_address(head: Row) -> AddressEntry | None:
    line1 = head.words("Shipping Address1") or head.words("Shipping Street")
    city, country = head.words("Shipping City"), head.words("Shipping Country")
    if not line1 or not (city or country):
        return None
    return AddressEntry(
        line1=line1,
        line2=head.words("Shipping Address2"),
        city=city or country,  # Singapore has none
        region=head.words("Shipping Province"),
        postcode=head.code("Shipping Zip"),
        country=country,
    )
