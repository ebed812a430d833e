"""Between tau2-bench's records and calls, and ours."""

from collections import Counter
from decimal import Decimal
from itertools import zip_longest

from orders.countries import country_code
from orders.imports.store_file import StoreFile
from orders.models import Return
from orders.port import get_store
from orders.writes import Quote
from tests.cast import days_ago

STATUS = {
    "pending": "paid",
    "processed": "shipped",
    "delivered": "delivered",
    "cancelled": "cancelled",
}
STATUS |= {
    "pending (item modified)": "paid",
    "return requested": "delivered",
    "exchange requested": "delivered",
}
ADDRESS = {
    "line1": "address1",
    "line2": "address2",
    "city": "city",
    "region": "state",
    "postcode": "zip",
    "country": "country",
}
TOOLS = {
    "cancel_pending_order": "cancel_order",
    "modify_pending_order_address": "change_shipping_address",
    "modify_pending_order_items": "change_order_items",
    "modify_pending_order_payment": "change_payment_method",
    "return_delivered_order_items": "initiate_return",
    "exchange_delivered_order_items": "exchange_items",
    "modify_user_address": "update_account",
}


def cents(amount):
    return Decimal(str(round(amount, 2))).quantize(Decimal("0.01"))


def address(theirs):
    return {ours: theirs[name] for ours, name in ADDRESS.items()}


def comparable(ours):
    """A country is the same by any of its names."""
    return ours | {"country": country_code(ours["country"])}


def label(method):
    if method["source"] == "credit_card":
        return f"{method['brand'].title()} ending {method['last_four']}"
    return {"gift_card": "Gift card", "paypal": "PayPal"}[method["source"]]


def provider(method_id):
    return "gift_card" if method_id.startswith("gift_card") else "test"


def store_file(db):
    products = [
        {
            "id": product["product_id"],
            "title": product["name"],
            "variants": [
                {
                    "sku": sku,
                    "price": cents(v["price"]),
                    "stock": 100 * v["available"],
                    "options": v["options"],
                }
                for sku, v in product["variants"].items()
            ],
        }
        for product in db["products"].values()
    ]
    customers = [
        {
            "id": user["user_id"],
            "email": user["email"],
            "name": " ".join(user["name"].values()),
            "address": address(user["address"]),
            "payment_methods": [
                {
                    "id": id,
                    "provider": provider(id),
                    "label": label(m),
                    "balance": cents(m["balance"]) if "balance" in m else None,
                }
                for id, m in user["payment_methods"].items()
            ],
        }
        for user in db["users"].values()
    ]
    return StoreFile(
        products=products, customers=customers, orders=map(_order, db["orders"].values())
    )


def _order(order):
    status, history = STATUS[order["status"]], order["payment_history"]
    return {
        "number": order["order_id"],
        "customer": order["user_id"],
        "status": status,
        "placed_at": days_ago(4),
        "shipped_at": days_ago(3) if status in ("shipped", "delivered") else None,
        "delivered_at": days_ago(1) if status == "delivered" else None,
        "tracking": ", ".join(id for each in order["fulfillments"] for id in each["tracking_id"]),
        "address": address(order["address"]),
        "lines": [
            {"sku": i["item_id"], "quantity": 1, "unit_price": cents(i["price"])}
            for i in order["items"]
        ],
        "payments": [
            {
                "provider": provider(p["payment_method_id"]),
                "method": p["payment_method_id"],
                "amount": cents(p["amount"]),
            }
            for p in history
            if p["transaction_type"] == "payment"
        ],
        "refunded": sum(cents(p["amount"]) for p in history if p["transaction_type"] == "refund"),
    }


def our_call(call, db, customer):
    """Faithful to the call's mistakes: whatever is wrong with it must reach the gate."""
    tool, theirs = TOOLS[call["name"]], call["arguments"]
    arguments = {}
    if "order_id" in theirs:
        arguments["order"] = theirs["order_id"]
    if theirs.get("user_id", customer) != customer and customer:
        arguments["customer"] = theirs["user_id"]  # no tool takes one
    if "address1" in theirs:
        arguments["address"] = address(theirs)
    if "payment_method_id" in theirs:
        arguments["payment_method"] = theirs["payment_method_id"]
    if tool in ("initiate_return", "exchange_items"):
        arguments["reason"] = "changed_mind"
    if "item_ids" in theirs:
        lines = _line_numbers(
            theirs["item_ids"], db["orders"].get(theirs["order_id"], {"items": []})
        )
        arguments["items"] = [{"line": line} for line in lines]
        if "new_item_ids" in theirs:
            pairs = zip_longest(lines, theirs["new_item_ids"])
            arguments["items"] = [{"line": line, "new_sku": sku} for line, sku in pairs]
    return tool, arguments


def _line_numbers(skus, order):
    """Two of an item are two lines. One too many names its last line again, and a stranger line 0."""
    used, numbers = Counter(), []
    for sku in skus:
        holding = [n for n, item in enumerate(order["items"], 1) if item["item_id"] == sku] or [0]
        numbers.append(holding[min(used[sku], len(holding) - 1)])
        used[sku] += 1
    return numbers


def expected_order(order):
    money = Counter(
        (p["transaction_type"], p["payment_method_id"], cents(p["amount"]))
        for p in order["payment_history"]
        if cents(p["amount"])
    )
    returns = []
    if order.get("return_items"):
        returns.append((sorted(order["return_items"]), [], order["return_payment_method_id"], None))
    if order.get("exchange_items"):
        swapped = sorted(order["exchange_items"]), sorted(order["exchange_new_items"])
        difference = cents(order["exchange_price_difference"])
        returns.append((*swapped, order["exchange_payment_method_id"], difference))
    return {
        "status": STATUS[order["status"]],
        "address": comparable(address(order["address"])),
        "items": [
            (item["item_id"], cents(item["price"]), item["options"]) for item in order["items"]
        ],
        "money": money,
        "returns": returns,
    }


def actual_order(customer, number, database):
    order = get_store().get_order(customer, number)
    money = Counter(("payment", payment.method, payment.amount) for payment in order.payments)
    # An imported refund went back to the payment that it is drawn from.
    sources = {payment.id: payment.method for payment in order.payments}
    ids = {each.label: each.id for each in get_store().get_customer(customer).payment_methods}
    money.update(
        ("refund", ids[refund.to] if refund.to else sources[refund.payment], refund.amount)
        for refund in order.refunds
    )
    returns = []
    for goods in Return.objects.using(database).filter(order=number):
        quote = Quote(**goods.quote)
        new = sorted(item.new_sku for item in quote.items if item.new_sku)
        difference = quote.charged - quote.refunded if goods.exchange else None
        method = goods.payment_method or order.payments[-1].method  # none: the way it was paid
        returns.append((sorted(item.sku for item in quote.items), new, method, difference))
    return {
        "status": order.status,
        "address": comparable(order.address.model_dump()),
        "items": [(line.sku, line.unit_price, line.options) for line in order.lines],
        "money": money,
        "returns": returns,
    }


def expected_user(user):
    balances = {
        id: cents(m["balance"]) for id, m in user["payment_methods"].items() if "balance" in m
    }
    return {"address": comparable(address(user["address"])), "balances": balances}


def actual_user(user_id):
    customer = get_store().get_customer(user_id)
    balances = {m.id: m.balance for m in customer.payment_methods if m.balance is not None}
    return {"address": comparable(customer.address.model_dump()), "balances": balances}
