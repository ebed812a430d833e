"""A small shop that the reader's examples were not written around. All of it is model-written.

Kim's orders:

7101  delivered  to Austin: a leash, a bowl, a brush, a ball and a bag of treats
7102  delivered  to Denver: a bed
7103  paid       to Denver: a harness in Slate M, and a fountain

Lee has 7201, delivered: a harness in Slate S. Mo has 7301, paid, to Hamburg: a ball.
"""

from decimal import Decimal
from itertools import takewhile

from audit.trail.events import SYSTEM
from orders.imports.store_file import StoreFile
from support.models import Action, Message
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import Chat, days_ago

AUSTIN = {"line1": "9 Oak Road", "city": "Austin", "region": "TX", "postcode": "78701"}
DENVER = {"line1": "40 Pearl Street", "city": "Denver", "region": "CO", "postcode": "80203"}
BOISE = {"line1": "7 Fort Street", "city": "Boise", "region": "ID", "postcode": "83702"}
HAMBURG = {"line1": "Deichweg 3", "city": "Hamburg", "postcode": "20095", "country": "DE"}

SIZES = {"S": 32, "M": 36, "L": 40}
PRODUCTS = {
    "Roam Harness": (
        "A padded no-pull harness for dogs. Machine washable at 30 degrees.",
        {
            f"HARNESS-{colour}-{size}".upper(): (price, {"color": colour, "size": size})
            for colour in ("Slate", "Rust")
            for size, price in SIZES.items()
        },
    ),
    "Rope Leash": ("A six-foot lead of climbing rope, with a brass clip.", {"LEASH": (24, {})}),
    "Slow Feeder Bowl": (
        "A ridged dish that slows fast eaters. Dishwasher safe.",
        {"BOWL": (18, {})},
    ),
    "Undercoat Rake": ("A grooming brush for double coats.", {"RAKE": (21, {})}),
    "Bounce Ball": ("A natural rubber toy that floats.", {"BALL": (7, {})}),
    "Salmon Bites": (
        "Grain-free training treats. Not for puppies under 12 weeks.",
        {"BITES": (9, {})},
    ),
    "Cloud Nest": (
        "An orthopedic dog bed with a removable cover. Memory foam.",
        {"NEST-M": (75, {"size": "Medium"}), "NEST-L": (110, {"size": "Large"})},
    ),
    "Brook Fountain": ("A quiet water fountain for cats. Holds 2 litres.", {"FOUNTAIN": (45, {})}),
    "Sisal Tower": ("A cat scratching post, 90 cm tall. Needs assembly.", {"TOWER": (95, {})}),
    "Window Backpack": ("A carrier for cats of up to 7 kg.", {"BACKPACK": (64, {})}),
}
ARTICLES = {
    "Delivery": "Standard delivery takes 2 to 4 working days and costs $6. It is free over $60.\n\n"
    "Order by noon for next-day delivery, which costs $14.\n\n"
    "We ship to the US and the EU. Parcels to the EU take 10 days.",
    "Collection": "You can collect your order from our Denver warehouse on weekdays, 9 to 5.",
    "Autoship": "Autoship sends food every 4 or 8 weeks at 10% off. "
    "Pause or cancel it under My Account.",
    "Paying": "We take Visa, Mastercard and PayPal. We don't take cash on delivery.\n\n"
    "For a VAT invoice, contact us with your order number.",
    "Discount codes": "If a code isn't working, check its terms. PUPPY10 is for first orders only.",
    "Guarantee": "Fountains have a one-year guarantee. Chewing damage is not covered.",
}


def _order(number, customer, status, address, skus):
    prices = {sku: price for _, each in PRODUCTS.values() for sku, (price, _) in each.items()}
    total = sum(Decimal(prices[sku]) for sku in skus)
    dates = {"placed_at": days_ago(1 if status == "paid" else 9)}
    if status == "delivered":
        dates |= {"shipped_at": days_ago(8), "delivered_at": days_ago(5)}
    return {
        "number": number,
        "customer": customer,
        "status": status,
        "address": {"country": "US"} | address,
        "lines": [{"sku": sku, "quantity": 1, "unit_price": prices[sku]} for sku in skus],
        "payments": [{"provider": "test", "method": "visa", "amount": total}],
        **dates,
    }


def pet_store():
    visa = {"id": "visa", "provider": "test", "label": "Visa ending 4242"}
    data = {
        "currency": "USD",
        "products": [
            {
                "id": title.lower().replace(" ", "-"),
                "title": title,
                "description": description,
                "variants": [
                    {"sku": sku, "price": price, "stock": 5, "options": options}
                    for sku, (price, options) in variants.items()
                ],
            }
            for title, (description, variants) in PRODUCTS.items()
        ],
        "customers": [
            {
                "id": name,
                "name": name.title(),
                "email": f"{name}@example.com",
                "address": {"country": "US"} | address,
                "payment_methods": [visa],
            }
            for name, address in (("kim", BOISE), ("lee", AUSTIN), ("mo", HAMBURG))
        ],
        "orders": [
            _order("7101", "kim", "delivered", AUSTIN, ["LEASH", "BOWL", "RAKE", "BALL", "BITES"]),
            _order("7102", "kim", "delivered", DENVER, ["NEST-M"]),
            _order("7103", "kim", "paid", DENVER, ["HARNESS-SLATE-M", "FOUNTAIN"]),
            _order("7201", "lee", "delivered", AUSTIN, ["HARNESS-SLATE-S"]),
            _order("7301", "mo", "paid", HAMBURG, ["BALL"]),
        ],
        "articles": [
            {"slug": title.lower(), "title": title, "body": body}
            for title, body in ARTICLES.items()
        ],
    }
    return StoreFile.model_validate(data)


def open_pet_shop():
    load_store(pet_store())
    change_policy(actor=SYSTEM, mode="full")


def talk(customer, *messages):
    """Start a chat and send the messages. Return it, and the reply to the last of them."""
    chat = Chat(customer)
    return chat, [chat.say(text) for text in messages][-1]


def card(chat):
    """The open card's tool and arguments."""
    if not chat.proposal:
        return None, {}
    action = Action.objects.get(pk=chat.proposal["id"])
    return action.tool, action.arguments


def buttons(chat):
    """The labels under everything that was said since the customer last wrote."""
    messages = Message.objects.filter(conversation=chat.id).order_by("-seq")
    latest = [each.extra for each in takewhile(lambda each: each.author != "customer", messages)]
    return [label for each in latest for label in each.get("options", []) + each.get("choices", [])]
