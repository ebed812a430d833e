from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Refusal
from orders.records import Provider
from support.agent.turn import Turn
from support.tools.reads import get_account, get_cart
from support.tools.writes import apply_coupon, place_order
from support.workflows.addresses import pick_address, propose_address
from support.workflows.declaration import Workflow
from support.workflows.swaps import method_options, pick_method


@Workflow(
    name="coupon",
    topic="cart",
    label=gettext_lazy("Use a discount code"),
    about="Apply a discount code to the cart. An order that is placed cannot take one",
    takes=["coupon"],
    tools=[apply_coupon],
)
def coupon(turn: Turn) -> None:
    code = turn.values.coupon
    if code is None:
        turn.ask("coupon", _("What's the code?"))
    turn.propose(apply_coupon, code=code)


@Workflow(
    name="checkout",
    topic="checkout",
    label=gettext_lazy("Check out"),
    about="Buy what is in the cart",
    takes=["payment_method", "address"],
    comes_last=True,
    tools=[get_cart, get_account, place_order],
)
def checkout(turn: Turn) -> None:
    if not turn.read(get_cart).lines:
        raise Refusal("CART_EMPTY", _("Your cart is empty."))
    method = pick_method(turn, lambda each: each.provider is not Provider.GIFT_CARD)
    on_file, where = turn.read(get_account).address, _("Where should we send it?")
    address = pick_address(turn, where, on_file) if turn.values.address or not on_file else on_file
    if turn.picked("elsewhere") == str(address):
        turn.ask("address", where, form="address")
    propose_address(turn, place_order, address, payment_method=method.id)
    turn.offer_pick(_("Send it somewhere else"), "elsewhere", str(address))
    for option in method_options(turn)[:4]:
        if option.key != method.id:
            label = _("Pay with %(method)s") % {"method": option.label}
            turn.offer_pick(label, "payment", option.key)
