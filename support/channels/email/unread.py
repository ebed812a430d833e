"""How far the customer has read, and an e-mail about what they have missed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.utils import timezone, translation

from orders.errors import Refusal
from orders.port import get_store
from support.channels.chat.widget.resume import resume_link
from support.channels.email.outbox import queue_mail
from support.conversations import live
from support.identity.contact import addresses_left
from support.models import Author, Control, Conversation, Message
from support.models.widget import ReadMarker

QUIET = timedelta(minutes=2)  # time to read it, and for further replies to join the same e-mail
STALE = timedelta(days=3)
BATCH = 200


def mark_shown(*, conversation: Conversation, seen: int) -> None:
    if conversation.context.lapsed:
        return  # the messages that matter were hidden
    seen = min(seen, conversation.last_seq)
    ReadMarker.objects.get_or_create(conversation=conversation)
    if ReadMarker.objects.filter(pk=conversation.id, shown_seq__lt=seen).update(shown_seq=seen):
        live.nudge(live.group_of(conversation.id))  # clears the badge in their other tabs


def mail_unread() -> None:
    now = timezone.now()
    # One that seems to be in the future is from before the clock was set back.
    quiet = Q(active_at__lte=now - QUIET) | Q(active_at__gt=now + QUIET)
    due = Conversation.objects.alias(mailed=Coalesce("marker__mailed_seq", 0)).filter(
        quiet,
        control__in=Control.values,  # so that the index on control and activity serves
        active_at__gte=now - STALE,
        last_seq__gt=F("mailed"),
    )
    for conversation in due.select_related("context").order_by("active_at")[:BATCH]:
        marker = ReadMarker.objects.filter(conversation=conversation).first() or ReadMarker()
        news = _unread(_news(conversation), marker)
        with suppress(Refusal):  # the store is away, so the next round tries again
            _mail_once(conversation, news, _address(conversation) if news else "")


def _address(conversation: Conversation) -> str:
    """A customer's may have changed since they signed in."""
    context, store = conversation.context, get_store()
    if not context.customer:
        return next(reversed(addresses_left(conversation)), "")
    try:
        with store.deadline(10):
            return store.get_customer(context.customer).email
    except Refusal as refusal:
        if refusal.retryable:
            raise
        return ""


@transaction.atomic
def _mail_once(conversation: Conversation, news: list[Message], address: str) -> None:
    # The lock, and the mail committing with the marker, make it once among any number of workers.
    marker, _ = ReadMarker.objects.select_for_update().get_or_create(conversation=conversation)
    if marker.mailed_seq >= conversation.last_seq:
        return
    # They may have read some while the store was asked.
    unread = [message for message in _unread(news, marker) if message.seq <= conversation.last_seq]
    marker.mailed_seq = conversation.last_seq
    marker.save()
    if unread:
        _mail(conversation, unread, address)


def _unread(news: Iterable[Message], marker: ReadMarker) -> list[Message]:
    return [message for message in news if message.seq > max(marker.shown_seq, marker.mailed_seq)]


def _news(conversation: Conversation) -> Iterator[Message]:
    """Staff replies and outcomes. The agent's answer to what was just asked is neither."""
    messages = list(conversation.messages.all())
    seen = max((message.seen or 0 for message in messages), default=0)
    answering = False
    for message in messages:
        if message.author != Author.AGENT:
            answering = message.author == Author.CUSTOMER
        if (
            not answering
            and message.seq > seen
            and (message.private or message.author == Author.STAFF)
        ):
            yield message


def _mail(conversation: Conversation, news: list[Message], address: str) -> None:
    link = resume_link(conversation) if settings.PUBLIC_URL else ""
    with translation.override(conversation.language):
        if conversation.context.customer:
            queue_mail(address, "unread", messages=news, link=link)
        elif link:
            # Anyone can type any address, so it learns nothing of what was said.
            queue_mail(address, "unread_link", link=link)
