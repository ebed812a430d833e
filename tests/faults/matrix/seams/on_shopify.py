"""Faults in Shopify's own answers, met through the real client on loopback.

Damage is worked out from the GraphQL that is sent: each field that it asks for, missing or mistyped.
"""

import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import graphql

from orders.errors import Category
from orders.stores.shopify import api, connection
from orders.stores.shopify.catalogue import sync_catalogue
from orders.stores.shopify.documents import document
from tests.cast import days_ago
from tests.faults.matrix.cases import Case, Site
from tests.faults.matrix.damage import MARKER, Damage, put, remove
from tests.faults.matrix.saboteur import Saboteur
from tests.faults.matrix.seams import Seam
from tests.servers import wait_for
from tests.shopify.schema import require_schema
from tests.shopify.server import Raw, ShopifyServer, errors, store_on, throttled
from tests.shopify.shop import media

READS = {
    "search_products": "ProductsById",
    "get_product_detail": "ProductBy",
    "list_orders": "RecentOrders",
    "get_order": "WholeOrder",
    "get_account": "CustomerBy",
}
# What a quote asks, and then the mutation.
WRITES = {
    "cancel_order": ["OrderNames", "WholeOrder", "SuggestRefund", "Cancel"],
    "change_shipping_address": ["OrderNames", "WholeOrder", "Redirect"],
    "initiate_return": ["OrderNames", "WholeOrder", "CustomerBy", "SuggestRefund", "OpenReturn"],
    "issue_refund": ["OrderNames", "WholeOrder", "SuggestRefund", "Refund"],
}
ONLY_ON_SOME_ORDERS = {"fulfillments", "refunds", "returns", "disputes", "parentTransaction"}
AMOUNT = "presentmentMoney.amount"
ANOTHER = "gid://shopify/Customer/c2"


def with_refund(amount, at):
    refund = {
        "kind": "REFUND",
        "createdAt": at,
        "amountSet": {"presentmentMoney": {"amount": amount}},
    }
    return lambda paid: [*paid, paid[0] | refund | {"parentTransaction": {"id": paid[0]["id"]}}]


ORDER_FAULTS = [
    ("range", f"totalPriceSet.{AMOUNT}", "-1"),
    ("range", "lineItems.nodes.quantity", 100_001),
    ("another_owner", "customer.id", ANOTHER),
    ("date_in_the_future", "transactions", with_refund("1", days_ago(-9))),
    ("order_without_items", "lineItems.nodes", []),
    ("discount_above_price", f"totalDiscountsSet.{AMOUNT}", "900"),
    ("refunded_more_than_paid", "transactions", with_refund("900", days_ago(0))),
]
SUGGESTED = "order.suggestedRefund"
# For each operation: the rule, and the value that breaks it at a path.
IMPOSSIBLE = {
    "WholeOrder": [
        *((rule, f"order.{path}", value) for rule, path, value in ORDER_FAULTS),
        ("another_order", "order.name", "#2002"),
    ],
    "RecentOrders": [(r, f"customer.orders.nodes.{path}", v) for r, path, v in ORDER_FAULTS],
    "CustomerBy": [("another_owner", "customer.id", ANOTHER)],
    "ProductBy": [
        ("range", "product.variants.nodes.price", "-1"),
        ("another_product", "product.handle", "oak-desk"),
    ],
    "ProductsById": [
        ("range", "products.variants.nodes.price", "-1"),
        ("another_product", "products.id", "gid://shopify/Product/1"),
    ],
    "SuggestRefund": [
        ("range", f"{SUGGESTED}.amountSet.{AMOUNT}", "-1"),
        ("refund_above_its_items", f"{SUGGESTED}.suggestedTransactions.amountSet.{AMOUNT}", "900"),
        ("item_without_a_price", f"{SUGGESTED}.refundLineItems", []),
        ("refund_without_a_payment", f"{SUGGESTED}.suggestedTransactions.parentTransaction", None),
    ],
}


def fields_of(operation):
    """Each leaf's path, and whether only some types have it."""
    first, *rest = graphql.parse(document(operation)).definitions
    fragments = {each.name.value: each for each in rest}

    def walk(node, path, optional):
        if isinstance(node, graphql.FragmentSpreadNode):
            node = fragments[node.name.value]
        elif isinstance(node, graphql.FieldNode):
            path = (*path, (node.alias or node.name).value)
        optional |= isinstance(node, graphql.InlineFragmentNode)
        if not node.selection_set:
            yield path, optional
        for child in node.selection_set.selections if node.selection_set else ():
            yield from walk(child, path, optional)

    return list(walk(first, (), False))


def damage_at(site):
    fields = [each for each in fields_of(site.operation) if "problems" not in each[0]]
    if site.stage == "quote":  # the reads meet every field, and the writes share them out
        fields = [each for each in fields if not ONLY_ON_SOME_ORDERS & set(each[0])]
        fields = fields[list(WRITES).index(site.tool.name) :: len(WRITES)]
    for names, optional in fields:
        path = ".".join(names)
        if not optional:
            yield "missing", Damage(f"no {path}", "schema", partial(remove, path), names[-1])
        edit = partial(put, path, {MARKER: 1})
        yield "mistyped", Damage(f"mistyped {path}", "schema", edit, MARKER)
    for rule, path, value in IMPOSSIBLE.get(site.operation, ()):
        kind = "out of range" if rule == "range" else "contradictory"
        yield kind, Damage(f"{rule} at {path}", rule, partial(put, path, value))


