"""Saves a change to the policy as a new version."""

from typing import Any, cast

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy

from audit.trail.events import Actor, record
from orders.errors import Refusal
from orders.stores.builtin.returns import return_received
from support.models import Mode, Policy


@transaction.atomic
def change_policy(*, actor: Actor, **changes: Any) -> Policy:
    """Saves the changes as a new version, on top of the latest."""
    policy = Policy.lock()
    if changes.get("mode", policy.mode) != policy.mode:
        changes.setdefault("lowered", False)
    changes = {name: value for name, value in changes.items() if getattr(policy, name) != value}
    if not changes:
        return policy
    before = {name: getattr(policy, name) for name in changes}
    for name, value in changes.items():
        setattr(policy, name, value)
    policy.id, policy.saved_at, policy.saved_by = policy.id + 1, timezone.now(), actor.id
    policy.save(force_insert=True)
    summary = ", ".join(f"{name} {before[name]} → {changes[name]}" for name in changes)
    record("policy.changed", actor=actor, version=policy.id, summary=summary, changes=changes)
    return policy


def require_writable() -> None:
    """The emergency stop covers staff too. The message is lazy, to be shown in their language."""
    if Policy.current().mode == Mode.READ_ONLY:
        message = gettext_lazy("The policy's mode is read-only, so nothing can be changed.")
        raise Refusal("READ_ONLY", cast(str, message))


@receiver(return_received)
def stop_return_if_read_only(**_rest: Any) -> None:
    """Raising undoes the whole receipt."""
    require_writable()
