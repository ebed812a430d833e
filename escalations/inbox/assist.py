"""Claude's help for staff. Its words are labelled where they are shown, and only staff send them."""

import logging
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils.translation import get_language_info
from django.utils.translation import gettext as _

from audit.trail.events import AGENT
from escalations.models import Escalation
from escalations.staff import team
from orders.errors import Category, Refusal
from support.agent.claude import Unavailable, compose
from support.conversations import live
from support.conversations.changes import note, with_context
from support.models import Author, Conversation
from support.tools.cards import describe

log = logging.getLogger(__name__)

PROMPTS = Path(__file__).parent / "prompts"
HISTORY = 20
CUSTOMERS_LANGUAGE = 'the language of the messages in "customer_wrote"'


def write_briefs(case_id: int) -> None:
    """One for each language that staff at work are using. The package does without it."""
    case = Escalation.open().filter(pk=case_id).first()
    if case is None:
        return
    conversation = with_context().get(pk=case.conversation_id)
    spoken = set(team.online().exclude(language="").values_list("language", flat=True))
    package = case.package | {"customer": case.package["customer"]["verification"]}
    data = {"trigger": case.trigger, "package": package, **_situation(conversation)}
    for language in sorted((spoken or {settings.LANGUAGE_CODE}) - set(case.briefs)):
        try:
            brief = _compose(conversation, "brief", data, _name_of(language))
        except Refusal:
            return
        with transaction.atomic():
            case.change(briefs=case.briefs | {language: brief})
            note("brief.generated", conversation, AGENT, personal={"text": brief})
            live.nudge(live.INBOX)


def suggest_reply(*, conversation_id: UUID) -> str:
    """Claude sees only what the customer has seen, so a note or a suspicion cannot leak through it."""
    conversation = with_context().get(pk=conversation_id)
    return _compose(conversation, "suggestion", _situation(conversation))


def translate_message(*, conversation_id: UUID, seq: int, language: str) -> str:
    conversation = with_context().get(pk=conversation_id)
    data = {"text": conversation.messages.get(seq=seq).text}
    return _compose(conversation, "translation", data, _name_of(language))


def translate_draft(*, conversation_id: UUID, text: str) -> str:
    conversation = with_context().get(pk=conversation_id)
    written = conversation.messages.filter(author=Author.CUSTOMER).order_by("-seq")
    data = {"text": text, "customer_wrote": [message.text[:300] for message in written[:5]]}
    return _compose(conversation, "translation", data, CUSTOMERS_LANGUAGE)


def _situation(conversation: Conversation) -> dict[str, Any]:
    latest = conversation.messages.order_by("-seq")[:HISTORY]
    return {
        "messages": [{message.author: message.text[:1000]} for message in latest][::-1],
        "actions": [{"what": describe(a), "status": a.status} for a in conversation.actions.all()],
    }


def _name_of(language: str) -> str:
    return get_language_info(language)["name"]


def _compose(
    conversation: Conversation, prompt: str, data: dict[str, Any], language: str = ""
) -> str:
    if not settings.ANTHROPIC_API_KEY:
        raise Refusal("CLAUDE_OFF", _("This needs Claude, and no API key is set."))
    system = (PROMPTS / f"{prompt}.txt").read_text(encoding="utf-8").format(language=language)
    try:
        return compose(conversation, system=system, data=data)
    except Unavailable as error:
        log.warning("Claude wrote no %s: %s", prompt, error)
        message = _("Claude gave no answer. Try again in a moment.")
        raise Refusal("CLAUDE_UNAVAILABLE", message, Category.TRANSIENT) from error
    finally:  # even an answer that is no use may have cost money
        note("claude.consulted", conversation, AGENT, summary=prompt)
