"""Merges imported orders with what is known here, and undoes nothing that has happened."""

from collections.abc import Iterator, Sequence
from itertools import count, repeat
from operator import attrgetter
from typing import Any

from django.db import connection
from django.db.models import Q, Value
from django.db.models.functions import Lower

from orders import models
from orders.conflicts.detection import Report, raise_conflicts
from orders.erasure import guest_id, keep_erased
from orders.errors import BadImport
from orders.imports.reported_refunds import merge_refunded
from orders.imports.store_file import ExportedOrder, OrderEntry, ParcelEntry, Tracked
from orders.imports.upserts import upsert
from orders.money import ZERO, is_payable
from orders.records import OrderStatus, Provider
from orders.rules.consistency import find_contradiction
from orders.stores.builtin.records import read_orders

# An import moves a status only along these arrows.
NEXT_STATUSES = {
    OrderStatus.PAID: set(OrderStatus),
    OrderStatus.SHIPPED: {OrderStatus.SHIPPED, OrderStatus.DELIVERED},
    OrderStatus.DELIVERED: {OrderStatus.DELIVERED},
    OrderStatus.CANCELLED: {OrderStatus.CANCELLED},
}
PROGRESS = ["status", "promised_at", "shipped_at", "delivered_at"]
DETAILS = ["placed_at", "as_of"]
SUMS = ["shipping", "tax", "discount"]
PARCEL = ["carrier", "lines", "shipped_at", "promised_at", "delivered_at"]
# Django takes ten times as long over a model as the database does over its row.
INSERT_LINE = (
    "INSERT INTO orders_line "
    "(order_id, position, title, variant_id, quantity, unit_price, discount, tax, "
    "requires_shipping, claimed) VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, 0)"
)
LINE = attrgetter("sku", "quantity", "unit_price", "discount", "tax", "requires_shipping")


def refuse_contradiction(number: str, rule: str | None) -> None:
    if rule:
        raise BadImport(f"Order {number} cannot be right: {rule.replace('_', ' ')}.")


