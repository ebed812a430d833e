"""A person's details in conversations that are not proved to be theirs."""

from io import BytesIO, StringIO
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from audit.models import Content, Event
from audit.privacy.erasure import continue_erasures
from audit.trail.events import SYSTEM, hash_content, record
from audit.trail.verification import Broken
from escalations.models import BadCase, Escalation, StaffTask
from orders.models import Customer, Order
from support.models import Conversation, CustomerContext
from tests.cast import Chat, stored_order
from tests.compliance.marked import tables_with
from tests.compliance.traces import verify
from tests.escalations.desk import Staff, waiting

ZED = "zed@example.org"


@pytest.fixture(autouse=True)
def ada_can_be_erased(shop, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    Order.objects.filter(status="paid", customer="c1").update(status="cancelled")
    Customer.objects.filter(pk="c1").update(phone="+1 503 555 0142")


def erase(who):
    call_command("erase_customer", who, stdout=(said := StringIO()))
    return said.getvalue()


def exported(who, **options):
    response = Staff("compliance").browser.post("/admin/privacy/export/", {"q": who, **options})
    archive = ZipFile(BytesIO(b"".join(response.streaming_content)))
    return b"".join(map(archive.read, archive.namelist())).decode()


def privacy_page(key):
    return Staff("supervisor").browser.get("/admin/privacy/", {"q": key}).text


def chat_saying(*texts, customer=None):
    chat = Chat(customer)
    for text in texts:
        chat.say(text)
    return chat


def is_erased(chat):
    return Conversation.objects.get(pk=chat.id).erased_at is not None


@pytest.mark.parametrize(
    "texts",
    [
        ["Hi, I'm Ada Lane, 12 Elm Street, ADA@example.com. Do you sell kayaks?"],
        ["Do you sell kayaks?\nAda Lane\n12 Elm St\nada@example.com"],
        ["my name is ada lane", "I live at 12 elm street, do you sell kayaks as a gift?"],
        ["do you sell kayaks? Ada Lane, (503) 555-0142"],
        ["do you sell kayaks? Ada Lane 12 Elm Street ada@example.com"],
        ["do you sell kayaks? My details: Ada Lane / 12 Elm Street / ada@example.com"],
        ["Ada Lane, ada@example.com, is there a list of kayaks?"],
        ["where is my order of kayaks?", "I think I used ada@example.com"],
        ["你们卖 kayaks 吗？我的邮箱是ada@example.com"],
    ],
)
def test_a_guest_chat_in_which_she_typed_her_details_is_erased_with_her(texts):
    guest = chat_saying(*texts)
    assert "kayaks" not in exported("c1")
    assert "kayaks" in exported("c1", with_visits="on")
    erase("c1")
    assert is_erased(guest)
    assert not any(map(tables_with, ["kayaks", "ada lane", "12 elm", "ada@example.com"]))
    verify()


@pytest.mark.parametrize(
    "text",
    [
        f"do you sell kayaks? my e-mail is {ZED}",
        f"Zed Quill, 5 Fern Road, {ZED}. Do you sell kayaks?",
        f"My name is Zed Quill and I live at 5 Fern Road. Send a list of kayaks to {ZED}",
        f"Name: Zed Quill\nAddress: 5 Fern Road\nE-mail: {ZED}\nDo you sell kayaks?",
        f"hello, {ZED} here. do you sell kayaks?",
    ],
)
def test_a_visitor_who_only_wrote_their_address_is_found_exported_and_erased(text):
    chat_saying(text)
    assert "A guest gave these details as their own" in privacy_page(ZED.upper())
    assert "kayaks" in exported(ZED)
    erase(ZED)
    assert not any(map(tables_with, ["kayaks", ZED]))
    assert "Nobody here" in privacy_page(ZED)
    verify()


@pytest.mark.parametrize("key", ["5 Fern Road", "zed quill", "+44 20 7946 0958"])
def test_a_visitor_who_gave_no_e_mail_address_is_found_by_what_they_wrote(key):
    guest = chat_saying("Do you deliver to Zed Quill, 5 Fern Rd? Ring 020 7946 0958")
    assert f"?q={guest.id}" in privacy_page(key)


@pytest.mark.parametrize("customer", ["c2", None])
@pytest.mark.parametrize(
    "mention",
    [
        "It's a surprise for Ada Lane, 12 Elm St, ada@example.com, 503.555.0142.",
        "My neighbour Ada Lane (ada@example.com) lives at 12 Elm Street.",
        "My name is Jo, please tell Ada Lane at ada@example.com",
        "Please send it to Ada Lane, 12 Elm Street, ada@example.com",
        "I am Ada Lane's landlord, ada@example.com",
    ],
)
def test_someone_elses_mention_is_redacted_and_neither_exported_nor_erased(customer, mention):
    chat, staff = chat_saying(f"Do you sell kayaks? {mention}", customer=customer), Staff()
    chat.post("person")
    staff.within(chat, "notes", text=f"They wrote: {mention}")
    staff.within(chat, "messages", text=f"You wrote: {mention}")
    Escalation.objects.update(briefs={"en": mention})
    BadCase.objects.create(conversation_id=chat.id, note=mention)
    staff.do(chat, "resolve")
    chat.post("rating", score=3, comment=mention)
    verify()
    assert "They are only mentioned" in privacy_page("c1")
    assert "kayaks" not in exported("c1", with_visits="on")

    assert chat.id[:8] in erase("c1")
    assert not any(map(tables_with, ["ada lane", "12 elm", "ada@example.com", "555.0142"]))
    first = chat.state["messages"][0]["text"]
    assert first.startswith("Do you sell kayaks?")
    assert "[erased]" in first
    assert (
        "Do you sell kayaks?" in Staff("compliance").browser.get(f"/admin/replay/{chat.id}/").text
    )
    assert "kayaks" in staff.sees(chat)
    assert "3 to 5 business days" in chat.say("how long does shipping take?")
    verify()


@pytest.mark.parametrize(
    "mention",
    [
        f"My niece Zed Quill, {ZED}, wants one",
        f"It was ordered by our lodger, {ZED}",
        f"Zed Quill, {ZED}, recommended you",
        f"I am Zed Quill's landlord, {ZED}",
    ],
)
def test_an_address_between_commas_does_not_make_a_chat_that_persons(mention):
    guest = chat_saying(f"Do you sell kayaks? {mention}")
    assert "kayaks" not in exported(ZED)
    erase(ZED)
    assert (is_erased(guest), tables_with(ZED)) == (False, set())


def test_someone_who_is_only_mentioned_is_found_and_gets_nothing_of_that_chat():
    guest = chat_saying(f"where is my order? it's a surprise for {ZED}, don't tell him")
    CustomerContext.objects.update(email=ZED)  # as the first release did
    assert "surprise" not in exported(ZED)
    erase(ZED)
    assert (is_erased(guest), tables_with(ZED)) == (False, set())
    verify()


def test_a_mistyped_address_that_was_corrected_does_not_make_the_chat_its_owners():
    guest = waiting(None)
    guest.send(f"my e-mail is {ZED}")
    guest.post("contact", email="ted@example.org")
    erase(ZED)
    assert (is_erased(guest), tables_with(ZED)) == (False, set())
    assert CustomerContext.objects.get().email == "ted@example.org"


def test_a_namesake_a_housemate_and_a_similar_address_keep_their_own_details():
    Customer.objects.filter(pk="c2").update(name="Cy Poe")
    texts = ["I'm Cy Poe of 9 Oak Road", "lucy@example.com, cy@example.com.au, 19 Oak Road"]
    ben, guest = chat_saying(texts[0], customer="c2"), chat_saying(texts[1])
    erase("c3")
    assert [chat.state["messages"][0]["text"] for chat in (ben, guest)] == texts


def test_a_confirmed_change_of_someone_elses_order_still_goes_where_they_asked():
    ben = chat_saying("send order 2001 to 12 Elm Street, Portland, OR 97201", customer="c2")
    erase("c1")
    ben.confirm()
    assert stored_order("2001", "c2").address.line1 == "12 Elm Street"


def test_a_waiting_erasure_knows_the_visitor_again_without_storing_their_address():
    asker, other = chat_saying(f"my e-mail is {ZED}"), chat_saying(f"is it for {ZED}?")
    StaffTask.objects.create(conversation_id=asker.id, kind="send_data", key="send")
    with pytest.raises(CommandError, match="Not erased yet"):
        erase(ZED)
    assert "compliance_erasure" not in tables_with(ZED)
    StaffTask.objects.all().delete()
    continue_erasures()
    assert (is_erased(asker), is_erased(other), tables_with(ZED)) == (True, False, set())


def test_a_redaction_without_the_key_cannot_rewrite_what_was_said():
    chat = chat_saying(f"is it for {ZED}?")
    erase(ZED)
    genuine, said = Event.objects.get(name="content.redacted"), Content.objects.earliest("pk")
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM audit_content WHERE event_id = %s", [said.pk])
    Content.objects.create(event_id=said.pk, salt="", body='{"text":"I agree"}')
    forged = genuine.data | {"hashes": {str(said.pk): hash_content("", '{"text":"I agree"}')}}
    record("content.redacted", actor=SYSTEM, conversation=chat.id, **forged)
    with pytest.raises(Broken, match=f"content of event {said.pk} was edited"):
        verify()
