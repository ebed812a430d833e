"""A bad case as a conversation for `counterhand simulate`."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from audit.models import ActorKind, Event
from audit.trail.events import Actor
from escalations.models import BadCase
from orders.errors import Refusal
from support.conversations.changes import note
from support.identity.contact import EMAIL
from support.models import Author, Consent, Proof

ASK_FOR_A_PERSON = "Talk to a person"  # what the button does, as a message


@transaction.atomic
def export_cases(*, bad_cases: Iterable[BadCase], actor: Actor) -> str:
    """JSON Lines. A case in which the customer said nothing to the agent is left out."""
    lines = []
    for bad_case in bad_cases:
        if (script := as_script(bad_case))["turns"]:
            lines.append(json.dumps(script, ensure_ascii=False) + "\n")
            note("bad_case.exported", bad_case.conversation, actor, bad_case=bad_case.pk)
    if not lines:
        message = _("There is nothing to play: no message from the customer to the AI is on file.")
        raise Refusal("NOTHING_TO_EXPORT", message)
    return "".join(lines)


def as_script(bad_case: BadCase) -> dict[str, Any]:
    """It expects a handoff or none, as staff found. So a miss fails until it is mended."""
    case = bad_case.escalation
    handed_off = case.needed if case else bad_case.kind == BadCase.Kind.MISS
    script = {
        "id": f"bad-case-{bad_case.pk}",
        "cause": bad_case.cause,
        "note": bad_case.note,
        "customer": bad_case.conversation.context.customer or None,
        "turns": list(_turns(bad_case)),
    }
    # Whether a fault recurs depends on the store that it is played against.
    if handed_off is None or bad_case.kind == BadCase.Kind.FAULT:
        return script
    return script | {"expect": {"handed_off": handed_off}}


def _turns(bad_case: BadCase) -> Iterator[str | dict[str, bool]]:
    conversation = bad_case.conversation
    texts = dict(conversation.messages.filter(recipient=Author.AGENT).values_list("seq", "text"))
    by_code = conversation.context.proof == Proof.CODE  # a script's customer begins signed in
    for event, after in pairwise([*_spell_with_the_agent(bad_case), Event()]):
        match event.name:
            case "message.sent" if text := texts.get(event.data["seq"]):
                if not (by_code and EMAIL.fullmatch(text.strip(" ."))):
                    yield text
            case "action.confirmed" if event.data.get("consent") == Consent.BUTTON:
                yield {"confirm": True}
            # The button is answered after it declines. A typed no is answered before.
            case "action.declined" if after.actor_kind == ActorKind.AGENT:
                yield {"confirm": False}
            case "conversation.handed_off" if event.rule == "button":
                yield ASK_FOR_A_PERSON


def _spell_with_the_agent(bad_case: BadCase) -> Iterable[Event]:
    """A script has no staff, so it runs from the previous hand-back to the case's own handoff."""
    events = Event.objects.filter(conversation=bad_case.conversation_id).order_by("id")
    cases = bad_case.conversation.escalations.order_by("id")
    ending = bad_case.escalation or cases.first()
    if ending is None:
        return events
    if earlier := cases.filter(id__lt=ending.id).last():
        events = events.filter(at__gte=earlier.closed_at)
    return events.filter(at__lte=ending.opened_at)
