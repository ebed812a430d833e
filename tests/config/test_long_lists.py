import pytest

from audit.admin import lists
from audit.trail.events import SYSTEM, record
from escalations.inbox import queues
from orders.admin.orders import OrderAdmin
from orders.models import Customer
from tests.cast import Chat

ORDERS = "/admin/orders/order/"


def numbers(page):
    return [order.number for order in page.context["cl"].result_list]


def test_a_long_list_is_not_counted_and_every_row_can_still_be_reached(
    shop, admin_client, monkeypatch
):
    counted = admin_client.get(ORDERS)
    assert counted.context["cl"].result_count == 12
    monkeypatch.setattr(lists, "COUNTED", 5)
    monkeypatch.setattr(OrderAdmin, "list_per_page", 5)
    pages = [admin_client.get(ORDERS, {"p": page}) for page in (1, 2, 3)]
    assert [number for page in pages for number in numbers(page)] == numbers(counted)
    assert ("Next" in pages[0].text, "Select all 9" in pages[0].text) == (True, False)


@pytest.mark.parametrize(("typed", "found"), [("2001", 1), ("BEN@example.com", 5), ("Ito", 5)])
def test_a_search_finds_by_key_or_else_by_name(shop, admin_client, typed, found):
    assert len(numbers(admin_client.get(ORDERS, {"q": typed}))) == found


@pytest.mark.parametrize("counted", [2, 2000])
@pytest.mark.parametrize("typed", ["小明", "王", "ming 王", '"Ming"'])
def test_part_of_a_name_finds_every_order_however_many_there_are(
    shop, admin_client, monkeypatch, counted, typed
):
    monkeypatch.setattr(lists, "COUNTED", counted)
    Customer.objects.filter(pk="c2").update(name="王小明 (Xiaoming)")
    assert sorted(numbers(admin_client.get(ORDERS, {"q": typed}))) == [
        f"200{n}" for n in range(1, 6)
    ]


def test_the_trails_filters_learn_of_new_events(shop, admin_client):
    option = 'value="a_new_rule"'
    assert option not in admin_client.get("/admin/audit/event/").text
    record("tool.refused", actor=SYSTEM, rule="a_new_rule")
    assert option in admin_client.get("/admin/audit/event/").text


def test_the_inbox_searches_past_the_latest_conversations(shop, monkeypatch):
    monkeypatch.setattr(queues, "RECENT", 1)
    chats = [Chat() for _ in range(3)]
    for chat, text in zip(chats, ["zeppelin", "hello", "hello"], strict=True):
        chat.send(text)
    assert [str(row.context.pk) for row in queues.search("zeppelin")] == [chats[0].id]


@pytest.mark.parametrize("query", [{}, {"q": "Ito"}, {"to_ship": "yes"}])
def test_only_a_narrowed_list_offers_to_show_all(shop, admin_client, query):
    assert ("Show all" in admin_client.get(ORDERS, query).text) == bool(query)
