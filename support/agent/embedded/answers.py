"""Decides whether a message answers the question that the agent has just asked."""

import re

from support.agent.embedded.clauses import is_noun_phrase, is_question
from support.agent.embedded.intents import CHATTER, HANDOFFS, Guess
from support.agent.embedded.requests import VERY_CLEAR
from support.agent.embedded.situation import SURE, Situation
from support.agent.requests import Intent
from support.agent.utterances import Command
from support.agent.words import pattern

# While a question is open, a new request must be this clear to be taken as one.
CHANGES_SUBJECT = 0.75
SHORT = 6  # words
CART = re.compile(pattern("cart.noun"))
KEEPING = re.compile(pattern("answers.keeping"), re.I)

# What a good answer to each step sounds like to a classifier that has not heard the question.
ECHOES = {
    "order": {"order_status", "search", "cheaper", "details", "cart_add"},
    "item": {"search", "cheaper", "faulty_item", "cart_quantity"},
    "product": {"search", "cart_add"},
    "quantity": {"cart_quantity", "cart_add"},
    "reason": {"faulty_item", "change_items", "cancel", "return", "refund", "never_mind", *CHATTER},
    "variant": {"exchange", "change_items", "search", "cheaper", "cart_add", "cart_quantity"},
    "payment": {"change_payment", "refund", "checkout", "account"},
    "handover": {"return", "shipping_address"},
    "slot": {"return"},
    "address": {"shipping_address", "account"},
    "field": {"account", "shipping_address"},
    "name": {"account", *CHATTER},
    "phone": {"account"},
    "email": {"account"},
    "coupon": {"coupon"},
}


# On a card, these amend it if it belongs to one of those workflows: "make it two", "use my visa".
AMENDS = {
    "cart_quantity": {"return", "refund", "exchange", "change_items", "cart_add"},
    "change_items": {"exchange"},
    "exchange": {"change_items"},
    "change_payment": {"refund", "return", "exchange", "change_items", "checkout"},
}


def answers(situation: Situation, guess: Guess, command: Command) -> bool:
    """`command` holds the values that the message would give, if it were an answer."""
    step = situation.step or ""
    if guess.intent == Intent.ANSWER or (step, guess.intent) == ("variant", "stock"):
        return True
    if guess.confidence < VERY_CLEAR and _has_the_shape(step, command):
        return True
    if step == "confirm" and command.wanted and guess.intent in ("question", "return_policy"):
        return situation.workflow in AMENDS["change_payment"]  # "can I have store credit?"
    if guess.confidence >= SURE and (guess.intent in HANDOFFS or is_question(command.text)):
        return False
    if guess.intent in ECHOES.get(step, ()) and _gives(step, guess, command):
        return True
    if step == "confirm" and situation.workflow in AMENDS.get(guess.intent, ()):
        return not (command.additional or command.order or CART.search(command.text.lower()))
    if guess.intent == Intent.NEVER_MIND:
        return guess.confidence < SURE
    short = len(command.text.split()) <= SHORT
    return guess.confidence < CHANGES_SUBJECT or (guess.intent == Intent.OTHER and short)


def _has_the_shape(step: str, command: Command) -> bool:
    """Names and codes are made of any words at all: "Bill Price", "FREESHIP"."""
    if step == "name":
        return bool(command.name) and " " in command.text and command.text.istitle()
    return step == "coupon" and command.coupon == command.text.upper()


def _gives(step: str, guess: Guess, command: Command) -> bool:
    words = command.text.split()
    match step:
        case "order":
            pointed = command.which_order not in (None, "same") or command.position
            names_goods = guess.intent != "order_status" and is_noun_phrase(command.text)
            return bool(command.order or pointed or names_goods) and len(words) <= SHORT
        case "reason":
            # "Cancel 1003, I don't need it" gives a reason, but for another request.
            elsewhere = command.additional or command.order
            if guess.intent == Intent.NEVER_MIND and KEEPING.search(command.text):
                return False
            return guess.intent == "faulty_item" or bool(command.reason and not elsewhere)
        case "name":
            titled = len(words) > 1 and words[-1].istitle() and guess.intent != Intent.THANKS
            return bool(command.name) and (titled or guess.intent in ("account", Intent.OTHER))
        case "payment":
            return bool(command.wanted) or guess.intent == "change_payment"
        case "address":
            return bool(command.address) or not command.order
        case "phone":
            return bool(command.phone)
        case "email":
            return "@" in command.text
        case "item":
            return len(words) <= SHORT
        case _:
            return not command.additional and not command.order
