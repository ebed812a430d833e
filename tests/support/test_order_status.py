from datetime import timedelta

from django.utils import timezone

from audit.trail.events import SYSTEM
from orders import models
from orders.imports.store_file import StoreFile
from orders.stores.builtin import fulfilment, returns
from support.uploads.files import load_store
from tests.cast import days_ago, order, store_data


def add_order(entry):
    load_store(StoreFile.model_validate(store_data() | {"orders": [entry]}))


def test_an_item_that_was_never_sent_is_late_though_the_rest_arrived(chat):
    parcels = [{"skus": ["KETTLE"], "shipped_at": days_ago(39), "delivered_at": days_ago(36)}]
    add_order(order("7001", "shipped", {"LAMP": 1, "KETTLE": 1}, age=38, parcels=parcels))
    assert "should have reached you" in chat.say("order 7001 is late")


def test_a_cancellation_that_is_only_requested_is_not_shown_as_refunded(chat):
    add_order(order("7002", "paid", {"LAMP": 1}, age=-2, as_of=days_ago(0)))
    chat.say("cancel order 7002")
    chat.confirm()
    reply = chat.say("where is order 7002?")
    assert "You have asked to cancel" in reply
    assert ("Refund requested: $30.00" in reply, "Refunds:" in reply) == (True, False)
    assert "Last updated: Just now" in reply


def test_a_replacement_is_followed_by_its_own_parcel(chat):
    add_order(order("7003", "delivered", {"THROW": 1}, age=25, carrier="", tracking=""))
    chat.say("the throw in order 7003 arrived torn, send me a replacement")
    chat.confirm()
    returns.receive_return(goods=models.Return.objects.get(), actor=SYSTEM)
    row = models.Order.objects.get(pk="7003")
    fulfilment.ship_order(order=row, carrier="UPS", tracking="1ZNEW", actor=SYSTEM)
    reply = chat.say("order 7003 is late")
    assert ("isn't overdue yet" in reply, "Being prepared" in reply) == (True, False)
    long_ago = timezone.now() - timedelta(days=20)
    models.Parcel.objects.filter(tracking="1ZNEW").update(shipped_at=long_ago)
    assert "should have reached you" in chat.say("order 7003 is late")
