"""One order that fails a check goes to staff, and the customer's others carry on, in every store."""

import pytest

from escalations.models import Escalation
from orders.models import Order
from tests import mcp_servers as faults
from tests.cast import Chat, days_ago
from tests.mcp_servers import mcp_shop  # noqa: F401
from tests.shopify.conftest import shopify  # noqa: F401


def in_the_built_in_store(request):
    request.getfixturevalue("shop")
    Order.objects.filter(pk="1006").update(placed_at=days_ago(20))  # after it was delivered


def over_refunded_on_shopify(request):
    order = request.getfixturevalue("shopify").shop.sales["1006"]
    order.refund([], [(order.transactions[0], "140.00")])


def malformed_on_shopify(request):
    request.getfixturevalue("shopify").shop.sales["1006"].lineItems[0]["refundableQuantity"] = -1


def malformed_over_mcp(request):
    def spoil(result):
        for order in result if isinstance(result, list) else [result]:
            if order["number"] == "1006":
                order["tax"] = "-3"

    server = request.getfixturevalue("mcp_shop")
    request.addfinalizer(server.faults.clear)
    for tool in ("list_orders", "get_order"):
        server.script(tool, faults.mutate(spoil), 30)


CONTRADICTORY = [in_the_built_in_store, over_refunded_on_shopify]
EVERY_KIND = [*CONTRADICTORY, malformed_on_shopify, malformed_over_mcp]


@pytest.mark.django_db
@pytest.mark.parametrize("spoil", EVERY_KIND)
def test_the_other_orders_are_tracked_and_cancelled_and_the_bad_one_goes_to_staff(request, spoil):
    spoil(request)
    chat = Chat("c1")
    assert "1Z1003" in chat.say("wheres 1003")
    assert "1Z1003" in chat.say("where is my keyboard")
    chat.say("cancel order 1002")
    assert "Order 1002 is cancelled" in chat.confirm()
    assert not Escalation.objects.exists()
    assert "129" not in chat.say("refund 1006, it's broken")
    assert (Escalation.objects.get().trigger, chat.proposal) == ("anomaly", None)


@pytest.mark.django_db
@pytest.mark.parametrize("spoil", CONTRADICTORY)
@pytest.mark.parametrize(
    "text", ["my headphones are broken, refund pls", "where is my oldest order"]
)
def test_a_request_about_the_bad_one_does_not_slide_to_another(request, spoil, text):
    spoil(request)
    Chat("c1").say(text)
    assert Escalation.objects.get().trigger == "anomaly"
