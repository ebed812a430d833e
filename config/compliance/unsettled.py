"""What must be over before a person's details can go: without them it could not be finished."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from config.compliance.people import Person
from config.uploads.models import Upload
from escalations.models import StaffTask
from orders.models import Order, Refund, Return
from orders.records import OrderStatus, ReturnStatus
from support.models import Action, Conversation, Status
from support.models.action import TRANSITIONS
from support.tools.cards import describe


def list_unsettled(person: Person) -> list[str]:
    # A visitor can have asked for nothing, except through Shopify for a copy of their data.
    found = [str(task) for task in _open_tasks().filter(conversation__in=person.mentions())]
    if not person.customer:
        return found
    theirs = person.conversations()
    found += [
        f"{describe(action)}: {action.get_status_display().lower()}"
        for action in _open_actions().filter(conversation__in=theirs)
    ]
    found += [str(task) for task in _open_tasks().filter(conversation__in=theirs)]
    # Another system ships an exported order, from an address of its own.
    unshipped = Order.objects.filter(customer__in=person.ids, as_of=None).filter(
        Q(status=OrderStatus.PAID) | Q(parcels__replacement=True, parcels__shipped_at=None)
    )
    refunds = Refund.objects.filter(order__customer__in=person.ids, pending=True)
    returns = _open_returns().filter(order__customer__in=person.ids)
    for sentence, names in [
        (_("Order %s has not shipped"), unshipped.values_list("pk")),
        (_("A refund on order %s has not been paid"), refunds.values_list("order")),
        (_("Return %s has not been received"), returns.values_list("pk")),
    ]:
        found += [sentence % name for name in sorted(set(names))]
    if theirs.exclude(due_at=None).exists():
        found.append(_("The agent is answering them"))
    held = [Upload.State.CHECKING, Upload.State.READY, Upload.State.IMPORTING]
    for upload in Upload.objects.filter(state__in=held):
        found.append(_("The uploaded file %s has not been imported or discarded") % upload.name)
    return found


def settled(conversations: QuerySet[Conversation]) -> QuerySet[Conversation]:
    here = {"conversation": OuterRef("pk")}
    returning = Action.objects.filter(**here, order__in=_open_returns().values("order"))
    asked = StaffTask.objects.filter(**here, closed_at=None)
    return conversations.filter(
        ~Exists(_open_actions().filter(**here)), ~Exists(asked), ~Exists(returning), due_at=None
    )


def _open_actions() -> QuerySet[Action]:
    """A card that nobody has confirmed holds nothing up."""
    return Action.objects.filter(status__in=TRANSITIONS.keys() - {Status.PROPOSED})


def _open_tasks() -> QuerySet[StaffTask]:
    return StaffTask.objects.filter(closed_at=None).exclude(kind=StaffTask.Kind.ERASE_DATA)


def _open_returns() -> QuerySet[Return]:
    return Return.objects.filter(status=ReturnStatus.REQUESTED)
