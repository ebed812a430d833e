"""Staff decide knowing what has gone before, and nobody is left waiting unseen."""

from datetime import timedelta

import html_text
import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from demo.history import time_at
from escalations.models import Escalation, SavedReply, StaffTask
from escalations.queue.sweeper import sweep
from support.models import Action
from tests.cast import Chat
from tests.escalations.desk import case_of, over_the_limit, refusal, said, waiting
from tests.gate_driver import GateDriver


def words(page):
    return " ".join(html_text.extract_text(page).split())


def test_reject_is_refused_once_the_customer_has_written_and_they_go_on_waiting(agent):
    chat = over_the_limit()
    seen = chat.seen
    chat.send("Here is why: the seam was open")
    assert refusal(agent.do(chat, "reject", seen=seen, text="No")) == (409, "CUSTOMER_WROTE")
    assert Action.objects.get().status == "suspended"
    assert case_of(chat).waiting_since
    assert agent.do(chat, "reject").status_code == 200
    assert case_of(chat).waiting_since is None


@pytest.mark.parametrize("wrote", [True, False])
def test_a_program_that_rejects_without_seen_clears_no_unanswered_message(agent, wrote):
    chat = over_the_limit()
    if wrote:
        chat.send("Here is why: the seam was open")
    assert agent.api.post(f"/api/v1/escalations/{case_of(chat).id}/reject/").status_code == 200
    assert bool(case_of(chat).waiting_since) == wrote


def test_a_reply_that_crosses_the_customers_message_leaves_them_waiting(agent):
    chat = waiting()
    seen = chat.seen
    chat.send("And another thing")
    assert agent.within(chat, "messages", text="Hello", seen=seen).status_code == 201
    assert case_of(chat).waiting_since
    assert case_of(chat).first_wait is not None


def test_an_approver_sees_who_rejected_the_same_request_in_another_conversation(agent, colleague):
    first = over_the_limit()
    assert "Rejected earlier" not in agent.sees(first)
    colleague.do(first, "reject", text="The photo shows no tear")
    again = over_the_limit()
    action = Action.objects.get(status="suspended")
    for page in [
        agent.sees(again),
        agent.page(f"{again.id}/approve", about=action.id).text,
        agent.page(f"{again.id}/refund", about="1004").text,
    ]:
        assert "Rejected earlier by kim" in page
        assert "The photo shows no tear" in page
    assert "Rejected earlier" not in agent.page(f"{again.id}/refund", about="1005").text


def test_an_approver_sees_a_return_that_was_opened_while_the_request_waited(agent):
    chat = over_the_limit()
    version = agent.page(chat.id).context["desk"].orders_version
    goods = {"order": "1004", "items": [{"line": 1}], "reason": "changed_mind"}
    GateDriver("c1").attempt("initiate_return", goods, approved=False)
    Action.objects.filter(tool="issue_refund").update(status="suspended")  # as if opened elsewhere
    shown = words(agent.page(chat.id, orders=version).text)
    assert "Wool Throw" in shown.partition("Open return")[2].partition("Approve")[0]


def test_a_snoozed_approval_stays_in_approvals_has_an_end_and_the_customer_is_told(agent):
    chat = over_the_limit()
    assert "Until the customer writes" not in agent.page(f"{chat.id}/snooze").text
    for _twice in range(2):
        agent.do(chat, "snooze")
    until = case_of(chat).snoozed_until
    assert until < timezone.now() + timedelta(days=2)
    [notice] = [text for text in said(chat) if "look at it again" in text]
    assert f"{timezone.localtime(until):%A}" in notice
    assert (agent.queue("approvals"), agent.queue()) == ([chat.id], [])
    with time_at(until + timedelta(seconds=1)):
        sweep()
    assert agent.queue() == [chat.id]


def test_an_approval_that_was_stored_as_snoozed_with_no_end_wakes(agent):
    chat = over_the_limit()
    Escalation.objects.update(snoozed=True, waiting_since=None, due_at=None)
    sweep()
    assert agent.queue() == [chat.id]
    assert case_of(chat).due_at


def test_a_snoozed_conversation_shows_whose_it_is(agent, colleague):
    chat = waiting()
    colleague.do(chat, "snooze")
    assert "With kim · Snoozed until they write" in words(agent.sees(chat))


def test_assigning_to_someone_offline_says_that_it_will_come_back(agent, colleague):
    chat = waiting()
    dialog = words(agent.page(f"{chat.id}/assign").text)
    assert "kim Offline" in dialog
    assert "comes back to the queue after 10 minutes" in dialog
    agent.do(chat, "assign", to="kim")
    assert "Goes back to the queue at" in agent.sees(chat)
    colleague.api.post("/api/v1/inbox/availability/", {"available": True}, format="json")
    assert "Goes back to the queue" not in agent.sees(chat)


@pytest.mark.parametrize("gap", ["{first_name}", "{order}", "{{ name }}"])
def test_nothing_goes_to_a_customer_with_a_variable_unfilled(agent, gap):
    chat = over_the_limit()
    before = said(chat)
    for answer in [
        agent.within(chat, "messages", text=f"Hello {gap}"),
        agent.do(chat, "messages", text=gap, client_id=chat.id),
        agent.do(chat, "reject", text=f"Sorry, {gap}"),
    ]:
        assert refusal(answer) == (400, "UNFILLED")
        assert gap in answer.json()["message"]
    assert (said(chat), Action.objects.get().status) == (before, "suspended")
    assert agent.within(chat, "notes", text=gap).status_code == 201
    assert agent.within(chat, "messages", text='Type {"size": 2} or {blue}').status_code == 201


def test_a_saved_reply_cannot_hold_a_misspelt_variable():
    with pytest.raises(ValidationError, match="no variable"):
        SavedReply(title="Hi", text="Hi {first name}").clean_fields()


@pytest.mark.parametrize("blank", ["   ", "\n\t", "\u3000", "\u200b "])
def test_spaces_are_no_finding_no_reply_and_no_note(agent, blank):
    chat = Chat("c2")
    chat.say("Order 2003 is late and still hasn't arrived")
    chat.say("Yes, that's right")
    before, url = said(chat), f"/api/v1/tasks/{StaffTask.objects.get().id}/finish/"
    assert refusal(agent.api.post(url, {"text": blank}, format="json")) == (400, "TEXT_NEEDED")
    for kind in ["messages", "notes"]:
        assert agent.within(chat, kind, text=blank).status_code == 400
    assert (said(chat), StaffTask.objects.get().closed_at) == (before, None)
