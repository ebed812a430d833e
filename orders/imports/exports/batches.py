"""What only an export needs, around the save path that every import shares."""

from collections.abc import Sequence
from datetime import datetime

from django.utils.translation import gettext_noop

from orders import models
from orders.imports.entries import save_products
from orders.imports.exports.products import ExportedProduct, make_up_sku
from orders.imports.exports.report import PRODUCTS_REPLACED, Report
from orders.imports.merge import OrderBatch
from orders.imports.store_file import ExportedOrder
from orders.records import OrderStatus
from orders.search.models import IndexedProduct

# An export knows of no reviews, and does not undo a final sale that staff have marked.
PRODUCT_FIELDS = ["title", "description", "category", "specs", "tags", "image", "as_of", "digest"]
OTHER_ADDRESS = gettext_noop(
    "orders with a new e-mail address, which stay with their first customer"
)


def note_replaced(entries: Sequence[ExportedProduct], report: Report) -> None:
    """Name the products that `save_listings` will overwrite, and change nothing."""
    known = models.Product.objects.only("title", "as_of", "digest").in_bulk([e.id for e in entries])
    for entry in entries:
        row = known.get(entry.id)
        if row and not _is_newer(row, entry) and row.digest != entry.digest:
            report.replaced[PRODUCTS_REPLACED].append(row.title)


def _is_newer(row: models.Product, entry: ExportedProduct) -> bool:
    return row.as_of is not None and row.as_of > entry.as_of


def save_listings(entries: Sequence[ExportedProduct], _as_of: datetime, report: Report) -> None:
    """A product that the export has not changed keeps its edits, and the stock that was sold."""
    known = models.Product.objects.only("as_of", "digest", "image").in_bulk([e.id for e in entries])
    changed, same = list[ExportedProduct](), list[ExportedProduct]()
    for entry in entries:
        row = known.get(entry.id)
        if row and _is_newer(row, entry):
            report.leave_out(
                gettext_noop("known from a newer export"), entry.id, len(entry.variants)
            )
        else:
            (same if row and row.digest == entry.digest else changed).append(entry)
    if same:
        models.Product.objects.filter(pk__in=[e.id for e in same]).update(as_of=same[0].as_of)
        pictured = [
            models.Product(e.id, image=e.image) for e in same if e.image != known[e.id].image
        ]
        models.Product.objects.bulk_update(pictured, ["image"])
        report.counts[gettext_noop("products unchanged since the last export")] += len(same)
    save_products(changed, PRODUCT_FIELDS)
    final = [entry.id for entry in changed if not entry.returnable]
    models.Product.objects.filter(pk__in=final).update(returnable=False)
    IndexedProduct.objects.filter(source__in=[e.id for e in changed if not e.on_sale]).delete()
    skus = [variant.sku for entry in changed for variant in entry.variants]
    # Orders may refer to a variant that is gone from the export, so it stays, sold out.
    gone = models.Variant.objects.filter(product__in=[entry.id for entry in changed])
    gone.exclude(pk__in=skus).update(stock=0)
    models.Product.objects.filter(pk__in=map(_stand_in_id, skus), variants=None).delete()


def save_orders(entries: Sequence[ExportedOrder], as_of: datetime, report: Report) -> None:
    # Customers and the store's look-up take #1001 and 1001 for one order.
    bare = [entry.number.lstrip("#") for entry in entries]
    rows = models.Order.objects.filter(pk__in=[*bare, *(f"#{number}" for number in bare)])
    owned = {number.lstrip("#") for number in rows.filter(as_of=None).values_list("pk", flat=True)}
    emails = dict(rows.filter(customer__erased=False).values_list("pk", "customer__email"))
    copies = []
    for entry in entries:
        if entry.number.lstrip("#") in owned:
            report.leave_out(
                gettext_noop("of orders that this store owns"), entry.number, len(entry.lines)
            )
        else:
            copies.append(entry)
            if entry.email and emails.get(entry.number, entry.email).lower() != entry.email.lower():
                report.note(OTHER_ADDRESS, entry.number)
    skus = {line.sku for entry in copies for line in entry.lines}
    known = models.Variant.objects.filter(pk__in=skus).values_list("pk", flat=True)
    _add_stand_ins(copies, skus.difference(known), as_of, report)
    _take_back_false_shipments(copies)
    for older in OrderBatch(copies, models.Shop.load().currency).save():
        report.leave_out(gettext_noop("known from a newer export"), older.number, len(older.lines))


def _take_back_false_shipments(entries: Sequence[ExportedOrder]) -> None:
    """An export without "Lineitem requires shipping" made a fulfilled booking look shipped.

    The status would never go back by itself. It stays if something has been requested since.
    """
    waiting = {
        entry.number: entry
        for entry in entries
        if entry.status is OrderStatus.PAID and not all(x.requires_shipping for x in entry.lines)
    }
    shipped = models.Order.objects.filter(pk__in=waiting, status=OrderStatus.SHIPPED)
    for order in shipped.exclude(lines__claimed__gt=0).prefetch_related("parcels"):
        entry = waiting[order.number]
        goods = {n for n, line in enumerate(entry.lines, 1) if line.requires_shipping}
        packed = [set(parcel.lines) or goods for parcel in order.parcels.all()] or [goods]
        if not any(goods & lines for lines in packed):
            order.parcels.all().delete()
            shipped.filter(pk=order.pk).update(status=OrderStatus.PAID, shipped_at=None)


def _add_stand_ins(
    entries: Sequence[ExportedOrder], unknown: set[str], as_of: datetime, report: Report
) -> None:
    """They are not indexed and have no stock. A product that brings the SKU later takes it over."""
    sold = {
        line.sku: (title, line.unit_price)
        for entry in entries
        for line, title in zip(entry.lines, entry.titles, strict=True)
        if line.sku in unknown
    }
    products, variants = [], []
    for sku, (title, price) in sold.items():
        report.note(
            gettext_noop("SKUs not in the catalogue, kept as stand-ins that are not for sale"), sku
        )
        products.append(models.Product(id=_stand_in_id(sku), title=title, as_of=as_of))
        variants.append(models.Variant(sku=sku, product=products[-1], price=price, stock=0))
    models.Product.objects.bulk_create(products, ignore_conflicts=True)
    models.Variant.objects.bulk_create(variants)


def _stand_in_id(sku: str) -> str:
    return f"stand-in-{make_up_sku(sku)}"
