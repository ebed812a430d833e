"""What every `Store` must do: the built-in one, and the MCP and Shopify ones against servers."""

import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import httpx2
import pytest

from audit.trail.events import SYSTEM
from orders import writes
from orders.errors import Category, Refusal
from orders.port import get_store
from orders.records import Address
from orders.stores.mcp import contract
from orders.stores.mcp.client import server_for
from orders.stores.shopify.catalogue import sync_catalogue
from support.policy.versions import change_policy
from support.tools.declaration import TOOLS, WriteTool
from tests.cast import AWAY, Chat, store_data, stored_order
from tests.mcp_servers import ServerProcess, whole_store_on
from tests.orders.store_calls import CANCEL, MUG, TERMS, do, refusal_of
from tests.shopify.server import ShopifyServer, store_on


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("mcp"), json.dumps(store_data())) as running:
        yield running


@pytest.fixture
def remote(process, db):  # tests without `db` would be sorted apart, and start a second process
    process.reset()
    with whole_store_on(process):
        yield process


@pytest.fixture
def shopify(db):
    with ShopifyServer() as server, store_on(server):
        sync_catalogue()
        yield server


STORES = {"builtin": "shop", "mcp": "remote", "shopify": "shopify"}
# Shopify keeps its cart, checkout and payment methods to itself.
whole_stores = pytest.mark.parametrize("store", ["builtin", "mcp"], indirect=True)


@pytest.fixture(params=STORES)
def store(request, db):
    request.getfixturevalue(STORES[request.param])
    return get_store()


@whole_stores
def test_it_supports_every_tool(store):
    store.get_customer("c1")
    assert [name for name in TOOLS if not store.supports(name)] == []


def test_a_customer_is_read_by_id_or_found_by_email(store):
    ada = store.get_customer("c1")
    assert (ada.name, ada.address.city) == ("Ada Lane", "Portland")
    assert store.find_customer("ADA@example.com") == ada
    assert store.find_customer("nobody@example.com") is None
    assert refusal_of(store.get_customer, "c9").code == "CUSTOMER_NOT_FOUND"


def test_orders_come_newest_first_up_to_the_limit(store):
    assert [order.number for order in store.list_orders("c1", 3)] == ["1002", "1003", "1001"]
    assert store.list_orders("c3", 3) == []
    assert store.get_order("c1", "#1001").total == Decimal("34.00")


def test_another_persons_order_is_refused_like_a_missing_one(store):
    theirs, missing = (refusal_of(store.get_order, "c1", number) for number in ("2001", "9999"))
    assert (theirs.code, theirs.category) == ("ORDER_NOT_FOUND", Category.BUSINESS)
    assert theirs.message == missing.message.replace("9999", "2001")


def test_products_are_read_by_id_by_sku_and_by_search(store):
    mug = store.get_product("stoneware-mug")
    assert store.products_with(["MUG-RED", "NONE"]) == [mug]
    assert store.products_with(["NONE"]) == []
    assert store.search_products("stoneware mug", Decimal(20), 1) == [mug]
    assert refusal_of(store.get_product, "none").code == "PRODUCT_NOT_FOUND"


@whole_stores
def test_a_cart_is_filled_discounted_and_bought(store):
    do(store, writes.AddToCart(sku="MUG-BLUE"))
    do(store, writes.AddToCart(sku="KETTLE"))
    do(store, writes.UpdateCartQuantity(sku="MUG-BLUE", quantity=4))
    do(store, writes.RemoveFromCart(sku="KETTLE"))
    do(store, writes.AddToWishlist(sku="LAMP"))
    assert store.find_coupon("c1", "NONE") is None
    do(store, writes.ApplyCoupon(code="welcome10"))
    receipt = do(store, writes.PlaceOrder(payment_method="visa", address=AWAY))
    assert store.get_order("c1", receipt.order).paid == Decimal("52.20")
    cart = store.get_cart("c1")
    assert (cart.lines, [wish.sku for wish in cart.wishlist]) == ([], ["LAMP"])


