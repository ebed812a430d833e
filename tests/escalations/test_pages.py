"""What the inbox's panes and dialogs hold."""

import re
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from escalations.models import SavedReply, StaffTask
from orders.errors import Category, Refusal
from orders.models import Order
from orders.stores.builtin.store import BuiltinStore
from support.models import Conversation, CustomerContext, Message
from support.models.widget import Rating
from tests.cast import Chat
from tests.escalations.desk import Staff, case_of, events, over_the_limit, refusal, waiting

MARKUP = '"><img src=x onerror=alert(1)>'


def test_messages_and_notes_are_ordered_by_sequence_whatever_their_times(agent):
    chat = waiting()
    chat.send("word1")
    agent.within(chat, "notes", text="word2")
    agent.within(chat, "notes", text="word3")
    agent.within(chat, "messages", text="word4")
    chat.send("word5")
    for message in Message.objects.all():
        message.at = timezone.now() - timedelta(minutes=message.seq)
        message.save()
    assert re.findall(r"word(\d)", agent.sees(chat).partition('id="brief"')[0]) == list("12345")


def test_markup_stays_text_in_every_pane_and_dialog(agent):
    agent.user.first_name = agent.user.last_name = MARKUP
    agent.user.save()
    SavedReply.objects.create(title=MARKUP, text="Dear {name}")
    chat = Chat("c1")
    CustomerContext.objects.update(name=MARKUP)
    chat.say(MARKUP)
    chat.post("person")
    agent.within(chat, "messages", text=MARKUP)
    agent.within(chat, "notes", text=f"שלום 12 {MARKUP}")
    Rating.objects.create(conversation_id=chat.id, resolution=1, score=1, comment=MARKUP)
    step = events(chat, "message.read")[0].id
    for path in [
        "queue",
        chat.id,
        *(f"{chat.id}/{name}" for name in ["assign", "replies", "step"]),
    ]:
        html = agent.page(path, about=step).text
        assert "&lt;img src=x" in html
        assert "<img" not in html


def test_search_finds_a_name_a_word_a_note_and_an_order(agent):
    ada, ben = over_the_limit(), waiting("c2")
    agent.within(ben, "notes", text="Rang about 100% wool")
    expected = {
        "ben ITO": [ben.id],
        "torn": [ada.id],
        "#1004": [ada.id],
        "%": [ben.id],
        "ada rang": [],
    }
    assert {words: agent.queue(q=words) for words in expected} == expected


def test_a_saved_reply_is_filled_in_and_keeps_a_variable_that_has_no_value(agent):
    User.objects.filter(username="sam").update(first_name="Sam")
    SavedReply.objects.create(title="Hello", text="Hi {first_name}, {staff} here about {order}.")
    assert "Hi Ada, Sam here about 1004." in agent.page(f"{over_the_limit().id}/replies").text
    assert "Hi {first_name}, Sam here" in agent.page(f"{waiting(None).id}/replies").text


def test_a_saved_reply_with_an_unknown_variable_is_not_saved(agent):
    form = {"title": "Hello", "text": "Hi {surname}"}
    response = agent.browser.post("/admin/escalations/savedreply/add/", form)
    assert "There is no variable {surname}." in response.text


def test_a_step_shows_its_raw_result_but_only_in_its_own_conversation(agent):
    ada, ben = over_the_limit(), waiting("c2")
    lookup = events(ada, "tool.read")[0].id
    assert "unit_price" not in agent.sees(ada)
    assert "unit_price" in agent.page(f"{ada.id}/step", about=lookup).text
    assert agent.browser.get(f"/admin/inbox/{ben.id}/step/?about={lookup}").status_code == 404


def test_a_case_can_be_read_and_decided_while_the_store_is_down(agent, monkeypatch):
    def fail(*_):
        raise Refusal("STORE_DOWN", "No answer", Category.TRANSIENT)

    chat = over_the_limit()
    monkeypatch.setattr(BuiltinStore, "list_orders", fail)
    assert "The store gave no usable answer" in agent.sees(chat)
    assert "Approve and hand back" in agent.sees(chat)


def test_a_longer_queue_costs_no_more_queries(agent):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            agent.page("queue")
        return len(captured)

    agent.do(waiting(), "claim")
    few = queries()
    for customer in ["c1", "c2", "c3", None]:
        agent.do(waiting(customer), "claim")
    assert queries() == few


def test_a_customer_is_never_told_a_username_and_colleagues_see_who_wrote(colleague):
    chat, nameless = waiting(), Staff("agent", "root7")
    nameless.do(chat, "claim")
    nameless.within(chat, "messages", text="Hello")
    nameless.do(chat, "resolve")
    assert "root7" not in str(chat.state)
    assert "A specialist from our team has joined" in str(chat.state)
    assert "root7" in re.search(r'class="entry staff".*?</p>', colleague.sees(chat), re.S)[0]


def test_an_agent_who_may_not_approve_is_offered_the_supervisors(agent, supervisor, chat):
    chat.say("I want to return order 1006, I changed my mind")
    chat.say("please make an exception")
    assert "Assign to a supervisor…" in agent.sees(chat)
    assert "Assign to a supervisor…" not in supervisor.sees(chat)
    offered = agent.page(f"{chat.id}/assign", about="supervisor").context["colleagues"]
    assert [user for user, _online in offered] == [supervisor.user]


def test_resolving_asks_no_questions_while_an_action_is_undecided(agent):
    dialog = agent.page(f"{over_the_limit().id}/resolve").text
    assert "still waiting for a decision" in dialog
    assert "<form" not in dialog


def test_an_empty_queue_says_that_tasks_are_left(agent, chat):
    assert "still open" not in agent.page("queue").text
    StaffTask.objects.create(conversation_id=chat.id, kind="find_parcel", key="parcel")
    assert "1 task is still open" in agent.page("queue").text


def test_staff_can_tell_guests_apart_and_see_who_cannot_be_reached(agent):
    chat = waiting(None)
    assert "They left no address" in agent.sees(chat)
    chat.send("jo@example.org")
    assert "They left no address" not in agent.sees(chat)
    assert "Guest · jo@example.org" in agent.page("queue").text


def test_a_row_shows_the_whole_request_and_what_they_then_said_it_was_about(shop):
    hacked, asking = Chat("c1"), Chat("c2")
    hacked.say("someone hacked my account and placed orders")
    asking.say("I want to talk to a human")
    asking.send("Do you ship to Norway?")
    asking.send("Hello?")
    assert case_of(hacked).summary == "someone hacked my account and placed orders"
    assert case_of(asking).summary == "I want to talk to a human · Do you ship to Norway?"


def test_an_erased_conversation_says_so_and_takes_no_note(agent, chat):
    Conversation.objects.update(erased_at=timezone.now())
    assert "has been erased" in agent.sees(chat)
    assert refusal(agent.within(chat, "notes", text="Her address is…")) == (409, "ERASED")


def test_a_failure_that_was_explained_in_the_customer_s_language_also_names_its_rule(agent, chat):
    chat.say("订单1004收到时已损坏，请退款")
    Order.objects.filter(number="1004").update(flagged=True)
    agent.do(chat, "approve")
    chat.work()
    assert "(order flagged)" in agent.sees(chat)
