"""Every staff search takes a number, a name or an address however it is typed."""

import unicodedata

import pytest

from audit.trail.events import SYSTEM, record
from escalations.models import SavedReply
from orders.imports.store_file import StoreFile
from support.models import Message
from support.uploads.files import load_store
from tests.cast import Chat, order

LISTS = ["orders/order", "orders/return", "orders/refund", "support/action"]
PEOPLE = [*LISTS, "orders/customer", "support/conversation"]
NAMES = {
    "Élodie Müller": ["élodie", "elodie", "MÜLLER", "muller, ÉLODIE", "e\u0301lodie"],
    "Иван Ёлкин": ["иван", "ЕЛКИН"],
    unicodedata.normalize("NFD", "Nguyễn Søren Weiß"): ["nguyen", "Nguyễn", "SOREN weiss"],
    "Οδυσσέας O’Neill 王小明": ["ΟΔΥΣΣΕΑΣ", "o'neill", "小明", "ｎｅｉｌｌ"],
}


def buy_and_complain(name="Élodie Müller", number="#5001"):
    """A customer with one of everything that staff search for."""
    entry = order(number, "delivered", {"LAMP": 1, "KETTLE": 1}, customer="c9")
    entry["payments"][0]["method"] = None
    customer = {"id": "c9", "name": name, "email": "Buyer@example.com"}
    load_store(StoreFile.model_validate({"customers": [customer], "orders": [entry]}))
    chat = Chat("c9")
    for text in ("refund the lamp, it arrived damaged", "return the kettle, I changed my mind"):
        chat.say(text)
        chat.confirm()
    Chat("c1").say("cancel order 1002")
    return chat


def rows(client, page, **query):
    return {row.pk for row in client.get(f"/admin/{page}/", query).context["cl"].result_list}


def in_inbox(client, typed):
    return client.get("/admin/inbox/queue/", {"q": typed}).text


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_found_in_any_case_and_with_or_without_accents(shop, admin_client, name):
    chat = buy_and_complain(name)
    for page in PEOPLE:
        theirs = rows(admin_client, page, q="buyer@EXAMPLE.com")
        assert 1 <= len(theirs) <= 2, page
        for typed in NAMES[name]:
            assert rows(admin_client, page, q=typed) == theirs, (page, typed)
        assert not rows(admin_client, page, q=f"{NAMES[name][0]} nobody")
    for typed in NAMES[name]:
        assert chat.id.replace("-", "") in in_inbox(admin_client, typed)
        assert "?q=c9" in admin_client.get("/admin/privacy/", {"q": typed}).text


@pytest.mark.parametrize(
    ("number", "typed"), [("#5001", "5001"), ("5001", "#5001"), ("#Shop-77b", "SHOP-77B")]
)
def test_an_order_is_found_with_or_without_its_sign(shop, admin_client, number, typed):
    chat = buy_and_complain(number=number)
    for page in [*LISTS, "audit/event"]:
        assert rows(admin_client, page, q=typed) == rows(admin_client, page, q=number) != set()
    events = rows(admin_client, "audit/event", order=number)
    assert rows(admin_client, "audit/event", order=typed) == events != set()
    assert chat.id.replace("-", "") in in_inbox(admin_client, typed)
    assert "?q=c9" in admin_client.get("/admin/privacy/", {"q": typed}).text


def test_the_trail_takes_no_longer_number_for_the_one_asked_for(shop, admin_client):
    record("order.shipped", actor=SYSTEM, order="#50012")
    assert not rows(admin_client, "audit/event", order="5001")
    assert not rows(admin_client, "audit/event", q="5001")


def test_the_inbox_finds_what_was_written_however_it_is_typed(chat, admin_client):
    chat.send("Où est 1003? Привет")
    for typed in ("#1003", "OÙ", "привет"):
        assert chat.id.replace("-", "") in in_inbox(admin_client, typed)


@pytest.mark.parametrize(
    "typed", ["%", "_", "\\", "[a-z]", ".*", "(", "#", "é" * 5000, "\u0301xq"], ids=range(9)
)
def test_what_is_typed_is_never_a_pattern(shop, admin_client, typed):
    Chat().send("héllo")
    assert not rows(admin_client, "orders/customer", q=typed)
    assert not rows(admin_client, "audit/event", order=typed)
    assert "héllo" not in in_inbox(admin_client, typed)


def test_short_lists_search_in_the_same_way(shop, admin_client):
    reply = SavedReply.objects.create(title="Désolé", text="Pardon")
    assert rows(admin_client, "escalations/savedreply", q="DESOLE") == {reply.pk}


def test_privacy_finds_and_erases_a_name_written_without_its_accents(shop, admin_client):
    load_store(StoreFile.model_validate({"customers": [{"id": "c9", "name": "Élodie Müller"}]}))
    Chat("c1").send("It is a gift for ELODIE MULLER")
    assert "gift for ELODIE" in admin_client.get("/admin/privacy/", {"q": "Élodie Müller"}).text
    admin_client.post("/admin/privacy/erase/", {"q": "c9", "sure": "on"})
    assert Message.objects.get(author="customer").text == "It is a gift for [erased]"
