"""What a customer is told about orders in each state that Shopify has, in the chat."""

import pytest

from escalations.models import Escalation, StaffTask
from support.models import Action
from tests.cast import Chat, days_ago
from tests.shopify.schema import schema

WHERE, CANCEL = "wheres my order", "cancel my order pls"
RETURN = "i want to return the mug, changed my mind"
NEWS = {
    "ATTEMPTED_DELIVERY": "attempted to deliver",
    "CANCELED": "shipment of order 5001 was cancelled",
    "CARRIER_PICKED_UP": "carrier has picked up",
    "CONFIRMED": "is confirmed, with no scan",
    "DELAYED": "is delayed",
    "DELIVERED": "has been delivered",
    "FAILURE": "failed",
    "FULFILLED": "doesn't tell us when it arrives",
    "IN_TRANSIT": "on its way",
    "LABEL_PRINTED": "label has been printed",
    "LABEL_PURCHASED": "label has been purchased",
    "LABEL_VOIDED": "was voided",
    "MARKED_AS_FULFILLED": "doesn't tell us when it arrives",
    "NOT_DELIVERED": "was not delivered",
    "OUT_FOR_DELIVERY": "is out for delivery",
    "PICKED_UP": "has been picked up",
    "READY_FOR_PICKUP": "is ready for pickup",
    "SUBMITTED": "submitted for shipping",
}


@pytest.fixture
def order(shopify):
    """Cy's only order: a mug at 14.50, and 5.00 shipping."""
    order = shopify.shop.open_order("5001", "c3", days_ago(26), shipping="5.00")
    order.add_line(shopify.shop.variants["MUG-BLUE"], 1)
    return order


@pytest.fixture
def chat(order):
    return Chat("c3")


def provide(shopify, order, title, price, **fields):
    """Adds a line that needs no shipping, and fulfils it at once."""
    line = order.add_line(shopify.shop.variants["LAMP"], 1, price=price)
    line.update(title=title, sku=None, variant=None, variantTitle=None, requiresShipping=False)
    line.update(fields)
    order.ship(days_ago(26), units=[(line, 1)], displayStatus="FULFILLED", trackingInfo=[])
    order.displayFulfillmentStatus = "PARTIALLY_FULFILLED"
    return line


class TestLinesThatNeedNoShipping:
    def test_an_insured_order_can_be_redirected_and_cancelled(self, shopify, order, chat):
        provide(shopify, order, "Parcel insurance", "1.50")
        order.pay()
        said = chat.say(WHERE)
        assert "hasn't shipped yet" in said
        assert "No shipping needed: 1 × Parcel insurance" in said
        chat.say("send it to 12 Elm Street, Portland, OR 97201 instead")
        assert "will go to 12 Elm Street" in chat.confirm()
        chat.say(CANCEL)
        assert "is cancelled. $21.00 has been refunded" in chat.confirm()

    def test_an_issued_gift_card_is_not_paid_back(self, shopify, order, chat):
        provide(shopify, order, "Gift card", "2.00", isGiftCard=True)
        order.pay()
        assert "gift card in order 5001 has been issued" in chat.say(CANCEL)
        assert chat.proposal is None

    def test_staff_approve_paying_back_a_download(self, shopify, order, chat):
        provide(shopify, order, "E-book", "30.00")
        order.pay()
        chat.say(CANCEL)
        chat.confirm()
        assert (Action.objects.get().rule, order.refunded) == ("already_provided", 0)

    def test_the_order_is_delivered_and_returned_with_its_goods(self, shopify, order, chat):
        provide(shopify, order, "Parcel insurance", "1.50")
        order.pay()
        order.ship(days_ago(4), delivered=days_ago(2))
        assert "Order 5001 has been delivered" in chat.say(WHERE)
        chat.say("return everything, changed my mind")
        assert "We'll refund $14.50" in chat.confirm()

    def test_an_order_of_nothing_else_is_fulfilled(self, shopify, order, chat):
        order.lineItems.clear()
        provide(shopify, order, "E-book", "30.00")
        order.pay()
        assert "has been fulfilled" in chat.say(WHERE)
        assert "already been fulfilled" in chat.say("cancel 5001")

    @pytest.mark.parametrize(
        ("status", "asked"), [("IN_PROGRESS", "ACCEPTED"), ("OPEN", "SUBMITTED")]
    )
    def test_it_does_not_hide_that_a_warehouse_has_the_rest(
        self, shopify, order, chat, status, asked
    ):
        provide(shopify, order, "Parcel insurance", "1.50")
        order.pay()
        order.fulfillmentOrders = [{"status": status, "requestStatus": asked}]
        assert "already being packed" in chat.say(CANCEL)


