"""Further read-only tools of a server, as Claude meets them in the loop."""

import json
from copy import deepcopy

import pytest
from django.core.exceptions import ImproperlyConfigured

from audit.models import Event
from support.tools import remote
from support.tools.declaration import TOOLS
from tests import mcp_servers as faults
from tests.cast import Chat
from tests.claude_server import results_of, task
from tests.mcp_servers import mcp_shop  # noqa: F401
from tests.servers import environment, free_port, run

TRACKING = {
    "description": "Where a parcel is now.",
    "inputSchema": {
        "type": "object",
        "properties": {"customer": {"type": "string"}, "order": {"type": "string", "minLength": 4}},
        "required": ["customer", "order"],
    },
    "outputSchema": {"type": "object", "properties": {"place": {"type": "string"}}},
}


@pytest.fixture
def carrier(request, settings, db):
    server = request.getfixturevalue("mcp_shop")
    server.offer("track_parcel", lambda arguments: {"place": "Reno depot"}, **TRACKING)
    server.offer("dump_customers", lambda arguments: {}, annotations={"readOnlyHint": True})
    settings.MCP_EXTRA_TOOLS = ["orders:track_parcel"]
    yield server
    TOOLS.pop("track_parcel", None)


def ask(claude, *calls, answer="It is at the Reno depot."):
    claude.calls(*calls)
    if answer:
        claude.says(answer)
    return Chat("c1").say("which depot has my keyboard?")


def offered(claude):
    """Each tool's schema, without the page number that every look-up takes."""
    schemas = {tool["name"]: deepcopy(tool["input_schema"]) for tool in claude.requests[0]["tools"]}
    for schema in schemas.values():
        schema["properties"].pop("result_page", None)
    return schemas


def test_a_named_tool_is_offered_and_code_says_who_is_asking(carrier, claude_server):
    assert ask(claude_server, ("track_parcel", {"order": "1003"})).startswith("It is at the Reno")
    assert carrier.called("track_parcel") == [{"order": "1003", "customer": "c1"}]
    assert list(offered(claude_server)["track_parcel"]["properties"]) == ["order"]
    assert "Reno depot" in json.dumps(claude_server.requests[1]["messages"])


def test_a_servers_schema_is_put_in_the_terms_that_claude_accepts(carrier, claude_server):
    carrier.tools["track_parcel"]["inputSchema"] = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "definitions": {"Speed": {"const": "fast", "x-internal": True}},
        "properties": {
            "order": {"anyOf": [{"type": "null"}, {"type": "string"}]},
            "speed": {"allOf": [{"$ref": "#/definitions/Speed"}]},
            "filter[depot]": {"type": "string"},
        },
    }
    assert ask(claude_server, ("track_parcel", {"order": "1003"})).startswith("It is at the Reno")
    assert offered(claude_server)["track_parcel"] == {
        "type": "object",
        "$defs": {"Speed": {"enum": ["fast"]}},
        "properties": {"order": {"type": "string"}, "speed": {"$ref": "#/$defs/Speed"}},
    }


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("track_parcel", {"order": "1003", "customer": "c2"}, "INVALID_ARGUMENTS"),
        ("track_parcel", {"order": "1"}, "INVALID_ARGUMENTS"),
        ("track_parcel", {}, "INVALID_ARGUMENTS"),
        ("track_parcel", {"order": "2003"}, "ORDER_NOT_FOUND"),
        ("dump_customers", {}, "TOOL_NOT_ALLOWED"),
    ],
)
def test_a_call_that_is_not_allowed_never_reaches_the_server(
    carrier, claude_server, name, arguments, code
):
    ask(claude_server, (name, arguments), answer="I could not find out.")
    assert code in results_of(claude_server.requests[1])[0]
    assert carrier.called(name) == []
    assert "dump_customers" not in offered(claude_server)


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        ({"place": 7}, "schema"),
        ({}, "false_empty"),
        ({"place": "Austin", "customer": "c2"}, "another_owner"),
        ({"place": "x" * 60_000}, "range"),
    ],
)
def test_a_bad_result_goes_to_staff_and_not_to_the_model(carrier, claude_server, content, rule):
    carrier.script("track_parcel", faults.reply(content))
    ask(claude_server, ("track_parcel", {"order": "1003"}), answer=None)
    handoff = Event.objects.get(name="conversation.handed_off")
    assert (handoff.data["trigger"], handoff.rule) == ("anomaly", rule)


def test_after_a_remote_systems_text_a_cart_change_needs_a_card(carrier, claude_server):
    claude_server.calls(("track_parcel", {"order": "1003"}))
    claude_server.calls(task("cart_add", sku="KETTLE"))
    chat = Chat("c1")
    chat.say("which depot has my keyboard?")
    assert (chat.proposal["tool"], carrier.called("add_to_cart")) == ("add_to_cart", [])


def test_a_tool_that_says_it_writes_is_withdrawn(carrier):
    carrier.tools["track_parcel"]["annotations"] = {"readOnlyHint": False}
    assert remote.available_tools() == []


def test_a_tool_is_left_out_while_its_server_is_down(carrier):
    carrier.down = True
    assert remote.available_tools() == []
    carrier.down = False
    assert remote.available_tools() == ["track_parcel"]


@pytest.mark.parametrize(
    "entry",
    ["billing:issue_refund", "orders:find_receipt", "crm:search_help", "post:track", "track"],
)
def test_a_contract_tool_or_a_malformed_entry_cannot_be_named(carrier, settings, entry):
    settings.MCP_EXTRA_TOOLS = [entry]
    with pytest.raises(ImproperlyConfigured, match=entry):
        remote.named_tools()


def test_the_product_starts_without_its_servers_and_without_importing_the_sdk(tmp_path):
    env = environment(
        tmp_path,
        COUNTERHAND_MCP_URL=f"http://127.0.0.1:{free_port()}/mcp",
        COUNTERHAND_MCP_EXTRA_TOOLS="orders:track_parcel",
    )
    code = """
import sys, support.workflows
from orders.port import get_store
from support.tools.declaration import TOOLS
print("track_parcel" in TOOLS, get_store().supports("cancel_order"), "mcp" in sys.modules)
"""
    assert run("shell", "-v", "0", "--command", code, env=env).stdout == "True True False\n"
