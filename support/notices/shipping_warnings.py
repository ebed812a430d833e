"""Tells whoever ships an order what its customer has asked for, and is still waiting on."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext as _

from orders.models import Order
from orders.stores.builtin.shipping_queue import Caution, about_to_ship
from support.models import Action
from support.models.action import FOR_A_WORKER, UNDECIDED, Status
from support.tools.cards import describe


@receiver(about_to_ship)
def list_open_requests(order: Order, **_rest: Any) -> list[Caution]:
    open_states = [*FOR_A_WORKER, *UNDECIDED, Status.REQUESTED]
    text = _("A request is still open: %(action)s (%(status)s).")
    return [
        Caution(
            f"action:{action.pk}",
            text % {"action": describe(action), "status": action.get_status_display().lower()},
            f"/admin/inbox/?c={action.conversation_id}",
        )
        for action in Action.objects.filter(order=order.number, status__in=open_states)
    ]