class OrderBatch:
    """Merges entries, which must be free of contradictions, with what is known here."""

    def __init__(self, entries: Sequence[OrderEntry], currency: str) -> None:
        self.currency = currency
        rows = models.Order.objects.filter(pk__in=[entry.number for entry in entries])
        self.owners = dict(rows.values_list("pk", "customer"))
        self.owners |= _find_owners([e for e in entries if e.number not in self.owners])
        # The same locks as a write takes, so that none slips in between reading and saving.
        locked = models.Customer.objects.select_for_update(no_key=True).order_by("pk")
        self.customers = dict(
            locked.filter(pk__in=self.owners.values()).values_list("pk", "erased_at")
        )
        self.entries = keep_erased(entries, self.owners, self.customers)
        self.known = rows.in_bulk()
        self.reports = {number: Report.last_on(order) for number, order in self.known.items()}
        claimed = models.Line.objects.filter(order__in=self.known, claimed__gt=0)
        refunds = models.Refund.objects.filter(order__in=self.known)
        booked = list(refunds.values_list("order", "at", "amount"))
        dated = [(number, at) for number, at, _amount in booked]
        self.too_fine = {n for n, _, part in booked if not is_payable(part, self.known[n].currency)}
        # What happened here refers to these orders' lines, and every refund to its payment.
        self.keep_lines = {
            *rows.filter(Q(changed_here=True) | Q(pk__in=claimed.values("order"))).in_bulk(),
            *(number for number, at in dated if at),
        }
        self.keep_payments = self.keep_lines | {number for number, _at in dated}
        variants = models.Variant.objects.filter(pk__in={x.sku for e in entries for x in e.lines})
        self.skus = set(variants.values_list("pk", flat=True))
        methods = models.PaymentMethod.objects.filter(customer__in=self.customers)
        self.methods = {(method.customer_id, method.reference): method for method in methods}

    def save(self) -> list[OrderEntry]:
        """Returns the entries that were older than what is known."""
        older = {entry.number: entry for entry in self.entries if self._is_older(entry)}
        current = [entry for entry in self.entries if entry.number not in older]
        orders = self.known | {entry.number: self._merge(entry) for entry in current}
        upsert(models.Order, [orders[entry.number] for entry in current])
        self._replace_lines([e for e in current if e.number not in self.keep_lines])
        self._replace_payments([e for e in current if e.number not in self.keep_payments])
        self._replace_parcels([e for e in current if orders[e.number].status == e.status])
        self._raise_paid([e for e in current if e.as_of and e.number in self.keep_payments])
        merge_refunded([entry for entry in self.entries if entry.refunded], orders)
        # The others now hold just what their entries say.
        packed = models.Parcel.objects.filter(order__in=self.known)
        mixed = self.keep_lines | set(packed.values_list("order", flat=True))
        mixed |= {
            entry.number
            for entry in current
            if any(getattr(orders[entry.number], f) != getattr(entry, f) for f in PROGRESS)
        }
        for order in read_orders(models.Order.objects.filter(pk__in=mixed)):
            refuse_contradiction(order.number, find_contradiction(order))
        self._raise_conflicts(current, orders)
        return list(older.values())

    def _is_older(self, entry: OrderEntry) -> bool:
        order = self.known.get(entry.number)
        if order is None or entry.as_of is None:
            return False
        if order.as_of is None:
            raise BadImport(f"Order {entry.number} belongs to this store, not to another system.")
        # Copying a file renews its date, but a status that is behind still gives it away.
        return entry.as_of < order.as_of or (
            entry.status != order.status
            and (entry.status == OrderStatus.PAID or order.status == OrderStatus.CANCELLED)
        )

    def _merge(self, entry: OrderEntry) -> models.Order:
        owner = self.owners[entry.number]
        if entry.customer and entry.customer != owner:
            raise BadImport(f"Order {entry.number} belongs to {owner}, not {entry.customer}.")
        if entry.number in self.known and not (entry.customer or entry.as_of):
            _require_same_buyer(entry, owner)
        if owner not in self.customers:
            raise BadImport(f"Order {entry.number} names an unknown customer, {owner!r}.")
        for line in entry.lines:
            if line.sku not in self.skus:
                raise BadImport(f"Order {entry.number} names an unknown SKU, {line.sku!r}.")
        currency = isinstance(entry, ExportedOrder) and entry.currency
        order = self.known.get(entry.number) or models.Order(
            number=entry.number,
            customer_id=owner,
            currency=currency or self.currency,
            status=OrderStatus.PAID,
        )
        # An export's cells have been checked, and books that are kept already may have cents of a yen.
        if not (isinstance(entry, ExportedOrder) or entry.number in self.too_fine):
            entry.require_payable(f"Order {entry.number}", order.currency)
        given = entry.model_dump(include={*PROGRESS, *DETAILS, *SUMS, "address"})
        # Another system may cancel an order that has shipped.
        cancelled_there = entry.as_of and entry.status == OrderStatus.CANCELLED
        if cancelled_there or entry.status in NEXT_STATUSES[OrderStatus(order.status)]:
            for field in PROGRESS:
                setattr(order, field, given[field] or getattr(order, field))
        if not order.changed_here:
            for field in DETAILS if entry.number in self.keep_lines else DETAILS + SUMS:
                setattr(order, field, given[field])
        # An order that was placed here keeps its address until the shop gives one.
        if not order.redirected_here and (entry.address or not order.changed_here):
            order.address = given["address"]
        order.flagged |= entry.flagged
        report = Report.last_on(order).after(entry)
        order.reported_status, order.reported_contents, order.reported_refunded = report
        return order

    def _replace_lines(self, entries: Sequence[OrderEntry]) -> None:
        models.Line.objects.filter(order__in=[entry.number for entry in entries]).delete()
        rows: list[tuple[Any, ...]] = []
        for entry in entries:
            titles = entry.titles if isinstance(entry, ExportedOrder) else repeat("")
            rows += [
                (entry.number, n, title, *LINE(ln))
                for n, ln, title in zip(count(1), entry.lines, titles)
            ]
        with connection.cursor() as cursor:
            cursor.executemany(INSERT_LINE, rows)

    def _replace_payments(self, entries: Sequence[OrderEntry]) -> None:
        models.Payment.objects.filter(order__in=[entry.number for entry in entries]).delete()
        models.Payment.objects.bulk_create(p for entry in entries for p in self._payments(entry))

    def _payments(self, entry: OrderEntry) -> Iterator[models.Payment]:
        for position, payment in enumerate(entry.payments, 1):
            method = self.methods.get((self.owners[entry.number], payment.method))
            if payment.method and (method is None or method.provider != payment.provider):
                raise BadImport(
                    f"Order {entry.number} was paid with {payment.method!r}, which is not one of "
                    f"its customer's {payment.provider} payment methods."
                )
            fields = payment.model_dump(exclude={"method"})
            yield models.Payment(order_id=entry.number, position=position, method=method, **fields)

    def _replace_parcels(self, entries: Sequence[OrderEntry]) -> None:
        told = {entry.number: parcels for entry in entries if (parcels := list(_parcels(entry)))}
        # An untracked parcel of an export only says which lines went first.
        partial = Q(order__in=[entry.number for entry in entries if entry.as_of], tracking="")
        stored = list(models.Parcel.objects.filter(Q(order__in=told) | partial))
        tracked = {_identity(old): old for old in stored if old.tracking}
        added, updated = [], []
        for parcel in (parcel for parcels in told.values() for parcel in parcels):
            if (old := tracked.pop(_identity(parcel), None)) is None:
                added.append(parcel)
            elif not old.replacement:
                for field in PARCEL:
                    setattr(old, field, getattr(parcel, field) or getattr(old, field))
                updated.append(old)
        kept = {old.pk for old in updated}
        gone = [o.pk for o in stored if not (o.pk in kept or o.replacement or o.recorded_here)]
        models.Parcel.objects.filter(pk__in=gone).delete()
        upsert(models.Parcel, updated, PARCEL)
        models.Parcel.objects.bulk_create(added)

    def _raise_paid(self, entries: Sequence[OrderEntry]) -> None:
        """The other system has taken more money for an order whose payments must stay."""
        rows = models.Order.objects.prefetch_related("payments").in_bulk(
            [e.number for e in entries]
        )
        for entry in entries:
            paid = [payment.amount for payment in rows[entry.number].payments.all()]
            if (extra := sum((p.amount for p in entry.payments), ZERO) - sum(paid)) > 0:
                rows[entry.number].payments.create(
                    position=len(paid) + 1, provider=Provider.MANUAL, amount=extra
                )

    def _raise_conflicts(
        self, entries: Sequence[OrderEntry], orders: dict[str, models.Order]
    ) -> None:
        """Not for an erased customer, who can ask for nothing more."""
        present = models.Customer.objects.filter(pk__in=self.customers, erased=False)
        own = [entry for entry in entries if entry.number in self.known and not entry.as_of]
        rows = models.Order.objects.filter(pk__in=[e.number for e in own], customer__in=present)
        kept = {each.number: each for each in read_orders(rows.filter(pk__in=self.keep_payments))}
        theirs = set(rows.values_list("pk", flat=True))
        for entry in own:
            if (number := entry.number) in theirs:
                raise_conflicts(entry, self.reports[number], orders[number], kept.get(number))


