"""What a write would do: our rules say whether it may happen, and Shopify says for how much."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from orders import writes
from orders.errors import Refusal, unsupported
from orders.labels import LABELS
from orders.money import ZERO
from orders.port import Store
from orders.quotes import quote_order_write
from orders.records import Reason
from orders.rules.consistency import require_sound
from orders.rules.delivered import is_whole_order, require_refundable
from orders.stores.shopify import addresses, shapes
from orders.stores.shopify.api import ask
from orders.stores.shopify.payment_status import is_being_collected
from orders.stores.shopify.prices import Price, ask_price, line_inputs
from orders.stores.shopify.purchases import Purchase, get_purchase
from orders.stores.shopify.receipts import mark_for, metafield_for
from orders.stores.shopify.warehouse import require_not_packing
from orders.writes import Conversion, Movement, Quote, Terms, Write

OTHER_REASON = "other-reason"
RETURN_REASONS = {
    Reason.DAMAGED: "damaged-or-defective",
    Reason.DEFECTIVE: "damaged-or-defective",
    Reason.WRONG_ITEM: "received-the-wrong-item",
    Reason.CHANGED_MIND: "changed-my-mind",
}


@dataclass(frozen=True)
class Plan:
    purchase: Purchase
    quote: Quote
    mutation: str
    variables: Callable[[str], dict[str, Any]]  # for the write's key


class ReasonDefinition(shapes.Node):
    handle: str


class Reasons(shapes.Shape):
    reasons: shapes.Page[ReasonDefinition]


def plan_write(store: Store, customer: str, write: Write, terms: Terms) -> Plan:
    if not isinstance(write, writes.OrderWrite) or type(write) not in PLANNERS:
        raise unsupported()
    purchase = get_purchase(customer, write.order)
    require_sound(purchase.order, owner=customer, asked=write.order)
    # Shopify knows each line's own discount and tax, so it is its ceiling that an amount must meet.
    unpriced = write.model_copy(update={"amount": None}) if hasattr(write, "amount") else write
    allowed = quote_order_write(store, purchase.order, unpriced, terms)
    plan = PLANNERS[type(write)](purchase, write, allowed)
    _require_payable(plan)
    return replace(plan, quote=plan.quote.model_copy(update={"conversion": _conversion(purchase)}))


def _require_payable(plan: Plan) -> None:
    order = plan.purchase.order
    if plan.quote.refunded > order.paid - order.refunded:
        raise Refusal("NOTHING_TO_REFUND", _("There is nothing left to refund for that."))
    by_hand = [refund for refund in plan.quote.refunds if refund.by_staff]
    # Shopify would record such a refund as paid, and move no money.
    if by_hand and plan.quote.when == "now":
        message = _("Order %(order)s was paid by %(method)s, which only our team can refund.")
        raise Refusal(
            "REFUND_BY_HAND", message % {"order": order.number, "method": by_hand[0].label}
        )


def _plan_cancel(purchase: Purchase, write: writes.CancelOrder, quote: Quote) -> Plan:
    """Shopify refunds all that is left of the payments, as our own rule quotes, and voids a hold."""
    require_not_packing(purchase)
    names = {"order": purchase.order.number}
    portions = [purchase.portions[item.line or 0] for item in quote.items]
    if any(portion.item.is_gift_card and portion.provided_at for portion in portions):
        # It may have been spent, or stay spendable.
        message = _(
            "The gift card in order %(order)s has been issued, so only our team can cancel the order."
        )
        raise Refusal("REFUND_BY_HAND", message % names)
    if is_being_collected(purchase.theirs):  # it could arrive afterwards, and never be refunded
        message = _("The payment for order %(order)s is still pending, so I can't cancel it yet.")
        raise Refusal("PAYMENT_PENDING", message % names)
    if quote.refunds:
        items = ask_price(purchase, quote.items, everything=True).items
        quote = quote.model_copy(update={"items": items})
    order = purchase.theirs.id
    return Plan(purchase, quote, "Cancel", lambda key: {"order": order, "note": mark_for(key)})


def _plan_redirect(purchase: Purchase, write: writes.ChangeShippingAddress, quote: Quote) -> Plan:
    require_not_packing(purchase)
    old = purchase.theirs.shipping_address
    new = addresses.in_codes(write.address, old)

    def variables(key: str) -> dict[str, Any]:
        assert old is not None
        mark = {"namespace": "counterhand", "key": metafield_for(key), "value": mark_for(key)}
        change = {
            "id": purchase.theirs.id,
            "shippingAddress": addresses.as_input(new, old),
            "metafields": [mark | {"type": "single_line_text_field"}],
        }
        return {"input": change}

    return Plan(purchase, quote.model_copy(update={"address": new}), "Redirect", variables)


def _plan_refund(purchase: Purchase, write: writes.IssueRefund, quote: Quote) -> Plan:
    order, theirs = purchase.order, purchase.theirs
    if any(purchase.portions[units.line].item.is_gift_card for units in write.items):
        # Its balance would stay spendable.
        raise Refusal("REFUND_BY_HAND", _("Only our team can refund a gift card."))
    shipping = write.amount is not None and is_whole_order(order, quote.items)
    price = ask_price(purchase, quote.items, shipping=shipping, everything=not quote.items)
    amount = write.amount or price.total
    require_refundable(write, amount, price.total, order.currency)
    gateways = {each.id: each.gateway for each in theirs.transactions}
    refund: dict[str, Any] = {
        "orderId": theirs.id,
        "currency": order.currency,
        "notify": True,
        "refundLineItems": line_inputs(purchase, quote.items),
        "transactions": [
            {
                "orderId": theirs.id,
                "parentId": parent,
                "gateway": gateways.get(parent),
                "kind": "REFUND",
                "amount": movement.amount,
            }
            for movement, parent in price.draw(amount)
        ],
    }
    if amount != price.total or not quote.items:
        refund["discrepancyReason"] = "CUSTOMER"
    elif shipping:
        refund["shipping"] = {"fullRefund": True}

    def variables(key: str) -> dict[str, Any]:
        return {"input": refund | {"note": _note(write.reason, key)}, "key": key}

    return Plan(purchase, _priced(quote, price, amount), "Refund", variables)


def _plan_return(purchase: Purchase, write: writes.InitiateReturn, quote: Quote) -> Plan:
    if write.pickup:
        raise Refusal("PICKUP_UNAVAILABLE", _("We can't collect returns."))
    if not all(purchase.portions[units.line].packed for units in write.items):
        raise Refusal(
            "ITEM_NOT_RETURNABLE", _("That item wasn't shipped, so it can't be sent back.")
        )
    price = ask_price(purchase, quote.items)

    def variables(key: str) -> dict[str, Any]:
        why = {
            "returnReasonDefinitionId": _reason_id(write.reason),
            "returnReasonNote": _note(write.reason, key),
        }
        lines = [
            {
                "fulfillmentLineItemId": purchase.portions[units.line].packed,
                "quantity": units.quantity,
            }
            for units in write.items
        ]
        goods = {"orderId": purchase.theirs.id, "returnLineItems": [each | why for each in lines]}
        return {"input": goods}

    return Plan(purchase, _priced(quote, price, price.total), "OpenReturn", variables)


PLANNERS: dict[type[Write], Callable[[Purchase, Any, Quote], Plan]] = {
    writes.CancelOrder: _plan_cancel,
    writes.ChangeShippingAddress: _plan_redirect,
    writes.IssueRefund: _plan_refund,
    writes.InitiateReturn: _plan_return,
}


def _priced(quote: Quote, price: Price, amount: Decimal) -> Quote:
    refunds: list[Movement] = [movement for movement, _parent in price.draw(amount)]
    return quote.model_copy(update={"items": price.items, "refunds": refunds})


def _conversion(purchase: Purchase) -> Conversion | None:
    order, total = purchase.theirs, purchase.theirs.total_price_set
    if order.currency_code == order.presentment_currency_code or ZERO in (
        total.amount,
        total.in_shop_currency,
    ):
        return None
    return Conversion(currency=order.currency_code, rate=total.in_shop_currency / total.amount)


def _note(reason: Reason, key: str) -> str:
    with translation.override(None):  # it is for staff, whatever the customer speaks
        return f"{LABELS[reason]}. {mark_for(key)}"


def _reason_id(reason: Reason) -> str | None:
    handles = [RETURN_REASONS.get(reason, OTHER_REASON), OTHER_REASON]
    known = {r.handle: r.id for r in ask("ReturnReasons", Reasons, handles=handles).reasons.nodes}
    return next((known[handle] for handle in handles if handle in known), None)
