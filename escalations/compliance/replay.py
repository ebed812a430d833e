"""A conversation step by step, from the trail and the versions of the policy."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.utils import label_for_field
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from audit.models import ActorKind, Event
from audit.trail.events import CONVERSATION_ERASED, SAME_AS, personal_part, record_look
from audit.trail.outline import outline
from audit.trail.staff_names import with_staff
from escalations.compliance.traces import name_actor, trace_writes
from escalations.inbox.desk import word_step
from escalations.inbox.labels import task_label
from orders.errors import Category
from orders.models import Shop
from orders.money import write_money
from support.models import Consent, Policy, Proof

READERS = {"claude": _("Claude"), "embedded": _("The embedded reader")}
# The parts of an event's personal content, in the order that they are shown.
PARTS = {
    "commands": _("The reading in full"),
    "arguments": _("What was asked of the shop"),
    "quote": _("What the shop said would happen"),
    "result": _("What the shop answered"),
    "error": _("The refusal in full"),
}
OUTCOMES = {"action.done": "good", "action.confirmed": "good", "action.approved": "good"}
OUTCOMES |= dict.fromkeys(["tool.refused", "action.failed", "action.unknown"], "bad")
OUTCOMES |= dict.fromkeys(["conversation.handed_off", "action.suspended"], "held")

LIMITS = [
    *("refund_per_order", "refund_per_customer", "refund_per_day", "approval_above"),
    *("agent_approves", "supervisor_approves"),
]


@dataclass
class Step:
    event: Event
    who: str
    words: str
    tone: str
    erased: bool
    new_day: bool = False
    facts: list[tuple[StrOrPromise, Any]] = field(default_factory=list)
    parts: list[tuple[StrOrPromise, str]] = field(default_factory=list)


@permission_required("audit.view_event", raise_exception=True)
def replay(request: HttpRequest, conversation_id: UUID) -> HttpResponse:
    rows = Event.objects.filter(conversation=conversation_id).select_related("content")
    if not (events := list(with_staff(rows).order_by("pk"))):
        raise Http404
    customer = max(event.customer for event in events)
    record_look(conversation_id, customer, request.user)
    context = {
        "title": _("Replay of conversation %s") % conversation_id.hex[:8],
        "conversation": conversation_id,
        "customer": customer,
        "erased": any(event.name == CONVERSATION_ERASED for event in events),
        "traces": trace_writes(events),
        "turns": _in_turns(events),
    }
    return render(request, "compliance/replay.html", admin.site.each_context(request) | context)


def _in_turns(events: list[Event]) -> list[list[Step]]:
    """A turn begins with whatever a person says or decides."""
    turns: list[list[Step]] = []
    day = None
    for event in events:
        by_person = event.actor_kind in (ActorKind.CUSTOMER, ActorKind.STAFF)
        begins = event.name in ("message.sent", "action.confirmed", "action.approved")
        if not turns or (by_person and begins):
            turns.append([])
        step = _explain(event)
        step.new_day, day = event.at.date() != day, event.at.date()
        turns[-1].append(step)
    return turns


def _explain(event: Event) -> Step:
    data, content = event.data, personal_part(event)
    erased = bool(event.content_hash or SAME_AS in data) and not content
    step = Step(event, name_actor(event), word_step(event), OUTCOMES.get(event.name, ""), erased)
    if event.name == "message.sent" and content:
        step.words, step.tone = content.pop("text"), "said"
    if event.name == "message.read":
        step.facts += [(_("Read by"), READERS.get(data.get("reader"), _("Code, with no model")))]
        step.facts += [
            (task_label(each["intent"]), _("%d%% sure") % round(100 * each.get("confidence", 1)))
            for each in content.get("commands", [])
        ]
    step.facts += [
        (_("Tool"), event.tool),
        (_("Order"), event.order),
        (_("Amount"), data.get("amount")),
        (_("Rule"), event.rule),
        (_("Consent"), dict(Consent.choices).get(data.get("consent"))),
        (_("Proof"), dict(Proof.choices).get(data.get("proof"))),
        (_("Approved by"), data.get("approver")),
        (_("Model calls"), data.get("model_calls")),
    ]
    step.facts = [(name, value) for name, value in step.facts if value]
    content.pop("text", None)
    parts = {label: content.pop(name, None) for name, label in PARTS.items()}
    parts |= {_("What the rules went by"): _went_by(event), _("Details"): content}
    step.parts = [(label, outline(part)) for label, part in parts.items() if part]
    return step


def _went_by(event: Event) -> dict[str, Any]:
    facts = dict(event.data.get("inputs") or {})
    if (policy := _judged_by(event)) is None:
        return facts
    currency = Shop.load().currency
    limits = {
        gettext("Limit: %s") % _label(name): write_money(getattr(policy, name), currency)
        for name in LIMITS
    }
    return facts | {
        gettext("Already refunded on the order"): event.data.get("compensated"),
        _label("mode"): policy.get_mode_display(),
        _label("return_window_days"): policy.return_window_days,
        gettext("Return window waived"): event.data.get("waived"),
        _label("require_photo"): policy.require_photo,
        **limits,
    }


def _judged_by(event: Event) -> Policy | None:
    """A version never changes, so it still holds that moment's limits. A refusal names none."""
    if event.name in ("action.running", "action.suspended"):
        return Policy.objects.filter(pk=event.data.get("policy", 0)).first()
    if event.name == "tool.refused" and event.data.get("category") == Category.BUSINESS:
        return Policy.objects.filter(saved_at__lte=event.at).first()
    return None


def _label(name: str) -> str:
    return str(label_for_field(name, Policy))
