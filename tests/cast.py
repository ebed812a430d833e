"""The shop and the people that the tests share.

Ada (c1) is the customer, and Ben (c2) the outsider. Ada's orders:

1001  delivered  2 blue mugs at 14.50, and 5.00 shipping
1002  paid       a navy shirt in M at 30.00 and a blue mug
1003  shipped    a keyboard, on time
1004  delivered  a throw at 80.00
1005  delivered  a lamp and a kettle at 30.00 each
1006  delivered  headphones, 50 days ago
"""

import time
from datetime import timedelta
from decimal import Decimal
from uuid import UUID, uuid4

import jwt
from django.conf import settings
from django.utils import timezone
from rest_framework.test import APIClient

from escalations.staff.roles import ensure_account
from escalations.staff.tokens import create_token
from orders.port import get_store
from support.agent.worker import work_on

HOME = {
    "line1": "12 Elm Street",
    "city": "Portland",
    "region": "OR",
    "postcode": "97201",
    "country": "US",
}
AWAY = {
    "line1": "9 Oak Road",
    "city": "Austin",
    "region": "TX",
    "postcode": "78701",
    "country": "US",
}
CATALOGUE = {
    "Stoneware Mug": [
        ("MUG-BLUE", "14.50", 40, {"color": "blue"}),
        ("MUG-SAND", "16.00", 10, {"color": "sand"}),
        ("MUG-RED", "14.50", 0, {"color": "red"}),
    ],
    "Linen Shirt": [
        ("SHIRT-NAVY-M", "30.00", 5, {"color": "navy", "size": "M"}),
        ("SHIRT-NAVY-L", "34.00", 5, {"color": "navy", "size": "L"}),
        ("SHIRT-WHITE-M", "28.00", 5, {"color": "white", "size": "M"}),
        ("SHIRT-WHITE-L", "32.00", 5, {"color": "white", "size": "L"}),
    ],
    "Mechanical Keyboard": [("KEYBOARD", "89.00", 3, {})],
    "Wool Throw": [("THROW", "80.00", 12, {})],
    "Desk Lamp": [("LAMP", "30.00", 1, {})],
    "Steel Kettle": [("KETTLE", "30.00", 9, {})],
    "Wireless Headphones": [
        ("PHONES-BLACK", "129.00", 4, {"color": "black"}),
        ("PHONES-WHITE", "129.00", 4, {"color": "white"}),
    ],
    "Pearl Earrings": [("EARRINGS", "20.00", 6, {})],
    "Oak Desk": [("DESK", "1200.00", 2, {})],
}
PRICES = {sku: price for variants in CATALOGUE.values() for sku, price, *_ in variants}


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def order(number, status, skus, *, customer="c1", age=5, provider="test", **more):
    """`skus` maps each SKU to its quantity. `age` is the days since the order's last step."""
    extras = sum(Decimal(more.get(name, 0)) for name in ("shipping", "tax"))
    total = sum(Decimal(PRICES[sku]) * n for sku, n in skus.items()) + extras
    method = {"test": "visa", "gift_card": "gift"}.get(provider) if customer else None
    dates = {"placed_at": days_ago(age + 3)}
    if status in ("shipped", "delivered"):
        dates |= {"shipped_at": days_ago(age + 1), "carrier": "UPS", "tracking": f"1Z{number}"}
    if status == "delivered":
        dates["delivered_at"] = days_ago(age)
    amount = str(total - Decimal(more.get("discount", 0)))
    return {
        "number": number,
        "customer": customer,
        "status": status,
        "address": HOME if customer == "c1" else AWAY,
        "lines": [{"sku": s, "quantity": n, "unit_price": PRICES[s]} for s, n in skus.items()],
        "payments": [{"provider": provider, "method": method, "amount": amount}],
        **dates,
        **more,
    }


