"""E-mail about what the customer has not read, and the page that its link opens."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client
from django.utils import timezone

from orders.models import Customer
from support.channels.chat.widget import resume
from support.channels.email.unread import mail_unread
from support.identity.code_mail import mail_codes
from support.models import Code, Conversation, CustomerContext, Mail
from tests.cast import Chat, api_for


@pytest.fixture(autouse=True)
def public_address(settings):
    settings.PUBLIC_URL = "http://testserver"


def staff_write(chat, text, kind="messages"):
    body = {"client_id": uuid4(), "text": text}
    url = f"/api/v1/inbox/conversations/{chat.id}/{kind}/"
    assert api_for("agent").post(url, body, format="json").status_code < 300


def let_time_pass():
    Conversation.objects.update(active_at=F("active_at") - timedelta(minutes=3))


def mailed_later():
    let_time_pass()
    mail_unread()
    return list(Mail.objects.order_by("id"))


def link_in(mail):
    return re.search(r"http://testserver(/chat/\S+)", mail.body)[1]


def waiting_guest(email="guest@example.org"):
    guest = Chat(None)
    guest.post("person")
    guest.post("contact", email=email)
    staff_write(guest, "The parcel is behind the shed.")
    return guest


def token_on(page):
    found = re.search(r'data-token="([^"]+)"', page.text)
    return found and found[1]


def test_unread_replies_are_mailed_together_once_and_as_plain_text(chat):
    staff_write(chat, "Is it <b>this</b> one & that?")
    staff_write(chat, "Only for colleagues", "notes")
    staff_write(chat, "Let me know.")
    mail_unread()
    assert not Mail.objects.exists()
    mailed_later()
    [mail] = mailed_later()
    assert mail.to == "ada@example.com"
    assert "Is it <b>this</b> one & that?" in mail.body
    assert "Let me know." in mail.body
    assert "colleagues" not in mail.body


def test_what_was_read_or_already_mailed_is_left_out(chat):
    staff_write(chat, "First")
    chat.post("read", seen=chat.seen)
    assert mailed_later() == []
    staff_write(chat, "Second")
    mailed_later()
    staff_write(chat, "Third")
    said = [re.findall("First|Second|Third", mail.body) for mail in mailed_later()]
    assert said == [["Second"], ["Third"]]


def test_a_reply_that_was_answered_is_not_mailed(chat):
    staff_write(chat, "Which one?")
    chat.send("The blue one")
    assert mailed_later() == []


def test_the_agents_ordinary_answer_is_not_mailed(chat):
    chat.say("where is order 1003")
    assert mailed_later() == []


def test_a_reply_hidden_by_a_lapsed_identity_still_counts_as_unread(chat):
    CustomerContext.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    staff_write(chat, "Found it.")
    chat.post("read", seen=99)
    assert "Found it." in mailed_later()[0].body


@pytest.mark.parametrize(
    ("verb", "told"), [("approve", "has been refunded"), ("reject", "wasn't approved")]
)
def test_a_decision_made_while_the_customer_is_away_is_mailed(chat, verb, told):
    chat.say("the throw in order 1004 arrived damaged, refund it")
    chat.post("read", seen=chat.seen)
    staff = api_for("agent")
    case = staff.get(f"/api/v1/escalations/?conversation={chat.id}").json()["results"][0]["id"]
    staff.post(f"/api/v1/escalations/{case}/{verb}/", {"seen": chat.seen}, format="json")
    chat.work()
    [mail] = mailed_later()
    assert told in mail.body


def test_an_unverified_address_gets_only_the_link(shop):
    waiting_guest()
    [mail] = mailed_later()
    assert (mail.to, "shed" in mail.body) == ("guest@example.org", False)
    assert Client().get(link_in(mail)).status_code == 200


def test_several_workers_at_once_send_one_mail(committed_shop, monkeypatch):
    monkeypatch.setattr("support.conversations.changes.wake_worker", lambda _id: None)
    staff_write(Chat("c1"), "Hello")
    let_time_pass()

    def work(_):
        mail_unread()
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert Mail.objects.count() == 1


def test_a_customers_link_opens_nothing_without_a_fresh_code(chat, client, mailoutbox):
    staff_write(chat, "Found it.")
    link = link_in(mailed_later()[0])
    assert token_on(client.post(link, {"code": "123456"}, follow=True)) is None
    assert token_on(client.post(link, follow=True)) is None
    mail_codes()
    code = re.search(r"\d{6}", mailoutbox[-1].body)[0]
    wrong = client.post(link, {"code": f"{(int(code) + 1) % 10**6:06}"}, follow=True)
    assert (token_on(wrong), "isn&#x27;t right" in wrong.text) == (None, True)
    token = token_on(client.post(link, {"code": code}, follow=True))
    assert "Found it." in client.get(chat.url, headers={"Authorization": f"Bearer {token}"}).text
    assert token_on(Client().post(link, {"code": code}, follow=True)) is None
    assert chat.state["verified"] is True


def test_an_altered_or_old_link_is_refused(shop, client, monkeypatch):
    guest = waiting_guest()
    link = link_in(mailed_later()[0])
    other = link.replace(guest.id.replace("-", ""), Chat(None).id.replace("-", ""))
    assert [client.post(path).status_code for path in (other, "/chat/nonsense/")] == [404, 404]
    monkeypatch.setattr(resume, "LIFETIME", timedelta(seconds=-1))
    assert client.post(link).status_code == 404


def test_correcting_an_address_ends_the_link_that_went_to_the_wrong_one(shop, client):
    guest = waiting_guest("typo@example.org")
    link = link_in(mailed_later()[0])
    guest.post("contact", email="guest@example.org")
    assert client.post(link).status_code == 404


def test_a_reply_is_mailed_to_the_address_that_the_account_has_now(chat):
    chat.post("person")
    staff_write(chat, "It is behind the shed at 12 Elm Street.")
    Customer.objects.filter(pk="c1").update(email="new@example.org")
    assert [mail.to for mail in mailed_later()] == ["new@example.org"]


@pytest.fixture
def link(chat, client):
    """A customer's link, which `client` has opened."""
    staff_write(chat, "Found it.")
    client.get(path := link_in(mailed_later()[0]))
    return path


