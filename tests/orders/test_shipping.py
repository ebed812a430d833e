"""Shipping from the admin: the queue, the warnings, and the date that the customer is given."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import Event
from audit.trail.events import SYSTEM
from orders.conflicts.models import Conflict
from orders.conflicts.reports import raise_conflict
from orders.models import Order, Parcel, Return
from support.policy.versions import change_policy
from support.workflows.cards import day
from tests.admin_pages import Page, sign_in
from tests.cast import Chat

ORDERS = "/admin/orders/order/"
PARCEL = {"carrier": "DHL", "tracking": "JD01"}


@pytest.fixture
def agent(shop):
    return sign_in("agent")


def choose(browser, action, key, path=ORDERS):
    return Page(browser, path).send(action=action, _selected_action=key)


def status(number="1002"):
    return Order.objects.get(pk=number).status


def flag():
    Order.objects.filter(pk="1002").update(flagged=True)


def ask(words):
    change_policy(actor=SYSTEM, mode="approve")
    (chat := Chat("c1", auth_time=int(timezone.now().timestamp()))).say(words)
    chat.confirm()


def refund():
    paid = Order.objects.get(pk="1002").payments.get()
    paid.refunds.create(order_id="1002", amount=paid.amount, kind="compensation", pending=False)


def conflict():
    raise_conflict(Conflict.Kind.OTHER_ADDRESS, Order.objects.get(pk="1002"), "elsewhere")


@pytest.mark.parametrize(
    ("happen", "warning"),
    [
        (flag, "This order is flagged for fraud"),
        (lambda: ask("cancel order 1002"), "waiting for approval"),
        (lambda: ask("change the shirt in order 1002 to a large"), "waiting for approval"),
        (refund, "refunded in full"),
        (conflict, "has not been dealt with"),
    ],
)
def test_an_order_in_doubt_ships_only_after_a_warning_even_if_the_form_was_open(
    agent, happen, warning
):
    form = choose(agent, "ship", "1002")
    happen()
    assert warning in choose(agent, "ship", "1002").text
    assert warning in agent.get(f"{ORDERS}1002/change/").text
    warned = form.send(**PARCEL)
    assert (status(), warning in warned.text, warned.values["tracking"]) == ("paid", True, "JD01")
    keys = [caution.key for caution in warned.response.context["cautions"]]
    warned.send(despite=keys)
    assert (status(), Event.objects.get(name="order.shipped").data) == (
        "shipped",
        {"despite": keys},
    )


def test_accepting_one_warning_does_not_accept_the_next(agent):
    flag()
    form = choose(agent, "ship", "1002")
    conflict()
    form.send(**PARCEL, despite="flagged")
    assert status() == "paid"


def test_only_a_flagged_order_is_marked_and_in_red(agent):
    flag()
    for path in (ORDERS, f"{ORDERS}1002/change/"):
        text = agent.get(path).text
        assert (
            len(re.findall(r"bg-red-100[^>]*>.{0,200}Flagged\s*<", text, re.S)),
            "check_small" in text,
        ) == (1, False)


def test_an_orders_own_page_ships_and_delivers_it(agent):
    page = Page(agent, f"{ORDERS}1002/change/")
    assert ("Mark as shipped" in page.text, "Mark as delivered" in page.text) == (True, False)
    page = page.send(f"{ORDERS}1002/act/", action="ship").send(**PARCEL)
    assert (status(), page.path) == ("shipped", f"{ORDERS}1002/change/")
    page.send(f"{ORDERS}1002/act/", action="deliver")
    assert status() == "delivered"


def test_an_orders_own_page_offers_no_more_than_the_role_allows(agent):
    flag()
    for browser, action in [(agent, "clear_flag"), (sign_in("compliance"), "deliver")]:
        page = Page(browser, f"{ORDERS}1002/change/")
        assert f'value="{action}"' not in page.text
        assert page.send(f"{ORDERS}1002/act/", action=action).response.status_code == 403
    assert browser.get(f"{ORDERS}1002/ship/").status_code == 403


def test_the_second_person_to_ship_an_order_is_told_and_changes_nothing(agent):
    first, second = choose(agent, "ship", "1002"), choose(sign_in("agent", "kim"), "ship", "1002")
    first.send(**PARCEL)
    assert "already shipped" in second.send(carrier="UPS", tracking="1Z").text
    assert Parcel.objects.get(order="1002").tracking == "JD01"


@pytest.fixture
def exchange(agent):
    Order.objects.filter(pk="2002").update(promised_at=timezone.now() - timedelta(days=4))
    (chat := Chat("c2")).say("exchange the shirt in order 2002 for a large")
    chat.confirm()
    choose(agent, "receive", Return.objects.get().pk, "/admin/orders/return/")
    return chat


def expected_by(chat):
    chat.say("where is order 2002")
    said = chat.state["messages"][-1]["text"]
    assert "Order 2002" in said
    return re.findall("Expected by: (.*)", said)


def test_a_received_exchange_waits_in_the_queue_until_its_replacement_ships(agent, exchange):
    def queue():
        page = Page(agent, f"{ORDERS}to-ship/")
        return page, {order.pk for order in page.response.context["cl"].result_list}

    page, numbers = queue()
    assert (numbers, "Replacement to ship" in page.text) == ({"1002", "2001", "2002", "2005"}, True)
    assert page.send(action="ship", _selected_action="2002").send(**PARCEL).path == page.path
    assert "2002" not in queue()[1]


def test_a_replacement_is_not_expected_by_the_first_parcels_date(agent, exchange):
    assert expected_by(exchange) == []
    choose(agent, "ship", "2002").send(**PARCEL)
    assert expected_by(exchange) == []


def test_a_replacement_is_expected_by_the_day_that_staff_gave(agent, exchange):
    soon, form = timezone.now() + timedelta(days=3), choose(agent, "ship", "2002")
    assert "from today" in form.send(**PARCEL, promised_at="2020-01-01").text
    form.send(**PARCEL, promised_at=timezone.localdate(soon))
    assert expected_by(exchange) == [day(soon)]
