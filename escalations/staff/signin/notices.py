"""Tells owners of every change to two-step sign-in, since a stolen password is enough to set it up."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from django.utils.translation import override

from audit.models import Event
from audit.trail.descriptions import describe
from audit.trail.events import Actor, record
from audit.trail.staff_names import done_by
from escalations.staff.signin.owners import owners
from escalations.staff.signin.requirement import needs_two_step
from support.channels.email.outbox import queue_mail

ANNOUNCED = [
    "account.two_step_on",
    "account.two_step_moved",
    "account.two_step_off",
    "account.recovery_code_used",
]
SHOWN = 10


def announce(name: str, user: User, actor: Actor) -> None:
    """Records the event, and mails the owners and the account's holder."""
    event = record(name, actor=actor, summary=user.username)
    with override(settings.LANGUAGE_CODE):  # not the language of whoever made the change
        for address in {user.email, *owners().values_list("email", flat=True)}:
            queue_mail(address, "two_step", what=describe(event), url=settings.PUBLIC_URL)


def notices_for(owner: User) -> Iterator[str]:
    """For an owner who is signing in. A shop may have no mail, and an owner no address."""
    others = User.objects.filter(is_active=True, is_staff=True).exclude(pk=owner.pk)
    without = others.exclude(totpdevice__confirmed=True).order_by("username")
    if names := [u.username for u in without if u.has_usable_password() and needs_two_step(u)]:
        text = _(
            "Two-step sign-in is required, and these accounts have yet to set it up: %(names)s. "
            "Until they sign in, anyone with their password can do it in their place."
        )
        yield text % {"names": ", ".join(names)}
    before = done_by(Event.objects.filter(name="staff.signed_in"), owner.username).last()
    since = before.at if before else owner.date_joined
    news = Event.objects.filter(conversation=None, at__gt=since, name__in=ANNOUNCED)
    if latest := list(news.exclude(actor=owner.username).order_by("-pk")[: SHOWN + 1]):
        changes = [describe(event) for event in latest[:SHOWN]] + ["…"] * len(latest[SHOWN:])
        yield _("Since you last signed in: %(changes)s.") % {"changes": "; ".join(changes)}
