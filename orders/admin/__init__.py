"""The shop's admin pages."""

from orders.admin import coupons, customers, orders, products, returns, shop

__all__ = ["coupons", "customers", "orders", "products", "returns", "shop"]
