"""Erasing one conversation, and cancelling an erasure that waits."""

import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from audit.models import Event
from audit.privacy.erasure import continue_erasures
from audit.privacy.models import Erasure
from escalations.models import StaffTask
from orders.models import Customer, Order
from tests.cast import Chat
from tests.compliance.marked import MARKER, files_with, tables_with
from tests.compliance.traces import verify
from tests.conftest import drop_triggers
from tests.escalations.desk import Staff, over_the_limit


@pytest.fixture(autouse=True)
def migrated(monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow


def run(*arguments):
    call_command(*arguments, stdout=(said := StringIO()))
    return said.getvalue()


def erase_on_the_page(staff, chat, **more):
    form = {"conversation": chat.id, "sure": "on"} | more
    return staff.browser.post("/admin/privacy/erase/conversation/", form, follow=True).text


def cancel_on_the_page(staff):
    number = re.search(r'name="erasure" value="(\d+)"', staff.browser.get("/admin/privacy/").text)
    return staff.browser.post("/admin/privacy/erase/cancel/", {"erasure": number[1]}, follow=True)


def test_one_conversation_is_erased_and_the_customer_keeps_the_rest(committed_shop):
    chat, other, sue = Chat("c1"), Chat("c1"), Staff("supervisor", "sue")
    chat.say(f"my password is {MARKER}")
    other.say("hello")
    assert "Erase this conversation" in sue.sees(chat)
    assert "Erase this conversation" not in Staff().sees(chat)
    assert "Erase this conversation" in sue.browser.get("/admin/privacy/", {"q": chat.id[:8]}).text
    assert "Tick the box" in erase_on_the_page(sue, chat, sure="")
    assert tables_with(MARKER)

    assert "The conversation has been erased" in erase_on_the_page(sue, chat)
    assert (tables_with(MARKER), files_with(MARKER)) == (set(), [])
    assert Event.objects.get(name="conversation.erased").actor == "sue"
    assert "1Z1003" in other.say("where is order 1003")
    assert Customer.objects.get(pk="c1").name == "Ada Lane"
    verify()


def test_erasing_a_conversation_waits_for_its_approval_and_then_happens(shop):
    chat = over_the_limit()
    with pytest.raises(CommandError, match="waiting for approval") as caught:
        run("erase_conversation", chat.id)
    assert caught.value.returncode == 2
    Staff().do(chat, "reject", text=MARKER)
    continue_erasures()
    assert not tables_with(MARKER)


def test_erasing_a_conversation_does_not_close_a_request_to_erase_the_person(chat):
    chat.say("delete my data")
    chat.say("yes")
    assert "The erasure waits" in erase_on_the_page(Staff("supervisor"), chat)
    assert StaffTask.objects.get().closed_at is None


def test_a_cancelled_erasure_never_happens_and_can_be_ordered_again(shop):
    sue = Staff("supervisor", "sue")
    sue.browser.post("/admin/privacy/erase/", {"q": "c1", "sure": "on"})
    assert "The erasure has been cancelled" in cancel_on_the_page(sue).text
    Order.objects.filter(status="paid").update(status="cancelled")
    continue_erasures()
    assert Customer.objects.get(pk="c1").name == "Ada Lane"
    assert Event.objects.get(name="erasure.cancelled").actor == "sue"

    assert "has been erased" in run("erase_customer", "c1")
    late = {"erasure": Erasure.objects.get().pk}
    assert "No such" in sue.browser.post("/admin/privacy/erase/cancel/", late, follow=True).text
    with pytest.raises(CommandError, match="No such erasure is waiting"):
        run("erase_customer", "c1", "--cancel")


def test_a_restore_repeats_what_was_erased_and_not_what_was_cancelled(
    committed_shop, settings, tmp_path
):
    def order_waiting(who):
        with pytest.raises(CommandError, match="Not erased yet"):
            run("erase_customer", who)

    Chat("c2").say(f"my password is {MARKER}")
    pasted = Event.objects.latest("pk").conversation
    Chat(None).say("it's a surprise for zed@example.org")
    order_waiting("c1")
    run("backup", tmp_path / "shop.zip")
    order_waiting("c2")
    for who in ("c1", "c2"):
        run("erase_customer", who, "--cancel")
    run("erase_conversation", str(pasted))
    run("erase_customer", "zed@example.org")
    drop_triggers()
    run("flush", "--no-input")

    run("restore", tmp_path / "shop.zip")
    Order.objects.filter(status="paid").update(status="cancelled")
    continue_erasures()
    assert (tables_with(MARKER), tables_with("zed@example.org")) == (set(), set())
    assert tables_with("surprise")
    assert not Customer.objects.filter(erased=True).exists()
