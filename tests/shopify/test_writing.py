"""Cancelling, redirecting, returning and refunding, and what each leaves in Shopify."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from functools import partial
from random import Random

import pytest
from django.db import connections
from django.utils import timezone

from audit.trail.reconciliation import reconcile
from escalations.models import Escalation, StaffTask
from escalations.queue import decisions
from escalations.queue.staff_tasks import finish_task
from escalations.staff.roles import ensure_account
from orders import writes
from orders.errors import Refusal
from orders.models import Transfer
from orders.port import get_store
from orders.stores.shopify.models import ShopifyWrite
from orders.stores.shopify.tasks import recheck_refunds as run_periodic_job
from support.agent.worker import work_on
from support.conversations.sweeper import follow_up
from support.models import Action
from tests.cast import AWAY, Chat, days_ago
from tests.gate_driver import GateDriver
from tests.orders.store_calls import CANCEL, MUG, TERMS, do, refusal_of
from tests.shopify.order import amount_of
from tests.shopify.server import ShopifyServer, store_on
from tests.stripe_server import StripeServer

BROKEN_MUG = writes.IssueRefund(order="1001", items=[MUG], reason="damaged")


def last_words(chat):
    return chat.state["messages"][-1]["text"]


def delivered(shopify, number="5001", **options):
    """Two lamps at 30.00, 10.00 off and 2.00 tax each, and a kettle at full price."""
    order = shopify.shop.open_order(number, "c1", days_ago(9), shipping="5.00", **options)
    order.add_line(shopify.shop.variants["LAMP"], 2, discount="10.00", tax="2.00")
    order.add_line(shopify.shop.variants["KETTLE"], 1)
    order.ship(days_ago(8), delivered=days_ago(6))
    return order


def refund(*lines, **more):
    items = [{"line": line, "quantity": quantity} for line, quantity in lines]
    return writes.IssueRefund(order="5001", items=items, reason="damaged", **more)


class TestRefunds:
    def test_the_amount_is_shopifys_and_not_a_share_of_the_total(self, shopify, store):
        order = delivered(shopify)
        order.pay()
        quotes = [store.quote("c1", refund((line, 1)), TERMS) for line in (1, 2)]
        assert [(q.refunded, q.items[0].value) for q in quotes] == [(22, 22), (30, 30)]
        do(store, refund((2, 1), amount="30.00"))
        assert (order.refunded, order.refunds[0]["unexplained"]) == (30, 0)
        assert refusal_of(do, store, refund((2, 1))).code == "ALREADY_COMPENSATED"
        too_much = refusal_of(do, store, refund((1, 1), amount="22.01"))
        assert (too_much.code, too_much.details["limit"]) == ("AMOUNT_EXCEEDS_PAID", 22)

    def test_the_whole_order_can_take_its_shipping_along(self, shopify, store):
        order = delivered(shopify)
        order.pay()
        assert store.quote("c1", refund((1, 2), (2, 1)), TERMS).refunded == 74
        do(store, refund((1, 2), (2, 1), amount="79.00"))
        assert (order.refunded, order.shipping_refunded) == (79, True)

    @pytest.mark.parametrize("lines", [[], [(2, 1)]], ids=["no item", "one item"])
    def test_a_lower_amount_is_drawn_from_the_payments_that_shopify_picks(
        self, shopify, store, lines
    ):
        order = delivered(shopify)
        gift, card = order.pay("10.00", gateway="gift_card"), order.pay("69.00")
        do(store, refund(*lines, amount="12.50"))
        moved = [
            (t["parentTransaction"], amount_of(t["amountSet"])) for t in order.transactions[2:]
        ]
        assert moved == [(gift, 10), (card, Decimal("2.50"))]

    def test_a_refund_made_in_shopify_meanwhile_stops_ours(self, shopify, store):
        quote, order = store.quote("c1", BROKEN_MUG, TERMS), shopify.shop.sales["1001"]
        order.refund([], [(order.transactions[0], "25.00")])
        refusal = refusal_of(store.perform, "c1", BROKEN_MUG, TERMS, quote, "a")
        assert (refusal.code, shopify.ran) == ("QUOTE_CHANGED", [])

    def test_what_shopify_would_only_write_down_is_left_to_staff(self, shopify, store):
        delivered(shopify).pay(gateway="bank_deposit")
        assert refusal_of(do, store, refund((1, 1))).code == "REFUND_BY_HAND"
        shopify.shop.sales["1002"].transactions[0]["manualPaymentGateway"] = True
        assert refusal_of(do, store, CANCEL).code == "REFUND_BY_HAND"
        shopify.shop.sales["1001"].lineItems[0]["isGiftCard"] = True
        assert refusal_of(do, store, BROKEN_MUG).code == "REFUND_BY_HAND"
        assert shopify.ran == []

    def test_stripe_is_never_called_even_when_it_took_the_payment(self, shopify, store, settings):
        shopify.shop.sales["1001"].transactions[0]["gateway"] = "stripe"
        with StripeServer() as stripe:
            settings.STRIPE_KEY, settings.STRIPE_URL = stripe.key, stripe.url
            do(store, BROKEN_MUG)
        assert (stripe.answers, Transfer.objects.count(), shopify.ran) == ({}, 0, ["refundCreate"])

    @pytest.mark.parametrize(("rate", "status"), [("0.01", "done"), ("3", "suspended")])
    def test_the_limits_are_in_the_shops_currency(self, shopify, rate, status):
        order = shopify.shop.open_order("5001", "c1", days_ago(9), currency="SEK", rate=rate)
        order.add_line(shopify.shop.variants["LAMP"], 1, price=Decimal(45) / Decimal(rate) + 15)
        order.ship(days_ago(8), delivered=days_ago(6))
        paid = amount_of(order.pay()["amountSet"])
        assert (paid > 50) == (status == "done")
        assert GateDriver("c1").attempt("issue_refund", refund((1, 1)), approved=False) == status
        assert Action.objects.get().amount == paid * Decimal(rate)
        assert order.refunded == (paid if status == "done" else 0)
        reconcile()

    def test_staff_lower_a_refund_in_the_currency_that_it_is_paid_in(self, shopify):
        order = delivered(shopify, currency="GBP", rate=2)
        order.pay()
        assert (
            GateDriver("c1").attempt("issue_refund", refund((2, 1)), approved=False) == "suspended"
        )
        case, staff = Escalation.objects.get(), ensure_account("supervisor", "supervisor")
        assert "$60.00. The limit is $50.00" in case.package["detail"]
        approve = partial(
            decisions.approve, case=case, staff=staff, seen=case.conversation.last_seq
        )
        assert refusal_of(lambda: approve(amount=Decimal(31))).code == "NOT_LOWER"
        approve(amount=Decimal(20))
        assert "approved £20.00 of the £30.00" in case.conversation.messages.last().text
        work_on(case.conversation_id)
        assert (order.refunded, Action.objects.get(status="done").amount) == (20, 40)

    @pytest.mark.parametrize("request_", ["cancel order 1002", "the lamp in order 1005 is broken"])
    @pytest.mark.parametrize("fate", ["SUCCESS", "FAILURE"])
    def test_a_pending_refund_is_followed_to_its_end(self, shopify, chat, request_, fate):
        shopify.shop.refund_status = "PENDING"
        chat.say(request_)
        assert "isn't complete yet" in chat.confirm()
        follow_up()
        action = Action.objects.get()
        assert action.status == "requested"
        shopify.shop.sales[action.order].transactions[-1]["status"] = fate
        follow_up()
        follow_up()
        action.refresh_from_db()
        if fate == "SUCCESS":
            assert (action.status, StaffTask.objects.count()) == ("done", 0)
            assert "has been paid" in last_words(chat)
        else:
            assert (action.status, StaffTask.objects.get().kind) == ("requested", "pay_refund")
            assert str(chat.state["messages"]).count("hasn't gone through") == 1
        assert len(shopify.ran) == 1

    @pytest.mark.parametrize("request_", ["cancel order 1002", "the lamp in order 1005 is broken"])
    def test_a_refund_that_fails_weeks_after_it_succeeded_opens_a_task(
        self, shopify, chat, request_
    ):
        chat.say(request_)
        assert "has been refunded" in chat.confirm()
        for status, tasks in [("SUCCESS", 0), ("FAILURE", 1), ("FAILURE", 1)]:
            shopify.shop.sales[Action.objects.get().order].transactions[-1]["status"] = status
            ShopifyWrite.objects.update(sent_at=days_ago(29), checked_at=days_ago(2))
            run_periodic_job()
            assert StaffTask.objects.filter(kind="pay_refund").count() == tasks
        assert str(chat.state["messages"]).count("hasn't gone through") == 1
        finish_task(task=StaffTask.objects.get(), staff=ensure_account("sam", "agent"))
        assert "has been paid" in last_words(chat)

    @pytest.mark.parametrize(("days", "looks"), [(29, 1), (40, 0)])
    def test_a_paid_refund_is_looked_at_once_a_day_while_it_can_fail(
        self, shopify, store, days, looks
    ):
        do(store, BROKEN_MUG, "a")
        ShopifyWrite.objects.update(sent_at=days_ago(days), checked_at=days_ago(2))
        shopify.received.clear()
        run_periodic_job()
        run_periodic_job()
        assert shopify.received == ["FindRefund"] * looks

    def test_a_refund_that_the_gateway_turns_down_is_not_called_paid(self, shopify, chat):
        shopify.shop.refund_status = "FAILURE"
        chat.say("the lamp in order 1005 arrived broken, I want a refund")
        assert "Our team will pay it" in chat.confirm()
        assert StaffTask.objects.get().kind == "pay_refund"

    def test_an_old_pending_refund_is_asked_about_less_often(self, shopify, store):
        shopify.shop.refund_status = "PENDING"
        do(store, BROKEN_MUG, "a")
        ShopifyWrite.objects.update(sent_at=days_ago(2), checked_at=days_ago(1))
        shopify.received.clear()
        assert [store.find_receipt("a").pending for _ in range(3)] == [True] * 3
        assert shopify.received == ["FindRefund"]


class TestCancelling:
    def test_it_is_done_only_once_its_job_is(self, shopify, chat, short_wait):
        shopify.shop.jobs = "wait"
        chat.say("cancel order 1002")
        assert "cancelled" not in chat.confirm()
        assert (Action.objects.get().status, chat.state["control"]) == ("unknown", "waiting")
        shopify.shop.jobs = "succeed"
        follow_up()
        assert "Order 1002 is cancelled. $44.50 has been refunded" in last_words(chat)
        assert (shopify.ran, shopify.shop.sales["1002"].refunded) == (["orderCancel"], 44.5)

    def test_a_job_that_fails_is_a_refusal(self, shopify, chat):
        shopify.shop.jobs = "fail"
        chat.say("cancel order 1002")
        said = chat.confirm()
        assert "nothing was changed" in said
        assert "restock" not in said
        assert (Action.objects.get().status, Escalation.objects.count()) == ("failed", 0)

    def test_someone_elses_cancellation_is_not_taken_for_ours(self, shopify, store):
        shopify.script("Cancel", None)
        assert not refusal_of(do, store, CANCEL, "a").changed_nothing
        order = shopify.shop.sales["1002"]
        order.cancelledAt, order.cancellation = days_ago(0), {"staffNote": "Fraud"}
        ShopifyWrite.objects.update(
            sent_at=timezone.now() - timedelta(hours=1), checked_at=days_ago(1)
        )
        assert (store.find_receipt("a"), shopify.received[-1]) == (None, "FindCancel")

    def test_a_card_that_is_only_authorised_is_promised_no_refund(self, shopify, store):
        shopify.shop.sales["1002"].transactions[0]["kind"] = "AUTHORIZATION"
        assert store.quote("c1", CANCEL, TERMS).refunds == []
        assert do(store, CANCEL) == writes.Receipt(order="1002")

    def test_an_order_that_the_warehouse_has_taken_on_is_left_alone(self, shopify, store):
        shopify.shop.sales["1002"].displayFulfillmentStatus = "IN_PROGRESS"
        for write in (CANCEL, writes.ChangeShippingAddress(order="1002", address=AWAY)):
            assert refusal_of(do, store, write).code == "ORDER_BEING_PACKED"


class TestRedirecting:
    def to(self, **change):
        return writes.ChangeShippingAddress(order="1002", address=AWAY | change)

    @pytest.mark.parametrize(
        ("region", "country"), [("Texas", "U.S.A."), ("tx", "united states"), ("TX", "")]
    )
    def test_names_become_codes_and_the_recipient_stays(self, shopify, store, region, country):
        do(store, self.to(region=region, country=country))
        sent = shopify.shop.sales["1002"].shippingAddress
        assert (sent["address1"], sent["provinceCode"]) == ("9 Oak Road", "TX")
        assert (sent["lastName"], sent["phone"]) == ("Lane", "+15035550100")

    def test_a_customer_changes_it_in_the_chat(self, chat):
        chat.say("please send order 1002 to 9 Oak Road, Austin, Texas 78701 instead")
        assert "will go to 9 Oak Road, Austin, TX 78701, US" in chat.confirm()

    def test_within_one_city_the_state_need_not_be_said(self, store):
        quote = store.quote("c1", self.to(city="portland", region="", postcode="97205"), TERMS)
        assert quote.address.region == "OR"

    @pytest.mark.parametrize(
        ("change", "code"),
        [
            (
                {"country": "Canada", "region": "ON", "postcode": "K1A 0B1"},
                "ADDRESS_IN_ANOTHER_COUNTRY",
            ),
            ({"region": "Tixas"}, "REGION_NEEDED"),
            ({"region": ""}, "REGION_NEEDED"),
            ({"postcode": "none"}, "POSTCODE_NEEDED"),
            ({"postcode": "787 01"}, "ADDRESS_REFUSED"),
        ],
    )
    def test_an_address_that_will_not_do_changes_nothing(self, shopify, store, change, code):
        refusal = refusal_of(do, store, self.to(**change), "a")
        assert (refusal.code, refusal.is_fault, store.find_receipt("a")) == (code, False, None)
        assert shopify.shop.sales["1002"].shippingAddress["city"] == "Portland"


class TestReturning:
    def test_a_return_is_opened_with_its_reason_and_moves_no_money(self, shopify, chat):
        chat.say("I want to return the throw from order 1004, I changed my mind")
        offered = chat.state["messages"][-1]["extra"].get("choices", [])
        assert "Your return 1004-R1 is set up. We'll refund $80.00" in chat.confirm()
        assert offered == []  # neither an exchange nor a pickup
        order = shopify.shop.sales["1004"]
        [line] = order.returns[0]["returnLineItems"]
        assert line["returnReasonDefinitionId"] == shopify.shop.reasons[0]["id"]
        assert order.refunded == 0
        ask = "what's the status of my refund for order 1004?"
        assert "Print the return slip" in chat.say(ask)
        order.returns[0]["name"] = "#1004-R2"  # as if staff had opened it, so it has no slip here
        assert chat.say(ask).endswith("Waiting for the goods\nItems: 1 × Wool Throw")

    @pytest.mark.parametrize(("status", "claimed"), [("OPEN", 1), ("CLOSED", 1), ("DECLINED", 0)])
    def test_its_unit_is_spoken_for_unless_it_is_called_off(self, shopify, store, status, claimed):
        do(store, writes.InitiateReturn(order="1001", items=[MUG], reason="poor_fit"))
        shopify.shop.sales["1001"].returns[0]["status"] = status
        assert store.get_order("c1", "1001").lines[0].claimed == claimed

    def test_a_unit_that_was_returned_and_refunded_counts_once(self, shopify, store):
        do(store, writes.InitiateReturn(order="1001", items=[MUG], reason="poor_fit"))
        order = shopify.shop.sales["1001"]
        [goods] = order.returns
        goods["returnLineItems"][0]["refundedQuantity"] = 1
        order.refund([(order.lineItems[0], 1)], [(order.transactions[0], "14.50")], goods=goods)
        assert store.get_order("c1", "1001").lines[0].claimed == 1

    def test_a_product_tagged_as_a_final_sale_cannot_be_returned(self, store):
        write = writes.InitiateReturn(order="2002", items=[{"line": 3}], reason="poor_fit")
        assert refusal_of(store.quote, "c2", write, TERMS).code == "ITEM_NOT_RETURNABLE"


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("what's in my cart?", "/cart"),
        ("I want to check out", "/cart"),
        ("change my name", "/account"),
    ],
)
def test_what_shopify_keeps_to_itself_gets_a_link_to_the_shops_page(shopify, text, page):
    assert f"https://cast.myshopify.com{page}" in Chat("c1").say(text)


@pytest.mark.parametrize("write", [CANCEL, BROKEN_MUG], ids=["cancel", "refund"])
def test_one_key_sent_from_many_threads_is_performed_once(committed_shop, write):
    def perform(_):
        try:
            return get_store().perform("c1", write, TERMS, quote, "key-1")
        finally:
            connections.close_all()

    with ShopifyServer() as shopify, store_on(shopify), ThreadPoolExecutor(4) as pool:
        quote = get_store().quote("c1", write, TERMS)
        assert set(pool.map(perform, range(4))) == {writes.Receipt(order=write.order)}
    assert shopify.received.count("Cancel") + shopify.received.count("Refund") == 1


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_asked_no_unit_is_compensated_twice_or_above_its_price(shopify, store, seed):
    random = Random(seed)
    order = shopify.shop.open_order("5001", "c1", days_ago(9), shipping="4.99")
    order.taxesIncluded = bool(seed % 2)
    for sku in ("LAMP", "KETTLE"):
        odd = {name: Decimal(random.randrange(500)) / 100 for name in ("discount", "tax")}
        order.add_line(shopify.shop.variants[sku], 2, **odd)
    order.pay("7.77", gateway="gift_card")
    order.pay(amount_of(order.totalPriceSet()) - Decimal("7.77"))
    for _ in range(2):
        order.ship(
            days_ago(8), units=[(line, 1) for line in order.lineItems], delivered=days_ago(6)
        )
    lines = [line.id for line in store.get_order("c1", "5001").lines]
    for line in random.sample(lines * 2, 8):
        kind = random.choice([writes.IssueRefund, writes.InitiateReturn])
        with suppress(Refusal):
            do(store, kind(order="5001", items=[{"line": line}], reason="damaged"))
    due = 0
    for item in order.lineItems:
        back = [each for goods in order.returns for each in goods["returnLineItems"]]
        returned = sum(e["quantity"] for e in back if e["fulfillmentLineItem"]["lineItem"] is item)
        refunded = item["quantity"] - item["refundableQuantity"]
        assert 1 <= returned + refunded <= item["quantity"]
        due += refunded * order.unit_cost(item)
    assert order.refunded == due == store.get_order("c1", "5001").refunded
