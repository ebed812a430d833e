from typing import Any

from django.db import transaction
from django.utils import timezone

from audit.trail import Actor, record
from support.models import Policy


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
