import io
import os
import time

import pytest
from django.core.management import call_command

from orders.imports.entries import import_store
from orders.imports.store_file import StoreFile
from tests.cast import AWAY, Chat, order
from tests.orders.exports import table
from tests.stripe_server import StripeServer


@pytest.fixture
def load(db, tmp_path, monkeypatch):
    """Runs `import_data` on text, bytes or an export's rows, and returns its report."""
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow

    def run(content, *options, hours_old=0, name="export.csv"):
        content = table(content) if isinstance(content, list) else content
        path, out = tmp_path / name, io.StringIO()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (written := time.time() - hours_old * 3600, written))
        call_command("import_data", path, *options, stdout=out, stderr=io.StringIO())
        return out.getvalue()

    return run


@pytest.fixture
def stripe(committed_shop, settings):
    """Cy paid for a kettle (order 5) and, half by gift card, a lamp (order 6) through Stripe."""
    with StripeServer() as server:
        settings.STRIPE_KEY, settings.STRIPE_URL = server.key, server.url
        settings.STRIPE_WEBHOOK_SECRET = server.secret
        server.paid("pi_5", 3000)
        server.paid("pi_6", 1500)
        cards = [
            {"id": id, "provider": "stripe", "label": label, "stripe_customer": "cus_1"}
            for id, label in [("pm_amex", "Amex"), ("pm_declined", "Diners")]
        ]
        card = {"provider": "stripe", "method": "pm_amex"}
        gift = {"provider": "gift_card", "method": "gift", "amount": 15}
        orders = [
            order(
                "5",
                "delivered",
                {"KETTLE": 1},
                customer="c3",
                payments=[card | {"reference": "pi_5", "amount": 30}],
            ),
            order(
                "6",
                "paid",
                {"LAMP": 1},
                customer="c3",
                payments=[gift, card | {"reference": "pi_6", "amount": 15}],
            ),
        ]
        import_store(
            StoreFile(
                customers=[{"id": "c3", "address": AWAY, "payment_methods": cards}], orders=orders
            )
        )
        yield server


@pytest.fixture
def cy(stripe):
    return Chat("c3")


@pytest.fixture
def failed_capture(stripe, cy):
    """Cy moved order 7777 to another card, whose capture Stripe refused. Returns what was said."""
    stripe.paid("pi_7", 3000)
    paid = [{"provider": "stripe", "method": "pm_declined", "reference": "pi_7", "amount": 30}]
    bought = order("7777", "paid", {"LAMP": 1}, customer="c3", payments=paid)
    import_store(StoreFile(orders=[bought]))
    cy.say("pay for order 7777 with my Amex instead")
    stripe.faults = [None, "refuse"]
    return cy.confirm()
