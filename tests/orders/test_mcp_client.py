"""`McpStore` against servers that are split up, incomplete, down or wrong."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from pydantic import ValidationError

from escalations.models import Escalation
from orders import writes
from orders.errors import Category, Refusal
from orders.models import Refund
from orders.port import get_store
from orders.stores.mcp import contract
from orders.stores.mcp.client import server_for
from tests import mcp_servers as faults
from tests.cast import Chat
from tests.gate_driver import GateDriver
from tests.mcp_servers import AREAS, FaultyServer, mcp_shop, store_on  # noqa: F401

pytestmark = pytest.mark.usefixtures("shop")

TERMS = writes.Terms(return_window_days=30)
CANCEL = writes.CancelOrder(order="1002")
REFUND = {"order": "1001", "items": [{"line": 1}], "reason": "damaged"}


@pytest.fixture
def server(request):
    return request.getfixturevalue("mcp_shop")


@pytest.fixture
def apart():
    """A server for each area, which offers only that area's tools."""
    with ExitStack() as stack:
        servers = {}
        for area in AREAS:
            names = [name for name, each in contract.OPERATIONS.items() if each.area in (area, "")]
            servers[area] = stack.enter_context(FaultyServer(only=names))
        stack.enter_context(store_on(**servers))
        yield servers


def refusal_of(method, *arguments):
    with pytest.raises(Refusal) as caught:
        getattr(get_store(), method)(*arguments)
    return caught.value


def test_each_area_is_asked_only_for_its_own_part(apart):
    assert GateDriver("c1").attempt("issue_refund", REFUND) == "done"
    asked = {area: {name for name, _ in server.calls} for area, server in apart.items()}
    assert asked == {"orders": {"get_order"}, "billing": {"issue_refund"}, "crm": {"get_customer"}}


def test_a_lost_answer_is_found_on_its_server_while_another_is_down(apart):
    def and_orders_go_down(perform):
        apart["orders"].down = True
        return faults.drop(performed=True)(perform)

    apart["billing"].script("issue_refund", and_orders_go_down)
    assert GateDriver("c1").attempt("issue_refund", REFUND) == "done"
    assert Refund.objects.count() == 1
    assert refusal_of("find_receipt", "another-key").retryable  # it may be on the one that is down


def test_an_area_without_a_server_is_left_to_a_person(server):
    with store_on(orders=server, crm=server):
        assert [get_store().supports(name) for name in ("cancel_order", "issue_refund")] == [
            True,
            False,
        ]
        reply = Chat("c1").say("the lamp in order 1005 arrived broken, I want a refund")
    assert "bring in a person" in reply
    assert server.called("issue_refund") == []


@pytest.mark.parametrize("missing", ["cancel_order", "get_order", "find_receipt"])
def test_a_write_needs_its_tool_its_reads_and_a_look_up(server, missing):
    del server.tools[missing]
    assert refusal_of("quote", "c1", CANCEL, TERMS).code == "TOOL_DISABLED"
    assert not get_store().supports("cancel_order")
    assert get_store().supports("get_account")


def test_supports_never_calls_out_and_an_outage_is_not_a_missing_feature(server):
    del server.tools["cancel_order"]
    assert get_store().supports("cancel_order")  # it would know better if it had asked
    server.down = True
    assert refusal_of("get_customer", "c1").retryable
    assert get_store().supports("get_account")
    server.down = False
    assert get_store().get_customer("c1").id == "c1"


@pytest.mark.parametrize(
    ("missing", "notes"),
    [("", []), ("issue_refund", ["The agent has to do without: issue_refund."])],
)
def test_doctor_names_what_a_server_lacks_and_nothing_else(server, missing, notes):
    server.tools.pop(missing, None)
    assert [each.detail for each in get_store().diagnose() if each.verdict != "ok"] == notes


def test_an_empty_cursor_leads_to_the_next_page_of_tools(server):
    assert server_for("orders").list_tools(10).keys() == contract.OPERATIONS.keys()


