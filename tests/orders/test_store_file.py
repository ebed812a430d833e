import json
from decimal import Decimal

import pytest

from orders import models
from orders.errors import BadImport
from support.uploads.files import load_store, read_store_file
from tests.cast import api_for, days_ago, store_data, stored_order
from tests.gate_driver import GateDriver


@pytest.fixture
def load(db, tmp_path):
    def load_file(content):
        path = tmp_path / "store.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return load_store(read_store_file(path))

    return load_file


def edited(path, value):
    data = part = store_data()
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        part = part[key]
    part[last] = value
    return data


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (
            "orders.1.lines.0.quantity",
            0,
            r"orders\[1\].lines\[0\].quantity: .* greater than or equal to 1",
        ),
        ("orders.1.status", "lost", r"orders\[1\].status: Input should be 'paid'"),
        ("orders.1.placed_at", "01/02/2026", r"orders\[1\].placed_at"),
        ("orders.1.shiping", "5.00", r"orders\[1\].shiping: Extra inputs"),
        ("products.0.variants.0.price", "1,50", r"variants\[0\].price: .* valid decimal"),
        ("products.0.variants.0.price", "1.505", "more decimal places than USD"),
        ("currency", "dollars", "not an ISO 4217 currency"),
        ("orders.9.customer", "c9", "Order 2004 names an unknown customer, 'c9'"),
        ("orders.9.lines.0.sku", "NOPE", "Order 2004 names an unknown SKU, 'NOPE'"),
        ("orders.1.number", "1001", "The order number '1001' appears 2 times"),
        (
            "orders.0.delivered_at",
            "2020-01-01T00:00Z",
            "Order 1001 cannot be right: dates out of order",
        ),
        ("orders.0.refunded", "999.00", "Order 1001 cannot be right: refunded more than paid"),
        ("orders.0.payments.0.method", "amex", "Order 1001 was paid with 'amex'"),
    ],
)
def test_a_broken_file_names_its_fault_and_imports_nothing(load, path, value, cause):
    with pytest.raises(BadImport, match=cause):
        load(edited(path, value))
    assert (models.Product.objects.count(), models.Order.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"{", "line 1"), (b'{"orders": [\n}', "line 2"), (b"[]", "one JSON object")],
)
def test_a_file_that_is_not_a_store_says_where(load, content, cause):
    with pytest.raises(BadImport, match=cause):
        load(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_store(load, encoding):
    data = edited("orders.0.status", "Delivered")
    data["orders"][0] |= {"number": 1001, "shipping": 5.0}
    load(json.dumps(data, indent=2).replace("\n", "\r\n").encode(encoding))
    assert (stored_order("1001").status, stored_order("1001").total) == (
        "delivered",
        Decimal("34.00"),
    )


def test_importing_again_updates_in_place(shop, load):
    data = edited("products.0.variants.0.price", "15.00")
    data["orders"][1] |= {"status": "shipped", "tracking": "1ZNEW", "shipped_at": days_ago(0)}
    load(data)
    assert models.Variant.objects.get(sku="MUG-BLUE").price == 15
    assert (stored_order("1002").status, stored_order("1002").parcels[0].tracking) == (
        "shipped",
        "1ZNEW",
    )
    assert (models.Order.objects.count(), len(stored_order("1002").payments)) == (12, 1)


def test_importing_again_undoes_nothing_that_happened_here(shop, load):
    ada = GateDriver("c1")
    done = [
        ada.attempt("issue_refund", {"order": "1001", "items": [{"line": 1}], "reason": "damaged"}),
        ada.attempt("change_payment_method", {"order": "1002", "payment_method": "gift"}),
        ada.attempt("update_account", {"phone": "503 555 0199"}),
        GateDriver("c2").attempt("cancel_order", {"order": "2001"}),
    ]
    assert done == ["done"] * 4
    load(edited("orders.2.status", "paid"))
    assert (stored_order("1001").refunded, stored_order("1001").lines[0].claimed) == (
        Decimal("14.50"),
        1,
    )
    assert (stored_order("2001", "c2").status, stored_order("1003").status) == (
        "cancelled",
        "shipped",
    )
    assert models.PaymentMethod.objects.get(customer="c1", reference="gift").balance == Decimal(
        "5.50"
    )
    assert models.Customer.objects.get(pk="c1").phone == "503 555 0199"


def test_an_import_never_changes_an_owner(shop, load):
    with pytest.raises(BadImport, match="Order 1001 belongs to c1, not c2"):
        load(edited("orders.0.customer", "c2"))


def test_the_shop_reads_an_order_back_in_a_form_that_imports(shop, load):
    GateDriver("c1").attempt(
        "issue_refund", {"order": "1001", "items": [{"line": 1}], "reason": "damaged"}
    )
    api = api_for("shop")
    order = api.get("/api/v1/store/orders/1001/").json()
    assert (order["refunded"], order["tracking"], order["shipping"]) == ("14.50", "1Z1001", "5.00")
    assert order["lines"] == [{"sku": "MUG-BLUE", "quantity": 2, "unit_price": "14.50"}]
    load({"orders": [order]})
    assert api.get("/api/v1/store/orders/1001/").json() == order


@pytest.mark.parametrize("role", ["agent", "supervisor", "compliance"])
def test_only_the_shop_role_uses_the_shop_api(shop, role):
    assert api_for(role).get("/api/v1/store/orders/1001/").status_code == 403
