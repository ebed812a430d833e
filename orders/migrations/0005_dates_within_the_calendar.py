from datetime import UTC, datetime
from typing import Any

from django.db import migrations

EARLIEST, LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


def mend_dates(apps: Any, schema_editor: Any) -> None:
    """A shop's program writes the year 1 or 9999 for "no date", and that used to be stored."""
    orders, parcels, coupons = (
        apps.get_model("orders", name).objects for name in ("Order", "Parcel", "Coupon")
    )
    for rows, columns in [
        (orders, ["placed_at", "shipped_at", "delivered_at", "as_of"]),
        (parcels, ["shipped_at", "delivered_at"]),
        (coupons, ["expires_at"]),
    ]:
        for column in columns:
            rows.filter(**{f"{column}__lt": EARLIEST}).update(**{column: EARLIEST})
    for rows in (orders, parcels):
        rows.exclude(promised_at__gte=EARLIEST, promised_at__lt=LATEST).exclude(
            promised_at=None
        ).update(promised_at=None)
    orders.filter(as_of__gte=LATEST).update(as_of=datetime.now(UTC))
    coupons.filter(expires_at__gte=LATEST).update(expires_at=None)


class Migration(migrations.Migration):
    dependencies = [("orders", "0004_amounts_in_any_currency")]

    operations = [migrations.RunPython(mend_dates, migrations.RunPython.noop)]
