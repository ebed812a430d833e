"""Carries out a quote. The caller holds the locks and has just checked the quote again."""

import secrets

from django.utils import timezone

from orders import writes
from orders.models import Coupon, Customer, Line, Order, Return, Shop
from orders.records import OrderStatus, RefundKind
from orders.rules.shares import swap_items
from orders.stores.builtin import ledger
from orders.stores.builtin.records import find_orders
from orders.writes import Quote, Receipt, Write

UNAMBIGUOUS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
KINDS: dict[type[Write], RefundKind] = {
    writes.CancelOrder: RefundKind.CANCELLATION,
    writes.IssueRefund: RefundKind.COMPENSATION,
    writes.InitiateReturn: RefundKind.RETURN,
}


def apply_write(customer: Customer, write: Write, quote: Quote, key: str, intent: str) -> Receipt:
    match write:
        case writes.OrderWrite():
            order, code = Order.objects.get(number=quote.order), ""
            if quote.by_staff:
                ledger.claim_units(order, quote.items)  # reserved, like its money below
            else:
                code = _change_order(order, write, quote)
        case writes.PlaceOrder():
            order, code = _place_order(customer, quote), ""
        case _:
            _change_account(customer, write, quote)
            return Receipt()
    if code:
        return Receipt(order=order.number, return_code=code)
    ledger.move_money(order, quote, KINDS.get(type(write), RefundKind.ADJUSTMENT), key, intent)
    return Receipt(order=order.number, by_staff=quote.needs_staff)


def _change_account(customer: Customer, write: Write, quote: Quote) -> None:
    match write:
        case writes.AddToWishlist():
            _hold(customer, write.sku, int(write.wanted), wish=True)
        case writes.AddToCart() | writes.RemoveFromCart() | writes.UpdateCartQuantity():
            _hold(customer, write.sku, quote.items[0].quantity, wish=False)
        case writes.ApplyCoupon():
            customer.coupon = Coupon.objects.filter(code__iexact=write.code).order_by("code")[0]
            customer.save(update_fields=["coupon"])
        case writes.UpdateAccount():
            changes = write.model_dump(exclude_none=True)
            for name, value in changes.items():
                customer.replaced.setdefault(name, []).append(getattr(customer, name))
                setattr(customer, name, value)
            customer.changed_here = True
            customer.save()


def _change_order(order: Order, write: writes.OrderWrite, quote: Quote) -> str:
    """Returns the code of a return, whose money moves only once it is received."""
    code = ""
    match write:
        case writes.CancelOrder():
            order.status = OrderStatus.CANCELLED
            ledger.move_stock(quote.items, old=+1)
        case writes.IssueRefund():
            ledger.claim_units(order, quote.items)
        case writes.ChangeShippingAddress():
            order.replaced_address = order.replaced_address or order.address
            order.address, order.redirected_here = write.address.model_dump(), True
            order.save(force_update=True)
            return code
        case writes.ChangeOrderItems():
            swap_lines(order, quote)
            ledger.move_stock(quote.items, old=+1, new=-1)
        case writes.InitiateReturn() | writes.ExchangeItems():
            code = _open_return(order, write, quote)
    order.changed_here = True
    order.save(force_update=True)
    return code


def swap_lines(order: Order, quote: Quote) -> None:
    [current] = find_orders(number=order.number)
    lines, totals = swap_items(current, quote.items)
    order.discount, order.tax = totals.discount, totals.tax
    rows = {row.position: row for row in order.lines.all()}
    for line in lines:
        row = rows.get(line.id) or Line(order=order, position=line.id)
        if row.variant_id != line.sku:
            row.variant_id, row.title = line.sku, ""
        row.quantity, row.unit_price = line.quantity, line.unit_price
        row.discount, row.tax = line.discount, line.tax
        row.save()


def _open_return(
    order: Order, write: writes.InitiateReturn | writes.ExchangeItems, quote: Quote
) -> str:
    ledger.claim_units(order, quote.items)
    ledger.move_stock(quote.items, new=-1)  # the replacement is set aside now
    return Return.objects.create(
        code="R" + "".join(secrets.choice(UNAMBIGUOUS) for _ in range(8)),
        order=order,
        exchange=isinstance(write, writes.ExchangeItems),
        reason=write.reason,
        quote=quote.model_dump(mode="json"),
        payment_method=write.payment_method or "",
        pickup=write.pickup,
    ).code


def _place_order(customer: Customer, quote: Quote) -> Order:
    assert quote.totals is not None
    assert quote.address is not None
    order = Order.objects.create(
        number=_next_number(),
        customer=customer,
        status=OrderStatus.PAID,
        currency=quote.currency,
        placed_at=timezone.now(),
        address=quote.address.model_dump(),
        coupon=(customer.coupon_id or "") if quote.totals.discount else "",
        changed_here=True,
        **quote.totals.model_dump(exclude={"goods"}),
    )
    for position, item in enumerate(quote.items, 1):
        order.lines.create(
            position=position,
            variant_id=item.sku,
            quantity=item.quantity,
            unit_price=item.value / item.quantity,
        )
    ledger.move_stock(quote.items, old=-1)
    customer.cart.filter(wish=False).delete()
    Customer.objects.filter(pk=customer.pk).update(coupon=None)
    return order


def _next_number() -> str:
    """The prefix keeps these apart from the numbers that the shop's own checkout will give out."""
    shop = Shop.objects.select_for_update().get(pk=Shop.load().pk)
    while True:
        shop.last_order += 1
        if not Order.objects.filter(number=f"CH{shop.last_order}").exists():
            shop.save(update_fields=["last_order"])
            return f"CH{shop.last_order}"


def _hold(customer: Customer, sku: str, quantity: int, *, wish: bool) -> None:
    if quantity:
        customer.cart.update_or_create(variant_id=sku, wish=wish, defaults={"quantity": quantity})
    else:
        customer.cart.filter(variant=sku, wish=wish).delete()
