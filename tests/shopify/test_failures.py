"""The ways to fail that are Shopify's own. None of them reads as "you have no orders"."""

import pytest
from django import db

from escalations.models import Escalation
from orders.port import get_store
from orders.stores.shopify import connection
from support.models import Action, Conversation
from support.tools import gate
from tests.cast import Chat, days_ago
from tests.orders.store_calls import CANCEL, do, refusal_of
from tests.shopify.server import Raw, ShopifyServer, errors, store_on, throttled

ALWAYS = 6  # the reader and then the workflow each try three times
DENIALS = ("can't see any orders", "can't find")


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(gate, "RETRY_WAITS", [0, 0])


def handoff():
    case = Escalation.objects.get()
    return case.trigger, case.package["rule"]


def emptied(run):
    answer = run()
    answer["data"]["customer"]["orders"]["nodes"] = []
    return answer


def nulled(run):
    return {"data": {"customer": None}} | errors(
        "INTERNAL_SERVER_ERROR", path=["customer", "orders"]
    )


@pytest.mark.parametrize(
    ("fault", "trigger", "rule"),
    [
        (throttled(60), "tool_failure", "SHOPIFY_THROTTLED"),
        (Raw(429, headers=[("Retry-After", "60.0")]), "tool_failure", "SHOPIFY_THROTTLED"),
        (errors("INTERNAL_SERVER_ERROR"), "tool_failure", "STORE_UNAVAILABLE"),
        (nulled, "tool_failure", "STORE_UNAVAILABLE"),
        (Raw(402), "tool_failure", "STORE_UNAVAILABLE"),
        (Raw(302, headers=[("Location", "/password")]), "tool_failure", "STORE_UNAVAILABLE"),
        (errors("MAX_COST_EXCEEDED"), "anomaly", "remote_error"),
        (Raw(200, "<html>"), "anomaly", "schema"),
        ({"errors": "Not Found"}, "anomaly", "schema"),
        ({"data": None}, "anomaly", "false_empty"),
        (emptied, "anomaly", "false_empty"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_failed_read_goes_to_staff_under_its_own_name(shopify, chat, fault, trigger, rule):
    shopify.script("RecentOrders", *[fault] * ALWAYS)
    said = chat.say("where is my order?")
    assert handoff() == (trigger, rule)
    assert "specialist" in said
    assert not any(denial in said for denial in DENIALS)


@pytest.mark.parametrize("fault", [throttled(0.01), Raw(429, headers=[("Retry-After", "0")])])
def test_a_short_throttle_is_waited_out_even_for_a_write(shopify, store, fault):
    shopify.script("Cancel", fault, fault)
    assert do(store, CANCEL).order == "1002"
    assert (shopify.received.count("Cancel"), shopify.ran) == (3, ["orderCancel"])


@pytest.mark.parametrize(
    ("operation", "fault", "rule"),
    [
        ("Cancel", throttled(60), "SHOPIFY_THROTTLED"),
        ("Cancel", errors("ACCESS_DENIED", path=["result"]), "SHOPIFY_ACCESS_DENIED"),
        ("SuggestRefund", None, "STORE_UNAVAILABLE"),
    ],
    ids=["throttled", "denied", "before it is sent"],
)
def test_a_write_that_was_never_run_has_failed_and_is_not_unknown(
    shopify, chat, operation, fault, rule
):
    chat.say("cancel order 1002")
    gates_own_quote = [lambda run: run()] if operation == "SuggestRefund" else []
    shopify.script(operation, *gates_own_quote, fault)
    assert "nothing was changed" in chat.confirm()
    assert (Action.objects.get().status, handoff()) == ("failed", ("tool_failure", rule))
    assert shopify.ran == []


def test_a_refused_look_up_does_not_make_a_write_that_happened_a_failure(shopify, chat):
    chat.say("the lamp in order 1005 arrived broken, I want a refund")
    shopify.script("FindRefund", throttled(60), throttled(60))
    assert "nothing was changed" not in chat.confirm()
    assert (Action.objects.get().status, shopify.ran) == ("unknown", ["refundCreate"])


class TestTokens:
    def test_one_is_kept_until_shortly_before_it_ends(self, shopify, store):
        shopify.token_seconds = connection.RENEW_EARLY
        store.get_customer("c1")
        shopify.token_seconds = 86399
        for _ in range(3):
            store.get_customer("c1")
        assert len(shopify.tokens) == 2

    def test_one_that_was_revoked_is_replaced_unnoticed(self, shopify, store):
        store.get_customer("c1")
        shopify.tokens.clear()
        assert do(store, CANCEL).order == "1002"

    def test_an_uninstalled_app_hands_off(self, shopify, chat):
        shopify.installed = False
        said = chat.say("where is my order?")
        assert handoff() == ("tool_failure", "SHOPIFY_UNAUTHORISED")
        assert not any(denial in said for denial in DENIALS)

    def test_an_older_apps_own_token_is_used_as_it_is(self, shopify, store, settings):
        shopify.tokens.append("shpat_old")
        settings.SHOPIFY_ACCESS_TOKEN, settings.SHOPIFY_CLIENT_ID = "shpat_old", ""
        assert store.get_customer("c1").name == "Ada Lane"
        shopify.tokens.clear()
        refusal = refusal_of(store.get_customer, "c1")
        assert (refusal.code, shopify.tokens) == ("SHOPIFY_UNAUTHORISED", [])


def test_a_missing_scope_is_named_to_staff(shopify, chat):
    shopify.shop.scopes.remove("write_returns")
    chat.say("where is my order?")
    assert handoff() == ("tool_failure", "SHOPIFY_ACCESS_DENIED")
    assert "read_returns" in Escalation.objects.get().package["detail"]


def test_partial_data_is_owned_up_to_and_degrades_the_conversation(shopify, chat):
    shopify.withheld.add("shippingAddress")
    assert "may be incomplete" in chat.say("where is order 1003?")
    assert "1Z1003" in chat.say("yes")
    assert Conversation.objects.get().degraded == "partial_data"


def test_an_order_with_more_lines_than_can_be_read_is_partial(shopify, store):
    for _ in range(250):
        shopify.shop.sales["1002"].add_line(shopify.shop.variants["LAMP"], 1)
    assert refusal_of(do, store, CANCEL).code == "PARTIAL_DATA"


class TestOldOrders:
    @pytest.fixture(autouse=True)
    def only_sixty_days(self, shopify):
        shopify.shop.scopes.remove("read_all_orders")
        for number, customer in [("900", "c1"), ("901", "c3")]:
            order = shopify.shop.open_order(number, customer, days_ago(61))
            order.add_line(shopify.shop.variants["LAMP"], 1)

    @pytest.mark.parametrize(
        ("customer", "text"), [("c1", "where is order 900?"), ("c3", "where is my order?")]
    )
    def test_the_agent_says_how_far_it_sees_and_offers_a_person(self, customer, text):
        chat = Chat(customer)
        assert "only see orders from the last 60 days" in chat.say(text)
        assert "Talk to a person" in chat.state["messages"][-1]["extra"]["choices"]

    def test_it_gives_away_nothing_about_other_peoples_orders(self, store):
        theirs, missing = (refusal_of(store.get_order, "c1", n).message for n in ("2001", "9999"))
        assert theirs == missing.replace("9999", "2001")
        assert refusal_of(store.get_order, "c2", "900").code == "ORDER_NOT_FOUND"

    def test_with_the_scope_they_are_read(self, shopify, store):
        shopify.shop.scopes.add("read_all_orders")
        assert [order.number for order in store.list_orders("c3", 5)] == ["901"]


def test_a_customer_with_another_address_than_was_asked_for_is_an_anomaly(shopify, store):
    shopify.shop.customerByIdentifier = lambda identifier: shopify.shop.people["c2"]
    assert refusal_of(store.find_customer, "ada@example.com").code == "another_owner"


def test_no_database_connection_is_held_while_shopify_answers(committed_shop):
    with ShopifyServer() as shopify, store_on(shopify):
        db.connection.ensure_connection()
        assert get_store().get_customer("c1").id == "c1"
        assert db.connection.connection is None
