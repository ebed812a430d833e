"""Finds a person's details outside their own conversations, and says who wrote them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from audit.models import ActorKind, Content
from audit.trail.chain import in_pages
from support.identity import contact
from support.models import Author, Conversation, Message
from support.privacy.details import Detail, any_of, may_hold_any

# The events that hold what a person wrote. The rest of a conversation only repeats it.
WRITTEN = (
    Q(event__name="message.sent", event__actor_kind__in=[ActorKind.CUSTOMER, ActorKind.STAFF])
    | Q(event__name__in=["note.added", "conversation.rated", contact.LEFT])
    | Q(event__name__startswith="bad_case.")
    | Q(event__rule="another_owner")  # the store sent someone else's record
)
INTRODUCING = r"(?:\bmy name(?: is|['’]s|:)|\bi am|\bi['’]?m|\bthis is|我叫|我是)\s*"
# A detail that is an item of a list, as in a signature, and no part of a sentence.
LISTED_AFTER = re.compile(
    r"(?:^|[,;:/|，；：–—-]|\b(?:e-?mail|address|phone|hi|hello|thanks|regards))\s*$", re.I
)
LISTED_BEFORE = re.compile(r"[ \t]*(?:$|[,;.!/|\n，；。！]|here\b)", re.I)
# In "Jo Poe, jo@example.org, wants one", the list is who the sentence is about.
SPOKEN_OF = re.compile(
    r"[ ,]*, (?:who|which|is|was|has|had|will|would|said|told|sent|gave|got|bought|[a-z]+(?:s|ed))"
    r"(?<!thanks)(?<!regards)(?<!address)(?<!does) (?!(?:it|this|there|the|my)\b.*\?)"
)
SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
DIRECTING = re.compile(r"\b(?:to|for|from|about|tell|ask)\b|给", re.I)


@dataclass
class Found:
    visits: list[UUID] = field(default_factory=list)  # a guest gave the details as their own
    mentions: list[UUID] = field(default_factory=list)  # someone else's, or it is not clear whose

    @property
    def all(self) -> list[UUID]:
        return [*self.visits, *self.mentions]


def sort_out(details: Collection[Detail], among: QuerySet[Conversation]) -> Found:
    found = Found()
    rows = among.filter(pk__in=list(passages_with(details, among))).select_related("context")
    for conversation in rows.order_by("started_at"):
        theirs = not conversation.context.customer and _is_theirs(conversation, details)
        (found.visits if theirs else found.mentions).append(conversation.pk)
    return found


def passages_with(details: Collection[Detail], among: QuerySet[Conversation]) -> dict[UUID, str]:
    """The first text in each conversation that holds one. It reads the whole trail's content."""
    pattern, passages = any_of(details), dict[UUID, str]()
    rows = Content.objects.filter(may_hold_any(details, "body"))
    rows = rows.filter(WRITTEN, event__conversation__in=among.values("pk"))
    pages = in_pages(rows.values_list("pk", "event__conversation", "body"))
    for _pk, conversation, body in chain.from_iterable(pages):
        for text in filter(pattern.search, _strings(json.loads(body))):
            passages.setdefault(conversation, text)
    return passages


def addresses_in(conversations: Iterable[str]) -> set[str]:
    """Every e-mail address that was written in them."""
    rows = Content.objects.filter(WRITTEN, event__conversation__in=list(conversations))
    texts = _strings([json.loads(body) for body in rows.values_list("body", flat=True)])
    return {each.lower().lstrip(".'") for text in texts for each in contact.EMAIL.findall(text)}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _is_theirs(conversation: Conversation, details: Collection[Detail]) -> bool:
    """Whether the guest presented these details as their own. That proves nothing."""
    said = list(_with_question(conversation.messages.all()))
    left = list(map(Detail.email, contact.addresses_left(conversation)))
    claimed = {Detail.email(each) for question, text in said for each in _claims(question, text)}
    own = (claimed - set(left)) | set(left[-1:])  # one that they corrected was mistyped
    whole = "\n".join(text for _question, text in said)
    if not own.isdisjoint(details) or _introduces(whole, details):
        return True
    if own or contact.SOMEONE_ELSE.search(whole):
        return False
    if _is_named_after_them(whole, details):
        return True
    # What they answer to staff can be about anyone.
    offered = [text for question, text in said if not question or question.author != Author.STAFF]
    return _signs("\n".join(offered), details)


def _with_question(messages: Iterable[Message]) -> Iterator[tuple[Message | None, str]]:
    """What the guest wrote, each with the last thing that was said to them."""
    question = None
    for message in messages:
        if message.author == Author.CUSTOMER:
            yield question, message.text
        else:
            question = message


def _claims(question: Message | None, text: str) -> list[str]:
    asked = question and question.extra.get("form") in ("email", "code")
    if asked and (answer := contact.address_in_answer(text)):
        return [answer]
    return contact.own_addresses(text, f"{contact.TO_REACH_THEM}|{contact.TO_IDENTIFY_THEM}")


def _introduces(text: str, details: Collection[Detail]) -> bool:
    """They give the person's name as theirs, and one more detail, which a namesake would not."""
    names = any_of(each for each in details if each.kind == "name").pattern
    others = any_of(each for each in details if each.kind != "name")
    return bool(
        re.search(rf"{INTRODUCING}(?:{names})(?!['’]s|的)", text, re.I) and others.search(text)
    )


def _is_named_after_them(text: str, details: Collection[Detail]) -> bool:
    """They introduce themselves by a name with which the person's e-mail address begins."""
    introduction = rf"{INTRODUCING}([a-z]{{3,}})\b(?!(?: \w+)?['’]s)"
    names = {name.lower() for name in re.findall(introduction, text, re.I)}
    written = [each for each in details if each.kind == "email" and any_of([each]).search(text)]
    return any(re.split("[^a-z]", each.words[0])[0] in names for each in written)


def _signs(text: str, details: Collection[Detail]) -> bool:
    """They list the person's e-mail address, or their name and one more detail."""
    kinds = set()
    # One detail beside another is a list, with or without a comma.
    others = any_of(details)
    for detail in details:
        for match in re.finditer(detail.pattern, text, re.I):
            before = SENTENCE_END.split(text[: match.start()])[-1]
            after = others.sub(",", text[match.end() :])
            listed = LISTED_AFTER.search(others.sub(",", before)) and LISTED_BEFORE.match(after)
            doubted = DIRECTING.search(before) or contact.RELATION.search(before)
            if listed and not doubted and not SPOKEN_OF.match(after):
                kinds.add(detail.kind)
    return "email" in kinds or ("name" in kinds and len(kinds) > 1)
