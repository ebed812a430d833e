"""Shopify's answer is lost, and staff say in the inbox what they found there."""

import pytest

from support.conversations.sweeper import follow_up
from support.models import Action
from tests.escalations.desk import Staff, case_of, refusal, said
from tests.shopify.server import throttled

REFUND = "the lamp in order 1005 arrived broken, I want a refund"


@pytest.fixture
def agent(shopify):
    return Staff()


def test_a_refund_that_went_through_is_settled_once_and_not_sent_again(shopify, chat, agent):
    chat.say(REFUND)
    shopify.script("FindRefund", throttled(60), throttled(60))
    chat.confirm()
    assert agent.queue("approvals") == [chat.id]
    assert "It happened" in agent.sees(chat)
    assert refusal(agent.do(chat, "hand-back")) == (409, "ACTION_UNDECIDED")

    assert agent.do(chat, "settle", happened=True).status_code == 200
    assert refusal(agent.do(chat, "settle", happened=False)) == (409, "ACTION_CLOSED")
    follow_up()
    assert (Action.objects.get().status, shopify.ran) == ("done", ["refundCreate"])
    assert sum("$30.00 has been refunded" in text for text in said(chat)) == 1
    assert agent.do(chat, "hand-back").status_code == 200


def test_a_cancellation_that_never_arrived_is_settled_and_can_be_asked_for_again(
    shopify, chat, agent, short_wait
):
    chat.say("cancel order 1002")
    shopify.script("Cancel", None)
    chat.confirm()
    assert Action.objects.get().status == "unknown"
    seen = chat.seen
    chat.send("Is it cancelled?")

    assert agent.do(chat, "settle", happened=False, seen=seen).status_code == 200
    assert "didn't go through" in said(chat)[-1]
    assert case_of(chat).waiting_since  # that question has not been read
    agent.do(chat, "hand-back")
    chat.say("cancel order 1002")
    assert "Order 1002 is cancelled" in chat.confirm()
    assert shopify.ran == ["orderCancel"]
