"""Whole conversations with customers whose order numbers have all sorts of forms."""

import re
from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone

from orders.imports.store_file import StoreFile
from support.identity.code_mail import mail_codes
from support.models import Action
from support.simulation import Script, play
from support.uploads.files import load_store
from tests.cast import Chat, order
from tests.claude_server import task
from tests.mcp_servers import mcp_shop  # noqa: F401

FORMS = [
    *("SHOP-1301", "STORE1302", "#1303-EU", "ACME-UK-1304", "2026/1305", "WEB_1306"),
    *("#NORDIC1307", "1308.1", "1309.25", "KQZWPT", "so-000417", "ЗК-5512", "LAMP-77120"),
    *("112-4455667-9081726", "0004418822", "B 6620", "A&B?7731", "X7K2M9QPA"),
]
GADGETS = {
    "GPU": "GeForce RTX 4090",
    "WH-1000XM5": "WH-1000XM5 Headphones",
    "SCREWS": "Brass Screws",
}


def give_orders(*orders):
    products = [
        {"id": sku, "title": title, "variants": [{"sku": sku, "price": "0.20", "stock": 9}]}
        for sku, title in GADGETS.items()
    ]
    load_store(StoreFile.model_validate({"products": products, "orders": list(orders)}))


def of_cy(number, status="paid", sku="KETTLE", **more):
    return order(number, status, {sku: 1}, customer="c3", **more)


def gadget(number, status, sku, quantity=1):
    lines = [{"sku": sku, "quantity": quantity, "unit_price": "0.20"}]
    paid = [{"provider": "test", "method": "visa", "amount": f"{quantity / 5:.2f}"}]
    return of_cy(number, status) | {"lines": lines, "payments": paid}


def talk(*turns):
    """The last reply, and the order on the card that is left waiting."""
    result = play(Script(id=1, customer="c3", turns=list(turns)))
    waiting = [each["order"] for each in result["actions"] if each["status"] == "proposed"]
    return result["turns"][-1]["reply"], next(iter(waiting), None)


def cards_for(expected):
    """Asserts on all the conversations at once, so that a failure shows each that went wrong."""
    wrong = {}
    for turns, number in expected.items():
        reply, card = talk(*turns.split(" | "))
        if card != number:
            wrong[turns] = (card, reply[:150])
    assert not wrong, "\n".join(map(str, wrong.items()))


def are_told(sentence, conversations, then="Which order"):
    wrong = {}
    for turns in conversations:
        reply, card = talk(*turns.split(" | "))
        if card or sentence not in reply or then not in reply[reply.find(sentence) :]:
            wrong[turns] = (card, reply[:150])
    assert not wrong, "\n".join(map(str, wrong.items()))


def as_guest(text):
    """Asks, and then signs in."""
    chat = Chat(None)
    chat.say(text)
    chat.say("cy@example.com")
    mail_codes()
    reply = chat.say(re.search(r"\b\d{6}\b", mail.outbox[-1].body)[0])
    return reply, chat.proposal and Action.objects.get(pk=chat.proposal["id"]).order


@pytest.fixture
def forms(shop):
    give_orders(*map(of_cy, FORMS))


@pytest.fixture
def two(shop):
    """Only the rug, STORE1312, can be cancelled."""
    give_orders(of_cy("STORE1311", "delivered", "LAMP"), of_cy("STORE1312", sku="THROW"))


def test_a_number_of_any_form_is_recognised(forms):
    wordings = ["cancel order {}", "pls cancel {} thx", "cancel my order | {}", "取消订单{}"]
    cards_for({words.format(number): number for number in FORMS for words in wordings})
    cards_for({f"cancel {number.lower().lstrip('#')}": number for number in FORMS})


