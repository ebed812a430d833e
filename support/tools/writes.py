"""Levels 1 to 3: tools that change something. The store quotes and performs each of them."""

from django.utils.translation import gettext_lazy as _

from orders import writes
from orders.writes import Quote, Write
from support.tools.declaration import Level, WriteTool


def _restore_quantity(_write: Write, quote: Quote) -> tuple[str, Write]:
    before = writes.UpdateCartQuantity(sku=quote.items[0].sku, quantity=quote.before)
    return "update_cart_quantity", before


def _restore_wish(write: writes.AddToWishlist, quote: Quote) -> tuple[str, Write]:
    return "add_to_wishlist", writes.AddToWishlist(sku=write.sku, wanted=bool(quote.before))


add_to_cart = WriteTool(
    name="add_to_cart",
    use="The customer asks to put a product in their cart.",
    avoid="Not because they merely like or ask about a product.",
    arguments=writes.AddToCart,
    level=Level.REVERSIBLE,
    idempotent=False,
    undo=_restore_quantity,
    title=_("Add %(item)s to the cart"),
    done=_("Added. Your cart now has %(items)s."),
)

remove_from_cart = WriteTool(
    name="remove_from_cart",
    use="The customer wants a product out of their cart.",
    avoid="Not for an item in an order that has been placed.",
    arguments=writes.RemoveFromCart,
    level=Level.REVERSIBLE,
    undo=_restore_quantity,
    title=_("Remove %(item)s from the cart"),
    done=_("I've taken %(item)s out of your cart."),
)

update_cart_quantity = WriteTool(
    name="update_cart_quantity",
    use="The customer wants a different number of something in their cart.",
    avoid="Not for an item in an order that has been placed.",
    arguments=writes.UpdateCartQuantity,
    level=Level.REVERSIBLE,
    undo=_restore_quantity,
    title=_("Have %(items)s in the cart"),
    done=_("Your cart now has %(items)s."),
)

add_to_wishlist = WriteTool(
    name="add_to_wishlist",
    use="The customer wants to save a product for later.",
    avoid="Not when they want to buy it now.",
    arguments=writes.AddToWishlist,
    level=Level.REVERSIBLE,
    undo=_restore_wish,
    title=_("Save %(item)s to the wishlist"),
    done=_("I've updated your wishlist: %(item)s."),
)

cancel_order = WriteTool(
    name="cancel_order",
    use="The customer no longer wants a whole order that has not shipped.",
    avoid="Not for a shipped order, or for some of an order's items.",
    arguments=writes.CancelOrder,
    level=Level.BUSINESS,
    title=_("Cancel order %(order)s and refund %(amount)s"),
    title_without_money=_("Cancel order %(order)s"),
    done=_("Order %(order)s is cancelled."),
)

initiate_return = WriteTool(
    name="initiate_return",
    use="The customer wants to send delivered items back for a refund.",
    avoid="Not when they want another size or colour, or the item never arrived.",
    arguments=writes.InitiateReturn,
    level=Level.BUSINESS,
    idempotent=False,
    title=_("Return %(items)s from order %(order)s"),
    done=_("Your return %(code)s is set up."),
)

exchange_items = WriteTool(
    name="exchange_items",
    use="The customer wants to swap delivered items for a replacement or another variant.",
    avoid="Not for a different product, or for an order that has not shipped.",
    arguments=writes.ExchangeItems,
    level=Level.BUSINESS,
    idempotent=False,
    title=_("Exchange %(items)s from order %(order)s"),
    done=_(
        "Your exchange %(code)s is set up. We'll send the replacement when the parcel reaches us."
    ),
)

issue_refund = WriteTool(
    name="issue_refund",
    use="A delivered item is damaged, defective, wrong or missing, and they want their money back.",
    avoid="Not for a change of mind, which is a return. Never split or trim it to fit a limit.",
    arguments=writes.IssueRefund,
    level=Level.MONEY,
    idempotent=False,
    refund_limits=True,
    title=_("Refund %(amount)s on order %(order)s"),
    done=_("Sorry about the trouble with order %(order)s."),
)

apply_coupon = WriteTool(
    name="apply_coupon",
    use="The customer gives a discount code for their cart.",
    avoid="Not for an order that has been placed. Never make up a code.",
    arguments=writes.ApplyCoupon,
    level=Level.MONEY,
    title=_("Apply the code %(code)s to your cart"),
    done=_("The code %(code)s is applied. Your cart comes to %(total)s."),
)

change_shipping_address = WriteTool(
    name="change_shipping_address",
    use="An order that has not shipped should go to another address.",
    avoid="Not for the account's default address.",
    arguments=writes.ChangeShippingAddress,
    level=Level.MONEY,
    needs_fresh_proof=True,
    title=_("Send order %(order)s to a new address"),
    done=_("Order %(order)s will go to %(address)s."),
)

change_order_items = WriteTool(
    name="change_order_items",
    use="The customer wants another variant of items in an order that has not shipped.",
    avoid="Not for a different product, or for delivered items, which is an exchange.",
    arguments=writes.ChangeOrderItems,
    level=Level.MONEY,
    idempotent=False,
    needs_fresh_proof=True,
    title=_("Change the items in order %(order)s"),
    done=_("Order %(order)s now includes %(new_items)s."),
)

change_payment_method = WriteTool(
    name="change_payment_method",
    use="An order that has not shipped should be paid with another saved method.",
    avoid="Never take card details in the chat.",
    arguments=writes.ChangePaymentMethod,
    level=Level.MONEY,
    needs_fresh_proof=True,
    title=_("Change how order %(order)s is paid"),
    done=_("The payment for order %(order)s is changed."),
)

place_order = WriteTool(
    name="place_order",
    use="The customer wants to buy what is in their cart, with a saved payment method.",
    avoid="Never take card details in the chat.",
    arguments=writes.PlaceOrder,
    level=Level.MONEY,
    idempotent=False,
    needs_fresh_proof=True,
    title=_("Place your order for %(total)s"),
    done=_("Your order %(order)s is placed, and will go to %(address)s."),
)

update_account = WriteTool(
    name="update_account",
    use="The customer wants to change their name, phone number or default address.",
    avoid="Not for their e-mail address or password, or for where one order is going.",
    arguments=writes.UpdateAccount,
    level=Level.MONEY,
    needs_fresh_proof=True,
    title=_("Update your account"),
    done=_("Your account is updated."),
)
