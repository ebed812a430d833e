"""Mail goes only to an address that the guest gave for it, and its link locks nobody out."""

import pytest
from django.core import mail

from support import tasks
from support.channels.chat.widget.resume import resume_link
from support.conversations.changes import with_context
from support.models import Code, CustomerContext
from tests.cast import Chat, identity
from tests.support.test_widget_unread import (
    link_in,
    mailed_later,
    public_address,  # noqa: F401  (a fixture)
    staff_write,
    token_on,
    waiting_guest,
)

pytestmark = pytest.mark.usefixtures("shop")

MENTIONS = [
    "it's a surprise for ben@example.com, don't tell him",
    "it's ben@example.com's birthday",
    "my brother's e-mail is ben@example.com",
    'the note says "my email is ben@example.com"',
    "he wrote that my email is ben@example.com",
    "my email is ben@example.com but don't use it, my boss reads it",
    "my niece ordered it, ben@example.com",
    "it's for ben@example.com",
    "please don't use ben@example.com",
    "这是送给ben@example.com的惊喜",
]


def recipients_after_a_reply(guest):
    guest.post("person")
    staff_write(guest, "It will be wrapped.")
    return [each.to for each in mailed_later()]


@pytest.mark.parametrize("words", MENTIONS)
@pytest.mark.parametrize("when", ["with the request", "when asked for theirs", "to staff"])
def test_an_address_that_was_only_mentioned_gets_no_code_and_no_link(words, when):
    guest = Chat(None)
    if when == "when asked for theirs":
        guest.say("where is my order?")
    elif when == "to staff":
        guest.post("person")
    guest.say(f"where is my order? {words}" if when == "with the request" else words)
    assert recipients_after_a_reply(guest) == []
    assert not Code.objects.exists()
    assert guest.state["needs_contact"]


@pytest.mark.parametrize(
    "turns",
    [
        ["where is my order? It's for ben@example.com, and my e-mail is ada@example.com"],
        ["where is my order? I'm ada@example.com and it's a gift for ben@example.com"],
        ["where is my order? I ordered with ada@example.com"],
        ["where is my order? it's for ben@example.com", "ada@example.com"],
        ["where is my order?", "Sure, it's ada@example.com, thanks"],
        ["where is my order?", "adda@example.com", "sorry, ada@example.com"],
    ],
)
def test_the_code_goes_to_the_address_that_they_gave_as_theirs(turns):
    guest = Chat(None)
    for text in turns:
        guest.say(text)
    tasks.mail_codes()
    assert [each.to for each in mail.outbox] == [["ada@example.com"]]


@pytest.mark.parametrize(
    "answer",
    [
        "ada@example.com, order 1002",
        "the email is ada@example.com",
        "I think it's ada@example.com",
        "the one on my account is ada@example.com",
        "Ada Lane <ada@example.com>",
        "邮箱是ada@example.com",
    ],
)
def test_a_guest_who_is_asked_for_their_address_may_answer_in_a_sentence(answer):
    guest = Chat(None)
    guest.say("where is my order?")
    guest.say(answer)
    tasks.mail_codes()
    assert [each.to for each in mail.outbox] == [["ada@example.com"]]


def test_an_address_that_may_be_where_to_reach_them_is_not_dropped_in_silence():
    guest = Chat(None)
    guest.post("person")
    assert "If that address is your own" in guest.say("you can use jo@example.org")
    assert recipients_after_a_reply(guest) == []


def test_an_address_given_for_a_code_that_is_never_entered_gets_no_link():
    guest = Chat(None)
    guest.say("where is my order?")
    guest.say("ben@example.com")
    assert recipients_after_a_reply(guest) == []
    assert guest.state["needs_contact"]


def test_an_address_that_staff_asked_for_is_not_taken_for_the_guests_own():
    guest = Chat(None)
    guest.post("person")
    staff_write(guest, "To which address should the voucher go?")
    assert "If that address is your own" in guest.say("ben@example.com")
    assert recipients_after_a_reply(guest) == []


def test_a_guest_who_is_asked_whether_an_address_is_theirs_can_say_so():
    guest = Chat(None)
    guest.post("person")
    for text in ["my lamp flickers", "jo@example.org", "jo@example.org"]:
        guest.say(text)
    assert recipients_after_a_reply(guest) == ["jo@example.org"]


def test_an_address_that_an_earlier_release_stored_from_a_mention_gets_no_link():
    guest = Chat(None)
    CustomerContext.objects.update(email="ben@example.com")
    assert recipients_after_a_reply(guest) == []


def test_a_link_that_went_to_an_address_that_was_only_mentioned_opens_nothing(client):
    guest = Chat(None)
    CustomerContext.objects.update(email="ben@example.com")
    assert client.post(resume_link(with_context().get(pk=guest.id))).status_code == 404


def test_the_writer_opens_the_link_and_keeps_their_first_browser(client):
    guest = waiting_guest()
    link = link_in(mailed_later()[0])
    assert token_on(client.get(link)) is None
    token = token_on(client.post(link, follow=True))
    assert "shed" in client.get(guest.url, headers={"Authorization": f"Bearer {token}"}).text
    assert guest.api.get(guest.url).status_code == 200


def test_whoever_typed_an_address_is_shut_out_once_its_owner_proves_who_they_are(client):
    stranger = waiting_guest("ada@example.com")
    token = token_on(client.post(link_in(mailed_later()[0]), follow=True))
    ada = {"headers": {"Authorization": f"Bearer {token}"}, "content_type": "application/json"}
    assert (
        client.post(f"{stranger.url}identity/", {"identity": identity()}, **ada).status_code < 300
    )
    assert stranger.api.get(stranger.url).status_code == 404