def test_a_number_is_recognised_as_a_hurried_customer_types_it(forms):
    cards_for(
        {
            "cancel shop 1301": "SHOP-1301",
            "cancel shop1301 please": "SHOP-1301",
            "cancel #SHOP-1301!!": "SHOP-1301",
            "cancel SHOP – 1301": "SHOP-1301",
            "cancel ＳＨＯＰ－１３０１": "SHOP-1301",
            "cancel order1301": "SHOP-1301",
            "cancel order no.1301": "SHOP-1301",
            "cancel store-1302": "STORE1302",
            "cancel STORE1302.thanks": "STORE1302",
            "cancel STORE1302, I forgot my discount code": "STORE1302",
            "cancel 1303 eu": "#1303-EU",
            "cancel 1303": "#1303-EU",
            "cancel acme uk 1304": "ACME-UK-1304",
            "cancel UK-1304": "ACME-UK-1304",
            "cancel 2026 1305": "2026/1305",
            "cancel 2026-1305": "2026/1305",
            "cancel 1305": "2026/1305",
            "cancel order (web 1306)": "WEB_1306",
            "hi, my order is nordic 1307. can u cancel it": "#NORDIC1307",
            "先别取消shop-1301 帮我取消web_1306": "WEB_1306",
            "cancel 1308": "1308.1",
            "cancel 417": "so-000417",
            "cancel SO-417": "so-000417",
            "cancel 112 4455667 9081726": "112-4455667-9081726",
            "cancel 4418822": "0004418822",
            "cancel x7k 2m9 qpa": "X7K2M9QPA",
            "cancel WEB_1306 not SHOP-1301": "WEB_1306",
            "dont cancel 2026/1305, cancel kqzwpt": "KQZWPT",
            "cancel 1308.1 sorry i mean 1309.25": "1309.25",
            "cancel SHOP-1301 | no, web 1306": "WEB_1306",
            "where is 2026/1305 | cancel it": "2026/1305",
            "where is SHOP-1301 and cancel 2026/1305": "2026/1305",
            "send 2026/1305 to 5 Elm Street, Austin, TX 78702": "2026/1305",
            "pay for order 1308.1 with my mastercard instead": "1308.1",
        }
    )


def test_every_workflow_about_a_delivered_order_knows_the_number(shop):
    numbers = ["2026/88", "WEB_1306", "KQZWPT"]
    give_orders(*(of_cy(number, "delivered", "MUG-BLUE") for number in numbers))
    for number in numbers:
        wordings = [
            "return the mug from {}, changed my mind",
            "the mug in order {} came broken, refund pls",
            "exchange the mug from {} for the sand one",
        ]
        cards_for({words.format(number.lower()): number for words in wordings})
        for words in ("wheres {}", "{} says delivered but never came", "has {} been refunded?"):
            reply = talk(words.format(number))[0]
            assert [each for each in numbers if each in reply] == [number], reply


def test_an_order_that_cannot_be_cancelled_brings_no_card_for_one_that_can(two):
    for turns in (
        ["cancel order STORE1311"],
        ["cancel store 1311"],
        ["where is STORE1312", "cancel STORE1311"],
        ["what happens if I cancel STORE1311?", "ok cancel it"],
    ):
        reply, card = talk(*turns)
        assert (card, "STORE1311" in reply) == (None, True), reply


def test_a_reference_that_matches_nothing_never_falls_through(two):
    typed = [
        *("STORE1313", "store 1313", "STORE131", "STORE13122", "STORE1312-B", "SHOP-1312"),
        *(
            "2026/1312",
            "1312.2",
            "WEB_9999",
            "#ABCDE1312",
            "K7QM2XWPB",
            "131",
            "ZXCVBN",
            "1500-L",
            "24-10",
            "９９９９",
        ),
    ]
    are_told("can't find order", [f"cancel {each}" for each in typed])
    typed += ["ZXCVBN", "zxcvbn", "number qwrtz", "1313.50", "555-1234", "12", "ABC", "4411K"]
    are_told("can't find order", [f"cancel order {each}" for each in typed])
    are_told(
        "can't find order",
        [
            "where is STORE1312 | cancel STORE1399",
            "cancel STORE1312 | no sorry, STORE1399",
            "cancel the throw in order STORE1399",
            "cancel order STORE1399, I forgot the discount code",
            "change the address on WEB/77812",
            "the lamp from order 2026/77 is broken, refund it",
        ],
    )
    failing_twice = [
        "where is STORE1399 | cancel it",
        "where is STORE1312 | where is STORE1399 | ok cancel that order",
        "what happens if I cancel order STORE1399? | ok cancel it",
    ]
    are_told("can't find order", failing_twice, then="bring in a person?")
    cards_for({f"cancel STORE1399 | {reply}": None for reply in ("yes", "cancel it", "just do it")})


def test_the_customer_can_then_say_which_order_they_meant(two):
    replies = ["1", "sorry 1312", "the throw", "store1312"]
    cards_for({f"cancel STORE1399 | {reply}": "STORE1312" for reply in replies})


def test_digits_that_fit_several_orders_are_asked_about(shop):
    give_orders(
        of_cy("EU-1311", "delivered", "LAMP"), of_cy("US-1311"), of_cy("EU-1400", "shipped")
    )
    are_told("More than one", ["cancel 1311", "where is US-1311 | cancel order 1311"])
    are_told("can't find order", ["cancel UK 1311", "cancel us 1400"])
    cards_for(
        {
            "cancel 1311 | cancel it": None,
            "cancel 1311 | the US one": "US-1311",
            "cancel 1311 | the kettle": "US-1311",
            "cancel us 1311": "US-1311",
        }
    )


