"""A model or a remote store answers with text, dates or numbers that cannot be stored or shown."""

import json

import pytest
from django.contrib.auth.models import User

from audit.trail.sealer import seal_events
from audit.trail.verification import verify_trail
from tests import mcp_servers as faults
from tests.cast import api_for
from tests.mcp_servers import mcp_shop  # noqa: F401

TEXTS = pytest.mark.parametrize("text", ["a\x00b", "a\ud800b"], ids=["NUL", "surrogate"])


@pytest.fixture
def remote(request):
    yield (server := request.getfixturevalue("mcp_shop"))
    server.faults.clear()  # each is scripted for however many calls come


def staff_can_open(chat, client):
    client.force_login(User.objects.create_superuser("owner"))
    pages = [f"/admin/inbox/{chat.id}/", f"/admin/replay/{chat.id}/"]
    seal_events()
    verify_trail()
    return {client.get(page).status_code for page in pages} == {200}


@TEXTS
@pytest.mark.parametrize(
    ("tool", "argument"),
    [
        ("search_products", "query"),
        ("search_help", "query"),
        ("get_order", "order"),
        ("task_cancel", "order"),
        ("task_coupon", "coupon"),
    ],
)
def test_a_call_with_such_text_still_gets_the_customer_an_answer(
    chat, claude_server, client, tool, argument, text
):
    claude_server.calls((tool, {argument: text}))
    assert "1Z1003" in chat.say("where is order 1003")
    assert chat.state["control"] == "agent"
    assert staff_can_open(chat, client)


@TEXTS
def test_prose_with_such_text_is_cleaned(chat, claude_server, client, text):
    claude_server.text(f"Sorry, {text}")
    claude_server.verdict()
    assert "Sorry, a�b" in chat.say("hej, en sak till")
    assert staff_can_open(chat, client)


@TEXTS
def test_a_suggestion_with_such_text_is_cleaned(chat, claude_server, text):
    staff, url = api_for("agent"), f"/api/v1/inbox/conversations/{chat.id}/"
    staff.post(f"{url}take-over/")
    claude_server.text(text)
    assert staff.post(f"{url}suggestion/").json()["text"] == "a�b"


@TEXTS
def test_such_text_in_a_remote_order_is_cleaned(chat, remote, client, text):
    def as_json_text(perform):
        content = perform()
        content["result"]["lines"][0]["title"] = text
        return json.dumps(content)

    remote.script("get_order", as_json_text, 9)
    assert "a�b" in chat.say("cancel order 1002") + str(chat.state)
    assert staff_can_open(chat, client)


@TEXTS
def test_such_text_in_a_remote_refusal_is_cleaned(chat, remote, client, text):
    remote.script("get_order", faults.refuse(text, message=text), 9)
    assert chat.say("cancel order 1002")
    assert staff_can_open(chat, client)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
@pytest.mark.parametrize(
    "change",
    [
        {"placed_at": "0001-01-01T00:00:00Z"},
        {"promised_at": "9999-12-31T23:59:59Z"},
        {"shipped_at": "9999-12-31T23:59:59-12:00"},
        {"tax": "1e999999"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_remote_order_with_an_absurd_value_goes_to_staff(
    chat, remote, client, settings, change, zone
):
    settings.TIME_ZONE = zone
    remote.script("get_order", faults.mutate(lambda order: order.update(change)), 9)
    remote.script("list_orders", faults.mutate(lambda orders: orders[0].update(change)), 9)
    chat.say("where is order 1002?")
    [case] = api_for("agent").get("/api/v1/escalations/").json()["results"]
    assert case["trigger"] == "anomaly"
    assert staff_can_open(chat, client)
