import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from audit.trail.events import SYSTEM, record
from config.models import Token


def create_token(user: User) -> str:
    secret = f"ch_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, digest=_digest(secret))
    record("token.created", actor=SYSTEM, token=token.pk, summary=user.username)
    return secret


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