def test_numbers_that_look_like_words_or_dates_are_still_references(shop):
    give_orders(of_cy("MAPLE", "delivered"), of_cy("BIRCH"), of_cy("24-10", "delivered"))
    cards_for({"cancel birch": "BIRCH", "cancel maple": None, "cancel 24-10": None})
    cards_for({"cancel my order today": "BIRCH", "cancel order pleeeease": "BIRCH"})
    are_told("can't find order", ["cancel order cedar", "cancel CEDAR", "cancel order 24-11"])
    reply, card = talk("send my order to 12 Maple Street, Austin, TX 78702")
    assert (card, "12 Maple Street" in reply) == ("BIRCH", True)


def test_a_number_that_is_hidden_as_a_card_number_does_not_fall_through(two):
    give_orders(of_cy("4111-1111-1111-1111", "delivered"))
    are_told("can't find order", ["cancel order 4111-1111-1111-1111"])


def test_a_whole_number_is_preferred_to_a_part_of_another(shop):
    give_orders(of_cy("1308"), of_cy("1308.1"), of_cy("B-1308"))
    cards_for({f"cancel order {number}": number for number in ("1308", "1308.1", "B-1308")})
    are_told("can't find order", ["cancel 1308.2"])


def test_other_numbers_are_not_taken_for_references(shop):
    give_orders(
        of_cy("SO-1250"),
        gadget("SO-4090", "shipped", "SCREWS"),
        gadget("SO-7001", "delivered", "GPU"),
        gadget("SO-7002", "delivered", "WH-1000XM5"),
        gadget("SO-7003", "delivered", "SCREWS", 1200),
    )
    asides = [
        *("placed at 10:30", "for $7002", "for 40.90", "it was 7001 dollars"),
        *(", my mobile is 07700 900123", ", 555-123-4567", ". 07700 900123", ", phone 5551234567"),
        *(", zip 97209", ", the one going to 78701", ", postcode SW1A 1AA", ", I'm in 10115"),
        *("ASAP", "asap", "pleaseee", "tomorow", "within 24hrs", "on my visa 4242", "2day"),
        *("URGENT", ", I forgot to use WELCOME10", ", I found it for 1100 elsewhere"),
        ", my mail is cy4090@example.com",
    ]
    cards_for({f"cancel my order {aside}".replace(" ,", ","): "SO-1250" for aside in asides})
    cards_for(
        {
            "CANCEL ORDER NOW": "SO-1250",
            "return the RTX 4090, changed my mind": "SO-7001",
            "return the wh-1000xm5 headphones, changed my mind": "SO-7002",
        }
    )
    assert "How many of Brass Screws?" in talk("return 1000 screws, changed my mind")[0]


@pytest.fixture
def many(shop):
    """Three old orders, behind a full page of newer ones of which one can be cancelled."""
    old = [of_cy(number, age=90) for number in ("OLD/0017", "EU-5005", "QZXWVK")]
    new = [of_cy(f"US-{5000 + n}", "delivered", "LAMP") for n in range(24)]
    give_orders(*old, *new, of_cy("US-6000", age=0))


@pytest.mark.usefixtures("many", "mcp_shop")
def test_an_older_order_is_found_over_mcp():
    assert "Cancel order OLD/0017" in Chat("c3").say("cancel old 0017")
    assert "More than one" in Chat("c3").say("cancel 5005")


def test_an_order_older_than_the_first_page_is_found(many):
    cards_for(
        {
            "cancel old 0017": "OLD/0017",
            "cancel qzxwvk": "QZXWVK",
            "cancel eu5005": "EU-5005",
            "where is OLD/0017 | cancel it": "OLD/0017",
            "cancel 5005 | 2": "EU-5005",
        }
    )
    are_told("More than one", ["cancel 5005"])


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("cancel order 2026/1305", "2026/1305"),
        ("cancel shop 1301 pls", "SHOP-1301"),
        ("please cancel kqzwpt", "KQZWPT"),
        ("cancel 1309.25", "1309.25"),
        ("cancel 0004418822", "0004418822"),
    ],
)
def test_a_guest_names_the_order_before_they_sign_in(forms, text, number):
    assert as_guest(text)[1] == number


def test_a_guest_hears_that_their_reference_matches_nothing(two):
    reply, card = as_guest("cancel order STORE1399")
    assert (card, "can't find order STORE1399" in reply) == (None, True)


