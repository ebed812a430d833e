"""Keeps a copy of the catalogue, for ranking only: what a customer is shown is read live."""

import logging
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import ValidationError

from audit.database.clock import pull_back
from orders import models
from orders.deadlines import seconds_left, within
from orders.errors import Refusal
from orders.imports.entries import save_products
from orders.imports.store_file import ProductEntry, VariantEntry
from orders.records import Product
from orders.search.models import IndexedProduct
from orders.stores.builtin.search import rank_products
from orders.stores.shopify import products, shapes
from orders.stores.shopify.api import ask
from orders.stores.shopify.connection import failure
from orders.stores.shopify.installation import subscribe
from orders.stores.shopify.models import ShopifyProduct, ShopifySync

log = logging.getLogger(__name__)

PASS_EVERY = timedelta(days=1)  # Shopify does not promise to deliver every webhook
LEASE = timedelta(minutes=1)  # also the rest after a failure
SECONDS, SECONDS_FOR_A_STEP = 25, 20
BATCH = 15


class ProductPage(products.Priced):
    products: shapes.Page[shapes.Product]


def search_products(query: str, max_price: Decimal | None, limit: int) -> list[Product]:
    ranked = rank_products(query, max_price, limit)
    ids = dict(ShopifyProduct.objects.filter(handle__in=ranked).values_list("handle", "id"))
    if not ids and last_pass() is None:
        raise failure("CATALOGUE_NOT_SYNCED", "Shopify's catalogue has not been copied yet.")
    return products.get_products([ids[handle] for handle in ranked if handle in ids])


def products_with(skus: Iterable[str]) -> list[Product]:
    wanted = set(skus)
    owners = models.Variant.objects.filter(sku__in=wanted).values("product")
    ids = ShopifyProduct.objects.filter(handle__in=owners).values_list("id", flat=True)
    found = products.get_products(list(ids))
    return [product for product in found if wanted & {v.sku for v in product.variants}]


def last_pass() -> datetime | None:
    sync = ShopifySync.objects.filter(shop=settings.SHOPIFY_SHOP).first()
    return sync.finished_at if sync else None


def note_change(id: int) -> None:
    """A webhook's content is not used, so one that is late or repeated does no harm."""
    ShopifyProduct.objects.update_or_create(id=id, defaults={"changed_at": timezone.now()})


def sync_catalogue() -> None:
    """A few seconds' work, by one worker at a time. The next call goes on from there."""
    sync, now = ShopifySync.objects.get_or_create(shop=settings.SHOPIFY_SHOP)[0], timezone.now()
    lease = ShopifySync.objects.filter(pk=sync.pk)
    if not (_pass_is_due(sync) or ShopifyProduct.objects.exclude(changed_at=None).exists()):
        return
    pull_back(lease, "busy_until", LEASE)
    if not lease.filter(busy_until__lte=now).update(busy_until=now + LEASE):
        return
    sync.refresh_from_db()
    try:
        with within(SECONDS):
            while seconds_left() > SECONDS_FOR_A_STEP and (_copy_changed() or _copy_page(sync)):
                pass
    except (Refusal, ValidationError) as error:
        log.warning("Shopify's catalogue could not be copied: %s", error)
    else:
        lease.update(busy_until=timezone.now())


def _pass_is_due(sync: ShopifySync) -> bool:
    return sync.finished_at is None or abs(timezone.now() - sync.finished_at) > PASS_EVERY


def _copy_changed() -> bool:
    rows = list(ShopifyProduct.objects.exclude(changed_at=None).order_by("changed_at")[:BATCH])
    if not rows:
        return False
    answer = products.fetch_products([row.id for row in rows])
    found = {int(product.short_id): product for product in answer.products if product}
    _save({row.id: found.get(row.id) for row in rows}, answer.currency)
    for row in rows:  # one that changed again meanwhile stays due
        ShopifyProduct.objects.filter(id=row.id, changed_at=row.changed_at).update(changed_at=None)
    return True


def _copy_page(sync: ShopifySync) -> bool:
    if not _pass_is_due(sync):
        return False
    if sync.started_at is None:
        sync.started_at, sync.last_id = timezone.now(), 0
        try:
            subscribe()
        except Refusal as refusal:
            log.warning("Shopify's product webhooks are not set up: %s", refusal)
    answer = ask("ProductPage", ProductPage, filter=f"id:>{sync.last_id}")
    found = {int(product.short_id): product for product in answer.products.nodes}
    _save(found, answer.currency)
    sync.last_id = max(found, default=sync.last_id)
    if not answer.products.more:
        unseen = ShopifyProduct.objects.filter(copied_at__lt=sync.started_at).exclude(handle="")
        unseen.update(changed_at=timezone.now())
        sync.started_at, sync.finished_at = None, timezone.now()
    sync.save(update_fields=["started_at", "last_id", "finished_at"])
    return True


def _save(found: Mapping[int, shapes.Product | None], currency: str) -> None:
    listed = {
        id: products.read_product(product, currency)
        for id, product in found.items()
        if product and products.is_listed(product) and product.variants.nodes
    }
    handles = [product.id[:200] for product in listed.values()]
    now = timezone.now()
    with transaction.atomic():
        models.Shop.objects.filter(pk=models.Shop.load().pk).update(currency=currency)
        before = ShopifyProduct.objects.filter(id__in=found).values_list("handle", flat=True)
        gone = set(before) - set(handles)
        IndexedProduct.objects.filter(source__in=gone).delete()
        # What an imported order refers to has to stay.
        models.Variant.objects.filter(product__in=[*gone, *handles], line=None).delete()
        models.Product.objects.filter(pk__in=gone, variants=None).delete()
        taken = _skus_of_others(listed.values())
        entries = {id: _as_entry(id, product, taken) for id, product in listed.items()}
        save_products(list(entries.values()))
        ShopifyProduct.objects.filter(handle__in=handles).update(handle="")
        rows = [
            ShopifyProduct(id=id, handle=entries[id].id if id in entries else "", copied_at=now)
            for id in found
        ]
        ShopifyProduct.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["id"], update_fields=["handle", "copied_at"]
        )


def _skus_of_others(listed: Collection[Product]) -> set[str]:
    rows = models.Variant.objects.filter(sku__in=[v.sku for p in listed for v in p.variants])
    return set(rows.exclude(product__in=[p.id for p in listed]).values_list("sku", flat=True))


def _as_entry(id: int, product: Product, taken: set[str]) -> ProductEntry:
    variants = []
    for position, variant in enumerate(product.variants):
        # Shopify lets variants share a SKU, and the copy's table does not.
        sku = variant.sku.strip()[:200]
        sku = sku if sku and sku not in taken else f"shopify-{id}-{position}"
        taken.add(sku)
        options = {name[:200]: value[:200] for name, value in variant.options.items()}
        variants.append(VariantEntry(sku=sku, price=variant.price, options=options))
    return ProductEntry(
        id=product.id[:200],
        title=product.title[:200],
        description=product.description,
        category=product.category[:200],
        returnable=product.returnable,
        variants=variants,
    )
