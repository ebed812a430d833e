import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from audit.models import Event, Seal
from audit.trail import sealer
from audit.trail.chain import MARK, PAGE
from audit.trail.events import SYSTEM, record
from audit.trail.sealer import seal_events
from audit.trail.verification import verify_trail
from tests.escalations.desk import at_once


def sealed_events():
    return sum(len(marks) for marks in Seal.objects.values_list("marks", flat=True)) // MARK


def test_a_backlog_is_sealed_in_pages_and_an_idle_sealer_adds_nothing(db):
    Event.objects.bulk_create(Event(name="x", actor_kind="system") for _ in range(PAGE + 1))
    seal_events()
    seal_events()
    assert (Seal.objects.count(), sealed_events()) == (2, PAGE + 1)
    verify_trail()


def test_sealers_that_race_each_other_and_the_writers_make_one_chain(committed_shop):
    def write():
        for n in range(20):
            with transaction.atomic():
                record("x", actor=SYSTEM, personal={"text": "é"}, share=n / 7)
                transaction.set_rollback(n % 5 == 0)  # which leaves a gap on PostgreSQL

    def seal():
        for _ in range(10):
            seal_events()

    at_once(write, write, write, seal, seal)
    seal_events()
    assert sealed_events() == Event.objects.count()
    verify_trail()


def test_an_event_that_commits_after_a_later_one_is_not_left_out(committed_shop, monkeypatch):
    monkeypatch.setattr(sealer, "PATIENCE", 0.05)
    written, may_commit = threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            record("slow", actor=SYSTEM)
            written.set()
            may_commit.wait(30)
        connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(write_slowly)
        written.wait(30)
        if connection.vendor == "sqlite":
            may_commit.set()  # it has one writer at a time
        record("quick", actor=SYSTEM)
        seal_events()
        may_commit.set()
    seal_events()
    assert sealed_events() == Event.objects.count()
    verify_trail()
