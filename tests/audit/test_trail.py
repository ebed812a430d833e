import pytest
from django.db import DatabaseError, connection, transaction

from audit.models import Content, Event
from audit.trail.descriptions import describe
from audit.trail.events import SYSTEM, hash_content, one_commit, personal_part, record
from support.models import Message


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE audit_event SET actor = 'x'",
        "DELETE FROM audit_event",
        "UPDATE audit_content SET body = '{}'",
    ],
)
def test_the_database_refuses_to_rewrite_the_trail(chat, sql):
    chat.say("hello")
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        connection.cursor().execute(sql)


def test_personal_content_stands_apart_behind_its_hash(chat):
    chat.say("send order 1002 to 9 Oak Road, Austin, TX 78701")
    chat.confirm()
    events = str(list(Event.objects.values()))
    assert not any(word in events for word in ("Oak Road", "Ada", "ada@example.com"))
    assert Content.objects.filter(body__contains="Oak Road").exists()
    for content in Content.objects.select_related("event"):
        assert hash_content(content.salt, content.body) == content.event.content_hash


def test_an_event_still_reads_once_its_content_is_gone(chat):
    chat.say("hello")
    Content.objects.all().delete()
    assert describe(Event.objects.filter(name="message.sent").first()) == "Wrote"


def test_a_change_does_not_happen_if_its_event_cannot_be_written(chat):
    def refuse_events(execute, sql, *rest):
        if sql.startswith('INSERT INTO "audit_event"'):
            raise DatabaseError("the disk is full")
        return execute(sql, *rest)

    with connection.execute_wrapper(refuse_events), pytest.raises(DatabaseError):
        chat.send("hello")
    assert not Message.objects.exists()


def test_reads_that_share_a_commit_are_recorded_even_if_their_turn_fails(committed_shop):
    def look_twice():
        with one_commit():
            record("tool.read", actor=SYSTEM, personal={"result": "first"})
            with transaction.atomic():  # a change never waits for the others
                record("action.done", actor=SYSTEM)
            assert list(recent.values_list("name", flat=True)) == ["action.done"]
            record("tool.refused", actor=SYSTEM)
            raise TimeoutError

    recent = Event.objects.filter(pk__gt=Event.objects.latest("id").pk).order_by("id")
    with pytest.raises(TimeoutError):
        look_twice()
    assert [event.name for event in recent] == ["action.done", "tool.read", "tool.refused"]
    assert personal_part(recent[1]) == {"result": "first"}
