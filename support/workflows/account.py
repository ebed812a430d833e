from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.models import Shop
from orders.money import write_money
from orders.prose import join_items
from orders.records import Customer, PaymentMethod
from support.agent.requests import Intent
from support.agent.turn import Turn
from support.conversations.replies import Card
from support.tools.reads import get_account, list_orders
from support.tools.writes import update_account
from support.workflows.addresses import pick_address, propose_address
from support.workflows.declaration import Workflow


@Workflow(
    name="account",
    topic="account",
    label=gettext_lazy("My account details"),
    about="Change the name, phone or default address on their account",
    takes=["name", "phone", "address", "field"],
    tools=[get_account, list_orders, update_account],
)
def account(turn: Turn) -> str | None:
    customer = turn.read(get_account)
    changes = turn.values.model_dump(include={"name", "phone"}, exclude_none=True)
    field = turn.values.field
    if field == "email" and not changes:
        return "account_help"
    address = None
    if field == "address" or turn.values.address:
        address = pick_address(turn, _("What's your new address?"), customer.address)
    if field == "name" and field not in changes:
        turn.ask(field, _("What name should be on your account?"))
    if field == "phone" and field not in changes:
        turn.ask(field, _("What's your new phone number?"))
    if address:
        propose_address(turn, update_account, address, **changes)
    elif changes:
        turn.propose(update_account, **changes)
    else:
        _show(turn, customer)
    return None


@Workflow(
    name="account_help",
    topic="account",
    label=gettext_lazy("Help with signing in"),
    tools=[],
)
def account_help(turn: Turn) -> None:
    turn.say(
        _(
            "For your safety I can't change e-mail addresses or passwords. "
            "Would you like a person from our team to help?"
        )
    )
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)


def _with_balance(method: PaymentMethod) -> str:
    if method.balance is None:
        return method.label
    balance = write_money(method.balance, Shop.load().currency)
    return _("%(method)s (%(balance)s left)") % {"method": method.label, "balance": balance}


def _show(turn: Turn, customer: Customer) -> None:
    details = {
        _("Name"): customer.name,
        _("E-mail"): customer.email,
        _("Phone"): customer.phone,
        _("Address"): str(customer.address or ""),
        _("Payment methods"): join_items(map(_with_balance, customer.payment_methods)),
    }
    rows = [(label, value) for label, value in details.items() if value]
    turn.say(_("Here's what we have."), [Card(kind="details", title=_("Your account"), rows=rows)])
    turn.offer(_("Change my name"), "account", field="name")
    turn.offer(_("Change my phone number"), "account", field="phone")
    turn.offer(_("Change my default address"), "account", field="address")