def test_an_unshipped_order_is_redirected(store):
    do(store, writes.ChangeShippingAddress(order="1002", address=AWAY))
    assert store.get_order("c1", "1002").address == Address(**AWAY)


@whole_stores
def test_an_unshipped_order_is_changed(store):
    do(
        store,
        writes.ChangeOrderItems(order="1002", items=[{"line": 1, "new_sku": "SHIRT-WHITE-M"}]),
    )
    do(store, writes.ChangePaymentMethod(order="1002", payment_method="mastercard"))
    order = store.get_order("c1", "1002")
    assert order.lines[0].sku == "SHIRT-WHITE-M"
    assert (order.payments[-1].method, order.payments[-1].amount) == (
        "mastercard",
        Decimal("42.50"),
    )


@whole_stores
def test_delivered_items_are_returned_and_exchanged(store):
    back = do(store, writes.InitiateReturn(order="1001", items=[MUG], reason="changed_mind"))
    items = [MUG | {"new_sku": "MUG-SAND"}]
    swap = writes.ExchangeItems(order="1001", items=items, reason="poor_fit", payment_method="visa")
    codes = {back.return_code: False, do(store, swap).return_code: True}
    assert {each.code: each.exchange for each in store.get_order("c1", "1001").returns} == codes


@whole_stores
def test_an_account_is_updated(store):
    do(store, writes.UpdateAccount(phone="+1 503 555 0100"))
    ada = store.get_customer("c1")
    assert (ada.name, ada.phone) == ("Ada Lane", "+1 503 555 0100")


def test_a_key_performs_once_and_finds_its_receipt(store):
    write = writes.IssueRefund(order="1001", items=[MUG], reason="damaged")
    quote = store.quote("c1", write, TERMS)
    assert (store.find_receipt("key-1"), store.get_order("c1", "1001").refunded) == (None, 0)
    first, again = (store.perform("c1", write, TERMS, quote, "key-1") for _ in range(2))
    assert first == again == store.find_receipt("key-1")
    assert store.get_order("c1", "1001").refunded == Decimal("14.50")


def test_a_quote_that_is_not_the_stores_own_changes_nothing(store):
    quote = store.quote("c1", CANCEL, TERMS)
    more = quote.refunds[0].model_copy(update={"amount": Decimal("400.00")})
    padded = quote.model_copy(update={"refunds": [more]})
    refusal = refusal_of(store.perform, "c1", CANCEL, TERMS, padded, "key-1")
    assert (refusal.code, refusal.is_fault) == ("QUOTE_CHANGED", False)
    assert (store.get_order("c1", "1002").status, store.find_receipt("key-1")) == ("paid", None)


def test_terms_lift_the_return_window_and_no_other_rule(store):
    lifted = writes.Terms(return_window_days=30, waive_window=True, allow_flagged=True)
    late = writes.InitiateReturn(order="1006", items=[MUG], reason="changed_mind")
    quote = store.quote("c1", late, lifted)
    assert refusal_of(store.perform, "c1", late, TERMS, quote, "a").code == "RETURN_WINDOW_EXPIRED"
    assert refusal_of(store.perform, "c2", late, lifted, quote, "b").code == "ORDER_NOT_FOUND"
    assert store.perform("c1", late, lifted, quote, "c").return_code
    assert refusal_of(store.perform, "c1", late, lifted, quote, "d").code == "ALREADY_COMPENSATED"


def test_a_call_past_its_deadline_is_a_transient_fault(store):
    with pytest.raises(Refusal) as caught, store.deadline(-1):
        store.get_order("c1", "1001")
    assert caught.value.retryable
    assert store.get_order("c1", "1001").number == "1001"


