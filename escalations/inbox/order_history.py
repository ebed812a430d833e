"""What has gone before on an order, which staff must know before they give anything back."""

from dataclasses import dataclass
from typing import Any

from audit.models import Event
from audit.trail.events import personal_part
from audit.trail.staff_names import with_staff
from orders.records import Order, Return, ReturnStatus
from support.models import Action, Status
from support.tools.cards import describe

MOST = 5


@dataclass(frozen=True)
class Rejection:
    request: str
    event: Any  # an `Event`, with `staff`
    explanation: str


def rejections_of(customer: str, order: str, tool: str = "") -> list[Rejection]:
    """The latest first, from all their conversations.

    Any on the order counts, because a request can be made again in another form.
    One that has no order, such as a change to the account, goes by its tool.
    """
    rejected = Action.objects.filter(customer=customer, order=order, status=Status.REJECTED)
    same = (rejected if order else rejected.filter(tool=tool)).filter(conversation__erased_at=None)
    requests = {str(action.id): action for action in same.order_by("-created_at")[:MOST]}
    events = Event.objects.filter(
        conversation__in=[action.conversation_id for action in requests.values()],
        name="action.rejected",
    )
    return [
        Rejection(describe(action), event, personal_part(event).get("text", ""))
        for event in with_staff(events.select_related("content")).order_by("-id")
        if (action := requests.get(event.data["action"]))
    ]


def open_returns(order: Order) -> list[Return]:
    return [each for each in order.returns if each.status is ReturnStatus.REQUESTED]
