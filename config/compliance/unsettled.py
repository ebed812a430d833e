"""What must be over before a person's details can go: without them it could not be finished."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from config.compliance.mentions import sort_out
from config.compliance.models import Erasure
from config.compliance.people import Person, person_of
from escalations.models import StaffTask
from orders.models import Order, Refund, Return
from orders.records import OrderStatus, ReturnStatus
from support.models import Action, Conversation, Status
from support.models.action import TRANSITIONS
from support.tools.cards import describe
from support.uploads.models import Upload

HELD_UPLOADS = [Upload.State.CHECKING, Upload.State.READY, Upload.State.IMPORTING]


def waits_for(erasure: Erasure) -> list[str]:
    if erasure.conversation:
        return list_unsettled_in(Conversation.objects.filter(pk=erasure.conversation))
    return list_unsettled(person_of(erasure))


def list_unsettled_in(conversations: QuerySet[Conversation]) -> list[str]:
    """A request to erase the whole person counts too, or it would be closed as done."""
    asked = StaffTask.objects.filter(conversation__in=conversations, closed_at=None)
    orders = Action.objects.filter(conversation__in=conversations).values("order")
    returns = _open_returns().filter(order__in=orders).values_list("pk")
    found = [*_under_way(conversations), *map(str, asked)]
    return found + [_("Return %s has not been received") % code for code in returns]


def list_unsettled(person: Person) -> list[str]:
    # A visitor can have asked for nothing, except through Shopify for a copy of their data.
    asking = Conversation.objects.filter(pk__in=_open_tasks().values("conversation"))
    visits = sort_out(person.details, asking.filter(context__customer="")).visits
    found = [str(task) for task in _open_tasks().filter(conversation__in=visits)]
    if not person.customer:
        return found
    theirs = person.conversations()
    found += _under_way(theirs)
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
    for upload in Upload.objects.filter(state__in=HELD_UPLOADS):
        found.append(_("The uploaded file %s has not been imported or discarded") % upload.name)
    return found


def settled(conversations: QuerySet[Conversation]) -> QuerySet[Conversation]:
    here = {"conversation": OuterRef("pk")}
    returning = Action.objects.filter(**here, order__in=_open_returns().values("order"))
    asked = StaffTask.objects.filter(**here, closed_at=None)
    return conversations.filter(
        ~Exists(_open_actions().filter(**here)), ~Exists(asked), ~Exists(returning), due_at=None
    )


def _under_way(conversations: QuerySet[Conversation]) -> list[str]:
    found = [
        f"{describe(action)}: {action.get_status_display().lower()}"
        for action in _open_actions().filter(conversation__in=conversations)
    ]
    if conversations.exclude(due_at=None).exists():
        found.append(_("The agent is answering them"))
    return found


def _open_actions() -> QuerySet[Action]:
    """A card that nobody has confirmed holds nothing up."""
    return Action.objects.filter(status__in=TRANSITIONS.keys() - {Status.PROPOSED})


def _open_tasks() -> QuerySet[StaffTask]:
    return StaffTask.objects.filter(closed_at=None).exclude(kind=StaffTask.Kind.ERASE_DATA)


def _open_returns() -> QuerySet[Return]:
    return Return.objects.filter(status=ReturnStatus.REQUESTED)
