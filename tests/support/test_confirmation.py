"""Cards, consent and limits."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from audit.models import Event
from audit.trail.events import SYSTEM
from orders.models import Order, PaymentMethod, Refund, Variant
from orders.stores.builtin.fulfilment import ship_order
from support.conversations.sweeper import sweep
from support.models import Action
from support.policy.versions import change_policy
from tests.cast import Chat, stored_order

pytestmark = pytest.mark.usefixtures("shop")

MUG = "one mug in order 1001 arrived broken, I want a refund"
LAMP = "the lamp in order 1005 arrived broken, refund it"
KETTLE = "the kettle in order 1005 arrived broken, refund it"


def held(chat):
    action = Action.objects.filter(conversation=chat.id).last()
    return (chat.state["control"], action.status, action.rule)


def test_nothing_happens_until_the_card_is_confirmed(chat):
    assert "Cancel order 1002 and refund $44.50?" in chat.say("cancel order 1002")
    assert stored_order("1002").status == "paid"
    assert "$44.50 has been refunded to Visa ending 4242" in chat.confirm()
    assert (stored_order("1002").status, stored_order("1002").refunded) == (
        "cancelled",
        Decimal("44.50"),
    )
    assert Variant.objects.get(sku="MUG-BLUE").stock == 41


def test_a_double_click_has_one_effect_and_no_second_card(chat):
    """Field fault 8."""
    chat.say(MUG)
    confirm = f"actions/{chat.proposal['id']}/confirm"
    statuses = [chat.post(confirm).status_code, chat.post(confirm).status_code]
    chat.work()
    statuses.append(chat.post(confirm).status_code)
    chat.work()
    assert statuses == [202, 202, 202]
    assert (Refund.objects.count(), chat.proposal, chat.state["busy"]) == (1, None, False)


def test_a_card_is_void_if_the_order_ships_before_the_click(chat):
    """Field fault 9."""
    chat.say("cancel order 1002")
    ship_order(order=Order.objects.get(pk="1002"), carrier="UPS", tracking="1Z", actor=SYSTEM)
    assert "nothing was changed. Order 1002 has already shipped" in chat.confirm()
    assert (list(chat.state["cards"].values()), Refund.objects.count()) == (["void"], 0)


def test_a_new_price_voids_the_card_and_brings_a_new_one(chat):
    """Field fault 9."""
    chat.say("change the shirt in order 1002 to large")
    Variant.objects.filter(sku="SHIRT-NAVY-L").update(price="39.00")
    reply = chat.confirm()
    assert "The price or the order changed" in reply
    assert "Charge to Visa ending 4242: $9.00" in reply
    assert stored_order("1002").paid == Decimal("44.50")


def test_a_card_is_void_if_the_stock_runs_out(chat):
    """Field fault 9."""
    chat.say("change the shirt in order 1002 to large")
    Variant.objects.filter(sku="SHIRT-NAVY-L").update(stock=0)
    assert "out of stock" in chat.confirm()
    assert stored_order("1002").lines[0].sku == "SHIRT-NAVY-M"


def expire(chat):
    Action.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize(
    "end",
    [
        Chat.decline,
        expire,
        lambda chat: (expire(chat), sweep()),
        lambda chat: chat.say("no"),
        lambda chat: chat.say("actually never mind, keep it"),
        lambda chat: chat.say("I want a person"),
        lambda chat: chat.say("no, I meant order 1003"),
    ],
    ids=["declined", "expired", "swept", "no", "never mind", "handed off", "corrected"],
)
def test_a_card_that_has_ended_never_runs(chat, end):
    """Field fault 10."""
    chat.say("cancel order 1002")
    card = chat.proposal["id"]
    end(chat)
    assert chat.post(f"actions/{card}/confirm").status_code == 409
    chat.work()
    assert (stored_order("1002").status, chat.proposal) == ("paid", None)


def test_a_side_question_is_answered_and_the_card_still_works(chat):
    """Field fault 11."""
    chat.say("cancel order 1002")
    card = chat.proposal
    assert "3 to 5 business days" in chat.say("how long does shipping take?")
    assert "1Z1003" in chat.say("and where is order 1003?")
    assert chat.proposal == card
    assert "Order 1002 is cancelled" in chat.confirm()


def test_what_the_customer_rules_out_gets_no_card(chat):
    """Field fault 12."""
    assert "hasn't shipped yet" in chat.say("Don't cancel 1002, just tell me where it is")
    assert not Action.objects.exists()


@pytest.mark.parametrize("yes", ["yes", "Yes, go ahead.", "ok please", "是的"])
def test_a_plain_yes_confirms_a_cancellation(chat, yes):
    chat.say("cancel order 1002")
    chat.say(yes)
    assert Action.objects.values_list("status", "consent").get() == ("done", "typed")


@pytest.mark.parametrize("not_yes", ["yes?", "yes but not today", "yes I mean no", "thanks"])
def test_anything_more_than_a_yes_does_not(chat, not_yes):
    chat.say("cancel order 1002")
    chat.say(not_yes)
    assert stored_order("1002").status == "paid"


def test_a_yes_typed_before_the_card_was_seen_does_not_count(chat):
    chat.say("cancel order 1002")
    assert "is this what you're saying yes to?" in chat.say("yes", seen=1)
    assert stored_order("1002").status == "paid"


def test_a_yes_with_a_correction_right_behind_it_does_not_count(chat):
    chat.say("cancel order 1002")
    chat.send("yes")
    chat.say("wait, never mind")
    assert stored_order("1002").status == "paid"


def test_money_needs_the_button(chat):
    chat.say(MUG)
    assert "press Confirm" in chat.say("yes")
    assert not Refund.objects.exists()


def test_a_refund_over_the_limit_hands_off_at_once_and_whole(chat):
    chat.say("my throw arrived torn, I want a refund")
    assert held(chat) == ("waiting", "suspended", "refund_per_order")
    assert (Action.objects.get().amount, chat.proposal) == (Decimal("80.00"), None)


@pytest.mark.parametrize("new_conversation", [False, True])
def test_the_second_refund_on_an_order_goes_to_staff(chat, new_conversation):
    """Field fault 13."""
    chat.say(LAMP)
    chat.confirm()
    chat = Chat() if new_conversation else chat
    chat.say(KETTLE)
    assert held(chat) == ("waiting", "suspended", "refund_per_order")
    assert stored_order("1005").refunded == Decimal("30.00")


def test_the_limit_is_checked_again_when_the_card_is_confirmed(chat):
    """Field fault 13."""
    other = Chat()
    chat.say(LAMP)
    other.say(KETTLE)
    chat.confirm()
    other.confirm()
    assert held(other) == ("waiting", "suspended", "refund_per_order")
    assert stored_order("1005").refunded == Decimal("30.00")


@pytest.mark.parametrize("rule", ["refund_per_customer", "refund_per_day"])
def test_wider_limits_span_orders(chat, rule):
    change_policy(actor=SYSTEM, **{rule: Decimal(40)})
    chat.say(LAMP)
    chat.confirm()
    chat.say(MUG)
    assert held(chat) == ("waiting", "suspended", rule)


def test_two_accounts_at_one_address_share_a_limit(chat):
    change_policy(actor=SYSTEM, refund_per_customer=Decimal(40))
    Order.objects.filter(pk="2002").update(address=Order.objects.get(pk="1005").address)
    chat.say(LAMP)
    chat.confirm()
    neighbour = Chat("c2")
    neighbour.say("the shirt in order 2002 arrived torn, refund it")
    assert held(neighbour) == ("waiting", "suspended", "refund_per_customer")


def test_a_large_cancellation_is_confirmed_first_and_then_held():
    chat = Chat("c2")
    chat.say("cancel order 2005")
    chat.confirm()
    assert held(chat) == ("waiting", "suspended", "approval_above")


def test_a_held_request_can_be_withdrawn(chat):
    chat.say("my throw arrived torn, I want a refund")
    action = Action.objects.get()
    assert chat.post(f"actions/{action.id}/decline").status_code == 202
    assert held(chat)[1] == "withdrawn"


def test_a_shop_can_require_a_photo(chat):
    change_policy(actor=SYSTEM, require_photo=True)
    assert "send a photo" in chat.say(MUG)
    chat.say("I can't send a photo")
    assert held(chat) == ("waiting", "suspended", "photo_required")


def test_in_approve_mode_staff_approve_what_the_customer_confirmed(chat):
    change_policy(actor=SYSTEM, mode="approve")
    assert "Added" in chat.say("add a kettle to my cart")
    chat.say("cancel order 1002")
    chat.confirm()
    assert held(chat) == ("waiting", "suspended", "approve_mode")


def test_in_read_only_mode_the_agent_answers_and_changes_nothing(chat):
    change_policy(actor=SYSTEM, mode="read-only")
    assert "1Z1003" in chat.say("where is order 1003")
    assert "can't make changes" in chat.say("add a kettle to my cart")
    assert not Action.objects.exists()


def test_in_off_mode_every_message_goes_to_staff(chat):
    change_policy(actor=SYSTEM, mode="off")
    assert "1Z1003" not in chat.say("where is order 1003")
    assert chat.state["control"] == "waiting"


def test_a_tool_that_is_switched_off_offers_a_person(chat):
    change_policy(actor=SYSTEM, disabled_tools=["cancel_order"])
    assert "bring in a person" in chat.say("cancel my order")
    chat.say("yes")
    assert (chat.state["control"], Action.objects.count()) == ("waiting", 0)


def test_after_a_change_of_payment_only_the_net_amount_is_refunded(chat):
    """Field fault 14."""
    chat.say("pay for order 1002 with my gift card instead")
    chat.confirm()
    assert PaymentMethod.objects.get(customer="c1", reference="gift").balance == Decimal("5.50")
    chat.say("cancel order 1002")
    assert "$44.50 has been refunded to Gift card." in chat.confirm()
    order = stored_order("1002")
    assert order.paid == order.refunded == Decimal("89.00")
    assert PaymentMethod.objects.get(customer="c1", reference="gift").balance == Decimal("50.00")


def test_each_changed_line_gets_its_own_variant_and_price(chat):
    """Field fault 15."""
    chat.say("in order 1002 change the shirt to large and the mug to sand")
    assert "$5.50 was charged" in chat.confirm()
    lines = [(line.label, str(line.unit_price)) for line in stored_order("1002").lines]
    assert lines == [("Linen Shirt (navy, L)", "34.00"), ("Stoneware Mug (sand)", "16.00")]


def test_a_manual_payment_is_only_requested_and_stays_reserved():
    chat = Chat("c2")
    chat.say("the lamp in order 2004 arrived broken, refund it")
    reply = chat.confirm()
    assert "I've requested a refund of $30.00" in reply
    assert "has been refunded" not in reply
    assert held(chat)[:2] == ("agent", "requested")
    assert "already been refunded" in chat.say("the lamp in order 2004 is broken, refund it")


def test_the_trail_shows_who_asked_who_confirmed_and_under_which_policy(chat):
    chat.say(MUG)
    chat.confirm()
    events = Event.objects.filter(name__startswith="action.").order_by("id")
    assert [(e.name, e.actor_kind, e.order, e.data["policy"]) for e in events] == [
        ("action.proposed", "agent", "1001", 2),
        ("action.confirmed", "customer", "1001", 2),
        ("action.running", "agent", "1001", 2),
        ("action.done", "agent", "1001", 2),
    ]
    assert (events[3].data["consent"], events[3].data["amount"]) == ("button", "14.50")


def test_an_expired_card_cannot_be_declined_either(chat):
    chat.say("cancel order 1002")
    card = chat.proposal["id"]
    Action.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert chat.post(f"actions/{card}/decline").status_code == 409


@pytest.mark.parametrize("wish", ["return the lamp", "exchange the lamp for a new one"])
def test_an_order_that_was_refunded_elsewhere_is_not_compensated_again(chat, wish):
    order = Order.objects.get(number="1005")
    order.payments.update(refunded=60)
    order.refunds.create(
        payment=order.payments.get(), amount=60, kind="compensation", pending=False
    )
    assert "$60.00 of order 1005 has already" in chat.say(f"{wish}, it doesn't work")
    assert chat.proposal is None
