"""The agent and staff at the same moment, with real threads and commits."""

import json
from uuid import UUID, uuid4

import pytest
from django.db import connection

from audit.models import Event
from escalations.models import Escalation
from escalations.queue import decisions, ownership, replies
from escalations.staff.roles import ensure_account
from orders.models import CartItem, Refund
from orders.stores.builtin.store import BuiltinStore
from support.models import Action, Conversation
from tests.cast import Chat, item
from tests.claude_server import task


def staff_reply(chat):
    staff = ensure_account("sam", "agent")
    replies.reply(conversation_id=UUID(chat.id), staff=staff, client_id=uuid4(), text="Sam here.")


def authors(chat):
    return [message["author"] for message in chat.state["messages"]]


@pytest.mark.parametrize("call", [task("cart_add", sku="KETTLE"), task("cart_view")])
def test_a_staff_reply_during_a_model_call_is_the_last_word(committed_shop, claude_server, call):
    """Field fault 1."""
    chat = Chat()
    claude_server.calls(call, before=lambda: (staff_reply(chat), connection.close()))
    chat.say("put a kettle in my cart")
    assert "agent" not in authors(chat)
    assert (chat.state["control"], chat.state["busy"]) == ("staff", False)
    assert (Action.objects.count(), CartItem.objects.count()) == (0, 0)


def test_a_takeover_between_the_click_and_the_intent_holds_the_write(chat, monkeypatch):
    """Field fault 1."""
    chat.say("the kettle arrived broken, refund it")
    real = BuiltinStore.quote
    monkeypatch.setattr(BuiltinStore, "quote", lambda *given: (staff_reply(chat), real(*given))[1])
    chat.confirm()
    assert (Action.objects.get().status, Refund.objects.count()) == ("suspended", 0)
    assert chat.state["control"] == "staff"


def test_a_takeover_during_a_payment_still_shows_its_outcome(chat, monkeypatch):
    chat.say("the kettle arrived broken, refund it")
    real = BuiltinStore.perform
    monkeypatch.setattr(
        BuiltinStore, "perform", lambda *given: (staff_reply(chat), real(*given))[1]
    )
    assert "$30.00 has been refunded" in chat.confirm()
    assert (authors(chat)[-1], chat.state["control"], chat.state["busy"]) == (
        "system",
        "staff",
        False,
    )


def test_after_a_hand_back_the_agent_knows_what_staff_did(chat, claude_server):
    """Field fault 4."""
    claude_server.calls(
        task("refund", order="1004", items=[item("1004", "THROW")], reason="damaged")
    )
    chat.say("the throw is torn, refund it")
    case = {"case": Escalation.objects.get(), "staff": ensure_account("sam", "agent")}
    decisions.approve(**case, seen=chat.seen)
    chat.work()
    ownership.hand_back(**case, seen=chat.seen)
    claude_server.calls(task("refund_status", order="1004"))
    assert "$80.00 on order 1004 was refunded" in chat.say("did that go through?")
    assert "$80.00 has been refunded" in json.dumps(claude_server.requests[-1]["messages"])
    assert Event.objects.filter(name="conversation.handed_off").count() == 1


def test_a_hand_back_resets_the_count_of_failed_tries(chat):
    """Field fault 4."""
    for nonsense in ("asdf qwer", "zzz blorp", "fnord wibble"):
        chat.say(nonsense)
    ownership.hand_back(
        case=Escalation.objects.get(), staff=ensure_account("sam", "agent"), seen=chat.seen
    )
    chat.say("asdf qwer")
    assert chat.state["control"] == "agent"


def test_a_handoff_commits_with_its_case_and_its_message_or_not_at_all(chat):
    """Field fault 3."""

    def refuse_messages(execute, sql, *rest):
        if sql.startswith('INSERT INTO "support_message"'):
            raise OSError("the disk is full")
        return execute(sql, *rest)

    with connection.execute_wrapper(refuse_messages), pytest.raises(OSError, match="full"):
        chat.post("person")
    assert (Conversation.objects.get().control, Escalation.objects.count()) == ("agent", 0)
