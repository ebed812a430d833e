"""Finds everything that belongs to one person."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from config.compliance.models import Erasure
from orders.errors import Refusal
from orders.models import Customer
from support.models import Code, Conversation, CustomerContext


@dataclass(frozen=True)
class Person:
    customer: str  # empty for a visitor who only left an address
    name: str
    emails: frozenset[str]  # in lower case, earlier ones too
    ids: frozenset[str]  # with the guest records of their present address

    def conversations(self) -> QuerySet[Conversation]:
        """Those in which they proved who they are."""
        return Conversation.objects.filter(context__customer__in=self.ids)

    def mentions(self) -> QuerySet[Conversation]:
        """Those in which a guest gave their address. It may have been someone else."""
        guests = Conversation.objects.filter(context__customer="")
        coded = self.codes().values("conversation")
        guests = guests.alias(email=Lower("context__email"))
        return guests.filter(Q(email__in=self.emails) | Q(pk__in=coded))

    def codes(self) -> QuerySet[Code]:
        pks = [Q(customer__id=each) for each in self.ids]
        return Code.objects.filter(Q(*pks, Q(pk=None), _connector=Q.OR))


def find_person(key: str) -> Person:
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
        if (visitor := _visitor(key)).mentions().exists():
            return visitor
    message = _(
        "Nobody here has that customer id or e-mail address. After an erasure, only the id and "
        "order numbers are left."
    )
    raise Refusal("NOT_FOUND", message)


def person_of(erasure: Erasure) -> Person:
    if erasure.customer:
        return person_with_id(erasure.customer)
    contexts = CustomerContext.objects.filter(conversation__in=erasure.visits, customer="")
    return _visitor(*contexts.exclude(email="").values_list("email", flat=True))


def _visitor(*emails: str) -> Person:
    return Person("", "", frozenset(map(str.lower, emails)), frozenset())


def person_with_id(customer: str) -> Person:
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
    return Person(
        customer,
        name=next((name for name, _email in details if name), ""),
        emails=frozenset([*emails[:1], *set(emails) - {each.lower for each in taken}]),
        ids=frozenset([customer, *guests.values_list("pk", flat=True)]),
    )
