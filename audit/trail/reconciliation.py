"""Verifies the trail against its seals, and then each app's records against the trail.

A server may be writing meanwhile. So each check reads an effect first and its cause afterwards,
or both in one statement.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from django.db import connection
from django.utils.translation import gettext as _

from audit.models import Event, Seal
from audit.trail.sealer import seal_events
from audit.trail.verification import verify_trail

_checks: list[Callable[[], None]] = []


def reconciles(check: Callable[[], None]) -> Callable[[], None]:
    """Register a check of an app's records. It raises `Broken` if the trail does not explain them."""
    _checks.append(check)
    return check


def reconcile() -> None:
    for check in _checks:
        check()


def verify_everything(checkpoints: Sequence[Path] = ()) -> str:
    """Raises `Broken` or `BadCheckpoint`. Otherwise it seals the rest, and says what it found."""
    verify_trail(checkpoints)
    reconcile()
    seal_events()
    events, seals = Event.objects.count(), Seal.objects.count()
    found = _(
        "The audit trail is intact (%(events)s events, %(seals)s seals), and every write has its "
        "consent or approval."
    ) % {"events": f"{events:,}", "seals": f"{seals:,}"}
    if events:
        return found
    doubt = _("But nothing has ever happened in %s. Is that the database that you meant?")
    return f"{found}\n{doubt % connection.settings_dict['NAME']}"
