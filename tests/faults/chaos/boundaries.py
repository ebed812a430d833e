"""Makes a process kill itself between two steps. Nothing in the product knows of this.

A kill is ordered with a file named after its boundary. The process that removes the file dies.
"""

import os
import signal
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models.signals import post_save

from orders.models import Operation
from orders.payments import charges, transfers
from support.conversations.lease import Lease
from support.models import Action, Author, Message, Status

AT_RANDOM = "at random"
BOUNDARIES = [
    MESSAGE_STORED := "message stored",
    LEASE_TAKEN := "lease taken",
    BEFORE_REPLY := "before the reply commits",
    CONFIRMATION_STORED := "confirmation stored",
    AFTER_INTENT := "after the intent",
    CARD_AUTHORISED := "card authorised",
    AFTER_STORE := "after the store's commit",
    PROVIDER_PAID := "just after the provider paid",
    BEFORE_OUTCOME := "before the outcome commits",
]


def claim(moment):
    try:
        (settings.DATA_DIR / moment).unlink()
    except FileNotFoundError:
        return False
    return True


def install():
    post_save.connect(_row_saved)
    Lease.take = _followed_by(LEASE_TAKEN, Lease.take)
    charges._authorise = _followed_by(CARD_AUTHORISED, charges._authorise)
    transfers._send = _followed_by(PROVIDER_PAID, transfers._send)


def _reach(boundary):
    if claim(boundary):
        os.kill(os.getpid(), signal.SIGKILL)


def _reach_on_commit(boundary):
    """It is registered before the worker's wake-up is, so that is lost too."""
    transaction.on_commit(partial(_reach, boundary))


def _row_saved(instance, **_):
    match instance:
        case Message(author=Author.CUSTOMER):
            _reach_on_commit(MESSAGE_STORED)
        case Message(author=Author.AGENT):
            _reach(BEFORE_REPLY)
        case Action(status=Status.CONFIRMED):
            _reach_on_commit(CONFIRMATION_STORED)
        case Action(status=Status.RUNNING):
            _reach_on_commit(AFTER_INTENT)
        case Operation():
            _reach_on_commit(AFTER_STORE)
        case Action(status=Status.DONE | Status.REQUESTED):
            _reach(BEFORE_OUTCOME)


def _followed_by(boundary, step):
    def wrapped(*arguments, **options):
        if result := step(*arguments, **options):
            _reach(boundary)
        return result

    return wrapped
