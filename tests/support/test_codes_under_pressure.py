"""One-time codes when strangers ask for them too, and when the mail server is away."""

import re
import socket
from datetime import timedelta

import pytest
from django.core import mail
from django.db.models import F
from django.test import Client
from django.utils import timezone

from support import tasks
from support.identity import codes
from support.models import Code
from tests.cast import Chat
from tests.servers import Server, free_port
from tests.support.test_identity_codes import everything_stored
from tests.support.test_widget_unread import (
    link_in,
    mailed_later,
    public_address,  # noqa: F401  (a fixture)
    staff_write,
    token_on,
)

ASKING = "where is order 1003? I am {}@example.com"


def ask(who="ada"):
    chat = Chat(None)
    chat.answer = chat.say(ASKING.format(who))
    tasks.mail_codes()
    return chat


def crowd(size, who="ada"):
    return [ask(who) for _ in range(size)]


def newest_code():
    return re.search(r"code is (\d+)", mail.outbox[-1].body)[1]


def wrong(code):
    return code[:-1] + str((int(code[-1]) + 1) % 10)


def test_a_customer_gets_a_longer_code_after_strangers_have_asked_and_guessed(shop):
    for _ in range(7):
        stranger = ask()
        for _ in range(3):
            stranger.say(wrong(newest_code()))
    ada = ask()
    assert "12-digit" in ada.answer
    code = newest_code()
    assert (len(mail.outbox), len(code)) == (8, 12)
    ask().say(code)  # it works only where it was asked for
    assert "1Z1003" in ada.say(f"{code[:4]} {code[4:8]} {code[8:]}")
    assert code[:4] + " " + code[4:8] not in everything_stored()
    assert Code.objects.filter(used=True).count() == 1


def test_an_address_gets_five_short_codes_an_hour_with_or_without_an_account(shop, settings):
    settings.CONVERSATIONS_PER_MINUTE = 100
    known, unknown = ([chat.answer for chat in crowd(31, who)] for who in ("ada", "who"))
    assert known == unknown
    assert ["6-digit" in answer for answer in known] == [True] * 5 + [False] * 26


def test_a_flood_of_requests_is_few_mails_and_the_newest_still_lets_the_customer_in(shop):
    *_, stranger = crowd(40)
    ada = ask()
    assert (len(mail.outbox), "newest e-mail" in ada.answer) == (31, True)
    for _ in range(3):
        stranger.say(wrong(code := newest_code()))
    assert "1Z1003" in ada.say(code)

    late = ask()
    assert "isn't right" in late.say(code)  # it was spent, so a new one was sent
    assert "1Z1003" in late.say(newest_code())


def test_a_shared_code_is_replaced_while_it_still_has_time_left(shop):
    crowd(31)
    Code.objects.update(sent_at=F("sent_at") - timedelta(minutes=6))
    ada = ask()
    assert len(mail.outbox) == 32
    assert "1Z1003" in ada.say(newest_code())


def test_masking_does_not_tell_which_guess_at_a_shared_code_is_right(shop):
    *_, stranger = crowd(31)
    code = newest_code()
    for _ in range(3):
        stranger.say(wrong(code))
    assert stranger.send(f"{wrong(code)} or {code}").json()["text"] == "•••••• or ••••••"
    assert stranger.state["verified"] is False


def test_one_conversation_gets_five_codes_an_hour(shop):
    chat = ask()
    answers = [chat.say("Send a new code") for _ in range(5)]
    assert ["as many codes" in answer for answer in answers] == [False] * 4 + [True]


def test_whoever_was_forwarded_a_link_cannot_spoil_the_customers_codes_or_freeze_the_chat(chat):
    staff_write(chat, "Found it.")
    link, customer, stranger = link_in(mailed_later()[0]), Client(), Client()
    for _ in range(6):
        stranger.post(link)
        Code.objects.update(sent_at=F("sent_at") - codes.REPEAT)  # sooner, it counts as a repeat
    assert "12-digit" in customer.post(link, follow=True).text
    tasks.mail_codes()
    for _ in range(4):
        stranger.post(link, {"code": "000000"})
    assert token_on(customer.post(link, {"code": newest_code()}, follow=True))
    assert chat.post("code").status_code == 202


def test_a_code_goes_out_once_the_mail_server_is_back_and_is_not_stored_meanwhile(shop, settings):
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "support.channels.email.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    ada = ask()
    settings.EMAIL_BACKEND = working
    Code.objects.update(retry_at=timezone.now())
    for _ in range(2):
        tasks.mail_codes()
    assert len(mail.outbox) == 1
    assert not re.search(rf"(?<![\w.]){newest_code()}\b", everything_stored())
    assert "1Z1003" in ada.say(newest_code())


@pytest.mark.parametrize("trouble", ["refuses", "says nothing"])
def test_a_mail_server_in_trouble_does_not_show_who_has_an_account(tmp_path, trouble):
    with socket.socket() as smtp:
        smtp.bind(("127.0.0.1", 0))
        if trouble == "says nothing":
            smtp.listen()
        with Server(tmp_path, EMAIL_URL=f"smtp://127.0.0.1:{smtp.getsockname()[1]}") as server:
            chats = {who: server.chat(None) for who in ("ada", "who")}
            for who, chat in chats.items():
                chat.say(ASKING.format(who))
            known, unknown = (
                [(m["author"], m["text"]) for m in chat.say("000000")["messages"][1:]]
                for chat in chats.values()
            )
            assert known == unknown
            assert [chat.state["control"] for chat in chats.values()] == ["agent", "agent"]
            assert "A turn failed" not in server.log.read_text()