def test_a_guests_product_is_not_taken_for_a_reference(shop):
    give_orders(gadget("SO-7001", "paid", "GPU"), of_cy("SO-7002"))
    assert as_guest("cancel the RTX 4090")[1] == "SO-7001"


@pytest.mark.parametrize(
    ("text", "reported", "number"),
    [
        ("cancel 2026/1305", "2026/1305", "2026/1305"),
        ("storniere bitte shop 1301", "shop 1301", "SHOP-1301"),
        ("cancel 1308.1", "1308.1", "1308.1"),
        ("cancel 1306", "1306", "WEB_1306"),
        ("cancel kqzwpt", "kqzwpt", "KQZWPT"),
        ("cancel order STORE1302", "SHOP-1301", None),
        ("cancel order STORE1309", "STORE1302", None),
        ("cancel 9302", "STORE1302", None),
    ],
)
def test_claudes_reading_is_held_to_the_customers_words(
    forms, claude_server, text, reported, number
):
    claude_server.calls(task("cancel", order=reported, expect="card" if number else "question"))
    assert talk(text)[1] == number


def test_a_number_that_claude_leaves_out_does_not_fall_through(two, claude_server):
    claude_server.calls(task("cancel", expect="question"))
    assert talk("cancel order STORE1311")[1] is None


def test_claude_may_pass_over_an_order_that_is_ruled_out(two, claude_server):
    claude_server.calls(task("cancel", order="STORE1312"))
    assert talk("don't cancel STORE1311, cancel the throw")[1] == "STORE1312"


@pytest.fixture
def dated(shop):
    """The lamp was ordered 12 days ago. Only the throw, of 3 days ago, can be cancelled."""
    give_orders(
        of_cy("STORE1311", "delivered", "LAMP", age=9), of_cy("STORE1312", sku="THROW", age=0)
    )


def dates(days):
    day = timezone.localdate() - timedelta(days)
    forms = ("%B %-d", "%-d %b", "%m/%d", "%d/%m/%Y", "%Y-%m-%d", "%d.%m.%Y", "%d-%b-%Y")
    return [day.strftime(form) for form in forms]


def test_an_order_is_found_by_its_last_digits_or_its_date(dated):
    for described in (
        *("the order ending in 1311", "my order ending in 311", "my order ending 11"),
        *(f"the order from {day}" for day in dates(12)),
    ):
        reply, card = talk(f"cancel {described}")
        assert (card, "STORE1311" in reply, "Which order" in reply) == (None, True, False), (
            described
        )
    cards_for({f"cancel the order from {day}": "STORE1312" for day in dates(3)})
    cards_for(
        {
            "cancel the one ending in 312": "STORE1312",
            "where is STORE1312 | cancel the one ending in 311, I don't need it": None,
            "cancel my order | no, the one ending in 311": None,
            "cancel the one ending 11 | yes": None,
            "cancel the one ending 11 | cancel": None,
            "cancel STORE1399 | the one ending in 312": "STORE1312",
        }
    )


def test_a_number_or_a_date_that_nothing_explains_is_asked_about(dated):
    requests = [
        *("cancel the one ending in 1399", "cancel my order, the number is 311"),
        *("cancel the throw ending in 1399", "cancel my order, last digits 99"),
        *("cancel the order from last month", "cancel yesterday's order", "取消尾号1399的订单"),
        "cancel my order but not the one ending in 312",
        "change the address on the one ending in 1399",
        "where is STORE1312 | cancel the one ending in 1399",
        *(f"cancel the order from {day}" for day in dates(100)),
    ]
    cards_for(dict.fromkeys(requests))
    are_told("", [each for each in requests if each.isascii()])
    replies = {"yes": None, "cancel it": None, "the throw": "STORE1312", "1312": "STORE1312"}
    cards_for({f"cancel the one ending in 1399 | {r}": card for r, card in replies.items()})


def test_an_only_order_is_not_taken_for_the_one_described(shop):
    give_orders(of_cy("STORE1312"))
    are_told("", ["cancel the one ending in 1399"])


def test_a_cards_last_digits_and_a_deadline_describe_no_order(dated):
    asides = ["on my card ending in 1311", "on the visa ending 4242", "by Friday"]
    cards_for({f"cancel my order {aside}": "STORE1312" for aside in asides})


def test_a_description_that_claude_leaves_out_does_not_fall_through(dated, claude_server):
    claude_server.calls(task("cancel", expect="question"))
    assert talk("cancel the one ending in 1399")[1] is None