class TestParcels:
    def test_every_published_status_has_its_words(self, shopify):
        assert NEWS.keys() == schema().type_map["FulfillmentDisplayStatus"].values.keys()

    @pytest.mark.parametrize("shown", NEWS)
    def test_each_status_is_said_as_it_is(self, order, chat, shown):
        order.pay()
        order.ship(days_ago(1), displayStatus=shown)
        said = chat.say(WHERE)
        assert NEWS[shown] in said
        assert ("on its way" in said) == (shown == "IN_TRANSIT")

    def test_each_parcel_has_its_own_news(self, shopify, order, chat):
        kettle = order.add_line(shopify.shop.variants["KETTLE"], 1)
        order.pay()
        order.ship(days_ago(3), units=[(kettle, 1)], delivered=days_ago(1))
        order.ship(days_ago(2), displayStatus="NOT_DELIVERED")
        assert "Parcel 2 of order 5001: Not delivered." in chat.say(WHERE)

    @pytest.mark.parametrize("shown", ["FAILURE", "NOT_DELIVERED", "LABEL_VOIDED"])
    def test_one_that_is_not_coming_is_traced_before_it_is_due(self, order, chat, shown):
        order.pay()
        order.ship(days_ago(1), displayStatus=shown, promised=days_ago(-3))
        assert "Expected by" not in chat.say(WHERE)
        assert "Is that right?" in chat.say("yes")
        assert "trace order 5001" in chat.say("yes")
        assert NEWS[shown] in StaffTask.objects.get().details

    def test_one_that_waits_for_them_is_not_called_late(self, order):
        order.pay()
        order.ship(days_ago(9), displayStatus="READY_FOR_PICKUP", promised=days_ago(4))
        for text in (WHERE, "its late, still hasnt arrived"):
            said = Chat("c3").say(text)
            assert "ready for pickup" in said
            assert "should have reached" not in said

    @pytest.mark.parametrize(
        "shown", ["CONFIRMED", "LABEL_PRINTED", "IN_TRANSIT", "READY_FOR_PICKUP"]
    )
    def test_one_that_is_stuck_can_be_returned(self, order, chat, shown):
        order.pay()
        order.ship(days_ago(24), displayStatus=shown)
        assert "no news since" in chat.say(WHERE)
        chat.say(RETURN)
        assert "Your return 5001-R1 is set up" in chat.confirm()

    @pytest.mark.parametrize(("shown", "age"), [("NOT_DELIVERED", 24), ("IN_TRANSIT", 2)])
    def test_one_that_failed_or_still_moves_cannot(self, order, chat, shown, age):
        order.pay()
        order.ship(days_ago(24), displayStatus=shown, updatedAt=days_ago(age))
        assert "hasn't been delivered" in chat.say(RETURN)

    @pytest.mark.parametrize(
        "text", ["refund pls, the mug is missing", "never got it, want my money back"]
    )
    def test_one_that_is_stuck_and_never_came_is_traced_and_not_paid(self, order, chat, text):
        order.pay()
        order.ship(days_ago(24), displayStatus="CONFIRMED")
        assert "Is that right?" in chat.say(text)
        assert chat.proposal is None


class TestPayments:
    @pytest.mark.parametrize("text", [WHERE, CANCEL, "i want my money back", "my order is late"])
    def test_an_order_that_was_refunded_in_full_says_so(self, order, chat, text):
        order.refund([(order.lineItems[0], 1)], [(order.pay(), "19.50")])
        said = chat.say(text)
        assert "Order 5001 has been refunded in full, so nothing will be sent." in said
        assert not any(words in said for words in ("paid for", "working on", "to cancel it"))

    def test_a_delivered_order_says_it_too(self, order, chat):
        order.ship(days_ago(4), delivered=days_ago(2))
        order.refund([], [(order.pay(), "19.50")])
        assert "delivered. It has been refunded in full." in chat.say(WHERE)

    def test_a_hold_is_named_from_the_first_question_to_its_release(self, order, chat):
        order.pay(kind="AUTHORIZATION")
        assert "hold of $19.50" in chat.say(WHERE)
        card = chat.say(CANCEL)
        assert "Hold to be released (not charged): $19.50" in card
        assert "$0.00" not in card
        assert "The hold of $19.50 on your payment method is released" in chat.confirm()
        assert "You weren't charged" in chat.say("wheres my refund for 5001")

    def test_a_hold_counts_against_the_limit_for_cancellations(self, shopify, order, chat):
        order.add_line(shopify.shop.variants["DESK"], 1)
        order.pay(kind="AUTHORIZATION")
        chat.say(CANCEL)
        chat.confirm()
        assert (Escalation.objects.get().trigger, order.cancelledAt) == ("policy_limit", None)

    def test_what_was_never_charged_is_not_refunded(self, order, chat):
        order.pay(kind="AUTHORIZATION")
        order.ship(days_ago(4), delivered=days_ago(2))
        assert "hold of $19.50" in chat.say("mug arrived broken, refund pls")

    @pytest.mark.parametrize(
        ("shown", "payment", "words"),
        [
            ("PENDING", {"status": "PENDING"}, "payment is still pending"),
            ("EXPIRED", {"kind": "AUTHORIZATION"}, "payment expired"),
            ("VOIDED", {"kind": "AUTHORIZATION"}, "payment was voided"),
            ("PARTIALLY_PAID", {"amount": "10.00"}, "$10.00 of its $19.50 has been paid"),
        ],
    )
    def test_an_order_that_is_not_paid_says_why(self, order, chat, shown, payment, words):
        order.pay(**payment)
        order.displayFinancialStatus = shown
        said = chat.say(WHERE)
        assert words in said
        assert "paid for" not in said

    @pytest.mark.parametrize(
        ("gateway", "cancels"), [("shopify_payments", False), ("bank_deposit", True)]
    )
    def test_a_cancellation_waits_for_a_gateway_that_may_yet_take_the_money(
        self, order, chat, gateway, cancels
    ):
        order.pay(status="PENDING", gateway=gateway)
        assert ("still pending" in chat.say(CANCEL), bool(chat.proposal)) == (not cancels, cancels)

    @pytest.mark.parametrize("paid", ["19.50", "23.00"], ids=["shipping", "duties too"])
    def test_a_cancellation_quotes_all_that_shopify_pays_back(self, order, chat, paid):
        order.pay(paid)
        assert f"refund ${paid}" in chat.say(CANCEL)
        assert f"${paid} has been refunded" in chat.confirm()
        assert str(order.refunded) == paid
