"""Shopify's product export, in both of its dialects: the rows of one handle make a product."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from html_text import extract_text
from pydantic import Field

from orders.imports.exports.report import Report
from orders.imports.exports.sheet import Layout, Row, head_of
from orders.imports.store_file import ProductEntry, VariantEntry
from orders.records import web_address_or_blank
from orders.stores.shopify.products import FINAL_SALE

HANDLE = "Handle|URL handle"
BODY = "Body (HTML)|Description"
PUBLISHED = "Published|Published on online store"
SKU = "Variant SKU|SKU"
PRICE = "Variant Price|Price"
TRACKER = "Variant Inventory Tracker|Inventory tracker"
STOCK = "Variant Inventory Qty|Inventory quantity"
OVERSELL = "Variant Inventory Policy|Continue selling when out of stock"
IMAGE = "Image Src|Product image URL"
OPTIONS = [(f"Option{n} Name", f"Option{n} Value") for n in (1, 2, 3)]
LAYOUT = Layout(
    title=gettext_noop("Shopify's product export"),
    key=HANDLE,
    required=["Title", PRICE],
    texts=[
        *["Title", BODY, "Vendor", "Type", "Product Category", "Tags", "Gift Card", "Status"],
        *[PUBLISHED, SKU, TRACKER, OVERSELL, IMAGE],
        *(name for option in OPTIONS for name in option),
    ],
    numbers=[PRICE, STOCK],
)
FLAGS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
# A spreadsheet saves TRUE and FALSE in its own language.
FLAGS |= dict.fromkeys(["wahr", "vrai", "verdadero", "vero", "waar", "sant"], True)
FLAGS |= dict.fromkeys(["falsch", "faux", "falso", "onwaar", "falskt"], False)
ON_SALE = {"": True, "active": True, "draft": False, "archived": False, "unlisted": False}


class ExportedProduct(ProductEntry):
    as_of: datetime
    digest: str
    tags: str
    on_sale: bool = Field(exclude=True)


def read_product(rows: Sequence[Row], as_of: datetime, report: Report) -> ExportedProduct:
    head = head_of(rows, "Title")
    handle, title = head.code(HANDLE).lower(), head.words("Title", required=True)
    on_sale = head.choice("Status", ON_SALE) and head.choice(PUBLISHED, FLAGS | {"": True})
    pictured = next((row for row in [head, *rows] if row.text(IMAGE)), head)
    variants = []
    for row in rows:
        if row.cells.keys() & {SKU, PRICE, OPTIONS[0][1]}:
            variants.append(_read_variant(row, head, on_sale, report))
        elif row is not pictured:
            report.leave_out(gettext_noop("holding only an image"), row.number)
    if not variants:
        raise head.fault(PRICE, _("is not allowed here"))
    specs = {"brand": head.words("Vendor"), "tags": head.text("Tags")}
    tags = {tag.strip().casefold() for tag in specs["tags"].split(",")}
    entry = ProductEntry(
        id=handle,
        title=title,
        description=extract_text(head.text(BODY)).replace("\x00", ""),
        category=head.words("Type") or head.text("Product Category").split(">")[-1][:200],
        returnable=not head.choice("Gift Card", FLAGS | {"": False}) and not tags & FINAL_SALE,
        specs={name: value for name, value in specs.items() if value},
        variants=variants,
    )
    report.counts.update({gettext_noop("products"): 1, gettext_noop("variants"): len(variants)})
    if not on_sale:
        report.note(gettext_noop("draft, archived or unpublished, so never offered"), handle)
    image = web_address_or_blank(pictured.text(IMAGE))
    if pictured.text(IMAGE) and not image:
        report.note(gettext_noop("pictures left out, because they have no web address"), handle)
    # A new digest resets the stock, which a new picture must not do.
    listing = entry.model_dump_json(exclude={"image", "url"})
    digest = hashlib.sha256(f"{on_sale}{listing}".encode()).hexdigest()
    shown = {name: value for name, value in entry.specs.items() if name != "tags"}
    fields = dict(entry) | {"specs": shown, "tags": specs["tags"], "image": image}
    return ExportedProduct(**fields, as_of=as_of, digest=digest, on_sale=on_sale)


def describe_product(product: ExportedProduct) -> dict[str, str]:
    first = product.variants[0]
    return {
        _("Product"): product.title,
        _("Variants"): str(len(product.variants)),
        _("First SKU"): first.sku,
        _("Price"): str(first.price),
        _("Stock"): _("not tracked") if first.stock is None else str(first.stock),
    }


@lru_cache(maxsize=4096)
def make_up_sku(name: str) -> str:
    """From the name that an order's line has too, so that the two exports meet without SKUs."""
    return f"{slugify(name)[:60]}-{hashlib.sha256(name.encode()).hexdigest()[:10]}".lstrip("-")


def _read_variant(row: Row, head: Row, on_sale: bool, report: Report) -> VariantEntry:
    options = {
        head.words(name).lower() or f"option {n}": chosen
        for n, (name, value) in enumerate(OPTIONS, 1)
        if (chosen := row.words(value)) and chosen.lower() != "default title"
    }
    name = " - ".join(filter(None, [head.words("Title"), " / ".join(options.values())]))
    sku = row.code(SKU) or make_up_sku(name[:200].strip())
    if not row.sheet.take(sku):
        report.note(
            gettext_noop("variants that repeat a SKU, and got one of their own"), row.number
        )
        sku = make_up_sku(f"{name} ({head.code(HANDLE)})")
        if not row.sheet.take(sku):
            raise row.fault(OPTIONS[0][1], _("repeats a variant of %s") % head.code(HANDLE))
    stock = row.whole(STOCK)
    oversells = row.choice(OVERSELL, FLAGS | {"continue": True, "deny": False, "": False})
    if stock is None or oversells or not row.text(TRACKER):
        stock = None
    elif not 0 <= stock < 2**31:
        stock = 0 if stock < 0 else None
    price = row.money(PRICE, required=True)
    return VariantEntry(sku=sku, price=price, stock=stock if on_sale else 0, options=options)
