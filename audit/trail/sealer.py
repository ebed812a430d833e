"""Chains committed events, in the order of their ids. Writers never wait for it."""

import time
from functools import partial

from django.db import IntegrityError, connection, transaction
from django.db.models import Max
from django.utils import timezone

from audit.models import Event, Seal
from audit.trail import checkpoints
from audit.trail.chain import chain, links_of
from audit.trail.events import Actor, record

PATIENCE = 2.0  # seconds
WRITERS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'audit_event'::regclass AND mode = 'RowExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND pid IS DISTINCT FROM pg_backend_pid()
"""


def seal_events() -> None:
    """Safe to run anywhere at any time: of two sealers that race, one adds the link."""
    head = Seal.objects.order_by("pk").last() or Seal(id=0, last_event=0, digest=b"")
    newest = Event.objects.aggregate(newest=Max("pk", default=0))["newest"]
    if newest <= head.last_event or not _earlier_writers_end():
        return
    for links in links_of(Event.objects.filter(pk__gt=head.last_event, pk__lte=newest)):
        number, last, at = head.pk + 1, links[-1].event, timezone.now()
        digest = chain(bytes(head.digest), links)
        signature = checkpoints.sign(number, last, at, digest)
        head = Seal(number, last, at, b"".join(each.mark for each in links), digest, signature)
        try:
            with transaction.atomic():
                head.save(force_insert=True)
        except IntegrityError:
            return
    transaction.on_commit(partial(checkpoints.keep, head))


def take_checkpoint(*, actor: Actor) -> checkpoints.Checkpoint:
    record("checkpoint.exported", actor=actor)
    seal_events()
    return checkpoints.Checkpoint.of(Seal.objects.latest("pk"))


def _earlier_writers_end() -> bool:
    """On PostgreSQL, an event can commit after one with a higher id.

    Its writer holds a lock on the table from before it draws the id until it ends. So once those
    who hold one now have ended, no event can appear below the ids that were visible before.
    """
    if connection.vendor != "postgresql":
        return True
    give_up_at = time.monotonic() + PATIENCE
    waiting = _writers()
    while waiting and time.monotonic() < give_up_at:
        time.sleep(0.02)
        waiting &= _writers()
    return not waiting


def _writers() -> set[tuple[str]]:
    with connection.cursor() as cursor:
        cursor.execute(WRITERS)
        return set(cursor.fetchall())
