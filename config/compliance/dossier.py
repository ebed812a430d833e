"""All that is held about one person, as a ZIP file that they can be given."""

from contextlib import suppress
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_json

from audit.models import ActorKind, Event
from audit.trail.chain import in_pages
from audit.trail.events import Actor, record
from audit.trail.export import as_record
from config.compliance.people import Person
from orders.models import Customer, Order
from orders.stores.builtin.entries import order_entry
from orders.stores.builtin.records import read_cart, read_customer
from support.models import Conversation
from support.models.widget import Photo


def export_person(
    *, person: Person, to: IO[bytes], actor: Actor, with_visits: bool = False
) -> None:
    """A guest who gave a customer's details proved nothing, so such chats need `with_visits`."""
    record("customer.exported", actor=actor, customer=person.customer)
    theirs = person.conversations()
    if with_visits or not person.customer:
        theirs |= person.visits()
    accounts = Customer.objects.filter(pk__in=person.ids, erased=False)
    orders = Order.objects.filter(customer__in=person.ids).order_by("placed_at")
    with ZipFile(to, "w", ZIP_DEFLATED) as archive:
        for name, content in {
            "account": [{"details": read_customer(a), "cart": read_cart(a)} for a in accounts],
            "orders": [order_entry(order) for order in orders],
            "conversations": [_describe(each) for each in theirs.order_by("started_at")],
        }.items():
            archive.writestr(f"{name}.json", to_json(content, indent=2))
        events = Event.objects.filter(customer__in=person.ids)
        events |= Event.objects.filter(conversation__in=list(theirs.values_list("pk", flat=True)))
        with archive.open("audit-trail.jsonl", "w") as trail:
            for page in in_pages(events.select_related("content"), 200):
                trail.writelines(to_json(_for_them(event)) + b"\n" for event in page)
        for photo in Photo.objects.filter(conversation__in=theirs):
            with suppress(FileNotFoundError):
                archive.write(photo.file.path, f"photos/{photo.id}.jpg")


def _for_them(event: Event) -> dict[str, Any]:
    """A refusal's details hold what the store sent, which may be someone else's record."""
    entry = as_record(event)
    if isinstance(error := entry["personal"].get("error"), dict):
        error.pop("details", None)
    # A username is half of a sign-in, and is not theirs to be given.
    if event.actor_kind == ActorKind.STAFF:
        entry["actor"] = ""
    entry["data"] = {name: value for name, value in event.data.items() if name != "approver"}
    if event.name == "escalation.assigned":
        entry |= {"data": {}, "description": ""}
    return entry


def _describe(conversation: Conversation) -> dict[str, Any]:
    actions = ("created_at", "tool", "arguments", "amount", "status", "consent")
    return {
        "id": conversation.id,
        "started_at": conversation.started_at,
        "messages": list(conversation.messages.values("at", "author", "name", "text")),
        "actions": list(conversation.actions.values(*actions)),
        "ratings": list(conversation.ratings.values("at", "score", "comment")),
        "handoffs": list(conversation.escalations.values("opened_at", "trigger", "summary")),
        "staff_notes": list(conversation.notes.values("at", "text")),
    }