def _require_same_buyer(entry: OrderEntry, owner: str) -> None:
    """An account may have changed its address since the order, and a guest cannot have."""
    if guest_id(entry.email.lower()) == owner:
        return
    holder = models.Customer.objects.get(pk=owner)
    if holder.erased or holder.email.lower() == entry.email.lower():
        return
    if holder.guest or models.Customer.with_email(entry.email):
        raise BadImport(f"Order {entry.number} belongs to {owner}, not {entry.email}.")


def _identity(parcel: models.Parcel) -> tuple[str, str]:
    """Staff type a tracking number as they please."""
    return parcel.order_id, "".join(parcel.tracking.split()).upper()


def _parcels(entry: OrderEntry) -> Iterator[models.Parcel]:
    parcels = entry.parcels
    if not parcels and (entry.tracking or entry.carrier):
        parcels = [ParcelEntry(**entry.model_dump(include=set(Tracked.model_fields)))]
    for parcel in (each for each in parcels if not each.replacement):
        if stray := set(parcel.skus) - {line.sku for line in entry.lines}:
            raise BadImport(
                f"A parcel of order {entry.number} holds {min(stray)}, but no line does."
            )
        lines = [n for n, line in enumerate(entry.lines, 1) if line.sku in parcel.skus]
        fields = parcel.model_dump(include=set(Tracked.model_fields))
        yield models.Parcel(order_id=entry.number, lines=lines, **fields)


def _find_owners(entries: Sequence[OrderEntry]) -> dict[str, str]:
    """The customer that is named, or the account with the address, or else a guest record."""
    addresses = [Lower(Value(email)) for email in {e.email for e in entries if not e.customer}]
    rows = models.Customer.objects.alias(lower=Lower("email")).filter(lower__in=addresses)
    # The last one wins, and is the one that `Customer.with_email` finds.
    found = rows.exclude(email="").order_by("-guest", "-pk").values_list("email", "pk")
    known = {email.lower(): pk for email, pk in found}
    owners, guests = {}, dict[str, models.Customer]()
    for entry in entries:
        if not (owner := entry.customer or known.get(entry.email.lower())):
            # Orders without an address are not one person's, so each gets a record of its own.
            key = entry.email.lower() or f"order {entry.number}"
            owner = guest_id(key)
            name = entry.buyer if isinstance(entry, ExportedOrder) else ""
            guests.setdefault(
                owner, models.Customer(id=owner, email=entry.email, name=name, guest=True)
            )
        owners[entry.number] = owner
    models.Customer.objects.bulk_create(guests.values(), ignore_conflicts=True)
    return owners
