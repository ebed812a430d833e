"""Pictures, links and tags in a shop's product data."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.utils import timezone

from orders import models
from orders.port import get_store
from orders.records import Product
from tests.orders.exports import found

SCARF = {"Handle": "scarf", "Title": "Scarf", "Vendor": "Loom", "Variant Price": "9.00"}
PICTURE, PAGE = "https://cdn.test/a.jpg?v=1", "https://shop.test/scarf"
NOT_WEB = ["javascript:alert(1)", "data:image/png,x", "//cdn.test/a.jpg", "a.jpg", "ftp://a.test/a"]


def store_file(**fields):
    product = {"id": "scarf", "title": "Scarf", "variants": [{"sku": "S", "price": "9"}]}
    return json.dumps({"currency": "USD", "products": [product | fields]})


def scarf():
    return get_store().get_product("scarf")


def test_a_store_file_gives_a_picture_and_a_link(load):
    load(store_file(image=PICTURE, url=PAGE), name="store.json")
    assert (scarf().image, scarf().url) == (PICTURE, PAGE)


@pytest.mark.parametrize("address", NOT_WEB)
def test_only_web_addresses_are_taken(load, address):
    with pytest.raises(CommandError, match=r"image.*not a web address"):
        load(store_file(image=address), name="store.json")
    assert "pictures left out" in load([SCARF | {"Image Src": address}])
    assert scarf().image == ""
    sent = json.dumps(scarf().model_dump(mode="json") | {"image": address, "url": PAGE})
    remote = Product.model_validate_json(sent, strict=True)
    assert (remote.image, remote.url) == ("", PAGE)


def test_a_new_picture_does_not_bring_back_the_stock_that_was_sold(load):
    tracked = SCARF | {"Variant Inventory Tracker": "shopify", "Variant Inventory Qty": "4"}
    load([tracked])
    models.Variant.objects.update(stock=1)
    load([tracked | {"Image Src": PICTURE}])
    assert (scarf().image, scarf().variants[0].stock) == (PICTURE, 1)


def test_tags_find_a_product_and_are_not_among_its_specifications(load):
    load([SCARF | {"Tags": "cashmere, low-margin"}])
    assert (found("cashmere"), scarf().specs) == (["scarf"], {"brand": "Loom"})
    assert "low-margin" not in scarf().model_dump_json()


def test_tags_that_were_stored_as_specifications_are_moved(db):
    specs = {"brand": "Loom", "tags": "low-margin"}
    row = models.Product.objects.create(id="scarf", specs=specs, as_of=timezone.now())
    migration = import_module("orders.migrations.0012_product_pictures_links_and_tags")
    migration.move_tags_out_of_specs(apps, None)
    row.refresh_from_db()
    assert (row.specs, row.tags) == ({"brand": "Loom"}, "low-margin")
