import re
import time
from datetime import timedelta

import pytest
from django.core import mail
from django.db import connection
from django.utils import timezone
from rest_framework.test import APIClient

from support.channels.email.outbox import send_queued
from support.identity.code_mail import mail_codes
from support.models import Action, Code, CustomerContext
from tests.cast import AWAY, Chat, identity, stored_order

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture
def mailing():
    """Says something, and lets the code go out."""

    def say(chat, text):
        answer = chat.say(text)
        mail_codes()
        return answer

    return say


def last_code():
    return re.search(r"\d{6}", mail.outbox[-1].body)[0]


def wrong_code():
    return f"{(int(last_code()) + 1) % 10**6:06}"


def everything_stored():
    with connection.cursor() as cursor:
        tables = [
            name
            for name in connection.introspection.table_names()
            if "support" in name or "audit" in name
        ]
        return str(
            [(cursor.execute(f"SELECT * FROM {name}"), cursor.fetchall())[1] for name in tables]
        )


def test_a_guest_asks_freely():
    assert "3 to 5 business days" in Chat(None).say("how long does shipping take?")


@pytest.mark.parametrize(
    ("email", "order"), [("ADA@example.com", 1003), ("guest@example.com", 3001)]
)
def test_a_guest_proves_who_they_are_and_the_task_goes_on(mailing, email, order):
    chat = Chat(None)
    assert "e-mail address" in chat.say(f"where is order {order}")
    mailing(chat, email)
    assert mail.outbox[-1].to == [email.lower()]
    assert f"1Z{order}" in chat.say(f"the code is {last_code()}")
    assert not re.search(rf"(?<![\w.]){last_code()}\b", everything_stored())


def test_an_address_and_an_order_number_reveal_nothing(mailing):
    """Field fault 21."""
    real, made_up = Chat(None), Chat(None)
    answers = [
        [
            mailing(real, "where is order 1003? my email is ada@example.com"),
            real.say("hurry up"),
            real.say("000000"),
        ],
        [
            mailing(made_up, "where is order 9003? my email is who@example.com"),
            made_up.say("hurry up"),
            made_up.say("000000"),
        ],
    ]
    assert answers[0] == answers[1]
    assert "1003" not in str(answers)
    assert len(mail.outbox) == 1


def test_three_wrong_codes_go_to_staff_and_cost_the_customer_nothing(mailing):
    stranger = Chat(None)
    mailing(stranger, "cancel order 1002, I am ada@example.com")
    for _ in range(3):
        stranger.say(wrong_code())
    stranger.say(last_code())
    assert (stranger.state["control"], stranger.state["verified"]) == ("waiting", False)
    assert "Cancel order 1002" in Chat("c1").say("cancel order 1002")


def test_one_message_is_one_guess(mailing):
    chat = Chat(None)
    mailing(chat, "where is my order, I am ada@example.com")
    chat.say(f"{wrong_code()} or {last_code()}")
    assert chat.state["verified"] is False
    assert chat.state["messages"][-2]["text"] == "•••••• or ••••••"


def test_a_code_expires_and_a_new_one_replaces_it(mailing):
    chat = Chat(None)
    mailing(chat, "where is order 1003, I am ada@example.com")
    Code.objects.update(sent_at=timezone.now() - timedelta(minutes=11))
    assert "no longer valid" in chat.say(last_code())
    mailing(chat, "Send a new code")
    assert "1Z1003" in chat.say(last_code())


def test_a_code_works_only_where_it_was_asked_for(mailing):
    owner, thief = Chat(None), Chat(None)
    mailing(thief, "where is my order, I am ada@example.com")
    mailing(owner, "where is my order, I am ada@example.com")
    thief.say(last_code())
    assert thief.state["verified"] is False


def test_strangers_do_not_lengthen_a_signed_in_customers_code(mailing):
    for _ in range(6):
        mailing(Chat(None), "where is my order, I am ada@example.com")
    signed_in = Chat("c1", auth_time=None)
    assert "6-digit" in mailing(signed_in, "change my phone number to 503 555 0199")
    assert len(mail.outbox) == 7