def newest_code(mailoutbox):
    mail_codes()
    return re.search(r"\d{6}", mailoutbox[-1].body)[0]


def post_and_lose_the_answer(client, link, **form):
    held = deepcopy(client.cookies)
    client.post(link, form)
    client.cookies = held


def test_forms_that_are_sent_twice_mail_one_code_and_open_the_chat(link, client, mailoutbox):
    post_and_lose_the_answer(client, link)
    client.post(link)
    code = newest_code(mailoutbox)
    post_and_lose_the_answer(client, link, code=code)
    assert token_on(client.post(link, {"code": code}, follow=True))
    assert token_on(client.post(link, follow=True))  # a tab that still shows the first page
    assert Code.objects.count() == 1


def test_a_used_code_cannot_be_guessed_at_without_end(link, client, mailoutbox):
    client.post(link)
    post_and_lose_the_answer(client, link, code=(code := newest_code(mailoutbox)))
    for guess in ["1", "2", "3", code]:
        assert token_on(client.post(link, {"code": guess}, follow=True)) is None


def test_a_reload_spends_no_try_and_the_link_goes_on_asking_for_the_code(link, client):
    client.post(link)
    wrong = client.post(link, {"code": "1"})
    for address in (wrong.url, wrong.url, link):
        assert 'name="code"' in client.get(address).text
    assert Code.objects.get().tries == 1


def test_a_new_code_is_sent_when_the_first_has_had_time_to_arrive(link, client):
    client.post(link)
    Code.objects.update(sent_at=F("sent_at") - timedelta(seconds=30))
    client.post(link)
    assert Code.objects.count() == 2
