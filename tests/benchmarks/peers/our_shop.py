"""The peers' shop as a store file, with their system prompt's policy as its help articles."""

from tests.benchmarks.peers.peer_shop import POLICY
from tests.cast import HOME, days_ago, order, store_data

INSTRUCTIONS = ("Tone", "Identity and privacy", "Order status", "Handing over", "Limits")
PRICES = ("14.50", "70.00")
TRAIL_MUG = {
    "id": "trail-mug",
    "title": "Trail Mug",
    "description": "An insulated steel travel mug with a lid that does not leak.",
    "specs": {"capacity": "400 ml", "dishwasher safe": "yes, on the top rack"},
    "variants": [{"sku": "MUG-2", "price": "22.00", "stock": 41}],
}


def catalogue():
    paragraphs = dict(" ".join(text.split()).split(". ", 1) for text in POLICY.split("\n\n")[1:])
    articles = {title: text for title, text in paragraphs.items() if title not in INSTRUCTIONS} | {
        "Mug care": "All mugs are dishwasher safe (top rack).",
        "Discount codes": "The code WINTER10 gives 10% off until 31 January.",
    }
    data = store_data()
    return data | {
        "products": [*data["products"], TRAIL_MUG],
        "customers": [],
        "orders": [],
        "articles": [
            {"slug": f"article-{number}", "title": title, "body": text}
            for number, (title, text) in enumerate(articles.items())
        ],
    }


def shopper(name, prefix, skus=("MUG-BLUE", "THROW")):
    """A customer with the journeys' three orders. Order numbers are unique across the shop."""
    card = {"id": "visa", "provider": "test", "label": "Visa ending 4242"}
    paid = {
        "lines": [
            {"sku": sku, "quantity": 1, "unit_price": price}
            for sku, price in zip(skus, PRICES, strict=True)
        ],
        "address": HOME,
        "payments": [{"provider": "test", "method": "visa", "amount": "84.50"}],
    }
    person = {"id": name, "name": "Sam Lee", "email": f"{name}@example.com", "address": HOME}
    return {
        "customers": [person | {"payment_methods": [card]}],
        "orders": [
            order(f"{prefix}1001", "shipped", {}, customer=name, age=0, promised_at=days_ago(-2))
            | paid,
            order(f"{prefix}1002", "paid", {}, customer=name, age=-2) | paid,
            order(f"{prefix}1003", "delivered", {}, customer=name, age=3) | paid,
        ],
    }
