"""The order, and the world around it: Stripe, the shop's own system, and its backups."""

import io
from decimal import Decimal

from django.core.management import call_command
from django.db import transaction

from audit.trail.events import SYSTEM
from orders.imports.store_file import StoreFile
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import api_for, days_ago, order
from tests.faults.paybacks.ledger import PAID

NUMBER, URL = "7001", "/api/v1/store/orders/7001/"
PRODUCTS = {"MUG-BLUE": "mug", "LAMP": "lamp", "CHAIR-L": "chair", "CHAIR-S": "chair"}
CHAIR = {
    "id": "chair",
    "title": "Leather Chair",
    "variants": [
        {"sku": "CHAIR-L", "price": "450.00", "options": {"size": "large"}},
        {"sku": "CHAIR-S", "price": "225.00", "options": {"size": "small"}},
    ],
}
LINES = [
    {"sku": "MUG-BLUE", "quantity": 2, "unit_price": "14.50", "tax": "2.00"},
    {"sku": "LAMP", "quantity": 1, "unit_price": "30.00", "discount": "10.00"},
    {"sku": "CHAIR-L", "quantity": 3, "unit_price": "450.00"},
]
STRIPE = {"provider": "stripe", "reference": "pi_7001"}
PAYMENTS = {
    "stripe": [STRIPE | {"amount": PAID}],
    "stripe and a gift card": [
        STRIPE | {"amount": PAID - 40},
        {"provider": "gift_card", "method": "gift", "amount": 40},
    ],
    "a gift card": [{"provider": "gift_card", "method": "gift", "amount": PAID}],
    "a bank transfer": [{"provider": "manual", "amount": PAID}],
}
# How the shop's system reports its refunds.
STYLES = ["only its own", "with ours", "with ours, and says how much"]


class Shop:
    def __init__(self, stripe, paid_by, style, status):
        self.stripe, self.style, self.api = stripe, style, api_for("shop")
        self.entry = order(NUMBER, status, {}, age=1, shipping="5.00")
        self.entry |= {"lines": LINES, "payments": PAYMENTS[paid_by]}
        self.first_file = StoreFile.model_validate({"products": [CHAIR], "orders": [self.entry]})
        self.on_stripe = paid_by.startswith("stripe")
        for books in (stripe.refunds, stripe.answers, stripe.faults):
            books.clear()
        stripe.paid("pi_7001", int(PAYMENTS[paid_by][0]["amount"] * 100))
        self.load_first_file()

    def load_first_file(self):
        load_store(self.first_file)

    def read(self):
        return self.api.get(URL).json()

    def gift_card(self):
        methods = self.api.get("/api/v1/store/customers/c1/").json()["payment_methods"]
        return Decimal(methods[-1]["balance"])

    def sent_by_us(self):
        """Through Stripe. The dashboard's refunds have no key."""
        ours = (each for each in self.stripe.refunds.values() if each["metadata"])
        return Decimal(sum(each["amount"] for each in ours)) / 100

    def refund_in_the_dashboard(self, amount):
        asked = {"payment_intent": "pi_7001", "amount": int(amount * 100)}
        return self.stripe.refund(asked)[0] == 200

    def deliver(self):
        answer = self.api.put(f"{URL}shipments/A/", {"delivered_at": days_ago(0)}, format="json")
        if answer.status_code == 200:
            self.entry |= {"status": "delivered", "delivered_at": days_ago(0)}

    def report(self, own, *, by_file=False):
        ours = Decimal(self.read().get("refunded_here", 0))
        entry = self.entry | {"refunded": min(own + (self.style != STYLES[0]) * ours, PAID)}
        if self.style == STYLES[2]:
            entry["refunded_here"] = entry["refunded"] - own
        if by_file:
            load_store(StoreFile.model_validate({"orders": [entry]}))
        else:
            assert self.api.put(URL, entry, format="json").status_code == 200

    def back_up(self):
        """A savepoint stands in for the copy, as if another tool had made it."""
        return transaction.savepoint()

    def restore(self, backup, mode):
        transaction.savepoint_rollback(backup)
        call_command("restore", "--already-loaded", "--without-removals", stdout=io.StringIO())
        change_policy(actor=SYSTEM, mode=mode)
