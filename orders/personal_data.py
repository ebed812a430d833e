"""What the built-in store holds on a person. An erasure leaves the shop its books."""

from datetime import datetime
from typing import Any
from zipfile import ZipFile

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from audit.privacy.export import write_json
from audit.privacy.registry import Holder, Person, register
from audit.trail.events import Actor
from orders.erasure import ERASED, blank_quote, guest_id
from orders.models import CartItem, Customer, Order, Parcel, PaymentMethod, Refund, Return
from orders.records import OrderStatus, ReturnStatus
from orders.stores.builtin.entries import order_entry
from orders.stores.builtin.records import read_cart, read_customer

BOOKS = "It is part of the shop's books, and holds goods, amounts and references only."
ONCE = "It keeps money from moving twice, and holds ids and amounts only."


@register
class ShopData(Holder):
    erased = [
        "orders.CartItem",
        "orders.Customer",
        "orders.Order",
        "orders.Parcel",
        "orders.PaymentMethod",
        "orders.Refund",
        "orders.Return",
    ]
    kept = {
        "orders.CardHold": ONCE,
        "orders.Conflict": BOOKS,
        "orders.Line": BOOKS,
        "orders.Operation": ONCE,
        "orders.Payment": BOOKS,
        "orders.Transfer": ONCE,
    }
    impersonal = [
        "orders.Coupon",
        "orders.IndexedProduct",
        "orders.Product",
        "orders.Shop",
        "orders.Variant",
    ]

    def list_unsettled(self, person: Person) -> list[str]:
        # Another system ships an exported order, from an address of its own.
        unshipped = Order.objects.filter(customer__in=person.ids, as_of=None).filter(
            Q(status=OrderStatus.PAID) | Q(parcels__replacement=True, parcels__shipped_at=None)
        )
        refunds = Refund.objects.filter(order__customer__in=person.ids, pending=True)
        returns = open_returns().filter(order__customer__in=person.ids)
        return [
            sentence % name
            for sentence, names in [
                (_("Order %s has not shipped"), unshipped.values_list("pk")),
                (_("A refund on order %s has not been paid"), refunds.values_list("order")),
                (_("Return %s has not been received"), returns.values_list("pk")),
            ]
            for name in sorted(set(names))
        ]

    def lock(self, person: Person) -> None:
        customers = Customer.objects.filter(pk__in=person.ids).order_by("pk")
        list(customers.select_for_update(no_key=True).values_list("pk"))

    def erase(self, person: Person, actor: Actor, at: datetime) -> None:
        """Blank their details. Their rows stay, so that an import knows them."""
        if not person.customer:
            return
        ids, erased = person.ids, {"erased": True, "erased_at": at}
        # An order that names only an address goes to that address's guest record.
        guests = [Customer(id=guest_id(email), guest=True, **erased) for email in person.emails]
        Customer.objects.bulk_create(guests, ignore_conflicts=True)
        Customer.objects.filter(pk__in=ids).update(
            email="", name="", phone="", address=None, replaced={}, coupon=None, **erased
        )
        PaymentMethod.objects.filter(customer__in=ids).update(label=ERASED, stripe_customer="")
        CartItem.objects.filter(customer__in=ids).delete()
        Order.objects.filter(customer__in=ids).update(address=None, replaced_address=None)
        Parcel.objects.filter(order__customer__in=ids).update(tracking="")
        Refund.objects.filter(order__customer__in=ids).update(to=ERASED)
        for goods in Return.objects.filter(order__customer__in=ids):
            goods.quote = blank_quote(goods.quote)
            goods.save(update_fields=["quote"])

    def remember(self, customer: str) -> None:
        # One who came after the backup must not return with the next import.
        Customer.objects.get_or_create(pk=customer, defaults={"guest": True})

    def export(self, person: Person, conversations: QuerySet[Any], archive: ZipFile) -> None:
        customers = Customer.objects.filter(pk__in=person.ids, erased=False)
        accounts = [{"details": read_customer(each), "cart": read_cart(each)} for each in customers]
        write_json(archive, "account.json", accounts)
        orders = Order.objects.filter(customer__in=person.ids).order_by("placed_at")
        write_json(archive, "orders.json", [order_entry(order) for order in orders])


def open_returns() -> QuerySet[Return]:
    return Return.objects.filter(status=ReturnStatus.REQUESTED)
