"""Who the visitor is pretending to be. A real shop has its own sign-in; the demo has a menu."""

from dataclasses import dataclass
from datetime import timedelta

import jwt
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import get_language

from demo.shop import read_data
from orders.models import Customer
from support.identity.verification import signing_key

# Not the session: the same browser is often signed in to the admin as well.
COOKIE = "demo_customer"
IDENTITY_LIFETIME = timedelta(hours=2)


@dataclass(frozen=True)
class Persona:
    customer: str  # empty for the guest
    name: str
    shows: str
    suggestions: list[str]
    in_chinese: list[str]

    @property
    def to_try(self) -> list[str]:
        return self.in_chinese if get_language() == "zh-hans" else self.suggestions


def list_personas() -> list[Persona]:
    """Leaves out a customer who has been deleted since the demo was seeded."""
    tour = read_data("tour")["personas"]
    rows = Customer.objects.filter(pk__in=[entry["customer"] for entry in tour], erased=False)
    names = {"": ""} | {row.pk: str(row) for row in rows}
    return [Persona(name=names[e["customer"]], **e) for e in tour if e["customer"] in names]


def find_persona(customer: str | None) -> Persona | None:
    return next((persona for persona in list_personas() if persona.customer == customer), None)


def current_persona(request: HttpRequest) -> Persona:
    return find_persona(request.get_signed_cookie(COOKIE, default=None)) or list_personas()[0]


def remember_persona(response: HttpResponse, persona: Persona) -> None:
    response.set_signed_cookie(COOKIE, persona.customer, httponly=True, samesite="Lax")


def sign_identity(customer: str) -> str:
    """What a real shop's server does for the widget once its customer has signed in."""
    now = timezone.now()
    claims = {"sub": customer, "exp": now + IDENTITY_LIFETIME, "auth_time": int(now.timestamp())}
    return jwt.encode(claims, signing_key(), "HS256")
