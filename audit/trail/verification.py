"""Checks the chain, the personal content beside it, and checkpoints. It reads a page at a time."""

from collections.abc import Sequence
from itertools import chain as flatten
from pathlib import Path

from django.db.models import BigIntegerField, Exists, Max, OuterRef, Q, Subquery
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce

from audit.models import Content, Event, Seal
from audit.privacy.redaction import is_redacted_copy
from audit.trail.chain import MARK, PAGE, Link, chain, in_pages, links_of
from audit.trail.checkpoints import Checkpoint, kept_path
from audit.trail.earlier_keys import is_trusted, trusted_signers
from audit.trail.events import CONVERSATION_ERASED, CUSTOMER_ERASED, EXPIRED, hash_content


class Broken(Exception):
    """Says where the trail is first broken, and how."""


def verify_trail(checkpoints: Sequence[Path] = ()) -> None:
    kept = [kept_path()] if kept_path().exists() else []
    read = {path: Checkpoint.read(path) for path in [*checkpoints, *kept]}
    try:
        _verify_chain()
    except (ValueError, TypeError, AttributeError) as error:
        raise Broken(f"The trail holds a value that Counterhand never writes: {error}") from error
    for path, checkpoint in read.items():
        if not checkpoint.is_in_chain():
            raise Broken(
                f"The trail was cut off or replaced. At {checkpoint.at:%F %T} UTC it reached event "
                f"{checkpoint.last_event} (seal {checkpoint.seal}), as {path} shows, and the "
                "database no longer holds that seal."
            )
    _verify_content()
    _verify_erasures()


def _verify_chain() -> None:
    # Seals that are added meanwhile wait for the next run.
    end = Seal.objects.aggregate(end=Max("pk", default=0))["end"]
    links = flatten.from_iterable(links_of(Event.objects.all()))
    before = Seal(id=0, last_event=0, digest=b"")
    ahead, signers = next(links, None), trusted_signers()
    for seal in flatten.from_iterable(in_pages(Seal.objects.filter(pk__lte=end), 200)):
        if seal.pk != before.pk + 1:
            raise Broken(f"Seal {before.pk + 1}, after event {before.last_event}, was removed.")
        if not is_trusted(seal, signers):
            raise Broken(
                f"Seal {seal.pk}, after event {before.last_event}, has a false signature. If the "
                "secret key was changed, add the old one to COUNTERHAND_AUDIT_KEYS."
            )
        covered = list[Link]()
        while ahead and ahead.event <= seal.last_event and len(covered) <= PAGE:
            covered.append(ahead)
            ahead = next(links, None)
        if chain(bytes(before.digest), covered) != bytes(seal.digest):
            raise Broken(_explain(seal, before.last_event, covered, is_end=ahead is None))
        before = seal


def _explain(seal: Seal, start: int, links: list[Link], *, is_end: bool) -> str:
    marks = bytes(seal.marks)
    sealed = [marks[index : index + MARK] for index in range(0, len(marks), MARK)]
    found = [each.mark for each in links]
    same = next(
        (n for n, (old, new) in enumerate(zip(sealed, found, strict=False)) if old != new),
        min(len(sealed), len(found)),
    )
    last_good = links[same - 1].event if same else start
    if len(found) < len(sealed):
        if is_end and same == len(found):
            return f"The trail was cut off after event {last_good}."
        return f"The event that followed event {last_good} was removed."
    if sealed == found:
        return f"Events {start + 1} to {seal.last_event} do not match seal {seal.pk}."
    if len(found) > len(sealed):
        return f"Event {links[same].event} was inserted."
    if sorted(sealed) == sorted(found):
        return f"The events were reordered, from event {links[same].event} on."
    return f"Event {links[same].event} was edited."


def _verify_content() -> None:
    for page in in_pages(Content.objects.values_list("pk", "salt", "body"), 200):
        # Not a join: PostgreSQL would merge from the first event for every page.
        events = Event.objects.filter(pk__in=[row[0] for row in page])
        sealed = dict(events.values_list("pk", "content_hash"))
        for event, salt, body in page:
            found = hash_content(salt, body)
            if found != sealed.get(event) and not is_redacted_copy(event, found):
                raise Broken(f"The personal content of event {event} was edited.")


def _verify_erasures() -> None:
    """Content may only be missing where a later event says that it was erased."""
    later = Event.objects.filter(pk__gt=OuterRef("pk"))
    missing = Event.objects.exclude(content_hash="").filter(content=None)
    unexplained = missing.exclude(
        Exists(later.filter(name=CONVERSATION_ERASED, conversation=OuterRef("conversation")))
    )
    by_customer = Exists(later.filter(name=CUSTOMER_ERASED, customer=OuterRef("customer")))
    unexplained = unexplained.exclude(Q(conversation=None) & ~Q(customer="") & by_customer)
    # In the same statement, because a worker may be erasing meanwhile.
    expiries = Event.objects.filter(name=EXPIRED, conversation=None).order_by("-pk")
    through = Subquery(expiries.values(n=Cast(KT("data__through"), BigIntegerField()))[:1])
    unexplained = unexplained.exclude(conversation=None, pk__lte=Coalesce(through, 0))
    if event := unexplained.order_by("pk").values_list("pk", flat=True).first():
        raise Broken(f"The personal content of event {event} was removed, and not by an erasure.")
