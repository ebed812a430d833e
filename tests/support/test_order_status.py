from config.importing import load_store
from orders.storefile import StoreFile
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
