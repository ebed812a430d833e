"""The searchable copy, and the webhooks that keep it current."""

from decimal import Decimal

import pytest
from django.utils import timezone

from orders import models
from orders.stores.shopify.models import ShopifyProduct, ShopifySync
from orders.stores.shopify.tasks import sync_shopify
from tests.cast import days_ago
from tests.orders.store_calls import refusal_of


@pytest.fixture(autouse=True)
def time_to_finish(monkeypatch):
    monkeypatch.setattr("orders.stores.shopify.catalogue.SECONDS", 3600)


@pytest.fixture
def kettle(shopify):
    sync_shopify()
    return shopify.shop.variants["KETTLE"]["product"]


@pytest.fixture
def deliver(shopify, client):
    def post(topic, product, **signing):
        payload = {"id": int(product["id"].rpartition("/")[2]), "title": "Not to be believed"}
        body, headers = shopify.webhook(topic, payload, **signing)
        return client.post("/webhooks/shopify/", body, "application/json", headers=headers)

    return post


def found(store, query):
    return [product.id for product in store.search_products(query, None, 5)]


def test_before_the_first_copy_a_search_is_a_fault_and_not_an_empty_shelf(store):
    assert refusal_of(found, store, "kettle").code == "CATALOGUE_NOT_SYNCED"


def test_a_product_has_its_picture_and_its_page(shopify, store):
    links = {"image": "https://cdn.test/fan.jpg", "url": "https://shop.test/products/fan"}
    shopify.shop.add_product("fan", "Fan", [{"sku": "FAN", "price": "9.00"}], **links)
    assert store.get_product("fan").model_dump(include=set(links)) == links
    assert store.get_product("steel-kettle").image == ""


def test_price_and_stock_are_read_live(kettle, chat):
    kettle["variants"][0]["price"] = "27.00"
    assert "Steel Kettle: $27.00" in chat.say("do you sell kettles?")
    assert not any(
        "Add" in label for label in chat.state["messages"][-1]["extra"].get("choices", [])
    )
    kettle["variants"][0]["availableForSale"] = False
    assert "Steel Kettle is out of stock" in chat.say("do you sell kettles?")


@pytest.mark.parametrize(("quantity", "stock"), [(3, 3), (0, None), (-2, None), (None, None)])
def test_what_is_for_sale_with_no_stock_is_not_sold_out(shopify, store, quantity, stock):
    shopify.shop.variants["KETTLE"]["inventoryQuantity"] = quantity
    assert store.get_product("steel-kettle").variants[0].stock == stock


@pytest.mark.parametrize("change", [{"status": "DRAFT"}, {"publishedAt": None}])
def test_a_product_that_is_off_sale_is_gone_before_any_webhook_says_so(kettle, store, change):
    kettle.update(change)
    assert found(store, "kettle") == []
    assert refusal_of(store.get_product, "steel-kettle").code == "PRODUCT_NOT_FOUND"


def test_a_copy_that_breaks_off_goes_on_where_it_was(shopify, store):
    for number in range(45):  # they share a SKU, and one has more variants than a page holds
        variants = [{"sku": "SAME", "price": "1.00"}] * (260 if number == 44 else 1)
        shopify.shop.add_product(f"sock-{number}", f"Sock {number}", variants)
    shopify.script("ProductPage", lambda run: run(), None)
    sync_shopify()
    sync_shopify()  # too soon after a failure
    assert (models.Product.objects.count(), ShopifySync.objects.get().finished_at) == (50, None)
    ShopifySync.objects.update(busy_until=timezone.now())
    sync_shopify()
    assert models.Product.objects.exclude(variants=None).count() == 54
    assert models.Variant.objects.filter(product="sock-44").count() == 260
    assert shopify.received.count("ProductPage") == 3
    shopify.received.clear()
    sync_shopify()
    assert shopify.received == []


def test_webhooks_add_rename_and_remove_products(shopify, store, kettle, deliver):
    teapot = shopify.shop.add_product("teapot", "Glass Teapot", [{"sku": "", "price": "9.00"}])
    kettle.update(handle="boiler", title="Copper Boiler")
    throw = shopify.shop.variants["THROW"]["product"]
    shopify.shop.catalogue.remove(throw)
    for topic, product in [("create", teapot), ("update", kettle), ("delete", throw)]:
        assert deliver(f"products/{topic}", product).status_code == 200
    sync_shopify()
    assert (found(store, "glass teapot"), found(store, "copper boiler")) == (["teapot"], ["boiler"])
    assert [product.id for product in store.products_with(["KETTLE"])] == ["boiler"]
    assert not models.Product.objects.filter(pk__in=["steel-kettle", "wool-throw"]).exists()


def test_a_late_webhook_about_a_deletion_that_is_not_so_removes_nothing(store, kettle, deliver):
    deliver("products/delete", kettle)
    sync_shopify()
    assert found(store, "kettle") == ["steel-kettle"]


def test_a_webhook_with_the_wrong_signature_or_body_is_refused(shopify, kettle, deliver, client):
    assert deliver("products/update", kettle, secret="another").status_code == 401
    assert client.post("/webhooks/shopify/", {"id": 1}, "application/json").status_code == 401
    assert deliver("products/update", {"id": f"/{2**63}"}).status_code == 400
    assert not ShopifyProduct.objects.exclude(changed_at=None).exists()


def test_the_daily_pass_finds_what_no_webhook_told_of(shopify, kettle):
    shopify.shop.catalogue.remove(kettle)
    shopify.shop.variants["LAMP"]["price"] = "19.00"
    ShopifySync.objects.update(finished_at=days_ago(2))
    sync_shopify()
    assert not models.Product.objects.filter(pk="steel-kettle").exists()
    assert models.Variant.objects.get(sku="LAMP").price == Decimal("19.00")


def test_it_subscribes_once_to_product_changes(shopify, settings):
    settings.PUBLIC_URL = "https://help.shop.example"
    for _ in range(2):
        ShopifySync.objects.update(finished_at=days_ago(2))
        sync_shopify()
    uris = [each["uri"] for each in shopify.shop.subscriptions]
    assert uris == ["https://help.shop.example/webhooks/shopify/"] * 3


def test_without_shopify_there_is_no_webhook_and_no_job(db, client, settings):
    assert client.post("/webhooks/shopify/").status_code == 404
    assert sync_shopify.name not in settings.PERIODIC_JOBS
