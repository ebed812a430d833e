"""Takes a person out of the built-in store, and leaves the shop its books."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from audit.privacy.hash_keys import Purpose, keyed_hash
from orders import models
from orders.imports.store_file import ExportedOrder, OrderEntry

ERASED = "—"


def guest_id(key: str) -> str:
    """The trail keeps it for good, so a guess must not confirm it."""
    return f"guest-{keyed_hash(Purpose.GUEST, key).hex()[:16]}"


def blank_quote(quote: dict[str, Any]) -> dict[str, Any]:
    """What is left names goods and amounts."""
    movements = {
        side: [movement | {"label": ERASED} for movement in quote[side]]
        for side in ("refunds", "charges")
        if side in quote
    }
    return quote | movements | {"address": None, "previous_address": None}


def erase_customers(ids: Collection[str], emails: Collection[str], *, at: datetime) -> None:
    """The caller holds the customers' locks. Their rows stay, so that an import knows them."""
    erased = {"erased": True, "erased_at": at}
    # An order that names only an address goes to that address's guest record.
    guests = [models.Customer(id=guest_id(email), guest=True, **erased) for email in emails]
    models.Customer.objects.bulk_create(guests, ignore_conflicts=True)
    models.Customer.objects.filter(pk__in=ids).update(
        email="", name="", phone="", address=None, replaced={}, coupon=None, **erased
    )
    models.PaymentMethod.objects.filter(customer__in=ids).update(label=ERASED, stripe_customer="")
    models.CartItem.objects.filter(customer__in=ids).delete()
    models.Order.objects.filter(customer__in=ids).update(address=None, replaced_address=None)
    models.Parcel.objects.filter(order__customer__in=ids).update(tracking="")
    models.Refund.objects.filter(order__customer__in=ids).update(to=ERASED)
    for goods in models.Return.objects.filter(order__customer__in=ids):
        goods.quote = blank_quote(goods.quote)
        goods.save(update_fields=["quote"])


def keep_erased(
    entries: Sequence[OrderEntry], owners: Mapping[str, str], erased: Mapping[str, datetime | None]
) -> list[OrderEntry]:
    """An import brings back nothing from before an erasure. A later order is a new start."""
    kept = []
    for entry in entries:
        owner = owners[entry.number]
        if (erased_at := erased.get(owner)) is None:
            kept.append(entry)
        elif entry.placed_at > erased_at:
            name = entry.buyer if isinstance(entry, ExportedOrder) else ""
            returning = models.Customer.objects.filter(pk=owner, erased=True)
            returning.update(erased=False, changed_here=False, email=entry.email, name=name)
            kept.append(entry)
        else:
            parcels = [parcel.model_copy(update={"tracking": ""}) for parcel in entry.parcels]
            kept.append(
                entry.model_copy(update={"address": None, "tracking": "", "parcels": parcels})
            )
    return kept
