"""Asks for a delivery address, and for whatever is missing from it."""

from typing import Any

from django.utils.translation import gettext as _

from orders.models import Shop
from orders.prose import join_sentences
from orders.records import Address
from orders.rules.addresses import BadAddress, complete_address
from support.agent.order_history import read_recent
from support.agent.requests import Intent
from support.agent.turn import Question, Turn
from support.conversations.replies import AddressDraft
from support.tools.declaration import WriteTool
from support.tools.reads import get_account, list_orders

MENDING = "address:"  # how the step begins. It ends with the fields to mend
MOST_OFFERED = 3


def addresses_on_file(turn: Turn, *, but: Address | None) -> list[Address]:
    """Return their default address and those of their recent orders, if the task may read them."""
    readable = set(turn.tools) - set(turn.policy.disabled_tools)
    known = [turn.read(get_account).address] if get_account.name in readable else []
    if list_orders.name in readable:
        known += [order.address for order in read_recent(turn)]
    return list({str(each): each for each in known if each and each != but}.values())


def pick_address(turn: Turn, question: str, old: Address | None) -> Address:
    address = turn.values.address
    if address is None:
        for each in addresses_on_file(turn, but=old)[:MOST_OFFERED]:
            turn.offer(str(each), Intent.ANSWER, address=each)
        turn.ask("address", question, form="address")
    return complete_address(address, Shop.load().ships_to, old)


def propose_address(turn: Turn, tool: WriteTool[Any], address: Address, **arguments: Any) -> None:
    """Propose a write with this address. If the gate finds fault with it, ask them to mend it."""
    turn.task.summary["address"] = str(address)
    try:
        turn.propose(tool, address=address, **arguments)
    except BadAddress as refusal:
        address = complete_address(address, Shop.load().ships_to)
        turn.task.values.address = address  # which their answer amends
        turn.offer(_("Talk to a person"), Intent.HUMAN)
        so_far = _("So far I have: %(address)s.") % {"address": address}
        raise Question(
            step=f"{MENDING}{refusal.code}:{','.join(refusal.faults)}",
            text=join_sentences(so_far, refusal.message),
            form="address",
            draft=AddressDraft(address=address, faults=refusal.faults),
        ) from refusal
