"""The order card shows where an order goes, and only to its proven customer."""

import re
from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone

from support.identity.code_mail import mail_codes
from support.models import CustomerContext
from tests.cast import AWAY, HOME, Chat

pytestmark = pytest.mark.usefixtures("shop")


def enter_code(chat):
    mail_codes()
    return chat.say(re.search(r"\d{6}", mail.outbox[-1].body)[0])


def test_a_guest_sees_the_address_once_proven_and_checks_their_change_until_the_proof_lapses():
    guest = Chat(None)
    guest.say("where is order 1002")
    guest.say("ada@example.com")
    assert HOME["line1"] not in str(guest.state)
    assert f"Address: {HOME['line1']}" in enter_code(guest)

    guest.say("send order 1002 to 9 Oak Road, Austin, TX 78701")
    guest.confirm()
    card = guest.say("where is order 1002")
    assert (f"Address: {AWAY['line1']}" in card, HOME["line1"] in card) == (True, False)

    CustomerContext.objects.update(expires_at=timezone.now() - timedelta(minutes=1))
    assert HOME["line1"] not in str(guest.state)


def test_another_customer_is_not_shown_it():
    assert HOME["line1"] in Chat("c1").say("where is order 1003")
    assert HOME["line1"] not in Chat("c2").say("where is order 1003")