def store_data():
    methods = [
        {"id": "visa", "provider": "test", "label": "Visa ending 4242"},
        {"id": "mastercard", "provider": "test", "label": "Mastercard ending 4444"},
        {"id": "gift", "provider": "gift_card", "label": "Gift card", "balance": "50.00"},
    ]
    people = [
        ("c1", "Ada Lane", "ada", HOME),
        ("c2", "Ben Ito", "ben", AWAY),
        ("c3", "Cy Poe", "cy", AWAY),
    ]
    return {
        "currency": "USD",
        "checkout": {"shipping": "5.00", "free_shipping_from": "50.00"},
        "products": [
            {
                "id": title.lower().replace(" ", "-"),
                "title": title,
                "returnable": title != "Pearl Earrings",
                "specs": {"dishwasher safe": "yes"} if "Mug" in title else {},
                "variants": [
                    {"sku": sku, "price": price, "stock": stock, "options": options}
                    for sku, price, stock, options in variants
                ],
            }
            for title, variants in CATALOGUE.items()
        ],
        "customers": [
            {
                "id": id,
                "name": name,
                "email": f"{mail}@example.com",
                "address": address,
                "payment_methods": methods,
            }
            for id, name, mail, address in people
        ],
        "orders": [
            order("1001", "delivered", {"MUG-BLUE": 2}, shipping="5.00"),
            order("1002", "paid", {"SHIRT-NAVY-M": 1, "MUG-BLUE": 1}, age=-2),
            order("1003", "shipped", {"KEYBOARD": 1}, age=0, promised_at=days_ago(-3)),
            order("1004", "delivered", {"THROW": 1}, age=6),
            order("1005", "delivered", {"LAMP": 1, "KETTLE": 1}, age=8),
            order("1006", "delivered", {"PHONES-BLACK": 1}, age=50),
            order("2001", "paid", {"KETTLE": 1}, customer="c2"),
            order(
                "2002",
                "delivered",
                {"SHIRT-NAVY-M": 1, "PHONES-BLACK": 1, "EARRINGS": 1},
                customer="c2",
            ),
            order("2003", "shipped", {"THROW": 1}, customer="c2", age=12, promised_at=days_ago(4)),
            order("2004", "delivered", {"LAMP": 1}, customer="c2", provider="manual"),
            order("2005", "paid", {"DESK": 1}, customer="c2"),
            order("3001", "shipped", {"LAMP": 1}, customer=None, email="guest@example.com", age=1),
        ],
        "coupons": [
            {"code": "WELCOME10", "percent": 10},
            {"code": "OLD5", "amount": "5.00", "expires_at": days_ago(1)},
        ],
        "articles": [
            {
                "slug": "shipping",
                "title": "Shipping times",
                "body": "Standard shipping takes 3 to 5 business days.",
            }
        ],
    }


def identity(customer="c1", *, secret=None, **claims):
    now = int(time.time())
    claims = {"sub": customer, "exp": now + 3600, "auth_time": now} | claims
    claims = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(claims, jwt.Key.load(secret or settings.IDENTITY_SECRET, "HS256"), "HS256")


def stored_order(number, customer="c1"):
    return get_store().get_order(customer, number)


def item(number, sku, customer="c1", **more):
    """An order's line, as Claude names it in a call."""
    [line] = (each for each in stored_order(number, customer).lines if each.sku == sku)
    return {"line": line.id, **more}


def api_for(role, name=None):
    """An API client with the token of an account in this role."""
    client = APIClient()
    token = create_token(ensure_account(name or role, role))
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    return client


class Chat:
    """A customer at the HTTP API. The worker's code runs in the test's thread, when `work` says."""

    def __init__(self, customer="c1", **claims):
        self.api = APIClient()
        body = {"identity": identity(customer, **claims)} if customer else {}
        started = self.api.post("/api/v1/conversations/", body, format="json")
        assert started.status_code == 201, started.json()
        self.id, self.token = started.json()["id"], started.json()["token"]
        self.api.credentials(HTTP_AUTHORIZATION=f"Bearer {self.token}")
        self.url = f"/api/v1/conversations/{self.id}/"

    @property
    def state(self):
        return self.api.get(self.url).json()

    @property
    def seen(self):
        return max((message["seq"] for message in self.state["messages"]), default=0)

    @property
    def proposal(self):
        return self.state["proposal"]

    def post(self, path, **body):
        return self.api.post(f"{self.url}{path}/", body, format="json")

    def send(self, text, **fields):
        """Stores a message, and does not wait for the answer."""
        return self.post(
            "messages", **{"client_id": uuid4(), "text": text, "seen": self.seen} | fields
        )

    def work(self):
        work_on(UUID(self.id))

    def say(self, text, **fields):
        """Returns all that was said in reply."""
        return self._replies_to(lambda: self.send(text, **fields))

    def confirm(self):
        return self._replies_to(lambda: self.post(f"actions/{self.proposal['id']}/confirm"))

    def decline(self):
        return self._replies_to(lambda: self.post(f"actions/{self.proposal['id']}/decline"))

    def _replies_to(self, request):
        before = self.seen
        response = request()
        assert response.status_code == 202, response.json()
        self.work()
        new = [message for message in self.state["messages"] if message["seq"] > before]
        return "\n".join(message["text"] for message in new if message["author"] != "customer")
