"""Lines that need no shipping, and orders with no payment to refund."""

import json
from pathlib import Path

import pytest

from escalations.models import StaffTask
from tests import cast
from tests.cast import api_for
from tests.orders.exports import CANDLE, MUGS, SHIPPED, order

FILES = Path(__file__).with_name("files")
SHIPS, SENT = "Lineitem requires shipping", "Lineitem fulfillment status"


def adas(name):
    """One of the sample exports, as Ada's order of a few days ago."""
    text = (FILES / name).read_text()
    for day in ("2026-12-25", "2026-12-26", "2027-01-03"):
        text = text.replace(day, cast.days_ago(10)[:10])
    return text.replace("svc@", "ada@").replace("cod@", "ada@")


def with_voucher(fulfilled):
    """Mugs, and a second line that needs no shipping."""
    rows = order([MUGS, CANDLE], Fulfillment_Status="partial")
    for row, ships, sent in zip(rows, ["true", "false"], fulfilled, strict=True):
        row |= {SHIPS: ships, SENT: "fulfilled" if sent else "pending"}
    return rows


def put_booking(status):
    entry = cast.order("7001", "paid", {"LAMP": 1}, promised_at=cast.days_ago(2))
    entry["lines"][0]["requires_shipping"] = False
    url = "/api/v1/store/orders/7001/"
    answer = api_for("shop").put(url, entry | {"status": status}, format="json")
    assert answer.status_code < 300, answer.json()
    return answer.json()


def test_a_fulfilled_booking_is_not_called_shipped_and_can_be_cancelled(chat, load):
    load(adas("booking.csv"))
    said = chat.say("where is order 1901?")
    assert "Nothing in order #1901 needs shipping." in said
    assert "Shipped" not in json.dumps(chat.state)
    assert "Cancel order #1901 and refund €45.00?" in chat.say("cancel order 1901")
    assert "passed this to our team" in chat.confirm()
    assert StaffTask.objects.get().order == "#1901"


def test_a_booking_that_was_imported_as_shipped_is_put_right_by_the_next_import(chat, load):
    load(adas("booking.csv").replace("Lineitem requires shipping", "Unread"), hours_old=1)
    assert "already shipped" in chat.say("cancel order 1901")
    load(adas("booking.csv"))
    assert "Cancel order #1901 and refund €45.00?" in chat.say("cancel order 1901")


@pytest.mark.parametrize(
    ("fulfilled", "answer"),
    [([False, True], "Cancel order #5001 and refund"), ([True, False], "already shipped")],
)
def test_only_goods_that_travel_make_an_order_shipped(chat, load, fulfilled, answer):
    load(with_voucher(fulfilled))
    assert answer in chat.say("cancel order 5001")


def test_an_older_export_does_not_take_back_a_real_shipment(chat, load):
    load(order(**SHIPPED))
    load(with_voucher([False, True]))
    assert "already shipped" in chat.say("cancel order 5001")


def test_a_booking_from_the_shop_is_never_late_and_has_no_address_to_change(chat):
    assert put_booking("paid")["lines"][0]["requires_shipping"] is False
    assert "needs shipping" in chat.say("order 7001 is late and never arrived")
    assert "no delivery address" in chat.say("change the delivery address of order 7001")
    chat.say("cancel order 7001")
    assert "$30.00 has been refunded" in chat.confirm()


def test_what_the_shop_has_provided_is_neither_cancelled_nor_sent_back(chat):
    put_booking("delivered")
    assert "already been fulfilled" in chat.say("cancel order 7001")
    assert "nothing to send back" in chat.say("return the lamp from 7001, I changed my mind")


@pytest.mark.parametrize("status", ["shipped", "delivered"])
def test_cancelling_a_fulfilled_booking_leads_to_a_person_and_not_to_a_return(chat, status):
    put_booking(status)
    said = chat.say("cancel order 7001")
    assert ("our team can look into a refund" in said, "return" in said) == (True, False)
    assert chat.state["messages"][-1]["extra"]["choices"] == ["Talk to a person"]
    chat.say("Talk to a person")
    assert (chat.state["control"], cast.stored_order("7001").refunded) == ("waiting", 0)


def test_cancelling_cash_on_delivery_promises_no_refund(chat, load):
    load(adas("cash-on-delivery.csv"))
    asked = chat.say("cancel order 1801")
    assert "Cancel order #1801?" in asked
    assert "There is no payment to refund" in asked
    said = asked + chat.confirm() + StaffTask.objects.get().details
    assert "€0.00" not in said
