"""The ways in which a Shopify customer knows an order."""

import re
from urllib.parse import urlsplit

import pytest
from django.test import Client

from tests.cast import Chat, order


def sell(shopify, name, status="paid", age=0, **fields):
    sale = shopify.shop.add_order(**order(name, status, {"KETTLE": 1}, customer="c3", age=age))
    vars(sale).update(name=name, **fields)


@pytest.mark.parametrize("newer", [1, 22])
def test_an_order_is_known_by_its_name_its_number_and_its_confirmation_number(shopify, newer):
    sell(shopify, "CAST-WINTER/A", age=20, number=7311, confirmationNumber="XPAV284CT")
    for number in range(newer):
        sell(shopify, f"CAST-{8000 + number}")
    for typed in ("order cast-winter/a", "7311", "#XPAV284CT", "xpav284ct pls"):
        assert "Cancel order CAST-WINTER/A and" in Chat("c3").say(f"cancel {typed}")
    chat = Chat("c3")
    assert "can't find order XPAV284CU" in chat.say("cancel XPAV284CU")
    assert chat.proposal is None


def test_a_confirmation_number_that_two_orders_share_is_asked_about(shopify):
    sell(shopify, "#8001", confirmationNumber="QKZWPTRMD")
    sell(shopify, "#8002", "delivered", confirmationNumber="QKZWPTRMD")
    assert "More than one" in Chat("c3").say("cancel qkzwptrmd")


@pytest.mark.parametrize("name", ["2026/1305", "ЗК?5512#A"])
def test_a_return_slip_opens_whatever_the_orders_name(shopify, name):
    sell(shopify, name, "delivered", age=2)
    chat = Chat("c3")
    chat.say(f"return the kettle from order {name}, changed my mind")
    chat.confirm()
    link = re.search(r"[^\s'\"]*/returns/[^\s'\"]+", str(chat.state["messages"]))[0]
    assert Client().get(urlsplit(link).path).status_code == 200
