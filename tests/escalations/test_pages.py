"""What the inbox's panes and dialogs hold."""

import re
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from escalations.models import SavedReply
from orders.builtin.store import BuiltinStore
from orders.errors import Category, Refusal
from support.models import CustomerContext, Message
from support.models.widget import Rating
from tests.cast import Chat
from tests.escalations.desk import events, over_the_limit, waiting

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
    SavedReply.objects.create(title="Hello", text="Hi {first_name}, {staff} here about {order}.")
    assert "Hi Ada, sam here about 1004." in agent.page(f"{over_the_limit().id}/replies").text
    assert "Hi {first_name}, sam here" in agent.page(f"{waiting(None).id}/replies").text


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
