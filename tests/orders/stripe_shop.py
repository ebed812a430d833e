"""Steps and checks for a shop that is paid through the stand-in for Stripe."""

from datetime import timedelta

from django.utils import timezone

from orders.models import Transfer
from orders.payments.transfers import reconcile
from support.conversations.sweeper import follow_up

REFUND = "the kettle arrived broken, refund it"


def later(minutes=1):
    """Time passes, and the periodic jobs run."""
    earlier = timezone.now() - timedelta(minutes=minutes)
    Transfer.objects.update(checked_at=earlier, created_at=earlier)
    reconcile()
    follow_up()


def amounts(stripe):
    return [refund["amount"] for refund in stripe.refunds.values()]


def last_message(chat):
    return chat.state["messages"][-1]["text"]


def check_out(chat, card):
    chat.say("add a throw to my cart")
    chat.say("check out")
    chat.say(card)
    return chat.confirm()


def new_intents(stripe):
    return [(intent["amount"], intent["status"]) for intent in list(stripe.intents.values())[2:]]
