"""For each tool, a conversation that reaches it. A new tool needs a line in `VISITS`."""

import json
import re
from dataclasses import dataclass

from orders.models import CartItem, Coupon, Customer, Product
from tests.cast import AWAY
from tests.claude_server import ClaudeServer, is_check, reply, results_of, task
from tests.conftest import open_shop
from tests.gate_driver import GateDriver


@dataclass(frozen=True)
class Visit:
    """`call` is what the model makes of `text`. A button's label needs none."""

    text: str
    call: tuple[str, dict] | None = None


def asks(text, workflow, /, **values):
    return Visit(text, task(workflow, **values))


ONE = {"line": 1, "quantity": 1}
VISITS = {
    "search_products": Visit("something for tea", ("search_products", {"query": "kettle"})),
    "get_product_detail": Visit("what is it?", ("get_product_detail", {"product": "steel-kettle"})),
    "search_help": Visit("how long does shipping take?", ("search_help", {"query": "shipping"})),
    "get_return_policy": Visit("what is your return policy?"),
    "list_orders": asks("where is my order?", "order_status"),
    "list_order_numbers": Visit("which are mine?", ("list_order_numbers", {})),
    "get_order": Visit("what did it cost?", ("get_order", {"order": "1005"})),
    "get_cart": asks("what have I picked?", "cart_view"),
    "get_account": asks("use my own address", "shipping_address", address_on_file="default"),
    "add_to_cart": asks("I'll take it", "cart_add", sku="KETTLE"),
    "remove_from_cart": asks("take it out", "cart_remove", sku="KETTLE"),
    "update_cart_quantity": asks("make it three", "cart_quantity", sku="KETTLE", quantity=3),
    "add_to_wishlist": asks("save it", "wishlist", sku="KETTLE"),
    "cancel_order": asks("cancel it", "cancel", order="1002"),
    "initiate_return": asks("it goes back", "return", order="1004", items=[ONE], reason="poor_fit"),
    "exchange_items": asks(
        "swap one", "exchange", order="1001", items=[ONE | {"new_sku": "MUG-SAND"}]
    ),
    "issue_refund": asks("one broke", "refund", order="1001", items=[ONE], reason="damaged"),
    "apply_coupon": asks("I have a code", "coupon", coupon="SAVE20"),
    "change_shipping_address": asks("I moved", "shipping_address", order="1002", address=AWAY),
    "change_order_items": asks(
        "bigger", "change_items", order="1002", items=[ONE | {"new_sku": "SHIRT-NAVY-L"}]
    ),
    "change_payment_method": asks("use this", "change_payment", order="1002", payment_method=2),
    "place_order": asks("buy it all", "checkout", payment_method=1),
    "update_account": asks("I married", "account", name="Ada King"),
}


def open_furnished_shop():
    """The cast's shop, with something in every list, so that every field is there to be broken."""
    open_shop()
    for line, tool in enumerate(["issue_refund", "initiate_return"], 1):
        arguments = {"order": "1005", "items": [{"line": line}], "reason": "damaged"}
        assert GateDriver("c1").attempt(tool, arguments) == "done"
    Product.objects.update(reviews=[{"rating": 5, "text": "Good."}])
    Coupon.objects.create(code="SAVE20", percent=20)
    Customer.objects.filter(pk="c1").update(coupon="WELCOME10")
    CartItem.objects.create(customer_id="c1", variant_id="KETTLE")
    CartItem.objects.create(customer_id="c1", variant_id="THROW", wish=True)


class VisitingModel(ClaudeServer):
    """Follows a visit, and passes on whatever it is told of a refusal."""

    def begin(self, visit):
        self.visit, self.requests, self.signed = visit, [], {}

    def answer(self, request):
        if is_check(request):
            self.verdict()
        elif "tools" not in request:
            self.text("A brief for staff.")
        elif len(request["messages"]) == 1:
            self.calls(self.visit.call)
        else:
            self.calls(reply(_passed_on(*results_of(request))))
        return super().answer(request)


def _passed_on(result):
    if result.startswith("{"):
        return " ".join(json.loads(result).get("code_says", ["Here it is."]))
    return re.sub(r" \d+", "", result)  # no source has them
