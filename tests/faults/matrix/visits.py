"""For each tool, a conversation that reaches it. A new tool needs a line in `VISITS`."""

import json
import re
from dataclasses import dataclass, field

from orders.models import CartItem, Coupon, Customer, Product
from tests.cast import AWAY
from tests.claude_server import ClaudeServer, blocks
from tests.conftest import open_shop
from tests.gate_driver import GateDriver


@dataclass(frozen=True)
class Visit:
    """`reading` is what the model makes of `text`. With `loop`, it then calls the tool itself."""

    text: str
    reading: dict = field(default_factory=dict)
    loop: dict | None = None


def asks(text, intent, loop=None, **values):
    return Visit(text, {"intent": intent, **values}, loop)


VISITS = {
    "search_products": asks("a kettle", "search", {"query": "kettle"}),
    "get_product_detail": asks("what is it?", "account_question", {"product": "steel-kettle"}),
    "search_help": asks("how long does shipping take?", "question"),
    "get_return_policy": asks("how long do I have to return it?", "return_policy"),
    "list_orders": asks("where is my order?", "order_status"),
    "list_order_numbers": asks("which are mine?", "account_question", {}),
    "get_order": asks("what did it cost?", "account_question", {"order": "1005"}),
    "get_cart": asks("what have I picked?", "account_question", {}),
    "get_account": asks("who am I?", "account_question", {}),
    "add_to_cart": asks("I'll take it", "cart_add", item="steel kettle"),
    "remove_from_cart": asks("take it out", "cart_remove"),
    "update_cart_quantity": asks("make it three", "cart_quantity", quantity=3),
    "add_to_wishlist": asks("save it", "wishlist", item="steel kettle"),
    "cancel_order": asks("cancel it", "cancel", order="1002"),
    "initiate_return": asks("it goes back", "return", order="1004", reason="poor_fit"),
    "exchange_items": asks("swap one", "exchange", order="1001", quantity=1, wanted="sand"),
    "issue_refund": asks("one broke", "refund", order="1001", quantity=1, reason="damaged"),
    "apply_coupon": asks("I have a code", "coupon", coupon="SAVE20"),
    "change_shipping_address": asks("I moved", "shipping_address", order="1002", address=AWAY),
    "change_order_items": asks("bigger", "change_items", order="1002", item="shirt", wanted="L"),
    "change_payment_method": asks("use this", "change_payment", order="1002", wanted="mastercard"),
    "place_order": asks("buy it all", "checkout", wanted="visa"),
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
    """Follows a visit. In the loop it passes on whatever a refusal says."""

    def begin(self, tool, visit):
        self.tool, self.visit, self.requests, self.signed = tool, visit, [], {}

    def answer(self, request):
        if "tools" not in request:
            self.text("A brief for staff.")
        elif request["tools"][0]["name"] == "report":
            self.report(self.visit.reading)
        elif len(request["messages"]) == 1:
            self.calls((self.tool, self.visit.loop))
        else:
            result = json.loads(blocks(request["messages"][-1])[0]["content"])
            words = re.sub(r" \d+", "", result.get("message", "Here it is."))  # no source has them
            self.calls(("reply", {"text": words}))
        return super().answer(request)
