"""The cart, coupons and checkout."""

from decimal import Decimal

from django.utils import timezone
from django.utils.translation import gettext as _

from orders.errors import Refusal
from orders.money import ZERO, round_money, write_money
from orders.records import Cart, Coupon, Customer, Variant
from orders.rules import payments, variants
from orders.writes import Item, PlaceOrder, Quote, Totals


def units_in(cart: Cart, sku: str) -> int:
    return sum(line.quantity for line in cart.lines if line.sku == sku)


def quote_quantity(cart: Cart, variant: Variant, quantity: int) -> Quote:
    """Adding, removing and changing all set how many the cart holds."""
    before = units_in(cart, variant.sku)
    if not before and not quantity:
        raise Refusal("NOT_IN_CART", _("%(item)s isn't in your cart.") % {"item": variant.label})
    if quantity > before:
        variants.require_stock(variant, quantity)
    if quantity > 1000:
        raise Refusal("TOO_MANY", _("A cart can hold at most 1,000 of one item."))
    return Quote(currency=cart.currency, items=[_item(variant, quantity)], before=before)


def quote_wish(cart: Cart, variant: Variant) -> Quote:
    before = sum(wish.sku == variant.sku for wish in cart.wishlist)
    return Quote(currency=cart.currency, items=[_item(variant, 1)], before=before)


def quote_coupon(cart: Cart, coupon: Coupon | None) -> Quote:
    if coupon is None:
        raise Refusal("COUPON_NOT_FOUND", _("That isn't a code that I recognise."))
    _require_items(cart)
    if refusal := refuse_coupon(cart, coupon):
        raise refusal
    return Quote(currency=cart.currency, totals=add_up(cart.model_copy(update={"coupon": coupon})))


def quote_checkout(cart: Cart, customer: Customer, write: PlaceOrder) -> Quote:
    _require_items(cart)
    for line in cart.lines:
        variants.require_stock(line, line.quantity)
    totals = add_up(cart)
    method = payments.own_method(customer, write.payment_method)
    return Quote(
        currency=cart.currency,
        items=[_item(line, line.quantity) for line in cart.lines],
        charges=payments.charge(method, totals.total, cart.currency),
        totals=totals,
        address=write.address,
    )


def refuse_coupon(cart: Cart, coupon: Coupon) -> Refusal | None:
    names = {"code": coupon.code, "minimum": write_money(coupon.minimum, cart.currency)}
    if coupon.expires_at and coupon.expires_at < timezone.now():
        return Refusal("COUPON_EXPIRED", _("The code %(code)s has expired.") % names)
    if coupon.used:
        return Refusal("COUPON_USED", _("You have already used the code %(code)s.") % names)
    if cart.goods < coupon.minimum:
        message = _("The code %(code)s needs a cart of at least %(minimum)s.") % names
        return Refusal("COUPON_MINIMUM", message, minimum=coupon.minimum)
    return None


def add_up(cart: Cart) -> Totals:
    """Total the cart. A coupon that has stopped applying gives no discount."""

    def percent_of(amount: Decimal, percent: Decimal | int) -> Decimal:
        return round_money(amount * percent / 100, cart.currency)

    discount = ZERO
    if cart.coupon and not refuse_coupon(cart, cart.coupon):
        discount = min(cart.coupon.amount + percent_of(cart.goods, cart.coupon.percent), cart.goods)
    net = cart.goods - discount
    free = not cart.lines or (
        cart.free_shipping_from is not None and net >= cart.free_shipping_from
    )
    return Totals(
        goods=cart.goods,
        discount=discount,
        tax=percent_of(net, cart.tax_percent),
        shipping=ZERO if free else cart.shipping,
    )


def _require_items(cart: Cart) -> None:
    if not cart.lines:
        raise Refusal("CART_EMPTY", _("Your cart is empty."))


def _item(variant: Variant, quantity: int) -> Item:
    value = variant.price * quantity
    return Item(sku=variant.sku, label=variant.label, quantity=quantity, value=value)
