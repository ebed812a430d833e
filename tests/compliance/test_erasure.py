import json
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.mail import send_mail
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone
from rest_framework.test import APIClient

from audit.models import Content, Event
from audit.privacy.erasure import continue_erasures, erase_person
from audit.privacy.export import export_person
from audit.privacy.models import Erasure
from audit.privacy.retention import apply_retention
from audit.trail.events import SYSTEM, personal_part, record
from audit.trail.sealer import seal_events
from escalations.models import StaffTask
from orders.erasure import guest_id
from orders.errors import Refusal
from orders.models import Customer, Order, Return
from orders.stores.builtin.returns import cancel_return
from support.models import Conversation, Message
from support.models.widget import Photo
from support.policy.versions import change_policy
from support.privacy.people import find_person
from support.uploads.models import Upload
from tests.cast import Chat, days_ago, identity, order, store_data, stored_order
from tests.compliance import marked
from tests.compliance.marked import EMAIL, MARKER, files_with, tables_with
from tests.compliance.traces import HOLDERS, verify
from tests.escalations.desk import Staff, over_the_limit, refusal, waiting
from tests.gate_driver import GateDriver


def erase(who):
    return erase_person(person=find_person(who), actor=SYSTEM)


def test_a_marker_is_nowhere_after_an_erasure_or_a_later_import(committed_shop, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = settings.DATA_DIR / "mail"
    chat, ben = marked.live_a_little(), Chat("c2")
    ben.say("hello, this is Ben")
    send_mail("For Ben", "Hello", None, ["ben@example.com"])
    photo = Path(Photo.objects.get().file.path)
    seal_events()
    assert tables_with(MARKER) == HOLDERS
    assert files_with(MARKER)

    call_command("erase_customer", EMAIL.upper())
    assert (tables_with(MARKER), files_with(MARKER), photo.exists()) == (set(), [], False)
    verify()
    assert chat.api.get(chat.url).status_code in (401, 404)
    assert ben.state["messages"][0]["text"] == "hello, this is Ben"
    assert files_with("For Ben")
    assert Upload.objects.get().findings == ["Row 3"]

    data = marked.marked_store()
    unseen = order("0999", "delivered", {"LAMP": 1}, customer=None, email=EMAIL, age=400)
    data["orders"].append(unseen | {"address": marked.ADDRESS})
    marked.load(data)
    assert (tables_with(MARKER), files_with(MARKER)) == (set(), [])
    assert stored_order("1004").refunded == 80


def test_what_is_left_shows_each_write_and_every_page_still_opens(shop):
    chat = marked.live_a_little()
    assert erase("c1") == []
    began = Event.objects.get(name="action.running", order="1004")
    assert began.data["inputs"]["reason"] == "damaged"
    assert (began.data["amount"], began.data["approver"], began.data["proof"]) == (
        "80.00",
        "sue",
        "jwt",
    )
    auditor = Staff("compliance").browser
    replay = auditor.get(f"/admin/replay/{chat.id}/").text
    assert all(words in replay for words in ("has been erased", "80.00", "Approved the action"))
    for page in [
        *(f"inbox/{chat.id}/", f"support/conversation/{chat.id}/change/", "support/action/"),
        *("orders/order/1005/change/", "orders/return/", "orders/customer/c1/change/"),
        "privacy/?q=c1",
    ]:
        assert auditor.get(f"/admin/{page}").status_code == 200, page
    take_over = Staff().api.post(f"/api/v1/inbox/conversations/{chat.id}/take-over/")
    assert refusal(take_over) == (409, "ERASED")
    signed_in = APIClient().post("/api/v1/conversations/", {"identity": identity()}, format="json")
    assert signed_in.json()["code"] == "IDENTITY_UNKNOWN_CUSTOMER"


def test_it_waits_for_what_is_unsettled_and_then_happens_by_itself(shop):
    chat, supervisor = over_the_limit(), Staff("supervisor", "sue")
    lamp = {"order": "1005", "items": [{"line": 1}], "reason": "damaged"}
    GateDriver("c1").attempt("initiate_return", lamp)
    upload = Upload.objects.create(name="orders.csv", state="ready")
    supervisor.browser.post("/admin/privacy/erase/", {"q": "c1", "sure": "on"})
    page = supervisor.browser.get("/admin/privacy/").text
    for words in [
        "waiting for approval",
        "1002 has not shipped",
        "not been received",
        "orders.csv",
    ]:
        assert words in page
    for settle in [
        lambda: supervisor.do(chat, "reject", text="No."),
        lambda: GateDriver("c1").attempt("cancel_order", {"order": "1002"}),
        lambda: cancel_return(goods=Return.objects.get(), actor=SYSTEM),
        upload.delete,
    ]:
        continue_erasures()
        assert Customer.objects.get(pk="c1").name == "Ada Lane"
        settle()
    continue_erasures()
    assert not tables_with("ada lane")
    assert Event.objects.get(name="customer.erased").actor == "sue"


def test_the_command_says_what_it_waits_for(committed_shop):
    with pytest.raises(CommandError, match="Order 1002 has not shipped") as caught:
        call_command("erase_customer", "c1")
    assert caught.value.returncode == 2


def test_an_answer_that_was_on_its_way_is_erased_soon_after(shop):
    chat = Chat("c3")
    erase("c3")
    record("tool.read", actor=SYSTEM, conversation=chat.id, personal={"result": MARKER})
    Conversation.objects.update(started_at=days_ago(1))
    Erasure.objects.update(done_at=timezone.now() - timedelta(minutes=3))
    continue_erasures()
    assert not tables_with(MARKER)
    verify()


def test_a_guest_is_found_by_their_address_and_can_order_again(shop):
    erase("guest@example.com")
    data = store_data()
    marked.load(data)
    assert not tables_with("guest@example.com")
    new = order("3002", "paid", {"LAMP": 1}, customer=None, email="guest@example.com")
    data["orders"].append(new | {"placed_at": days_ago(0)})
    marked.load(data)
    assert Customer.with_email("guest@example.com").orders.get(address__isnull=False).pk == "3002"
    assert Order.objects.get(pk="3001").address is None


def test_a_visitor_who_only_left_an_address_is_erased_and_leaves_the_queue(shop):
    waiting(None).send(f"write to me at {EMAIL} please")
    assert erase(EMAIL) == []
    assert (tables_with(MARKER), Staff().queue()) == (set(), [])
    verify()


def test_an_erasure_that_waits_for_one_visitor_leaves_other_guests_alone(shop):
    asker, other = waiting(None), waiting(None)
    asker.send(f"write to me at {EMAIL} please")
    other.send("write to me at jo@example.org please")
    StaffTask.objects.create(conversation_id=asker.id, kind="send_data", key="send")
    assert erase(EMAIL)
    StaffTask.objects.update(closed_at=timezone.now())
    continue_erasures()
    assert (tables_with(MARKER), Staff().queue()) == (set(), [other.id])


def test_a_guest_s_id_cannot_be_worked_out_without_the_shop_s_key(shop, settings):
    guest = Order.objects.get(pk="3001").customer_id
    erase("guest@example.com")
    settings.AUDIT_KEYS = ["a newer key", *settings.AUDIT_KEYS]
    marked.load(store_data())
    assert (guest_id("guest@example.com"), tables_with("guest@example.com")) == (guest, set())
    settings.AUDIT_KEYS = ["another shop's key"]
    assert guest_id("guest@example.com") != guest


def test_a_shop_signs_a_guest_in_by_their_address_until_they_are_erased(shop):
    assert "3001" in Chat("mailto:Guest@example.com").say("where is my order 3001?")
    erase("guest@example.com")
    for subject in ("mailto:guest@example.com", "mailto:", "ada@example.com"):
        started = APIClient().post(
            "/api/v1/conversations/", {"identity": identity(subject)}, "json"
        )
        assert refusal(started) == (401, "IDENTITY_UNKNOWN_CUSTOMER")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_postgresql_keeps_no_dead_row_or_sample_value_of_an_erased_person(committed_shop):
    def traces():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_stats s WHERE s::text LIKE '%ada@example%'")
            return cursor.fetchone()[0]

    def vacuums():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_get_vacuum_count('support_message'::regclass)")
            return cursor.fetchone()[0]

    with connection.cursor() as cursor:
        cursor.execute("ANALYZE orders_customer")
    Order.objects.filter(status="paid").update(status="cancelled")
    assert erase("c1") == []
    assert traces()
    before = vacuums()
    Erasure.objects.update(done_at=timezone.now() - timedelta(minutes=3))
    continue_erasures()
    assert (traces(), vacuums()) == (0, before + 1)


def test_nobody_is_erased_on_a_guess_or_without_the_tick(shop):
    Customer.objects.filter(pk="c3").update(email="ben@example.com")
    for who, words in [("ben@example.com", "c2, c3"), ("x@example.com", "Nobody"), ("", "Nobody")]:
        with pytest.raises(Refusal) as caught:
            find_person(who)
        assert words in caught.value.message
    Staff("supervisor").browser.post("/admin/privacy/erase/", {"q": "c3"})
    assert not Erasure.objects.exists()


def test_the_export_holds_her_data_and_nobody_else_s(shop):
    marked.live_a_little()
    Chat("c2").say("hello, this is Ben")
    response = Staff("compliance").browser.post("/admin/privacy/export/", {"q": "c1"})
    archive = ZipFile(BytesIO(b"".join(response.streaming_content)))
    files = {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}
    assert json.loads(files["account.json"])[0]["details"]["email"] == EMAIL
    assert len(json.loads(files["orders.json"])) == 6
    assert "rowing club" in files["conversations.json"]
    assert "action.approved" in files["audit-trail.jsonl"]
    assert f"photos/{Photo.objects.get().id}.jpg" in files
    assert not any(words in str(files) for words in ("this is Ben", "my address is"))
    assert Event.objects.get(name="customer.exported").actor == "compliance"


def test_the_export_names_no_staff_account(shop):
    chat, root = over_the_limit(), Staff("agent", "root7")
    Staff("agent", "root8").do(chat, "assign", to="root7")
    root.within(chat, "notes", text="Seems fair")
    root.do(chat, "approve")
    chat.work()
    export_person(person=find_person("c1"), to=(file := BytesIO()), actor=SYSTEM)
    held = b"".join(ZipFile(file).read(name) for name in ZipFile(file).namelist()).decode()
    assert "Seems fair" in held
    assert "action.approved" in held
    assert "root7" not in held
    assert "root8" not in held


def test_the_export_leaves_out_a_stranger_s_record_that_the_store_sent(shop, monkeypatch):
    marked.load(marked.marked_store())
    ben, hers = Chat("c2"), stored_order("1001")
    monkeypatch.setattr(
        "orders.stores.builtin.store.BuiltinStore.list_orders", lambda *_, **__: [hers]
    )
    ben.say("where is my order?")
    assert MARKER in str(personal_part(Event.objects.filter(rule="another_owner").earliest("id")))
    response = Staff("compliance").browser.post("/admin/privacy/export/", {"q": "c2"})
    archive = ZipFile(BytesIO(b"".join(response.streaming_content)))
    assert not any(MARKER.encode() in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("asks", "agrees"), [("delete my data", "yes"), ("请删除我的个人数据", "好的")]
)
def test_asking_in_the_chat_opens_one_dated_task(chat, asks, agrees):
    for _ in range(2):
        chat.say(asks)
        chat.say(agrees)
    task = StaffTask.objects.get()
    assert (task.kind, task.due_on) == ("erase_data", timezone.localdate() + timedelta(days=28))
    assert chat.state["control"] == "agent"
    assert "Due by" in Staff().sees(chat)


def test_no_task_opens_for_a_guest_or_without_a_yes(chat):
    assert "e-mail address" in Chat(None).say("delete my data")
    assert "can't be undone" in chat.say("delete my data")
    chat.say("no")
    assert not StaffTask.objects.exists()


def test_the_task_closes_with_the_erasure_and_an_agent_cannot_wave_it_away(shop):
    chat = Chat("c3")
    chat.say("delete my account")
    chat.say("yes")
    url = f"/api/v1/tasks/{StaffTask.objects.get().id}/finish/"
    assert refusal(Staff().api.post(url, {"text": "Done"}, format="json")) == (409, "ERASURE_OWED")
    assert erase("c3") == []
    assert StaffTask.objects.get().closed_at


def test_retention_empties_only_what_is_old_closed_and_settled(shop):
    old, young, open_, returning = (Chat("c1") for _ in range(4))
    for chat in (old, young, open_):
        chat.say("hello")
    returning.say("I want to return the lamp, changed my mind")
    returning.confirm()
    Conversation.objects.exclude(pk=open_.id).update(control="closed")
    Conversation.objects.exclude(pk=young.id).update(active_at=days_ago(91))
    apply_retention()
    assert not Conversation.objects.exclude(erased_at=None).exists()

    change_policy(actor=SYSTEM, retention_days=90)
    apply_retention()
    kept = set(map(str, Message.objects.values_list("conversation", flat=True)))
    assert kept == {young.id, open_.id, returning.id}
    assert not Content.objects.filter(event__conversation=old.id).exists()
    history = APIClient().post("/api/v1/widget/history/", {"identity": identity()}, format="json")
    assert {entry["id"] for entry in history.json()["results"]} == kept
    assert Customer.objects.get(pk="c1").name == "Ada Lane"
    verify()


def test_retention_reaches_content_outside_conversations(shop, monkeypatch):
    event = record("staff.signed_in", actor=SYSTEM, personal={"address": "192.0.2.1"})
    change_policy(actor=SYSTEM, retention_days=30)
    later = timezone.now() + timedelta(days=31)
    monkeypatch.setattr(timezone, "now", lambda: later)
    apply_retention()
    assert personal_part(Event.objects.get(pk=event.pk)) == {}
    verify()
