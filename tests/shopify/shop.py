"""The stand-in shop's state, and the root fields of Shopify's schema that read and change it."""

from datetime import datetime, timedelta
from decimal import Decimal

from django.utils import timezone

from tests.shopify.order import Order, mailing_address, new_id, now

ALL_SCOPES = {
    *("read_customers", "read_products", "write_orders", "write_returns"),
    *("read_all_orders", "write_app_proxy"),
    *("read_merchant_managed_fulfillment_orders", "read_third_party_fulfillment_orders"),
}
REASONS = ["changed-my-mind", "damaged-or-defective", "received-the-wrong-item", "other-reason"]
STATES = {"OR": "Oregon", "TX": "Texas", "CA": "California"}


def refused(message, code=None, errors="userErrors", **made):
    return {errors: [{"message": message, "code": code}], **made}


def media(url):
    return {"__typename": "MediaImage", "preview": {"image": {"url": lambda transform: url}}}


class Shop:
    """`jobs` says what a cancellation's job does next: "succeed", "fail" or "wait"."""

    def __init__(self, data):
        self.scopes, self.jobs, self.refund_status = set(ALL_SCOPES), "succeed", "SUCCESS"
        self.shop = {"name": "Cast & Co", "currencyCode": "USD"}
        self.catalogue, self.variants, self.people, self.sales = [], {}, {}, {}
        self.subscriptions, self.cancellations = [], {}
        self.reasons = [
            {"id": new_id("ReturnReasonDefinition"), "handle": each} for each in REASONS
        ]
        for product in data["products"]:
            self.add_product(**product)
        for customer in data["customers"]:
            self.add_customer(**customer)
        for order in data["orders"]:
            self.add_order(**order)

    def add_product(self, id, title, variants, returnable=True, image="", url="", **_):
        product = {
            "__typename": "Product",
            "id": new_id("Product"),
            "handle": id,
            "title": title,
            "description": lambda truncateAt: "",
            "productType": "",
            "onlineStoreUrl": url or None,
            "featuredMedia": media(image) if image else None,
            "tags": [] if returnable else ["Final-Sale"],
            "status": "ACTIVE",
            "publishedAt": now(),
            "isGiftCard": False,
            "variants": [],
        }
        for each in variants:
            options = each.get("options") or {"Title": "Default Title"}
            self.variants[each["sku"]] = {
                "id": new_id("ProductVariant"),
                "product": product,
                "sku": each["sku"],
                "price": each["price"],
                "availableForSale": each.get("stock") != 0,
                "inventoryQuantity": each.get("stock", 0),
                "selectedOptions": [{"name": n.title(), "value": v} for n, v in options.items()],
            }
            product["variants"].append(self.variants[each["sku"]])
        self.catalogue.append(product)
        return product

    def add_customer(self, id, name, email, address, **_):
        def own(orders):
            return [order for order in orders if order.customer is self.people[id]]

        self.people[id] = {
            "id": f"gid://shopify/Customer/{id}",
            "displayName": name,
            "tags": [],
            "defaultEmailAddress": {"emailAddress": email},
            "defaultPhoneNumber": None,
            "defaultAddress": mailing_address(address, name),
            "numberOfOrders": lambda: str(len(own(self.sales.values()))),
            "orders": lambda sortKey, **_: sorted(own(self.orders()), key=lambda o: o.processedAt),
        }

    def open_order(self, number, customer, placed_at, **options):
        self.sales[number] = Order(number, self.people.get(customer), placed_at, **options)
        return self.sales[number]

    def add_order(self, number, customer, lines, payments, placed_at, shipping=0, **more):
        order = self.open_order(number, customer, placed_at, shipping=shipping)
        for line in lines:
            order.add_line(self.variants[line["sku"]], line["quantity"])
        for payment in payments:
            gateway = "bank_deposit" if payment["provider"] == "manual" else "shopify_payments"
            order.pay(payment["amount"], gateway=gateway)
        if at := more.get("shipped_at"):
            order.ship(at, delivered=more.get("delivered_at"), promised=more.get("promised_at"))
        return order

    # Queries

    def currentAppInstallation(self):
        return {"accessScopes": [{"handle": scope} for scope in sorted(self.scopes)]}

    def customers(self, **_):
        return list(self.people.values())

    def customer(self, id):
        return next((each for each in self.people.values() if each["id"] == id), None)

    def customerByIdentifier(self, identifier):
        address = {"emailAddress": identifier.get("emailAddress")}
        found = (each for each in self.people.values() if each["defaultEmailAddress"] == address)
        return next(found, None) or self.customer(identifier.get("id"))

    def orders(self, **_):
        since = timezone.now() - timedelta(days=60)
        return [
            order
            for order in self.sales.values()
            if "read_all_orders" in self.scopes or datetime.fromisoformat(order.processedAt) > since
        ]

    def order(self, id):
        return next((order for order in self.orders() if order.id == id), None)

    def products(self, query, **_):
        last = int(query.removeprefix("id:>"))
        return [each for each in self.catalogue if int(each["id"].rpartition("/")[2]) > last]

    def productByIdentifier(self, identifier):
        return next((each for each in self.catalogue if identifier.items() <= each.items()), None)

    def nodes(self, ids):
        return [self.productByIdentifier({"id": id}) for id in ids]

    def node(self, id):
        """A job takes a moment: the first look finds it still running."""
        if job := self.cancellations.get(id):
            if job["looks"]:
                self.run_jobs()
            job["looks"] += 1
        return job

    def returnReasonDefinitions(self, handles, **_):
        return [reason for reason in self.reasons if reason["handle"] in handles]

    def webhookSubscriptions(self, uri, **_):
        return [each for each in self.subscriptions if each["uri"] == uri]

    # Mutations

    def webhookSubscriptionCreate(self, topic, webhookSubscription):
        made = {"id": new_id("WebhookSubscription"), "topic": topic, **webhookSubscription}
        self.subscriptions.append(made)
        return {"webhookSubscription": made, "userErrors": []}

    def orderCancel(self, orderId, refundMethod, staffNote, **_):
        order = self.order(orderId)
        sent = (e["lineItem"] for each in order.fulfillments for e in each["fulfillmentLineItems"])
        if order.cancelledAt or any(line["requiresShipping"] for line in sent) or order.returns:
            return refused("Cannot cancel", "INVALID", "orderCancelUserErrors", jobResult=None)
        job = {
            "__typename": "OrderCancelJobResult",
            "id": new_id("OrderCancelJobResult"),
            "status": "STARTED",
            "errors": [],
            "looks": 0,
            "work": (order, staffNote, refundMethod.get("originalPaymentMethodsRefund")),
        }
        self.cancellations[job["id"]] = job
        return {"jobResult": job, "orderCancelUserErrors": []}

    def run_jobs(self):
        for job in self.cancellations.values():
            order, note, refunds = job["work"]
            if job["status"] != "STARTED" or self.jobs == "wait":
                continue
            if self.jobs == "fail":
                job.update(status="FAILED", **refused("Cannot restock", "INVALID", "errors"))
                continue
            job["status"] = "SUCCEEDED"
            order.cancelledAt, order.cancellation = now(), {"staffNote": note}
            units = [(line, line["refundableQuantity"]) for line in order.lineItems]
            for hold in [each for each in order.transactions if each["kind"] == "AUTHORIZATION"]:
                order.pay(kind="VOID", parent=hold)
            left = [(each, order.left_on(each)) for each in order.transactions if refunds]
            order.refund(units, [pair for pair in left if pair[1]], status=self.refund_status)

    def orderUpdate(self, input):
        order, address = self.order(input["id"]), dict(input["shippingAddress"])
        country, state = address.pop("countryCode"), address.get("provinceCode")
        if country == "US" and (state not in STATES or not address.get("zip", "").isdigit()):
            return refused("Enter a valid ZIP code", order=order)
        blank = dict.fromkeys(order.shippingAddress)
        order.shippingAddress = (
            blank | address | {"countryCodeV2": country, "province": STATES.get(state)}
        )
        for each in input.get("metafields", ()):
            order.metafields[each["namespace"], each["key"]] = {"id": new_id("Metafield")}
        return {"order": order, "userErrors": []}

    def refundCreate(self, input):
        order = self.order(input["orderId"])
        known = {each["id"]: each for each in order.transactions}
        units = [(order.line(e["lineItemId"]), e["quantity"]) for e in input["refundLineItems"]]
        payments = [(known[e["parentId"]], Decimal(e["amount"])) for e in input["transactions"]]
        shipping = input.get("shipping", {}).get("fullRefund", False)
        due = sum(order.unit_cost(line) * n for line, n in units) + order.shipping * shipping
        problems = {
            "Currency must be the presentment one": input["currency"]
            != order.presentmentCurrencyCode,
            "Cannot refund more items than were bought": any(
                quantity > line["refundableQuantity"] for line, quantity in units
            ),
            "Refund amount is greater than net payment": any(
                amount > order.left_on(payment) for payment, amount in payments
            ),
            "Wrong gateway": any(
                each["gateway"] != known[each["parentId"]]["gateway"]
                for each in input["transactions"]
            ),
        }
        if problem := next((text for text, found in problems.items() if found), None):
            return refused(problem, refund=None)
        order.shipping_refunded |= shipping
        refund = order.refund(units, payments, status=self.refund_status, note=input.get("note"))
        refund["unexplained"] = due - sum(amount for _payment, amount in payments)
        return {"refund": refund, "userErrors": []}

    def returnCreate(self, returnInput):
        order = self.order(returnInput["orderId"])
        packed = {
            e["id"]: e for parcel in order.fulfillments for e in parcel["fulfillmentLineItems"]
        }
        earlier = [e for g in order.returns if g["status"] == "OPEN" for e in g["returnLineItems"]]
        lines = []
        for each in returnInput["returnLineItems"]:
            item = packed[each["fulfillmentLineItemId"]]
            taken = sum(e["quantity"] for e in earlier + lines if e["fulfillmentLineItem"] is item)
            if taken + each["quantity"] > item["quantity"]:
                return refused("Invalid quantity", "INVALID", **{"return": None})
            extra = {"fulfillmentLineItem": item, "refundedQuantity": 0}
            lines.append({"__typename": "ReturnLineItem", **each, **extra})
        name = f"{order.name}-R{len(order.returns) + 1}"
        goods = {"id": new_id("Return"), "name": name, "status": "OPEN", "returnLineItems": lines}
        order.returns.append(goods)
        return {"return": goods, "userErrors": []}
