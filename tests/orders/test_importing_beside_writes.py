"""An import is one long transaction, and the shop carries on beside it."""

import json
import threading
from uuid import uuid4

import pytest
from django.db import connection, transaction

from audit.trail.events import SYSTEM
from orders.models import Order
from orders.stores.builtin import ledger
from support.uploads.files import check_files, save_files
from tests.cast import HOME, Chat, api_for, store_data, stored_order
from tests.faults.threads import STUCK, together
from tests.gate_driver import GateDriver
from tests.orders.exports import LEGACY, order, table
from tests.servers import wait_for

pytestmark = pytest.mark.usefixtures("committed_shop")

ON_POSTGRES = connection.vendor == "postgresql"
MUGS = LEGACY + "stoneware-mug,Stoneware Mug,,active,color,blue,MUG-BLUE,shopify,7,14.50,,"
FILES = {
    "exports": lambda: {"products.csv": MUGS, "orders.csv": table(order())},
    "store file": lambda: {"store.json": json.dumps(store_data())},
}


def run_import(folder, files):
    for name, content in files.items():
        (folder / name).write_text(content)
    with check_files([folder / name for name in files], lambda *_: None) as checked:
        save_files(checked, actor=SYSTEM, progress=lambda *_: None)


def someone_waits_for_me():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


@pytest.fixture
def halfway(monkeypatch):
    """Holds a write between its customer's lock and the stock's, until someone waits for it."""
    reached, lock_stock = threading.Event(), ledger.lock_stock

    def wait_then_lock(items):
        reached.set()
        if ON_POSTGRES:  # SQLite has one lock, and so no order to get wrong
            wait_for(someone_waits_for_me)
        lock_stock(items)

    monkeypatch.setattr(ledger, "lock_stock", wait_then_lock)
    return lambda: reached.wait(STUCK)


@pytest.mark.parametrize("kind", FILES)
def test_an_import_waits_for_a_write_that_is_halfway(halfway, tmp_path, kind):
    ada = GateDriver("c1")
    outcome, _ = together(
        lambda: ada.attempt("cancel_order", {"order": "1002"}),
        lambda: (halfway(), run_import(tmp_path, FILES[kind]())),
    )
    assert (outcome, stored_order("1002").status) == ("done", "cancelled")


def test_an_update_through_the_api_waits_for_a_checkout_that_is_halfway(request):
    ada, api = GateDriver("c1"), api_for("shop")
    assert ada.attempt("add_to_cart", {"sku": "KETTLE"}, confirmed=False) == "done"
    halfway, entry = request.getfixturevalue("halfway"), store_data()["orders"][1]
    outcome, status = together(
        lambda: ada.attempt("place_order", {"payment_method": "visa", "address": HOME}),
        lambda: (
            halfway() and api.put("/api/v1/store/orders/1002/", entry, format="json").status_code
        ),
    )
    assert (outcome, status, Order.objects.count()) == ("done", 200, 13)


def test_a_message_that_cannot_wait_for_an_import_is_told_to_try_again(tmp_path):
    chat, client_id = Chat("c1"), uuid4()
    saved, answered = threading.Event(), threading.Event()

    @transaction.atomic
    def import_slowly():
        run_import(tmp_path, FILES["exports"]())
        saved.set()
        answered.wait(STUCK)

    def write():
        saved.wait(STUCK)
        if not ON_POSTGRES:
            connection.cursor().execute("PRAGMA busy_timeout = 1")
        try:
            return chat.send("where is order 5001", client_id=client_id)
        finally:
            answered.set()

    _, answer = together(import_slowly, write)
    if ON_POSTGRES:
        assert answer.status_code == 202
    else:
        assert (answer.status_code, answer["Retry-After"]) == (503, "5")
        assert (answer.json()["code"], answer.json()["retryable"]) == ("DATABASE_BUSY", True)
    assert "5001" in chat.say("where is order 5001", client_id=client_id)
    assert [message["author"] for message in chat.state["messages"]] == ["customer", "agent"]
