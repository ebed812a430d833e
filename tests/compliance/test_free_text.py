"""What people type never reaches the part of the trail that is kept for good."""

from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from audit.models import Event
from audit.trail.descriptions import describe
from audit.trail.events import AGENT, record
from support.uploads.models import Upload
from tests.cast import Chat
from tests.compliance.marked import tables_with
from tests.escalations.desk import Staff, waiting
from tests.gate_driver import GateDriver

PHONE = "5035550142"


@pytest.fixture(autouse=True)
def migrated(shop, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow


def erase(who):
    call_command("erase_customer", who, stdout=(said := StringIO()))
    return said.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        f"where is order {PHONE}",
        f"cancel order #{PHONE}",
        f"I want to return order {PHONE}",
        f"apply the code ZQ{PHONE}",
        f"change my phone number to {PHONE}",
    ],
)
def test_a_phone_number_typed_for_something_else_goes_with_an_erasure(text):
    Chat("c3").say(text)
    assert "cannot be changed" not in erase("c3")
    assert tables_with(PHONE) == set()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("cancel_order", {"order": PHONE}),
        ("issue_refund", {"order": PHONE, "items": [], "reason": "damaged"}),
        ("add_to_wishlist", {"sku": PHONE, "wanted": False}),
        ("remove_from_cart", {"sku": PHONE}),
        ("apply_coupon", {"code": PHONE}),
    ],
)
def test_no_argument_of_a_write_stays_unless_the_store_knows_it(tool, arguments):
    GateDriver("c3").attempt(tool, arguments)
    erase("c3")
    assert tables_with(PHONE) == set()


def test_a_refusal_about_a_real_order_is_still_found_by_that_order():
    GateDriver("c1").attempt("cancel_order", {"order": "1003"})
    assert Event.objects.get(name="tool.refused").order == "1003"


def test_a_phone_number_that_staff_give_as_an_order_is_not_kept():
    chat = waiting("c3")
    Staff().within(chat, "actions", tool="cancel_order", arguments={"order": PHONE}, seen=chat.seen)
    assert Event.objects.filter(rule="ORDER_NOT_FOUND").exists()
    assert "audit_event" not in tables_with(PHONE)


def test_an_uploaded_files_name_is_shown_in_the_trail_and_can_be_erased():
    file = SimpleUploadedFile("cy_poe.csv", b"a,b\n")
    Staff("supervisor").browser.post("/admin/uploads/upload/add/", {"file": file})
    assert "cy_poe.csv" in describe(Event.objects.get(name="upload.received"))
    Upload.objects.update(state="discarded")
    erase("c3")
    assert tables_with("cy_poe") == set()


def test_an_erasure_says_what_the_first_release_left_in_the_trail():
    facts = {"customer": "c3", "order": PHONE, "rule": "ORDER_NOT_FOUND"}
    event = record("tool.refused", actor=AGENT, **facts)
    warning = f"which cannot be changed: {event.pk}."
    assert warning in Staff("supervisor").browser.get("/admin/privacy/?q=c3").text
    assert warning in erase("c3")
