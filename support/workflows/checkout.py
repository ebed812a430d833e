from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Refusal
from orders.records import Provider
from support.agent.turn import Turn
from support.tools.reads import get_account, get_cart
from support.tools.writes import apply_coupon, place_order
from support.workflows.addressing import pick_address, propose_address
from support.workflows.declaration import Workflow
from support.workflows.swaps import method_options, pick_method


@Workflow(
    name="coupon",
    topic="cart",
    label=gettext_lazy("Use a discount code"),
    about="apply a discount code to the cart",
    tools=[apply_coupon],
)
def coupon(turn: Turn) -> None:
    code = turn.latest("coupon")
    if code is None:
        turn.ask("coupon", _("What's the code?"))
    turn.propose(apply_coupon, code=code)


@Workflow(
    name="checkout",
    topic="checkout",
    label=gettext_lazy("Check out"),
    about="buy what is in the cart",
    tools=[get_cart, get_account, place_order],
    absorbs=["change_payment", "shipping_address"],
)
def checkout(turn: Turn) -> None:
    if not turn.read(get_cart).lines:
        raise Refusal("CART_EMPTY", _("Your cart is empty."))
    options = method_options(turn)
    cards = [option for option in options if option.value.provider is not Provider.GIFT_CARD]
    method = pick_method(turn, options, cards)
    address = turn.read(get_account).address
    last = turn.task.heard[-1]
    if address is None or turn.latest("address") or turn.picked("elsewhere"):
        if last.step == "elsewhere":
            turn.ask("address", _("Where should we send it?"), form="address")
        address = pick_address(turn, _("Where should we send it?"), address)
    propose_address(turn, place_order, address, payment_method=method.id)
    turn.offer_pick(_("Send it somewhere else"), "elsewhere", "yes")
    for option in options[:4]:
        if option.key != method.id:
            turn.offer_pick(
                _("Pay with %(method)s") % {"method": option.label}, "payment", option.key
            )
