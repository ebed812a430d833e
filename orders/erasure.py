"""What stands in for an erased person's details, and how imports leave them erased."""

from collections.abc import Mapping, Sequence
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
