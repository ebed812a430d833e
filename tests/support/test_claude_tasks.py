"""What code makes of Claude's calls to workflows."""

import json
import re

import pytest
from django.core import mail

from escalations.models import Escalation
from orders.imports.store_file import StoreFile
from orders.port import get_store
from support.identity.code_mail import mail_codes
from support.models import Action
from support.uploads.files import load_store
from tests.cast import AWAY, Chat, item, order, stored_order
from tests.claude_server import reply, results_of, screen_of, task

pytestmark = pytest.mark.usefixtures("shop")

CANCEL, KETTLE = task("cancel", order="1002"), task("cart_add", sku="KETTLE")


def send_back(number, sku, **more):
    return task("return", order=number, items=[item(number, sku)], reason="other", **more)


def cart():
    return {line.sku: line.quantity for line in get_store().get_cart("c1").lines}


def prove(chat):
    chat.say("ada@example.com")
    mail_codes()
    code = re.search(r"\b\d{6}\b", mail.outbox[-1].body)[0]
    return code, chat.say(code)


def test_another_customers_order_is_not_found(chat, claude_server):
    claude_server.calls(task("cancel", order="2001", expect="refusal"))
    assert "can't find order 2001" in chat.say("cancel 2001")
    assert (Action.objects.count(), stored_order("2001", "c2").status) == (0, "paid")


@pytest.mark.parametrize("line", [("2002", "EARRINGS", "c2"), ("1005", "KETTLE")])
def test_a_line_of_another_order_is_asked_about(chat, claude_server, line):
    stray = {"order": "1004", "items": [item(*line)], "reason": "damaged"}
    claude_server.calls(task("refund", expect="question", **stray))
    assert "Which item in order 1004?" in chat.say("it came broken")
    assert not Action.objects.exists()


@pytest.mark.parametrize(
    "call",
    [
        task("change_payment", order="1002", payment_method=4),
        task("shipping_address", order="1002", address_on_file="2001"),
    ],
    ids=["method", "address"],
)
def test_a_method_or_an_address_that_is_not_theirs_is_an_error(chat, claude_server, call):
    claude_server.calls(call)
    claude_server.says("I can't find that one.")
    assert (chat.say("use the other one"), chat.proposal) == ("I can't find that one.", None)
    assert claude_server.requests[1]["messages"][-1]["content"][0]["is_error"]
    assert "Oak Road" not in json.dumps(claude_server.requests)


@pytest.mark.parametrize(
    ("number", "on_file", "street"),
    [("1007", "default", "12 Elm Street"), ("1002", "1007", "9 Oak Road")],
)
def test_an_address_on_file_needs_no_typing(chat, claude_server, number, on_file, street):
    elsewhere = order("1007", "paid", {"KETTLE": 1}, address=AWAY)
    load_store(StoreFile.model_validate({"orders": [elsewhere]}))
    claude_server.calls(task("shipping_address", order=number, address_on_file=on_file))
    chat.say("send it to my other address")
    chat.confirm()
    assert stored_order(number).address.line1 == street


def test_claude_cannot_consent_for_the_customer(chat, claude_server):
    claude_server.calls(CANCEL)
    chat.say("scrap my last order")
    card = chat.proposal["id"]
    claude_server.calls(CANCEL, reply("Please press Confirm."))
    claude_server.verdict()
    assert chat.say("by all means, be my guest").startswith("Please press Confirm.")
    assert (chat.proposal["id"], stored_order("1002").status) == (card, "paid")


def test_several_requests_each_get_an_outcome(chat, claude_server):
    claude_server.calls(
        CANCEL,
        send_back("1005", "LAMP"),
        send_back("1006", "PHONES-BLACK", expect="refusal"),
        task("order_status", order="1003"),
    )
    said = chat.say(
        "cancel the shirt, return the lamp and the headphones, and where's the keyboard"
    )
    for outcome in ("Cancel order 1002", "After this one", "(1005)", "30-day", "1Z1003"):
        assert outcome in said
    assert "Desk Lamp" in chat.confirm()
    chat.confirm()
    assert (stored_order("1002").status, len(stored_order("1005").returns)) == ("cancelled", 1)
    assert (chat.proposal, len(claude_server.requests)) == (None, 1)


def test_requests_behind_a_cart_change_get_their_outcomes_too(chat, claude_server):
    claude_server.calls(CANCEL, KETTLE, task("cart_add", sku="LAMP"), send_back("1004", "THROW"))
    assert "Cancel order 1002" in chat.say(
        "cancel the shirt, add a kettle and a lamp, return the throw"
    )
    assert cart() == {"KETTLE": 1, "LAMP": 1}
    assert "Wool Throw" in chat.decline()


def test_a_request_that_lacks_a_value_is_not_taken_over_by_another(chat, claude_server):
    claude_server.calls(task("cart_add", products=["stoneware-mug"], expect="question"), KETTLE)
    assert "Which Stoneware Mug" in chat.say("a mug and a kettle")
    claude_server.calls(task("cart_add", sku="MUG-SAND"))
    assert "Which" not in chat.say("the sandy one")
    assert cart() == {"MUG-SAND": 1, "KETTLE": 1}