def marked(value):
    if isinstance(value, dict):
        words = ("title", "displayName")
        return {k: f"{v} {MARKER}" if k in words else marked(v) for k, v in value.items()}
    return [marked(each) for each in value] if isinstance(value, list) else value


class SabotagedShopify(ShopifyServer):
    def reset(self):
        """With something in every list of one order, so that every field is there to be broken."""
        super().reset()
        self.hanging, self.given_up = threading.Semaphore(0), threading.Semaphore(0)
        order = self.shop.sales["1005"]
        packed = order.fulfillments[0]["fulfillmentLineItems"][0]
        lines = [{"fulfillmentLineItemId": packed["id"], "quantity": 1}]
        goods = self.shop.returnCreate({"orderId": order.id, "returnLineItems": lines})["return"]
        order.refund([], [(order.transactions[0], "1.00")], goods=goods)
        order.disputes.append({"status": "WON"})
        self.shop.people["c1"]["defaultPhoneNumber"] = {"phoneNumber": "+15035550100"}
        for product in self.shop.catalogue:
            product["featuredMedia"] = media("https://cdn.test/picture.jpg")

    def answer(self, request, token):
        if Saboteur.strikes_at(request["operationName"]):
            self.script(request["operationName"], partial(self._fault, Saboteur.case))
        return super().answer(request, token)

    def _fault(self, case, run):
        answer = run() if case.performed or case.site.stage != "perform" else None
        self.shop.run_jobs()
        match case.kind:
            case "slow":
                self.hanging.release()
                self.given_up.acquire(timeout=30)
                return None
            case "dropped":
                return None
            case "empty":
                return {"data": {"result": None} if case.performed else None}
            case "garbled":
                return Raw(200, f"<html>{MARKER}")
            case "out of range" if not case.damage:
                return Raw(200, " " * (connection.MAX_ANSWER + 1))
            case "error" if case.code == "userErrors":
                return {"data": {"result": {"made": None, "problems": [{"message": MARKER}]}}}
            case "error" if case.code == "THROTTLED":
                return throttled(3600)
            case "error":
                return Raw(int(case.code)) if case.code.isdigit() else errors(case.code, MARKER)
        answer = marked(answer)
        if case.damage and case.site.operation == "RecentOrders":  # one among others is withheld
            page = answer["data"]["customer"]["orders"]
            page["nodes"] = [order for order in page["nodes"] if order["name"] == "#1005"]
        if case.damage:
            case.damage.edit(answer["data"])
        return answer


class OnShopify(Seam):
    name = "shopify"
    sends_records = False

    def sites(self, tool):
        if tool.name in READS:
            yield Site(self, tool, "read", READS[tool.name], tool.result)
        elif tool.name in WRITES:
            *sources, mutation = WRITES[tool.name]
            yield from (Site(self, tool, "quote", source, None) for source in sources)
            yield Site(self, tool, "perform", mutation, tool.result)

    def failures(self, site):
        writing, error = site.stage == "perform", partial(Case, site, "error")
        yield error("STORE_UNAVAILABLE", Category.TRANSIENT, code="503")
        yield error("STORE_UNAVAILABLE", Category.TRANSIENT, code="INTERNAL_SERVER_ERROR")
        yield error("remote_error", Category.ANOMALY)
        if writing:
            rule = "ADDRESS_REFUSED" if site.operation == "Redirect" else "SHOPIFY_REFUSED"
            yield error(rule, Category.BUSINESS, code="userErrors")
        else:  # a write that meets these has plainly failed: see tests/shopify/test_failures.py
            yield error("SHOPIFY_THROTTLED", Category.TRANSIENT, code="THROTTLED")
            yield error("SHOPIFY_ACCESS_DENIED", Category.TRANSIENT, code="ACCESS_DENIED")
            yield error("SHOPIFY_UNAUTHORISED", Category.TRANSIENT, code="401")
        for kind in ("slow", "dropped"):
            for performed in {False, writing}:
                yield Case(site, kind, "STORE_UNAVAILABLE", performed=performed)
        yield Case(site, "empty", "false_empty", performed=writing)
        yield Case(site, "garbled", "schema", performed=writing)
        yield Case(site, "out of range", "range", performed=writing)
        for kind, each in damage_at(site):
            yield Case(site, kind, each.rule, damage=each, performed=writing)

    def wording(self, case):
        return "The shop's system didn't"

    @contextmanager
    def serving(self):
        """The server starts with the first case that needs it, since only those may skip."""
        self.server = None
        with ExitStack() as self.running:
            yield

    @contextmanager
    def spoiling(self, case):
        require_schema()
        self.server = self.server or self.running.enter_context(SabotagedShopify())
        self.server.reset()
        with self.mended(), patch.object(api, "post_graphql", partial(self._post, case)):
            if case.site.tool.name == "search_products":
                sync_catalogue()
            yield

    def _post(self, case, request):
        """A slow answer outlasts a short timeout, and the case goes on only once both have passed."""
        struck = Saboteur.armed and request["operationName"] == case.site.operation
        if not (struck and case.kind == "slow"):
            return connection.post_graphql(request)
        assert connection.seconds_left() <= case.site.tool.timeout
        try:
            with patch.object(connection, "seconds_left", lambda: 0.05):
                return connection.post_graphql(request)
        finally:
            wait_for(lambda: self.server.hanging.acquire(blocking=False))
            self.server.given_up.release()

    def mended(self):
        return store_on(self.server)

    def snapshot(self):
        orders = self.server.shop.sales.values()
        return [(o.cancelledAt, o.refunded, o.shippingAddress, len(o.returns)) for o in orders]

    def writes(self):
        return len(self.server.ran)


SEAMS = [OnShopify()]
