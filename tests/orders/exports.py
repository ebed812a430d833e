"""Rows of Shopify's CSV exports, and what an import made of them."""

import csv
import io
from datetime import timedelta

from django.utils import timezone

from orders import models
from orders.port import get_store
from orders.stores.builtin.records import read_orders

PLACED = (timezone.now() - timedelta(days=3)).strftime("%Y-%m-%d 09:55:16 -0400")
LINE = ["Lineitem quantity", "Lineitem name", "Lineitem price", "Lineitem sku"]
MUGS = ("2", "Stoneware Mug - blue", "14.50", "MUG-BLUE")
CANDLE = ("1", "Fig Candle", "20.00", "")
ORDER = {
    "Name": "#5001",
    "Email": "ADA@example.com",
    "Financial Status": "paid",
    "Fulfillment Status": "unfulfilled",
    "Fulfilled at": "",
    "Currency": "USD",
    "Shipping": "5.00",
    "Taxes": "0.00",
    "Total": "54.00",
    "Created at": PLACED,
    "Shipping Address1": "1 Rue d'Été",
    "Shipping City": "Boston",
    "Shipping Zip": "'02134",
    "Cancelled at": "",
    "Refunded Amount": "0.00",
}
SHIPPED = {"Fulfillment Status": "fulfilled", "Fulfilled at": PLACED}
LEGACY = (
    "Handle,Title,Body (HTML),Status,Option1 Name,Option1 Value,Variant SKU,"
    "Variant Inventory Tracker,Variant Inventory Qty,Variant Price,Image Src,Cost per item\n"
)
PRODUCTS = """\
scarf,Silk Scarf,<style>p{}</style><p>A &amp; B.</p>Silk,active,Color,Red,SC-R,shopify,4,30.00,,7.77
scarf,,,,,Teal,SC-T,shopify,-2,32.00,,7.77
scarf,,,,,,,,,,https://cdn.test/a.jpg,
scarf,,,,,,,,,,https://cdn.test/b.jpg,
candle,Fig Candle,,active,Title,Default Title,,,0,20.00,,7.77
hat,Straw Hat,,draft,Title,Default Title,HAT,shopify,9,15.00,,7.77
"""


def order(lines=(MUGS, CANDLE), **cells):
    """A keyword is a column, with underscores for spaces."""
    head = ORDER | {name.replace("_", " "): value for name, value in cells.items()}
    rows = [{"Name": head["Name"]} | dict(zip(LINE, line, strict=True)) for line in lines]
    return [head | rows[0], *rows[1:]]


def table(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: 1 for row in rows for name in row}), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def imported(number="#5001"):
    [found] = read_orders(models.Order.objects.filter(pk=number))
    return found


def found(words):
    return [product.id for product in get_store().search_products(words, None, 5)]
