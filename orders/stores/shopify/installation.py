"""The app's standing in the shop: its scopes and its webhooks."""

from django.conf import settings
from pydantic import AliasPath, Field

from orders.faults import capped
from orders.stores.shopify.api import ask
from orders.stores.shopify.connection import failure
from orders.stores.shopify.shapes import Mutated, Page, Shape

SCOPES = ["read_customers", "read_products", "write_orders", "write_returns"]
ALL_ORDERS = "read_all_orders"
VISIBLE_DAYS = 60  # without it
APP_PROXY = "write_app_proxy"
WAREHOUSE_SCOPES = [
    "read_merchant_managed_fulfillment_orders",
    "read_third_party_fulfillment_orders",
]
PRODUCT_TOPICS = ["PRODUCTS_CREATE", "PRODUCTS_UPDATE", "PRODUCTS_DELETE"]


class Scope(Shape):
    handle: str


class Installation(Shape):
    name: str = Field(validation_alias=AliasPath("shop", "name"))
    currency: str = Field(validation_alias=AliasPath("shop", "currencyCode"))
    scopes: list[Scope] = Field(validation_alias=AliasPath("app", "accessScopes"))

    def has(self, scope: str) -> bool:
        return any(each.handle in (scope, scope.replace("read_", "write_")) for each in self.scopes)


class Subscription(Shape):
    topic: str


class Subscriptions(Shape):
    subscriptions: Page[Subscription]


def read_installation() -> Installation:
    return ask("Installation", Installation)


def webhook_url() -> str:
    """Empty without a public https address, because Shopify delivers to no other."""
    public = settings.PUBLIC_URL.startswith("https://")
    return f"{settings.PUBLIC_URL}/webhooks/shopify/" if public else ""


def missing_topics() -> list[str]:
    found = ask("Subscriptions", Subscriptions, uri=webhook_url()).subscriptions.nodes
    return [topic for topic in PRODUCT_TOPICS if topic not in {each.topic for each in found}]


def subscribe() -> None:
    """Shopify drops a subscription whose deliveries keep failing, so this is done again and again."""
    for topic in missing_topics() if webhook_url() else ():
        result = ask("Subscribe", Mutated, topic=topic, uri=webhook_url()).result
        if result is None or result.problems:
            said = capped(result.problems[0].message) if result else ""
            raise failure("SHOPIFY_REFUSED", f"Shopify would not send {topic}: {said}")