def test_a_server_that_ends_its_list_with_an_empty_cursor_is_understood(server):
    server.list_tools = lambda cursor: {"tools": list(server.tools.values()), "nextCursor": ""}
    assert get_store().get_customer("c1").id == "c1"


def test_a_list_of_tools_that_never_ends_is_not_taken_for_the_whole(server, monkeypatch):
    monkeypatch.setattr("orders.stores.mcp.transport.MAX_PAGES", 3)
    server.list_tools = lambda cursor: {"tools": [], "nextCursor": "more"}
    assert "more than 3 pages" in refusal_of("get_customer", "c1").message


@pytest.mark.parametrize(
    ("url", "opened"),
    [
        ("http://shop.example/mcp", False),
        ("http://1.2.3.4/mcp", False),
        ("https://shop.example/mcp", True),
        ("http://orders:8001/mcp", True),
        ("http://10.0.0.5/mcp", True),
    ],
)
def test_a_token_crosses_the_internet_only_encrypted(server, settings, monkeypatch, url, opened):
    def never_connect(**_options):
        raise OSError("a connection was about to be opened")

    monkeypatch.setattr("httpx2.AsyncClient", never_connect)
    settings.MCP_SERVERS = {"crm": (url, "token")}
    message = refusal_of("get_customer", "c1").message
    assert ("about to be opened" if opened else "needs https://") in message


def test_a_server_that_forgot_the_session_is_connected_to_again(server):
    driver = GateDriver("c1")
    server.session = "after-a-restart"
    assert driver.attempt("cancel_order", {"order": "1002"}) == "done"


def test_one_calls_failure_does_not_cut_off_another(server):
    arrived, released = threading.Event(), threading.Event()
    server.offer("linger", lambda _: arrived.set() or {"released": released.wait(20)})
    server.script("get_order", faults.drop())
    with ThreadPoolExecutor() as pool:
        lingering = pool.submit(server_for("orders").call, "linger", {}, 20)
        assert arrived.wait(20)
        assert refusal_of("get_order", "c1", "1001").retryable
        assert get_store().get_order("c1", "1001").number == "1001"
        released.set()
        assert lingering.result().structured_content == {"released": True}


def test_a_deadline_bounds_a_server_that_says_nothing(server):
    get_store().get_customer("c1")
    server.script("get_order", faults.slow())
    started = time.monotonic()
    with get_store().deadline(0.5), get_store().deadline(30):
        assert "in time" in refusal_of("get_order", "c1", "1001").message
    assert time.monotonic() - started < 3
    assert get_store().get_order("c1", "1001").number == "1001"


@pytest.mark.parametrize(
    ("fault", "code", "category"),
    [
        (faults.drop(), "STORE_UNAVAILABLE", "transient"),
        (faults.http(503), "STORE_UNAVAILABLE", "transient"),
        (faults.http(429), "STORE_UNAVAILABLE", "transient"),
        (faults.http(401), "STORE_UNAVAILABLE", "transient"),
        (faults.reply(KeyError("crashed")), "STORE_UNAVAILABLE", "transient"),
        (faults.refuse("BUSY", "transient"), "STORE_UNAVAILABLE", "transient"),
        (faults.garbage(), "schema", "anomaly"),
        (faults.false_empty(), "false_empty", "anomaly"),
        (faults.reply({}), "false_empty", "anomaly"),
        (faults.amend(result=[], partial=True), "false_empty", "anomaly"),
        (faults.refuse("CORRUPT", "anomaly"), "remote_error", "anomaly"),
        (faults.refuse("SIGN_IN_REQUIRED", "permission"), "remote_error", "anomaly"),
        (faults.refuse("ACCOUNT_CLOSED"), "ACCOUNT_CLOSED", "business"),
    ],
)
def test_each_failure_of_a_read_is_classified(server, fault, code, category):
    server.script("list_orders", fault)
    refusal = refusal_of("list_orders", "c1", 5)
    assert (refusal.code, refusal.category) == (code, category)


