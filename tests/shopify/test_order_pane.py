"""What staff see of Shopify's order states in the inbox, and what they are offered."""

import pytest

from tests.cast import days_ago
from tests.escalations.desk import Staff, waiting


@pytest.fixture
def order(shopify):
    order = shopify.shop.open_order("5001", "c3", days_ago(6), shipping="5.00")
    order.add_line(shopify.shop.variants["MUG-BLUE"], 1)
    return order


def pane():
    return Staff().sees(waiting("c3")).partition('id="orders"')[2].partition("</section>")[0]


@pytest.mark.parametrize(
    ("shown", "payment", "words"),
    [
        ("PENDING", {"status": "PENDING"}, "Payment pending"),
        ("AUTHORIZED", {"kind": "AUTHORIZATION"}, "Not charged yet"),
        ("EXPIRED", {"kind": "AUTHORIZATION"}, "Payment expired"),
        ("VOIDED", {"kind": "AUTHORIZATION"}, "Payment voided"),
        ("PARTIALLY_PAID", {"amount": "10.00"}, "Only $10.00 paid"),
    ],
)
def test_an_order_that_is_not_paid_says_why(order, shown, payment, words):
    order.pay(**payment)
    order.displayFinancialStatus = shown
    assert words in pane()


@pytest.mark.parametrize("delivered", [False, True])
@pytest.mark.parametrize(("refunded", "offers"), [("5.00", True), ("19.50", False)])
def test_nothing_is_offered_once_everything_is_refunded(order, delivered, refunded, offers):
    if delivered:
        order.ship(days_ago(4), delivered=days_ago(2))
    order.refund([] if offers else [(order.lineItems[0], 1)], [(order.pay(), refunded)])
    assert ("data-dialog" in pane()) == offers


def test_an_order_that_contradicts_itself_says_so(order):
    order.ship(days_ago(4), delivered=days_ago(2))
    order.refund([], [(order.pay(), "25.00")])
    assert "refunded more than paid" in pane()


def test_an_order_that_cannot_be_read_is_named(shopify, order):
    order.pay()
    odd = shopify.shop.open_order("5002", "c3", days_ago(5))
    odd.add_line(shopify.shop.variants["MUG-BLUE"], 1, price="-1.00")
    shown = pane()
    assert ("Order 5001" in shown, "Order 5002 could not be read" in shown) == (True, True)
