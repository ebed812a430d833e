"""Creates bearer tokens, and authenticates API requests by them."""

import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from audit.backups.removals import Removal, register
from audit.trail.events import SYSTEM, record
from escalations.staff.models import Token


def create_token(user: User) -> str:
    secret = f"ch_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, digest=_digest(secret))
    record("token.created", actor=SYSTEM, token=token.pk, summary=user.username)
    return secret


@register("token")
class TokenRevoked(Removal):
    """Has a restore revoke a token again. Its key is the token's hash."""

    def repeat(self) -> None:
        Token.objects.filter(digest=self.key).delete()


@receiver(post_delete, sender=Token)
def _log_revocation(instance: Token, **_rest: Any) -> None:
    TokenRevoked(kind="token", key=instance.digest).log()


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        tokens = Token.objects.select_related("user").filter(user__is_active=True)
        if token := tokens.filter(digest=_digest(key)).first():
            return token.user, token
        raise AuthenticationFailed(_("This token is unknown or has been revoked."))


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "accountToken"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
