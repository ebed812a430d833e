"""Fetches the records that a write's rule needs, and applies the rule. Any store can use it."""

from django.utils.translation import gettext as _

from orders import writes
from orders.errors import Category, Refusal, unsupported
from orders.models import Shop
from orders.money import ZERO
from orders.port import Store
from orders.records import Customer, Order, Product
from orders.rules import addresses, delivered, shopping, unshipped, variants
from orders.rules.consistency import require_sound
from orders.writes import Earlier, Quote, Terms, Write


def quote_write(store: Store, customer: str, write: Write, terms: Terms) -> Quote:
    if isinstance(write, writes.OrderWrite):
        order = store.get_order(customer, write.order)
        require_sound(order, owner=customer, asked=write.order)
        quote = quote_order_write(store, order, write, terms)
        return quote.model_copy(update={"by_staff": order.as_of is not None})
    cart = store.get_cart(customer)
    require_sound(cart)
    match write:
        case writes.AddToCart() | writes.UpdateCartQuantity() | writes.RemoveFromCart():
            quantity = 0 if isinstance(write, writes.RemoveFromCart) else write.quantity
            if isinstance(write, writes.AddToCart):
                quantity += shopping.units_in(cart, write.sku)
            variant = variants.find_variant(_products(store, [write.sku]), write.sku)
            return shopping.quote_quantity(cart, variant, quantity)
        case writes.AddToWishlist():
            variant = variants.find_variant(_products(store, [write.sku]), write.sku)
            return shopping.quote_wish(cart, variant)
        case writes.ApplyCoupon():
            if coupon := store.find_coupon(customer, write.code):
                require_sound(coupon, asked=write.code)
            return shopping.quote_coupon(cart, coupon)
        case writes.PlaceOrder():
            addresses.require_deliverable(write.address, Shop.load().ships_to)
            return shopping.quote_checkout(cart, _customer(store, customer), write)
        case writes.UpdateAccount() if write.name or write.phone or write.address:
            if write.address:
                addresses.require_deliverable(write.address, Shop.load().ships_to)
            return Quote(currency=cart.currency, address=write.address)
    raise Refusal("NOTHING_TO_CHANGE", _("There is nothing to change."), Category.VALIDATION)


def quote_order_write(store: Store, order: Order, write: writes.OrderWrite, terms: Terms) -> Quote:
    quote = delivered.with_arrival(_apply_rule(store, order, write, terms), order, write)
    if not (quote.items or isinstance(write, writes.IssueRefund)):
        return quote  # it gives nothing back, whatever went before
    named = {item.line for item in quote.items}
    earlier = Earlier(
        refunded=order.refunded,
        for_no_item=delivered.refunded_for_no_item(order),
        claimed=sum(line.claimed for line in order.lines if line.id in named or not named),
        returns={goods.code: goods.status for goods in order.returns},
    )
    if isinstance(write, writes.CancelOrder):
        given = {line.id for line in order.lines if line.provided_at}
        provided = sum((item.value for item in quote.items if item.line in given), ZERO)
        earlier = earlier.model_copy(update={"held": order.held, "provided": provided})
    return quote.model_copy(update={"compensated": order.compensated, "earlier": earlier})


def _apply_rule(store: Store, order: Order, write: writes.OrderWrite, terms: Terms) -> Quote:
    if order.flagged and not terms.allow_flagged:
        raise Refusal("ORDER_FLAGGED", _("A specialist needs to help with this order."))
    match write:
        case writes.CancelOrder():
            return unshipped.quote_cancel(order)
        case writes.ChangeShippingAddress():
            return unshipped.quote_address(order, write, Shop.load().ships_to)
        case writes.IssueRefund():
            return delivered.quote_refund(order, write, terms)
    customer = _customer(store, order.customer)
    match write:
        case writes.ChangePaymentMethod():
            return unshipped.quote_payment(order, customer, write)
        case writes.ChangeOrderItems():
            return unshipped.quote_items(order, customer, _wanted(store, order, write.items), write)
        case writes.InitiateReturn():
            return delivered.quote_return(order, customer, write, terms)
        case writes.ExchangeItems():
            products = _wanted(store, order, write.items)
            return delivered.quote_exchange(order, customer, products, write, terms)
    raise TypeError(f"no rule for {type(write).__name__}")


def _wanted(store: Store, order: Order, swaps: list[writes.Swap]) -> list[Product]:
    products = _products(store, [swap.new_sku for swap in swaps])
    like_for_like = {(line.id, line.sku) for line in order.lines}
    repriced = any((swap.line, swap.new_sku) not in like_for_like for swap in swaps)
    if repriced and any(product.currency != order.currency for product in products):
        raise unsupported()  # no rate is known, so a person has to price the difference
    return products


def _products(store: Store, skus: list[str]) -> list[Product]:
    products = store.products_with(skus)
    require_sound(products)
    return products


def _customer(store: Store, owner: str) -> Customer:
    customer = store.get_customer(owner)
    require_sound(customer, owner=owner)
    return customer
