"""What conversations hold on a person.

An emptied conversation's row stays, with what each action did and who allowed it.
"""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.models import Content
from audit.privacy.export import describe_conversation, write_json
from audit.privacy.redaction import Redact, redact_content, redact_rows
from audit.privacy.registry import Holder, Person, register
from audit.trail.events import CONVERSATION_ERASED, Actor
from orders.erasure import blank_quote
from orders.personal_data import open_returns
from support.conversations.changes import note
from support.conversations.lease import revoke_lease
from support.models import (
    Action,
    Code,
    Control,
    Conversation,
    CustomerContext,
    Mail,
    Status,
    TaskState,
)
from support.models.action import TRANSITIONS
from support.models.help import UnansweredQuestion
from support.models.widget import Photo
from support.tools import actions
from support.tools.cards import describe


@register
class ConversationData(Holder):
    erased = [
        "support.Action",
        "support.Code",
        "support.Conversation",
        "support.CustomerContext",
        "support.FurtherToken",
        "support.Mail",
        "support.Message",
        "support.Photo",
        "support.Rating",
        "support.TaskState",
        "support.UnansweredQuestion",
    ]
    kept = {"support.Policy": "It names the member of staff who saved it, and no customer."}
    impersonal = [
        "support.Article",
        "support.ConversationUsage",
        "support.DailyUsage",
        "support.Fallbacks",
        "support.IndexedParagraph",
        "support.Outage",
        "support.SpendingWarning",
        "support.ReadMarker",
        "support.WidgetSettings",
    ]

    def list_unsettled(self, person: Person) -> list[str]:
        return _under_way(person.conversations())

    def list_unsettled_in(self, conversations: QuerySet[Conversation]) -> list[str]:
        orders = Action.objects.filter(conversation__in=conversations).values("order")
        returns = open_returns().filter(order__in=orders).values_list("pk")
        waiting = [_("Return %s has not been received") % code for code in returns]
        return _under_way(conversations) + waiting

    def settled(self, conversations: QuerySet[Conversation]) -> QuerySet[Conversation]:
        here = {"conversation": OuterRef("pk")}
        returning = Action.objects.filter(**here, order__in=open_returns().values("order"))
        acting = _open_actions().filter(**here)
        return conversations.filter(~Exists(acting), ~Exists(returning), due_at=None)

    def lock(self, person: Person) -> None:
        theirs = person.conversations().order_by("pk")
        list(theirs.select_for_update(no_key=True, of=["self"]).values_list("pk"))

    def erase(self, person: Person, actor: Actor, at: datetime) -> None:
        theirs = Q(*(Q(customer__id=each) for each in person.ids), Q(pk=None), _connector=Q.OR)
        Code.objects.filter(theirs).update(customer=None)
        _erase_mail(person)
        redact_rows(Mail.objects.all(), person.redactor(), "body")

    def erase_conversation(self, conversation: Conversation, actor: Actor, rule: str) -> bool:
        revoke_lease(conversation)
        actions.void_card(conversation, "erased")
        for action in conversation.actions.all():
            action.arguments = action.impersonal_arguments
            action.quote = blank_quote(action.quote)
            action.save(update_fields=["arguments", "quote"])
        for photo in conversation.photos.all():
            photo.file.delete(save=False)  # now, because after a crash nothing would name the file
        for rows in (
            conversation.messages,
            conversation.photos,
            conversation.codes,
            conversation.further_tokens,
        ):
            rows.all().delete()
        conversation.ratings.update(comment="")
        if conversation.context.email:
            Mail.objects.filter(
                to=conversation.context.email, body__contains=conversation.id.hex
            ).delete()
        UnansweredQuestion.objects.filter(conversation=conversation).delete()
        TaskState.objects.filter(conversation=conversation).update(data={})
        CustomerContext.objects.filter(conversation=conversation).update(
            name="", email="", tier="", address=None, expires_at=None
        )
        removed, _kinds = Content.objects.filter(event__conversation=conversation.id).delete()
        if removed or not conversation.erased_at:
            note(CONVERSATION_ERASED, conversation, actor, rule=rule)
        conversation.erased_at = conversation.erased_at or timezone.now()
        conversation.token_hash = conversation.client = ""
        conversation.control, conversation.resume = Control.CLOSED, False
        return bool(removed)

    def redact_conversation(self, conversation: Conversation, redact: Redact, actor: Actor) -> None:
        """An unfinished action keeps what it is to be done with."""
        here, context = {"conversation": conversation}, conversation.context
        redact_rows(conversation.messages.all(), redact, "text", "extra")
        redact_rows(conversation.ratings.all(), redact, "comment")
        redact_rows(UnansweredQuestion.objects.filter(**here), redact, "text")
        redact_rows(TaskState.objects.filter(**here), redact, "data")
        finished = conversation.actions.exclude(status__in=TRANSITIONS)
        redact_rows(finished, redact, "arguments", "quote", "receipt")
        if redact(context.email) != context.email:
            CustomerContext.objects.filter(**here).update(email="")
        contents = Content.objects.filter(event__conversation=conversation.id)
        redact_content(
            contents, redact, actor=actor, conversation=conversation.id, customer=context.customer
        )

    def export(
        self, person: Person, conversations: QuerySet[Conversation], archive: ZipFile
    ) -> None:
        entries = [describe_conversation(each) for each in conversations.order_by("started_at")]
        write_json(archive, "conversations.json", entries)
        for photo in Photo.objects.filter(conversation__in=conversations):
            with suppress(FileNotFoundError):
                archive.write(photo.file.path, f"photos/{photo.id}.jpg")

    def export_conversation(self, conversation: Conversation) -> dict[str, Any]:
        columns = ("created_at", "tool", "arguments", "amount", "status", "consent")
        return {
            "id": conversation.id,
            "started_at": conversation.started_at,
            "messages": list(conversation.messages.values("at", "author", "name", "text")),
            "actions": list(conversation.actions.values(*columns)),
            "ratings": list(conversation.ratings.values("at", "score", "comment")),
        }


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


def _erase_mail(person: Person) -> None:
    Mail.objects.alias(lower=Lower("to")).filter(lower__in=person.emails).delete()
    if folder := getattr(settings, "EMAIL_FILE_PATH", None):
        for file in Path(folder).glob("*.log"):
            lines = file.read_text(errors="replace").lower().splitlines()
            if any(f"to: {email}" in lines for email in person.emails):
                file.unlink(missing_ok=True)
