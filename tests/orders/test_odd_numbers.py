"""Order numbers that a URL cannot hold as they are."""

import re
from urllib.parse import quote, urlsplit

import pytest
from django.test import Client

from orders.models import Order
from tests.cast import Chat, api_for, days_ago, order
from tests.escalations.desk import Staff

pytestmark = pytest.mark.usefixtures("shop")

NUMBERS = ["2026/1305", "#1303-EU", "A&B?77 31%", "ЗК_5512.1"]


def put(path, body):
    return api_for("shop").put(f"/api/v1/store/orders/{path}/", body, format="json")


def create(number, status="paid"):
    entry = order(number, status, {"KETTLE": 1}, customer="c3")
    assert put(quote(number, safe=""), entry).status_code == 200
    return entry


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("safe", ["", "/"])
def test_the_shop_api_reads_and_ships_an_order_with_any_number(number, safe):
    create(number)
    path = quote(number, safe=safe)
    assert api_for("shop").get(f"/api/v1/store/orders/{path}/").json()["number"] == number
    shipped = put(f"{path}/shipments/{quote('DPD/77 01', safe=safe)}", {"shipped_at": days_ago(0)})
    assert (shipped.status_code, shipped.json().get("status")) == (200, "shipped")
    assert Order.objects.get(number=number).parcels.get().tracking == "DPD/77 01"


@pytest.mark.parametrize("in_the_body", [True, False])
def test_leaving_the_hash_out_of_a_path_updates_the_same_order(in_the_body):
    entry = create("#1303-EU") | {"flagged": True}
    if not in_the_body:
        del entry["number"]
    assert put("1303-EU", entry).status_code == 200
    orders = Order.objects.filter(customer="c3")
    assert list(orders.values_list("number", "flagged")) == [("#1303-EU", True)]


@pytest.mark.parametrize("number", NUMBERS)
def test_the_slip_the_inbox_and_the_admin_open_for_any_number(number, admin_client):
    create(number, "delivered")
    chat, staff = Chat("c3"), Staff()
    chat.say(f"return the kettle from order {number}, changed my mind")
    chat.confirm()
    link = re.search(r"[^\s'\"]*/returns/[^\s'\"]+", str(chat.state["messages"]))[0]
    assert Client().get(urlsplit(link).path).status_code == 200
    chat.post("person")
    assert staff.page(f"{chat.id}/refund", about=number).context["order"].number == number
    assert staff.queue(q=number) == [chat.id]
    listed = admin_client.get("/admin/orders/order/", {"customer__id__exact": "c3"}).text
    page = re.search(r'href="(/admin/orders/order/[^"]+/change/)', listed)[1]
    opened = admin_client.get(page.replace("&amp;", "&"))
    assert opened.context["original"].number == number
