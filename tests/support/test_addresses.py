"""A new delivery address is checked by its country, and the customer can mend it."""

import json

import pytest
from django.core.management import CommandError, call_command

from orders.models import Customer, Order, Shop
from tests.cast import AWAY, stored_order
from tests.gate_driver import GateDriver

ASK = "change the address of order 1002"


def fill_in(chat, **fields):
    return chat.say("the form", address={"line1": "9 Oak Road", "city": "Austin"} | fields)


@pytest.fixture
def import_store(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)

    def run(**store):
        (path := tmp_path / "store.json").write_text(json.dumps(store))
        call_command("import_data", path)

    return run


@pytest.mark.parametrize(
    ("fields", "told", "faults"),
    [
        (
            {},
            "needs its state or province. That address needs its postcode",
            ["region", "postcode"],
        ),
        ({"city": "Portland", "postcode": "04101"}, "needs its state", ["region"]),
        ({"region": "TX"}, "needs its postcode", ["postcode"]),
        ({"region": "Tixas", "postcode": "78701"}, "don't know “Tixas”", ["region"]),
        ({"region": "TX", "postcode": "787"}, "isn't a postcode in United States", ["postcode"]),
        ({"region": "TX", "postcode": "10001"}, "10001 isn't in TX", ["postcode"]),
        ({"country": "Germany"}, "needs its postcode", ["postcode"]),
        ({"country": "Canada", "postcode": "K1A 0B1"}, "needs its state or province", ["region"]),
        ({"country": "Narnia %s"}, "don't know the country “Narnia %s”", ["country"]),
    ],
)
def test_the_form_comes_back_filled_in_and_says_what_is_wrong(chat, fields, told, faults):
    chat.say(ASK)
    assert told in fill_in(chat, **fields)
    assert chat.proposal is None
    extra = chat.state["messages"][-1]["extra"]
    assert (extra["form"], extra["draft"]["faults"]) == ("address", faults)
    assert extra["draft"]["address"]["line1"] == "9 Oak Road"
    fill_in(chat, **AWAY)
    assert "will go to 9 Oak Road, Austin, TX 78701" in chat.confirm()


@pytest.mark.parametrize(
    "fields",
    [
        {"region": "texas", "postcode": "78701-1234", "country": "U.S.A."},
        {"postcode": "sw1a2aa", "country": "England"},
        {"postcode": "10115", "country": "Deutschland"},
        {"postcode": "CH-8001", "country": "Schweiz"},
        {"region": "Quebec", "postcode": "h2y 1c6", "country": "CA"},
        {"region": "São Paulo", "postcode": "01310-100", "country": "Brazil"},
        {"region": "Tokyo", "postcode": "100-0001", "country": "日本"},
        {"region": "Zhejiang", "city": "Hangzhou", "country": "China"},
        {"city": "成都", "country": "中国"},
        {"country": "Ireland"},
        {"city": "Portland", "postcode": "97205"},
    ],
)
def test_an_address_needs_only_what_its_country_does(chat, fields):
    chat.say(ASK)
    said = fill_in(chat, **fields)
    assert chat.proposal, said


@pytest.mark.parametrize(
    ("typed", "answers", "address"),
    [
        ("9 Oak Road, Austin", ["TX 78701"], "Austin, TX 78701, US"),
        ("9 Oak Road, Austin", ["it's in Texas", "the zip is 78701"], "Austin, Texas 78701, US"),
        ("9 Oak Road, San Jose, CA please", ["95113"], "San Jose, CA 95113, US"),
        ("9 Oak Road, Tulsa 74103", ["OK"], "Tulsa, OK 74103, US"),
        ("9 Oak Road, Atlanta 30303", ["Georgia"], "Atlanta, Georgia 30303, US"),
        ("9 Oak Road, London", ["SW1A 2AA, UK"], "London, SW1A 2AA, UK"),
        ("9 Oak Road, Austin", ["4 Elm Street, Reno, NV 89501"], "Reno, NV 89501, US"),
    ],
)
def test_a_typed_address_is_mended_by_typing_what_is_missing(chat, typed, answers, address):
    said = chat.say(f"please send order 1002 to {typed}")
    for answer in answers:
        assert "That address needs its" in said
        assert chat.proposal is None
        said = chat.say(answer)
    chat.confirm()
    assert str(stored_order("1002").address).endswith(address)


def test_another_request_is_not_taken_for_the_missing_part(chat):
    chat.say("please send order 1002 to 9 Oak Road, Austin")
    assert "on its way" in chat.say("where is order 1003?")


def test_the_store_file_lists_the_countries_that_the_shop_ships_to(chat, import_store):
    import_store(countries=["us", "Canada"])
    import_store(checkout={"shipping": "4.00"})
    chat.say(ASK)
    said = fill_in(chat, postcode="10115", country="DE")
    assert "we don't ship to Germany. We ship to: Canada, United States." in said
    assert chat.proposal is None
    chat.say("ON K1A 0B1, Canada")
    assert "ON K1A 0B1, Canada" in chat.confirm()
    with pytest.raises(CommandError, match="“Narnia” is not a country"):
        import_store(countries=["Narnia"])


def test_the_owner_lists_the_countries_in_the_admin(chat, admin_client):
    url = f"/admin/orders/shop/{Shop.load().pk}/change/"
    form = {"shipping": "5.00", "tax_percent": "0"}
    assert (
        "“Narnia” is not a country" in admin_client.post(url, form | {"countries": "Narnia"}).text
    )
    admin_client.post(url, form | {"countries": "Germany, fr"})
    assert Shop.load().ships_to == ["DE", "FR"]
    chat.say("change my default address")
    assert "don't ship to United States" in fill_in(chat, **AWAY)


def test_an_order_may_move_within_the_country_that_it_was_sold_to(chat, import_store):
    import_store(countries=["DE"])
    chat.say(ASK)
    fill_in(chat, **AWAY)
    assert chat.proposal


def test_an_incomplete_address_is_imported_and_is_mended_at_checkout(chat, import_store):
    home = {"line1": "3 Low Road", "city": "Austin", "country": "US"}
    import_store(customers=[{"id": "c1", "email": "ada@example.com", "address": home}])
    assert Customer.objects.get(pk="c1").address["line1"] == "3 Low Road"
    chat.say("add the steel kettle to my cart")
    chat.say("check out and pay with my visa")
    assert chat.proposal is None
    chat.say("TX 78701")
    chat.confirm()
    assert Order.objects.get(pk="CH1001").address == home | AWAY | {
        "line1": "3 Low Road",
        "line2": "",
    }


def test_the_gate_refuses_an_incomplete_address_from_any_caller(shop):
    write = {"order": "1002", "address": AWAY | {"postcode": ""}}
    assert GateDriver("c1").attempt("change_shipping_address", write) == "POSTCODE_NEEDED"
