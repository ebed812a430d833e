"""Finds everything that belongs to one person."""

import re
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from audit.models import Event
from audit.privacy.models import Erasure
from audit.privacy.redaction import Redact
from audit.privacy.registry import Person
from orders.erasure import guest_id
from orders.errors import Refusal
from orders.models import Customer, Order
from support.models import Conversation, CustomerContext
from support.privacy.details import REDACTION, Detail, any_of, may_hold_any
from support.privacy.mentions import Found, addresses_in, passages_with, sort_out


class KnownPerson(Person):
    @property
    def visitor(self) -> str:
        return "" if self.customer else guest_id(min(self.emails))

    def conversations(self) -> QuerySet[Conversation]:
        return Conversation.objects.filter(context__customer__in=self.ids)

    @cached_property
    def details(self) -> frozenset[Detail]:
        accounts = Customer.objects.filter(pk__in=self.ids)
        contexts = CustomerContext.objects.filter(customer__in=self.ids)
        orders = Order.objects.filter(customer__in=self.ids)
        names = [name for rows in (accounts, contexts) for (name,) in rows.values_list("name")]
        streets = [
            address["line1"]
            for rows in (accounts, contexts, orders)
            for (address,) in rows.values_list("address")
            if address
        ]
        details = [
            *map(Detail.email, self.emails),
            *(Detail.phone(phone) for (phone,) in accounts.values_list("phone")),
            *(Detail.phrase("name", name) for name in names),
            *(Detail.phrase("street", street) for street in streets),
        ]
        return frozenset(filter(None, details))

    @cached_property
    def elsewhere(self) -> Found:
        """The other conversations that hold their details. It takes a search of all that was said."""
        return sort_out(self.details, Conversation.objects.exclude(context__customer__in=self.ids))

    def search(self) -> list[UUID]:
        return self.elsewhere.all

    def visits(self, among: QuerySet[Any, Any] | None = None) -> QuerySet[Conversation]:
        guests = Conversation.objects.filter(context__customer="")
        found = (
            self.elsewhere if among is None else sort_out(self.details, guests.filter(pk__in=among))
        )
        return guests.filter(pk__in=found.visits)

    def redactor(self, conversation: Conversation | None = None) -> Redact:
        details = self.details_in(conversation) if conversation else self.details
        return partial(any_of(details).sub, REDACTION)

    def may_be_in(self, column: str) -> Q:
        return may_hold_any(self.details, column)

    def details_in(self, conversation: Conversation) -> frozenset[Detail]:
        """Without what its own customer has too, as a housemate or a namesake does."""
        owner = conversation.context.customer
        return self.details - person_with_id(owner).details if owner else self.details

    def mentions(self) -> list[Conversation]:
        rows = Conversation.objects.select_related("context").order_by("started_at")
        return [
            each
            for each in rows.filter(pk__in=self.elsewhere.mentions)
            if passages_with(self.details_in(each), rows.filter(pk=each.pk))
        ]

    def typed_into_the_trail(self) -> list[int]:
        """The events whose `order` is no order's. The first release put any typed number there."""
        refusals = Event.objects.filter(customer__in=self.ids, rule="ORDER_NOT_FOUND")
        typed = refusals.exclude(order="").exclude(order__in=Order.objects.values("pk"))
        return list(typed.order_by("pk").values_list("pk", flat=True))


def find_person(key: str) -> KnownPerson:
    """By customer id or e-mail address. With a remote store, only conversations know them."""
    key = key.replace("\0", "").strip()
    known = CustomerContext.objects.exclude(customer="")
    if key and (Customer.objects.filter(pk=key).exists() or known.filter(customer=key).exists()):
        return person_with_id(key)
    if "@" in key:
        holders = Customer.objects.alias(lower=Lower("email")).filter(lower=Lower(Value(key)))
        ids = {*holders.filter(guest=False).values_list("pk")} or {*holders.values_list("pk")[:1]}
        ids = ids or {*known.filter(email__iexact=key).values_list("customer")}
        if len(ids) > 1:
            message = _("Several customers have that address: %(ids)s. Give one of these ids.")
            raise Refusal("AMBIGUOUS", message % {"ids": ", ".join(sorted(pk for (pk,) in ids))})
        for (pk,) in ids:
            return person_with_id(pk)
        if (visitor := _visitor(key)).elsewhere.all:
            return visitor
    message = _(
        "Nobody here has that customer id or e-mail address. After an erasure, only the id and "
        "order numbers are left."
    )
    raise Refusal("NOT_FOUND", message)


def find_conversation(key: str) -> Conversation | None:
    """By its id, or by the start of it that screens show."""
    start = key.strip().lower().replace("-", "")
    if not re.fullmatch("[0-9a-f]{8,32}", start):
        return None
    ends = [UUID(start.ljust(32, fill)) for fill in "0f"]
    found = Conversation.objects.select_related("context").filter(pk__range=ends)[:2]
    return found[0] if len(found) == 1 else None


def person_of(erasure: Erasure) -> KnownPerson:
    if erasure.customer:
        return person_with_id(erasure.customer)
    if erasure.visitor:
        return _visitor(
            *(a for a in addresses_in(erasure.visits) if guest_id(a) == erasure.visitor)
        )
    # The first release stored no `visitor`.
    contexts = CustomerContext.objects.filter(conversation__in=erasure.visits, customer="")
    return _visitor(*contexts.exclude(email="").values_list("email", flat=True))


def _visitor(*emails: str) -> KnownPerson:
    return KnownPerson("", "", frozenset(map(str.lower, emails)), frozenset())


def person_with_id(customer: str) -> KnownPerson:
    if not customer:
        raise ValueError("An empty id is nobody's: it would match every guest.")
    contexts = CustomerContext.objects.filter(customer=customer)
    details = [*Customer.objects.filter(pk=customer).values_list("name", "email")]
    details += contexts.order_by("-conversation__active_at").values_list("name", "email")
    emails = [email.lower() for _name, email in details if email]
    # An earlier address may be someone else's by now.
    others = Customer.objects.filter(guest=False).exclude(pk=customer)
    taken = others.annotate(lower=Lower("email")).filter(lower__in=emails[1:])
    guests = Customer.objects.alias(lower=Lower("email")).filter(guest=True, lower__in=emails[:1])
    return KnownPerson(
        customer,
        name=next((name for name, _email in details if name), ""),
        emails=frozenset([*emails[:1], *set(emails) - {each.lower for each in taken}]),
        ids=frozenset([customer, *guests.values_list("pk", flat=True)]),
    )
