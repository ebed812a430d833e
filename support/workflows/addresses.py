"""Asks for a delivery address, and for whatever is missing from it."""

from typing import Any

from django.utils.translation import gettext as _

from orders.models import Shop
from orders.prose import join_sentences
from orders.records import Address
from orders.rules.addresses import BadAddress, complete_address
from support.agent.requests import Intent
from support.agent.turn import Question, Turn
from support.conversations.replies import AddressDraft
from support.tools.declaration import WriteTool

MENDING = "address:"  # how the step begins. It ends with the fields to mend


def pick_address(turn: Turn, question: str, old: Address | None) -> Address:
    address = turn.values.address
    if address is None:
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
