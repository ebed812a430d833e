"""A stored order that does not fit its record."""

import pytest

from orders import models
from orders.order_list import sound_orders
from orders.port import get_store
from tests.cast import Chat

DAMAGE = {
    "address": lambda: models.Order.objects.filter(pk="1002").update(address={"city": ""}),
    "line": lambda: models.Line.objects.filter(order="1002").update(quantity=200_000),
}


@pytest.mark.parametrize("part", DAMAGE)
def test_it_is_withheld_and_the_other_orders_are_still_answered(chat, part):
    before = [order.number for order in get_store().list_orders("c1", 20)]
    DAMAGE[part]()
    listing = get_store().list_orders("c1", 20)
    assert [order.number for order in listing] == before
    assert set(before) - {order.number for order in sound_orders(listing)} == {"1002"}
    assert "on its way" in chat.say("where is order 1003?")
    assert chat.state["control"] == "agent"

    about_it = Chat("c1")
    about_it.say("cancel order 1002")
    assert (about_it.state["control"], about_it.state["proposal"]) == ("waiting", None)
