import csv
import json
from io import StringIO

import pytest
from asgiref.sync import async_to_sync
from django.utils import timezone
from html_text import extract_text

from audit.models import Event
from audit.privacy.erasure import erase_person
from audit.trail.events import SYSTEM, record
from audit.trail.reconciliation import verify_everything
from orders.models import Order, Refund
from support.policy.versions import change_policy
from support.privacy.people import find_person
from tests.cast import Chat
from tests.compliance.marked import tables_with
from tests.escalations.desk import Staff, over_the_limit

TRAIL = "/admin/audit/event/"


@pytest.fixture
def auditor(shop):
    return Staff("compliance").browser


def download(browser, form, query=""):
    async def read(response):
        return [chunk async for chunk in response.streaming_content]

    return b"".join(async_to_sync(read)(browser.post(f"{TRAIL}export/{form}/?{query}"))).decode()


def test_each_filter_narrows_the_list_and_the_export_alike(auditor):
    Staff("agent", "sam").do(over_the_limit(), "approve")
    Chat("c2").say("cancel order 2003")
    Event.objects.create(name="old", actor_kind="system", at="2020-02-03T23:59:59Z")
    today = f"{timezone.now():%F}"
    for query, wanted in {
        "customer=c2": {"customer": "c2"},
        "order=1004": {"order": "1004"},
        "actor=sam": {"actor": "sam"},
        "actor_kind__exact=agent&customer=": {"actor_kind": "agent"},
        "tool=issue_refund": {"tool": "issue_refund"},
        "rule=ORDER_ALREADY_SHIPPED": {"rule": "ORDER_ALREADY_SHIPPED"},
        "at_from=2020-02-03&at_to=2020-02-03": {"name": "old"},
        f"at_to={today}&name=action.approved": {"name": "action.approved"},
    }.items():
        expected = list(Event.objects.filter(**wanted).order_by("id").values_list("id", flat=True))
        listed = auditor.get(f"{TRAIL}?{query}").context["cl"].result_list
        exported = map(json.loads, download(auditor, "jsonl", query).splitlines())
        assert expected, query
        assert sorted(event.id for event in listed) == [e["id"] for e in exported] == expected


def test_a_rule_that_never_fired_shows_nothing(auditor):
    assert download(auditor, "jsonl", "rule=refund_per_day") == ""


def test_a_date_that_is_none_is_named_and_exports_nothing(auditor):
    assert "“soon” is not a date" in auditor.get(f"{TRAIL}?at_from=soon", follow=True).text
    assert auditor.post(f"{TRAIL}export/csv/?at_from=soon").status_code == 400


def test_a_formula_stays_text_in_the_spreadsheet(auditor):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "x;=1", "x\n=1", "＝1"]
    for formula in formulas:
        record("message.sent", actor=SYSTEM, order=formula, personal={"text": formula})
    text = download(auditor, "csv", "name=message.sent")
    for separator in ",;\t":
        cells = [cell for row in csv.reader(StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]
    rows = list(csv.DictReader(StringIO(text.removeprefix("\ufeff"))))
    assert [row["order"].replace("'", "") for row in rows] == formulas
    lines = download(auditor, "jsonl", "name=message.sent").splitlines()
    assert [json.loads(line)["personal"]["text"] for line in lines] == formulas


def test_exports_are_in_the_trail(auditor):
    download(auditor, "csv", "customer=c1")
    assert json.loads(auditor.post(f"{TRAIL}checkpoint/").content)["seal"] == 1
    names = Event.objects.filter(actor="compliance", name__endswith=".exported")
    assert {event.name for event in names} == {"trail.exported", "checkpoint.exported"}


def test_a_replay_tells_the_story_in_order_and_markup_stays_text(auditor):
    version = change_policy(actor=SYSTEM, refund_per_order=40).id
    chat = Chat("c1")
    chat.say("cancel order 1002 <script>alert(1)</script>")
    chat.confirm()
    assert f"/admin/replay/{chat.id}/" in auditor.get("/admin/support/conversation/").text
    page = auditor.get(f"/admin/replay/{chat.id}/").text
    assert "<script>alert" not in page
    rest = extract_text(page)
    for words in [
        "cancel order 1002 <script>",
        *("What the shop answered", "Linen Shirt"),
        *("The embedded reader", "% sure"),
        *("Proposed an action", f"Policy, version {version}", "What the shop said would happen"),
        *("Customer c1", "Confirmed the action", "Pressed the button"),
        *("Finished the action", "What the shop answered", "$44.50 has been refunded"),
    ]:
        _, found, rest = rest.partition(words)
        assert found, words


def refund_approved_by_sam():
    chat = over_the_limit()
    Staff("agent", "sam").do(chat, "approve")
    chat.work()
    return chat


def traced(auditor, typed):
    found = auditor.get(TRAIL, {"q": typed}).context["cl"]
    return [(trace.title, dict(trace.rows)) for trace in found.traces]


@pytest.mark.parametrize("typed", ["1004", "#1004", " Ada@example.com", "c1"])
def test_a_refund_is_traced_from_an_order_number_or_an_address(auditor, typed):
    refund_approved_by_sam()
    [(title, rows)] = traced(auditor, typed)
    assert title == "Refund $80.00 on order 1004"
    assert rows["Asked for by"].startswith("Customer c1")
    assert rows["Approved by"].startswith("Staff sam")
    assert rows["Held because"] == "The AI may refund up to $50.00 on one order."
    assert rows["Refund paid"].startswith("$80.00 → Visa ending 4242")


def test_a_refund_is_still_traced_after_an_erasure_and_the_address_is_nowhere(auditor):
    refund_approved_by_sam()
    Order.objects.filter(status="paid").update(status="cancelled")
    assert "action.approved" in download(auditor, "csv", "q=ada@example.com")
    assert erase_person(person=find_person("c1"), actor=SYSTEM) == []
    [(_title, rows)] = traced(auditor, "1004")
    assert rows["Approved by"].startswith("Staff sam")
    assert rows["Refund paid"].startswith("$80.00 → (erased)")
    assert "After an erasure" in auditor.get(TRAIL, {"q": "ada@example.com"}).text
    assert tables_with("ada@example.com") == set()


def test_a_reviewer_verifies_the_trail_without_a_shell(auditor):
    refund_approved_by_sam()
    assert "trail is intact" in auditor.post(f"{TRAIL}verify/", follow=True).text
    Refund.objects.update(amount=79)
    assert "records show 79" in auditor.post(f"{TRAIL}verify/", follow=True).text
    assert Event.objects.filter(name="trail.verified").count() == 1


def test_verifying_an_empty_database_names_it(db):
    assert "nothing has ever happened in" in verify_everything()


def test_a_replay_dates_each_day_in_utc_as_the_list_does(auditor, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    chat = Chat("c1")
    Event.objects.create(
        name="late", actor_kind="system", conversation=chat.id, at="2031-02-03T23:59:58Z"
    )
    page = auditor.get(f"/admin/replay/{chat.id}/").text
    assert page.count("(UTC)") == 2
    assert page.index("2031-02-03 (UTC)") < page.index(">23:59:58<")
