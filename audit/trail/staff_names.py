"""Finds today's name for the staff member that an event names."""

from typing import Any

from django.conf import settings
from django.db.models import Case, Max, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from audit.admin.search import with_key
from audit.models import ActorKind, Event, StaffName


def with_staff(events: QuerySet[Event]) -> QuerySet[Any]:
    """Adds `staff` to each event: today's name of the account that acted, or "" for other actors."""
    held = StaffName.objects.filter(name=OuterRef("actor"), since__lte=OuterRef("pk"))
    today = Coalesce(Subquery(held.order_by("-since", "-pk").values("today")[:1]), "actor")
    staff = Case(When(actor_kind=ActorKind.STAFF, then=today), default=Value(""))
    return events.annotate(staff=staff)


def done_by(events: QuerySet[Event], name: str) -> QuerySet[Event]:
    """All that an account did, under any name. A name that nobody has now finds those who had it."""
    if not StaffName.objects.filter(name=name).exists():
        alike = with_key(StaffName.objects.order_by("-pk"), "name", name)
        name = alike.values_list("name", flat=True).first() or name
    had_it = set(StaffName.objects.filter(name=name).values_list("today", flat=True))
    accounts = {name} if name in had_it else {name, *had_it}
    names = StaffName.objects.filter(today__in=accounts).values_list("name", flat=True)
    named: Any = with_staff(events.filter(actor__in=[name, *names]))
    found: QuerySet[Event] = named.filter(Q(staff__in=accounts) | Q(staff="", actor=name))
    return found


@receiver(post_save, sender=settings.AUTH_USER_MODEL)
def _note_name(instance: Any, update_fields: Any, **_: Any) -> None:
    name, theirs = instance.get_username(), StaffName.objects.filter(account=instance.pk)
    # A sign-in saves only its time, and may hold a name that has just been changed.
    if (update_fields and "username" not in update_fields) or theirs.filter(today=name):
        return
    theirs.update(today=name)
    since = Event.objects.aggregate(last=Max("pk", default=0))["last"] + 1
    StaffName.objects.create(account=instance.pk, name=name, since=since, today=name)


@receiver(post_delete, sender=settings.AUTH_USER_MODEL)
def _note_deletion(instance: Any, **_: Any) -> None:
    """No username has a #, so whoever takes the name next is told apart."""
    gone = f"{instance.get_username()}#{instance.pk}"
    StaffName.objects.filter(account=instance.pk).update(account=None, today=gone)
