"""What follows a commit may fail, and whoever made the change must not be told that it did."""

import pytest

from tests.cast import Chat
from tests.escalations.desk import Staff, over_the_limit


def fail(*_args, **_kwargs):
    raise ConnectionError


@pytest.fixture(autouse=True)
def no_broker(committed_shop, monkeypatch):
    monkeypatch.setattr("celery.app.base.Celery.send_task", fail)


def test_a_handoff_succeeds_when_the_broker_cannot_be_asked_for_a_brief(settings):
    settings.ANTHROPIC_API_KEY = "never used"
    chat = Chat("c1")
    assert chat.post("person").status_code == 202
    assert chat.state["control"] == "waiting"


def test_a_message_is_answered_when_no_socket_can_be_nudged(monkeypatch):
    monkeypatch.setattr("support.conversations.live.get_channel_layer", fail)
    assert "1Z1003" in Chat("c1").say("where is order 1003")


def test_an_approved_refund_is_no_failure_when_the_hand_back_after_it_fails(monkeypatch, caplog):
    chat = over_the_limit()
    Staff().do(chat, "approve")
    monkeypatch.setattr("escalations.queue.decisions.follow_through", fail)
    chat.work()
    assert "has been refunded" in str(chat.state["messages"])
    assert "A turn failed" not in caplog.text
