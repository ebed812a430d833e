"""Binds a conversation to a customer. Only a JWT from the shop or a one-time code can."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import jwt
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from jwt.types import Options
from pydantic import ValidationError

from audit.database.storable import require_storable
from orders.errors import Category, Refusal
from orders.port import get_store
from orders.records import Customer
from orders.rules.consistency import require_sound
from support.conversations.changes import customer_of, note
from support.models import Conversation, Proof
from support.tools.checks import malformed

CLOCK_SKEW = timedelta(minutes=1)


@dataclass(frozen=True)
class Identity:
    customer: Customer
    proof: Proof
    proved_at: datetime | None
    expires_at: datetime


def signing_key() -> jwt.Key:
    return jwt.Key.load(settings.IDENTITY_SECRET, "HS256")


def read_jwt(token: str) -> Identity:
    try:
        claims = _read_claims(token)
        expires_at = datetime.fromtimestamp(float(claims["exp"]), UTC)
        signed_in = claims.get("auth_time")
        proved_at = None if signed_in is None else datetime.fromtimestamp(signed_in, UTC)
        customer = _find_subject(claims["sub"])
    except ValidationError as error:
        raise malformed(error) from error
    except jwt.ExpiredSignatureError as error:
        raise _refuse("IDENTITY_EXPIRED", _("The identity token has expired.")) from error
    except (jwt.InvalidTokenError, TypeError, ValueError, OverflowError, OSError) as error:
        message = _("The identity token is not valid: %(cause)s.") % {"cause": error}
        raise _refuse("IDENTITY_INVALID", message) from error
    except Refusal as refusal:
        if refusal.is_fault:
            raise
        message = _("The identity token names a customer that the store does not have.")
        raise _refuse("IDENTITY_UNKNOWN_CUSTOMER", message) from refusal
    if proved_at and proved_at > timezone.now() + CLOCK_SKEW:
        proved_at = None  # it would count as fresh for ever
    return Identity(customer, Proof.JWT, proved_at, expires_at)


def _read_claims(token: str) -> dict[str, Any]:
    # A shop whose clock runs a little ahead issues tokens "in the future".
    options: Options = {"require": ["sub", "exp"], "verify_iat": False}
    claims = jwt.decode(token, signing_key(), ["HS256"], options)
    require_storable(claims["sub"], ("sub",))
    return claims


def _find_subject(subject: str) -> Customer:
    """A shop that imports its exports has no ids for its customers, so it names an address."""
    address = subject.removeprefix("mailto:")
    if address == subject:
        customer = get_store().get_customer(subject)
    elif address.strip() and (found := get_store().find_customer(address)):
        customer, subject = found, found.id
    else:
        raise Refusal("NOT_FOUND", "No customer has that address.")
    require_sound(customer, owner=subject)
    return customer


def bind_identity(conversation: Conversation, identity: Identity) -> None:
    context, customer = conversation.context, identity.customer
    if context.customer and context.customer != customer.id:
        raise _refuse("IDENTITY_MISMATCH", _("This conversation belongs to another customer."))
    # Of two proofs that both hold, keep the fresher time and the later end.
    if not context.verified or identity.expires_at > (context.expires_at or identity.expires_at):
        context.proof, context.expires_at = identity.proof, identity.expires_at
    context.proved_at = max(filter(None, [context.proved_at, identity.proved_at]), default=None)
    context.customer = customer.id
    context.name, context.email, context.tier = customer.name, customer.email, customer.tier
    context.address = customer.address.model_dump() if customer.address else None
    context.save()
    note("identity.verified", conversation, customer_of(conversation), proof=identity.proof)


def _refuse(code: str, message: str) -> Refusal:
    return Refusal(code, message, Category.PERMISSION)
