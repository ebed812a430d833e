"""Claiming, replying, notes, snoozing and closing."""

import json
from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from escalations.models import Escalation, Note
from support.channels.email.unread import mail_unread
from support.models import Conversation, Mail
from tests.cast import Chat, stored_order
from tests.escalations.desk import (
    Staff,
    at_once,
    case_of,
    events,
    over_the_limit,
    refusal,
    said,
    waiting,
)


def test_of_six_who_claim_at_once_exactly_one_wins(committed_shop):
    team = [Staff("agent", f"agent{n}") for n in range(6)]
    for _ in range(3):
        chat = waiting()
        url = f"/api/v1/escalations/{case_of(chat).id}/claim/"
        answers = at_once(*(lambda staff=staff, url=url: staff.api.post(url) for staff in team))
        statuses = [answer.status_code for answer in answers]
        assert sorted(statuses) == [200] + [409] * 5
        assert case_of(chat).owner == team[statuses.index(200)].user
        assert len(events(chat, "escalation.claimed")) == 1
        assert sum("has joined" in text for text in said(chat)) == 1


def test_of_four_who_approve_at_once_one_does_and_the_money_moves_once(committed_shop):
    chat, team = over_the_limit(), [Staff("agent", f"agent{n}") for n in range(4)]
    url, body = f"/api/v1/escalations/{case_of(chat).id}/approve/", {"seen": chat.seen}
    answers = at_once(*(lambda s=staff: s.api.post(url, body, format="json") for staff in team))
    chat.work()
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]
    assert stored_order("1004").refunded == 80


def test_the_loser_of_a_claim_is_told_who_has_it(agent, colleague):
    chat = waiting()
    agent.do(chat, "claim")
    assert colleague.do(chat, "claim").json()["message"] == "sam already has this conversation."
    assert agent.do(chat, "claim").status_code == 200
    assert (agent.queue("mine"), colleague.queue("mine")) == ([chat.id], [])
    assert agent.queue("unassigned") == []


def test_a_case_can_be_given_to_a_colleague_or_back_to_the_queue(agent, colleague):
    chat = waiting()
    Staff("compliance")
    assert agent.do(chat, "assign", to="compliance").status_code == 400
    assert agent.do(chat, "assign", to="kim").json()["owner"] == "kim"
    assert events(chat, "escalation.assigned")[0].actor == "sam"
    agent.do(chat, "messages", client_id=uuid4(), text="Kim will help you.")
    assert case_of(chat).owner == colleague.user
    colleague.do(chat, "assign", to=None)
    assert (chat.state["control"], agent.queue("unassigned")) == ("waiting", [chat.id])


def test_a_reply_to_a_live_conversation_takes_it_over_and_the_agent_says_no_more(agent, chat):
    chat.send("cancel order 1002")
    assert agent.queue("agent") == [chat.id]
    agent.within(chat, "messages", text="I'll see to that myself.")
    chat.work()
    assert [m["author"] for m in chat.state["messages"]] == ["customer", "staff"]
    assert (chat.state["control"], case_of(chat).trigger) == ("staff", "takeover")
    assert agent.queue("mine") == [chat.id]


def test_a_repeated_reply_is_stored_once_under_the_senders_first_name(agent):
    agent.user.first_name = "Samira"
    agent.user.save()
    chat, client_id = waiting(), uuid4()
    for _ in range(2):
        sent = agent.do(chat, "messages", client_id=client_id, text="Is it 4242 4242 4242 4242?")
        assert sent.status_code == 201
    [reply] = [m for m in chat.state["messages"] if m["author"] == "staff"]
    assert reply["name"] == "Samira"
    assert "4242 4242" not in reply["text"]


def test_an_empty_or_oversized_reply_is_refused_and_takes_nothing_over(agent, chat):
    for text in ["  ", "x" * 4001, "nul\0"]:
        response = agent.within(chat, "messages", text=text)
        assert (response.status_code, response.json()["message"][:5]) == (400, "text:")
    assert chat.state["control"] == "agent"


def test_a_private_note_reaches_staff_and_nothing_that_the_customer_gets(agent, colleague):
    chat = waiting()
    before, client_id = chat.state, uuid4()
    for _ in range(2):
        agent.within(chat, "notes", client_id=client_id, text="Serial refunder?")
    assert Note.objects.count() == 1
    assert chat.state == before
    assert "Serial refunder?" in colleague.sees(chat)

    agent.within(chat, "messages", text="Hello Ada")
    Conversation.objects.update(active_at=timezone.now() - timedelta(minutes=10))
    mail_unread()
    assert "Hello Ada" in Mail.objects.get().body
    assert "refunder" not in Mail.objects.get().body + json.dumps(chat.state)


def test_a_snooze_ends_when_the_customer_writes(agent):
    chat = waiting()
    agent.do(chat, "snooze", until=timezone.now() + timedelta(days=1))
    assert (agent.queue(), agent.queue("snoozed")) == ([], [chat.id])
    assert case_of(chat).due_at is None
    chat.send("Any news?")
    assert agent.queue("mine") == [chat.id]
    assert case_of(chat).due_at is not None


def test_a_snooze_into_the_past_is_refused(agent):
    assert agent.do(waiting(), "snooze", until=timezone.now()).status_code == 400


def test_after_a_hand_back_the_agent_answers_and_the_old_case_takes_no_commands(agent):
    chat = waiting()
    assert agent.do(chat, "hand-back").json()["outcome"] == "handed_back"
    assert "1Z1003" in chat.say("where is order 1003?")
    for command in ["claim", "resolve", "messages"]:
        response = agent.do(chat, command, client_id=uuid4(), text="Hello?")
        assert refusal(response) == (409, "ESCALATION_CLOSED")
    assert (chat.state["control"], agent.queue("closed")) == ("agent", [chat.id])


def test_resolving_closes_the_conversation_until_the_customer_writes(agent):
    chat = waiting()
    agent.do(chat, "resolve")
    assert (chat.state["control"], agent.queue()) == ("closed", [])
    assert "1Z1003" in chat.say("where is order 1003?")


def test_nothing_is_put_away_over_a_message_that_staff_have_not_seen(agent):
    chat = waiting()
    seen = chat.seen
    chat.send("One more thing")
    for command in ["hand-back", "resolve", "snooze"]:
        assert refusal(agent.do(chat, command, seen=seen)) == (409, "CUSTOMER_WROTE")
    assert agent.queue() == [chat.id]


def test_a_case_cannot_be_closed_while_its_action_is_undecided_or_running(agent):
    chat = over_the_limit()
    before = said(chat)
    for command in ["hand-back", "resolve"]:
        assert refusal(agent.do(chat, command)) == (409, "ACTION_UNDECIDED")
    assert said(chat) == before
    agent.do(chat, "approve")
    assert refusal(agent.do(chat, "resolve")) == (409, "ACTION_RUNNING")
    assert Escalation.open().count() == 1


def test_taking_over_a_live_conversation_voids_its_card(agent):
    chat = Chat("c1")
    chat.say("cancel order 1002")
    card = chat.proposal["id"]
    assert agent.within(chat, "take-over").json()["priority"] == "urgent"
    assert chat.post(f"actions/{card}/confirm").status_code == 409