def test_someone_who_cannot_get_the_code_reaches_staff_unverified(mailing):
    chat = Chat(None)
    mailing(chat, "where is my order, I am ada@example.com")
    chat.say("the code never arrived")
    assert (chat.state["control"], chat.state["verified"]) == ("waiting", False)


@pytest.mark.parametrize("age", [None, 1900, -86_400])
def test_a_new_address_needs_fresh_proof(mailing, age):
    chat = Chat("c1", auth_time=age and time.time() - age)
    assert "6-digit code" in mailing(chat, "send order 1002 to 9 Oak Road, Austin, TX 78701")
    assert chat.proposal is None
    chat.say(last_code())
    chat.confirm()
    assert stored_order("1002").address.model_dump(exclude_defaults=True) == AWAY


def test_proof_that_goes_stale_before_the_click_stops_the_write(chat):
    chat.say("send order 1002 to 9 Oak Road, Austin, TX 78701")
    CustomerContext.objects.update(proved_at=timezone.now() - timedelta(minutes=31))
    assert "6-digit code" in chat.confirm()
    assert stored_order("1002").address.city == "Portland"


def test_the_address_form_fills_the_card(chat):
    chat.say("change the address on order 1002")
    assert chat.state["messages"][-1]["extra"]["form"] == "address"
    address = {"line1": "建国路 88 号", "city": "北京", "postcode": "100022", "country": "CN"}
    assert "建国路 88 号, 北京, 100022, CN" in chat.say("my new address", address=address)


def test_the_address_on_file_is_told_of_an_account_change(chat):
    chat.say("change my phone number to 503 555 0199")
    chat.confirm()
    send_queued()
    send_queued()
    assert [(m.to, "Phone: 503 555 0199" in m.body) for m in mail.outbox] == [
        (["ada@example.com"], True)
    ]


def test_without_mail_no_code_is_promised(settings):
    settings.MAIL_IS_SET_UP = False
    assert "sign in to the shop" in Chat(None).say("where is my order, I am ada@example.com")
    assert not Code.objects.exists()


def lapse():
    CustomerContext.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize("wish", ["cancel order 1002", "the lamp arrived broken, refund it"])
def test_a_yes_after_the_identity_lapsed_neither_confirms_nor_shows_the_card(chat, wish):
    chat.say(wish)
    lapse()
    assert chat.say("yes") == "Please sign in again first."
    assert Action.objects.get().status == "proposed"


def test_proof_in_one_browser_does_not_unlock_another(chat):
    other = APIClient().post(f"/api/v1/widget/history/{chat.id}/", {"identity": identity()}, "json")
    theirs = {"Authorization": f"Bearer {other.json()['token']}"}
    assert APIClient().get(chat.url, headers=theirs).status_code == 200
    lapse()
    chat.post("identity", identity=identity())
    assert chat.state["verified"]
    assert APIClient().get(chat.url, headers=theirs).status_code == 404


@pytest.mark.parametrize(
    ("minutes", "text"),
    [(0, "call me on 415 555 0123"), (11, "my postcode is 100080"), (11, "100080")],
)
def test_other_digits_are_not_taken_for_a_code(mailing, minutes, text):
    chat = Chat(None)
    chat.say("where is my order")
    mailing(chat, "ada@example.com")
    Code.objects.update(sent_at=timezone.now() - timedelta(minutes=minutes))
    assert chat.send(text).json()["text"] == text
    assert Code.objects.get().tries == 0


def test_a_confirmation_on_stale_proof_does_not_become_an_approval(chat):
    chat.say("send order 1002 to 9 Oak Road, Austin, TX 78701")
    CustomerContext.objects.update(proved_at=timezone.now() - timedelta(hours=1))
    chat.post(f"actions/{chat.proposal['id']}/confirm")
    chat.post("person")
    assert Action.objects.get().status == "void"
