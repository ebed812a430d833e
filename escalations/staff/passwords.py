"""Tells a new password from the same one, hashed anew."""

from typing import Any

from django.contrib.auth.hashers import get_hasher, is_password_usable
from django.contrib.auth.models import User
from django.db.models.signals import post_save, pre_save
from django.dispatch import Signal, receiver

# Sent with `user`, once an account that existed has been saved with a new password, or without one.
password_changed = Signal()


@receiver(pre_save, sender=User)
def _compare(instance: Any, update_fields: Any, **_: Any) -> None:
    instance.password_is_new = False
    if "password" not in (update_fields or ["password"]):
        return
    old = User.objects.filter(pk=instance.pk).values_list("password", flat=True).first()
    if old is None or old == instance.password:
        return
    if not instance.has_usable_password():
        instance.password_is_new = is_password_usable(old)
    else:
        # A sign-in replaces an outdated hash, and saves nothing else.
        instance.password_is_new = not (update_fields == {"password"} and _is_outdated(old))


@receiver(post_save, sender=User)
def _announce(instance: Any, **_: Any) -> None:
    if instance.password_is_new:
        password_changed.send(User, user=instance)


def _is_outdated(encoded: str) -> bool:
    if not encoded or not is_password_usable(encoded):
        return False
    hasher = get_hasher()
    return not encoded.startswith(f"{hasher.algorithm}$") or hasher.must_update(encoded)
