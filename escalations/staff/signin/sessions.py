"""The session engine. Pages, the staff API and sockets all read sessions here, so it guards them all."""

from typing import Any

from asgiref.sync import sync_to_async
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django_otp import DEVICE_ID_SESSION_KEY
from django_otp.models import Device

from escalations.staff.signin.requirement import is_public, needs_two_step

ENROLLING = "enrolling"  # who has given their password, and is not signed in until they have an app


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        """Ends a session that a password alone opened, once its account needs two steps."""
        data = super().load()
        if SESSION_KEY in data and is_public() and _lacks_second_step(data):
            self.flush()
            return {}
        return data

    async def aload(self) -> dict[str, Any]:
        return await sync_to_async(self.load)()


def _lacks_second_step(data: dict[str, Any]) -> bool:
    if (device := data.get(DEVICE_ID_SESSION_KEY)) and Device.from_persistent_id(device):
        return False
    user = User.objects.filter(pk=data[SESSION_KEY]).first()
    return user is not None and needs_two_step(user)


def end_sessions(user: User, *, keep: str | None = None) -> None:
    theirs = [
        session.pk
        for session in Session.objects.iterator()
        if session.pk != keep and _account_of(session.get_decoded()) == str(user.pk)
    ]
    Session.objects.filter(pk__in=theirs).delete()


def _account_of(data: dict[str, Any]) -> str:
    return str(data.get(SESSION_KEY) or data.get(ENROLLING, {}).get("account"))


@receiver(pre_save, sender=User)
def _end_when_closed_or_reopened(instance: User, **_: Any) -> None:
    """Reopening counts too: a sign-in can race a closing, and SQL closes an account unnoticed."""
    stored = User.objects.filter(pk=instance.pk)
    if stored.exclude(is_active=instance.is_active, is_staff=instance.is_staff).exists():
        end_sessions(instance)
