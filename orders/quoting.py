"""Fetches the records that a write's rule needs, and applies the rule. Any store can use it."""

from django.utils.translation import gettext as _

from orders import writes
from orders.errors import Category, Refusal
from orders.port import Store
from orders.records import Order, Product
from orders.rules import delivered, shopping, unshipped, variants
from orders.writes import Quote, Terms, Write


def quote_write(store: Store, customer: str, write: Write, terms: Terms) -> Quote:
    if isinstance(write, writes.OrderWrite):
        order = store.get_order(customer, write.order)
        quote = _quote_order_write(store, order, write, terms)
        return quote.model_copy(update={"by_staff": order.as_of is not None})
    cart = store.get_cart(customer)
    match write:
        case writes.AddToCart() | writes.UpdateCartQuantity() | writes.RemoveFromCart():
            quantity = 0 if isinstance(write, writes.RemoveFromCart) else write.quantity
            if isinstance(write, writes.AddToCart):
                quantity += shopping.units_in(cart, write.sku)
            variant = variants.find_variant(store.products_with([write.sku]), write.sku)
            return shopping.quote_quantity(cart, variant, quantity)
        case writes.AddToWishlist():
            variant = variants.find_variant(store.products_with([write.sku]), write.sku)
            return shopping.quote_wish(cart, variant)
        case writes.ApplyCoupon():
            return shopping.quote_coupon(cart, store.find_coupon(customer, write.code))
        case writes.PlaceOrder():
            return shopping.quote_checkout(cart, store.get_customer(customer), write)
        case writes.UpdateAccount() if write.name or write.phone or write.address:
            return Quote(currency=cart.currency, address=write.address)
    raise Refusal("NOTHING_TO_CHANGE", _("There is nothing to change."), Category.VALIDATION)


def _quote_order_write(store: Store, order: Order, write: writes.OrderWrite, terms: Terms) -> Quote:
    if order.flagged and not terms.allow_flagged:
        raise Refusal("ORDER_FLAGGED", _("A specialist needs to help with this order."))
    match write:
        case writes.CancelOrder():
            return unshipped.quote_cancel(order)
        case writes.ChangeShippingAddress():
            return unshipped.quote_address(order, write)
        case writes.IssueRefund():
            return delivered.quote_refund(order, write, terms)
    customer = store.get_customer(order.customer)
    match write:
        case writes.ChangePaymentMethod():
            return unshipped.quote_payment(order, customer, write)
        case writes.ChangeOrderItems():
            return unshipped.quote_items(order, customer, _wanted(store, write.items), write)
        case writes.InitiateReturn():
            return delivered.quote_return(order, customer, write, terms)
        case writes.ExchangeItems():
            products = _wanted(store, write.items)
            return delivered.quote_exchange(order, customer, products, write, terms)
    raise TypeError(f"no rule for {type(write).__name__}")


def _wanted(store: Store, swaps: list[writes.Swap]) -> list[Product]:
    return store.products_with(swap.new_sku for swap in swaps)
