"""States that Shopify's tables here need no erasure."""

from audit.privacy.registry import Holder, register
from orders.personal_data import ONCE


@register
class ShopifyData(Holder):
    kept = {"orders.ShopifyWrite": ONCE}
    impersonal = ["orders.ShopifyProduct", "orders.ShopifySync"]