def test_a_customer_tracks_cancels_and_is_refunded_in_the_chat(store):
    change_policy(actor=SYSTEM, mode="full")
    chat = Chat("c1")
    assert "1Z1003" in chat.say("where is order 1003?")
    chat.say("cancel order 1002")
    assert "Order 1002 is cancelled" in chat.confirm()
    chat.say("the lamp in order 1005 arrived broken, I want a refund")
    assert "$30.00" in chat.confirm()
    refunded = [stored_order(number).refunded for number in ("1002", "1005")]
    assert refunded == [Decimal("44.50"), Decimal("30.00")]


class TestTheServerProcess:
    def test_it_lists_one_tool_for_each_write_that_the_agent_has(self, remote):
        listed = server_for("orders").list_tools(10)
        writing = {name for name, tool in listed.items() if not tool.annotations.read_only_hint}
        assert writing == {name for name, tool in TOOLS.items() if isinstance(tool, WriteTool)}

    @pytest.mark.parametrize(
        ("header", "status"),
        [("", 401), ("Bearer ch_none", 401), ("Basic {shop}", 401), ("Bearer {agent}", 403)],
    )
    def test_only_a_shop_token_gets_in(self, remote, header, status):
        header = header.format(shop=remote.token, agent=remote.agent_token)
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        response = httpx2.post(remote.url, json=request, headers={"Authorization": header})
        assert (response.status_code, list(response.json())) == (status, ["detail"])

    def test_a_web_page_does_not_get_in_even_with_a_token(self, remote):
        headers = {"Authorization": f"Bearer {remote.token}", "Origin": "https://page.example"}
        assert httpx2.post(remote.url, json={}, headers=headers).status_code == 403

    def test_an_unknown_tool_is_an_error_of_the_protocol(self, remote):
        refusal = refusal_of(server_for("orders").call, "delete_account", {}, 10)
        assert "no such tool" in refusal.message

    def test_a_revoked_token_stops_working_at_once_and_is_a_transient_fault(self, remote):
        store = get_store()
        store.get_customer("c1")
        remote.sql("DELETE FROM config_token")
        refusal = refusal_of(store.get_customer, "c1")
        assert refusal.retryable
        assert "refused the token (HTTP 401)" in refusal.message

    @pytest.mark.parametrize(
        ("change", "code"),
        [
            ({"terms": {"return_window_days": 10**9}}, "INVALID_ARGUMENTS"),
            ({"key": ""}, "INVALID_ARGUMENTS"),
            ({"write": {"order": "1002", "customer": "c2"}}, "INVALID_ARGUMENTS"),
            ({"customer": "c9"}, "CUSTOMER_NOT_FOUND"),
        ],
    )
    def test_a_bad_write_gets_a_structured_refusal(self, remote, change, code):
        quote = get_store().quote("c1", CANCEL, TERMS)
        good = contract.operation_for(CANCEL).arguments(
            customer="c1", write=CANCEL, terms=TERMS, quote=quote, key="a"
        )
        reply = server_for("orders").call("cancel_order", good.model_dump(mode="json") | change, 10)
        assert (reply.is_error, reply.structured_content) == (True, None)
        assert json.loads(reply.content[0].text)["error"]["code"] == code
        assert stored_order("1002").status == "paid"

    def test_its_trail_says_which_account_asked_for_a_write(self, remote):
        do(get_store(), CANCEL, "key-1")
        [(data,)] = remote.sql("SELECT data FROM audit_event WHERE name = 'mcp.write_requested'")
        asked = {"summary": "shop", "key": "key-1", "terms": TERMS.model_dump(mode="json")}
        assert asked.items() <= json.loads(data).items()

    def test_one_key_sent_from_many_threads_refunds_once(self, remote):
        write = writes.IssueRefund(order="1001", items=[MUG], reason="damaged")
        arguments = "c1", write, TERMS, get_store().quote("c1", write, TERMS), "key-1"
        with ThreadPoolExecutor(8) as pool:
            receipts = list(pool.map(lambda _: get_store().perform(*arguments), range(8)))
        assert {receipt.order for receipt in receipts} == {"1001"}
        assert stored_order("1001").refunded == Decimal("14.50")
