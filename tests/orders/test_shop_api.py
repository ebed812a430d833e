import pytest
from rest_framework.test import APIClient

from escalations.staff.models import Token
from tests.cast import Chat, api_for, days_ago, order, store_data, stored_order


@pytest.fixture
def put(shop):
    api = api_for("shop")
    return lambda path, body: api.put(f"/api/v1/store/{path}/", body, format="json")


def test_a_shop_creates_a_product_a_customer_and_an_order_that_the_agent_then_serves(put):
    teapot = {"title": "Glass Teapot", "variants": [{"sku": "POT", "price": "22.00", "stock": 3}]}
    placed = {
        "customer": "c9",
        "status": "paid",
        "placed_at": days_ago(1),
        "lines": [{"sku": "POT", "quantity": 1, "unit_price": "22.00"}],
        "payments": [{"provider": "test", "amount": "22.00"}],
    }
    answers = [
        put("products/teapot", teapot),
        put("customers/c9", {"name": "Di"}),
        put("orders/9001", placed),
    ]
    assert [answer.status_code for answer in answers] == [204, 204, 200]
    chat = Chat("c9")
    assert "Glass Teapot" in chat.say("do you sell teapots?")
    assert "Cancel order 9001 and refund $22.00?" in chat.say("cancel my order")


def test_an_orders_status_follows_its_shipments(put):
    def ship(tracking, **fields):
        return put(f"orders/1002/shipments/{tracking}", fields).json()["status"]

    assert ship("A", carrier="UPS", skus=["MUG-BLUE"], shipped_at=days_ago(0.5)) == "shipped"
    assert ship("A", delivered_at=days_ago(0)) == "shipped"
    assert ship("B", skus=["SHIRT-NAVY-M"], delivered_at=days_ago(0)) == "delivered"
    assert [(p.carrier, p.tracking, p.lines) for p in stored_order("1002").parcels] == [
        ("UPS", "A", [2]),
        ("", "B", [1]),
    ]


def test_an_update_cannot_undo_a_cancellation(put, chat):
    chat.say("cancel order 1002")
    chat.confirm()
    answer = put("orders/1002", store_data()["orders"][1]).json()
    assert (answer["status"], answer["refunded"]) == ("cancelled", "44.50")
    assert put("orders/1002/shipments/A", {}).json()["code"] == "ORDER_CANCELLED"


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("products/x", {"title": "X"}, 400, "variants: Field required"),
        ("customers/c1", {"id": "c2"}, 400, "the path names"),
        ("customers/c1", [], 400, "JSON object"),
        ("orders/1001", order("1001", "paid", {"LAMP": 1}, customer="c2"), 409, "belongs to c1"),
        ("orders/1002/shipments/A", {"skus": ["LAMP"]}, 409, "has no LAMP"),
        ("orders/1002/shipments/A", {"delivered_at": days_ago(40)}, 409, "dates out of order"),
        ("orders/404/shipments/A", {}, 404, "No Order"),
    ],
)
def test_a_bad_update_names_its_cause_and_changes_nothing(put, path, body, status, cause):
    before = [stored_order("1001"), stored_order("1002")]
    answer = put(path, body)
    assert (answer.status_code, cause in answer.json()["message"]) == (status, True), answer.json()
    assert [stored_order("1001"), stored_order("1002")] == before


def test_only_a_live_shop_token_may_write(put):
    path = "/api/v1/store/customers/c1/"
    assert APIClient().put(path, {}, format="json").status_code == 401
    assert api_for("supervisor").put(path, {}, format="json").status_code == 403
    Token.objects.all().delete()
    assert put("customers/c1", {}).status_code == 401