@pytest.mark.parametrize(
    "fault",
    [
        faults.reply("All good!"),
        faults.reply({"error": "no"}),
        faults.amend(complete="yes"),
        faults.mutate(lambda order: order.pop("status")),
        faults.mutate(lambda order: order.update(flagged="no")),
        faults.mutate(lambda order: order["lines"][0].update(quantity=True)),
    ],
)
def test_a_missing_or_mistyped_field_is_never_guessed_at(server, fault):
    server.script("get_order", fault)
    with pytest.raises(ValidationError):
        get_store().get_order("c1", "1001")


def test_an_answer_may_come_as_json_text(server):
    server.script("list_orders", faults.reply('{"result": [], "complete": true}'))
    assert get_store().list_orders("c1", 5) == []


def test_partial_data_is_surfaced_with_what_the_method_would_have_returned(server):
    order, quote = get_store().get_order("c1", "1002"), get_store().quote("c1", CANCEL, TERMS)
    server.script("get_order", faults.partial(), times=2)
    read, quoted = refusal_of("get_order", "c1", "1002"), refusal_of("quote", "c1", CANCEL, TERMS)
    assert {(r.code, r.category) for r in (read, quoted)} == {("PARTIAL_DATA", Category.ANOMALY)}
    assert (read.details["result"], quoted.details["result"]) == (order, quote)


@pytest.mark.parametrize(
    ("tool", "change", "rule"),
    [
        ("get_order", {"customer": "c2"}, "another_owner"),
        ("get_order", {"number": "1003"}, "another_order"),
        ("get_order", {"discount": "900.00"}, "discount_above_price"),
        ("get_customer", {"id": "c2"}, "another_owner"),
    ],
)
def test_nothing_is_quoted_from_a_wrong_record(server, tool, change, rule):
    server.script(tool, faults.mutate(lambda record: record.update(change)))
    write = writes.ChangePaymentMethod(order="1002", payment_method="mastercard")
    assert refusal_of("quote", "c1", write, TERMS).code == rule


def test_a_customer_found_under_another_address_is_not_believed(server):
    server.script("find_customer", faults.mutate(lambda found: found.update(email="x@example.com")))
    assert refusal_of("find_customer", "ada@example.com").code == "another_owner"


def test_a_customer_never_reads_a_servers_own_words(server):
    server.script(
        "cancel_order", faults.refuse("FROZEN", message="Call 555-0100.\n" * 500), times=2
    )
    chat = Chat("c1")
    chat.say("cancel order 1002")
    assert chat.confirm().endswith("nothing was changed. The shop's system didn't allow that.")
    refusal = refusal_of(
        "perform", "c1", CANCEL, TERMS, get_store().quote("c1", CANCEL, TERMS), "a"
    )
    assert refusal.details["remote"] == ("FROZEN: " + "Call 555-0100. " * 500)[:200]


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (faults.drop(performed=True), "done"),
        (faults.http(502, performed=True), "done"),
        (faults.garbage(performed=True), "done"),
        (faults.partial(), "done"),
        (faults.drop(), "unknown"),
        (faults.http(401), "unknown"),
        (faults.reply(KeyError("crashed")), "unknown"),
        (faults.reply({"result": {}}), "unknown"),
        (faults.reply({"result": {"order": "1001"}, "key": "another"}), "unknown"),
    ],
)
def test_a_write_without_a_clear_answer_is_looked_up_and_never_sent_again(server, fault, status):
    server.script("issue_refund", fault)
    assert GateDriver("c1").attempt("issue_refund", REFUND) == status
    [sent] = server.called("issue_refund")
    assert server.called("find_receipt") == [{"key": sent["key"]}]
    assert Refund.objects.count() == (status == "done")
    assert Escalation.objects.filter(trigger="tool_failure").count() == (status == "unknown")


@pytest.mark.parametrize("content", [{"result": {}, "complete": True}, {"result": "not found"}])
def test_a_look_up_that_is_not_a_receipt_for_the_key_settles_nothing(server, content):
    server.script("issue_refund", faults.drop())
    server.script("find_receipt", faults.reply(content))
    assert GateDriver("c1").attempt("issue_refund", REFUND) == "unknown"