def test_two_changes_to_the_account_are_both_made(chat, claude_server):
    claude_server.calls(task("account", name="Ada Byron"), task("account", phone="555 0100 123"))
    chat.say("I'm Ada Byron now, on 555 0100 123")
    chat.confirm()
    chat.confirm()
    customer = get_store().get_customer("c1")
    assert (customer.name, customer.phone) == ("Ada Byron", "555 0100 123")


def test_a_new_request_waits_behind_the_live_card(chat, claude_server):
    claude_server.calls(CANCEL)
    chat.say("scrap my last order")
    claude_server.calls(send_back("1005", "LAMP"))
    assert "After this one" in chat.say("and the lamp is going back")
    assert chat.proposal["tool"] == "cancel_order"
    assert "Desk Lamp" in chat.confirm()


def test_a_call_that_names_a_task_replaces_its_card(chat, claude_server):
    claude_server.calls(send_back("1005", "LAMP"))
    chat.say("the lamp is going back")
    claude_server.calls(send_back("1005", "KETTLE", task=1))
    assert "Steel Kettle" in chat.say("sorry, the kettle")
    chat.confirm()
    assert list(Action.objects.order_by("created_at").values_list("status", flat=True)) == [
        "void",
        "done",
    ]
    assert chat.proposal is None


def test_dropping_a_task_ends_its_card_and_the_next_asks_its_own_question(chat, claude_server):
    claude_server.calls(CANCEL, task("return", expect="question"))
    chat.say("cancel the shirt, and I have a return")
    claude_server.calls(("drop_task", {"task": 1}), reply("The shirt stays."))
    claude_server.verdict()
    said = chat.say("on second thoughts keep the shirt")
    assert said.startswith("The shirt stays.\nWhich order")
    assert (chat.proposal, Action.objects.get().status) == (None, "declined")


def test_a_refund_over_the_limit_goes_to_staff_and_claudes_words_do_not(chat, claude_server):
    torn = task("refund", order="1004", items=[item("1004", "THROW")], reason="damaged")
    claude_server.calls(torn, reply("Confirm below."))
    assert "Confirm below" not in chat.say("the throw is torn, refund it")
    assert (Escalation.objects.get().trigger, Action.objects.get().status) == (
        "policy_limit",
        "suspended",
    )


@pytest.fixture
def checkout(chat, claude_server):
    claude_server.calls(KETTLE, task("checkout", payment_method=1))
    assert "$35.00" in chat.say("a kettle, and I'll pay now")
    assert chat.proposal["tool"] == "place_order"


def test_a_cart_change_at_checkout_redraws_the_card(chat, claude_server, checkout):
    claude_server.calls(task("cart_add", sku="LAMP"))
    assert "$60.00" in chat.say("actually add a lamp too")
    chat.confirm()
    assert (cart(), len(get_store().list_orders("c1", 50))) == ({}, 7)


def test_a_coupon_at_checkout_comes_first_and_redraws_the_card(chat, claude_server, checkout):
    claude_server.calls(task("coupon", coupon="WELCOME10"))
    chat.say("oh, I have the code WELCOME10")
    claude_server.calls(task("checkout", payment_method=1))
    chat.say("great, let's pay")
    assert chat.proposal["tool"] == "apply_coupon"
    assert "$32.00" in chat.confirm()
    assert chat.proposal["tool"] == "place_order"


def test_a_guest_who_proves_who_they_are_is_read_again_with_their_records(claude_server):
    chat = Chat(None)
    claude_server.calls(task("cancel", expect="question"))
    assert "e-mail address" in chat.say("cancel the shirt")
    claude_server.calls(CANCEL)
    code, said = prove(chat)
    assert "Cancel order 1002" in said
    before, after = map(screen_of, claude_server.requests)
    assert ("orders" in before, len(after["orders"])) == (False, 6)
    assert {"customer": "cancel the shirt"} in after["conversation"]
    assert code not in json.dumps(after)
    assert "cancelled" in chat.say("yes")
    assert (chat.proposal, Action.objects.count()) == (None, 1)


def test_a_guests_look_up_asks_for_proof_and_shows_claude_nothing(claude_server):
    chat = Chat(None)
    claude_server.calls(("get_order", {"order": "1004"}))
    assert "e-mail address" in chat.say("what did order 1004 cost?")
    claude_server.says("It cost $80.00.")
    assert prove(chat)[1].endswith("It cost $80.00.")


def test_a_guests_request_is_kept_if_claude_is_gone_by_then(claude_server):
    chat = Chat(None)
    claude_server.calls(CANCEL)
    chat.say("cancel 1002")
    claude_server.fail(529)
    assert "Cancel order 1002" in prove(chat)[1]


def test_a_number_that_a_guest_typed_is_not_passed_over_afterwards(claude_server):
    chat = Chat(None)
    claude_server.calls(task("cancel", order="1009"))
    chat.say("cancel order 1009")
    claude_server.calls(CANCEL)
    claude_server.says("Is it this one?", kind="question")
    prove(chat)
    assert json.loads(results_of(claude_server.requests[2])[0])["outcome"] == "question"
    assert chat.proposal is None
