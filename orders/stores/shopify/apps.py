from django.apps import AppConfig


class ShopifyConfig(AppConfig):
    name = "orders.stores.shopify"

    def ready(self) -> None:
        from orders.stores.shopify import personal_data  # noqa: F401  (registers itself)
