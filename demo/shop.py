"""The demo shop's data, as a store file whose dates are counted from today."""

import tomllib
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Value
from django.db.models.functions import Concat
from django.utils import timezone

from orders.imports.store_file import StoreFile
from orders.models import Product

DATA = Path(__file__).parent / "data"


def demo_store() -> StoreFile:
    store: dict[str, Any] = {}
    for name in ("checkout", "products", "customers", "orders", "articles"):
        store |= read_data(name)
    homes = {customer["id"]: customer["address"] for customer in store["customers"]}
    for order in store["orders"]:
        order.setdefault("address", homes.get(order.get("customer")))
    return StoreFile.model_validate(_with_dates(store, timezone.now()))


def link_pictures() -> None:
    """Point the demo's products at their pictures on this server, whose port may have changed."""
    ids = [product["id"] for product in read_data("products")["products"]]
    address = Concat(Value(f"{settings.PUBLIC_URL}/pictures/"), "id", Value(".svg"))
    Product.objects.filter(pk__in=ids).update(image=address)


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text("utf-8"), parse_float=Decimal)


def _with_dates(data: Any, now: datetime) -> Any:
    """In the files, every `*_at` is a number of days from today."""
    if isinstance(data, list):
        return [_with_dates(item, now) for item in data]
    if isinstance(data, dict):
        return {
            key: now + timedelta(days=value) if key.endswith("_at") else _with_dates(value, now)
            for key, value in data.items()
        }
    return data
