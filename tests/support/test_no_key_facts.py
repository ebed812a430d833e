"""Without a key, a reply holds the fact that was asked for."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audit.trail.events import SYSTEM
from orders import models
from orders.imports.reported_refunds import book_reported_refunds
from orders.stores.builtin import fulfilment
from support.policy.versions import change_policy
from support.workflows.cards import day
from tests.pet_shop import buttons, talk

pytestmark = pytest.mark.usefixtures("pet_shop")


@pytest.mark.parametrize(
    "text",
    [
        "was the bed refunded? when do I get it",
        "I sent the bed back. Still seeing it on my statement. Was it received and refunded?",
    ],
)
def test_an_imported_refund_is_reported_once_with_where_it_went(text):
    book_reported_refunds({models.Order.objects.get(pk="7102"): 75})
    _chat, reply = talk("kim", text)
    assert reply.count("has been refunded to Visa ending 4242") == 1
    assert "7103" not in reply


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [("rust", ["Same price", "To pay: Nothing"]), ("large", ["$8.00 more", "4242: $8.00"])],
)
def test_an_exchange_shows_the_difference_and_not_the_price(wanted, rows):
    _chat, reply = talk("lee", f"exchange my harness for a {wanted} one")
    assert all(row in reply for row in rows)
    assert "$32.00" not in reply


@pytest.mark.parametrize(
    "messages",
    [
        ["what's the last day to return the leash?"],
        ["is it too late to send back order 7102?"],
        ["return the leash, I changed my mind", "hang on, how long do I have to decide?"],
    ],
)
def test_the_return_window_of_their_own_order_is_a_date(messages):
    _chat, reply = talk("kim", *messages)
    arrived = timezone.localtime(models.Order.objects.get(pk="7101").delivered_at)
    assert f"is open until {day(arrived + timedelta(days=30))}" in reply


def test_an_exchange_that_is_too_late_asks_for_no_variant():
    change_policy(actor=SYSTEM, return_window_days=2)
    chat, reply = talk("lee", "I want to exchange my harness")
    assert "return window for order 7201 ended" in reply
    assert "Ask for an exception" in buttons(chat)


def test_a_refund_of_an_order_on_its_way_asks_for_no_item():
    order = models.Order.objects.get(pk="7103")
    fulfilment.ship_order(order=order, carrier="UPS", tracking="1Z1", actor=SYSTEM)
    assert "Once it has, you can return it" in talk("kim", "I want a refund for 7103")[1]


def test_an_order_with_no_date_says_so_when_asked_for_one():
    chat, reply = talk("kim", "where is order 7103?")
    assert "no shipping or delivery date" not in reply
    assert "no shipping or delivery date" in chat.say("when will it arrive?")
    assert "Talk to a person" in buttons(chat)
