"""The built-in store's tables. Constraints repeat the money and stock rules as a last defence."""

from orders.conflicts.models import Conflict  # noqa: F401  (registers its table)
from orders.models.customers import CartItem, Customer, PaymentMethod
from orders.models.orders import Line, Operation, Order, Parcel, Return
from orders.models.payments import Payment, Refund, Transfer
from orders.models.products import Product, Variant
from orders.models.shop import Coupon, Shop
from orders.payments.models import CardHold  # noqa: F401  (registers its table)
from orders.search.models import IndexedProduct  # noqa: F401  (registers its table)

__all__ = [
    "CartItem",
    "Coupon",
    "Customer",
    "Line",
    "Operation",
    "Order",
    "Parcel",
    "Payment",
    "PaymentMethod",
    "Product",
    "Refund",
    "Return",
    "Shop",
    "Transfer",
    "Variant",
]
