"""One write at a glance: who asked, confirmed and approved, under which policy, and who was paid."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from audit.models import ActorKind, Event
from audit.trail.staff_names import with_staff
from escalations.inbox.facts import for_staff
from escalations.inbox.labels import why_held
from orders.erasure import ERASED
from orders.models import Refund
from orders.money import write_money
from support.models import Action, Consent, Proof, Status
from support.tools.cards import describe


@dataclass(frozen=True)
class Trace:
    title: str
    first: Event
    policy: int  # the version that judged it last
    rows: list[tuple[str, str]]


def trace_writes(events: Iterable[Event]) -> list[Trace]:
    """Of each action that these events speak of. Who did what comes from the trail."""
    ids = {event.data["action"] for event in events if event.name.startswith("action.")}
    actions = Action.objects.filter(pk__in=ids).order_by("created_at")
    return [_trace(action) for action in actions]


def name_actor(event: Any) -> str:
    """For an event that came through `with_staff`."""
    name = event.staff or event.actor
    if event.actor not in (name, name.rpartition("#")[0]):
        name = _("%(name)s (then %(former)s)") % {"name": name, "former": event.actor}
    return f"{event.get_actor_kind_display()} {name}".strip()


def _trace(action: Action) -> Trace:
    events = Event.objects.filter(conversation=action.conversation_id, data__action=str(action.id))
    history = list(with_staff(events).filter(name__startswith="action.").order_by("pk"))
    steps = {event.name.removeprefix("action."): event for event in history}
    first, last = history[0], history[-1]
    rows = [(_("Asked for by"), _asker(first, steps.get(Status.RUNNING)))]
    if confirmed := steps.get(Status.CONFIRMED):
        consent = dict(Consent.choices).get(confirmed.data.get("consent"), "")
        rows.append((_("Confirmed by"), f"{_signed(confirmed)} · {consent}"))
    if held := steps.get(Status.SUSPENDED):  # by the rule and the policy of that moment
        why = why_held(Action(rule=held.rule, policy_id=held.data["policy"], quote=action.quote))
        rows += [(_("Held because"), why)] if why else []
    if approved := steps.get(Status.APPROVED):
        rows.append((_("Approved by"), _signed(approved)))
    rows.append((action.get_status_display(), _signed(last)))
    return Trace(describe(action), first, last.data["policy"], [*rows, *_money(action)])


def _signed(event: Event) -> str:
    return f"{name_actor(event)} · {event.at:%F %T} UTC"


def _asker(first: Event, began: Event | None) -> str:
    if first.actor_kind == ActorKind.STAFF:
        return _signed(first)
    proof = dict(Proof.choices).get(began.data.get("proof"), "") if began else ""
    who = f"{ActorKind.CUSTOMER.label} {first.customer} · {first.at:%F %T} UTC"
    return f"{who} · {proof}" if proof else who


def _money(action: Action) -> Iterator[tuple[str, str]]:
    """From the built-in store's books. Of another store, only what it quoted is known."""
    quote = action.quoted
    keys = filter(None, [str(action.id), (action.receipt or {}).get("return_code")])
    booked = list(Refund.objects.filter(write__in=list(keys)).select_related("payment"))
    for refund in booked:
        payment = refund.payment
        source = f"{payment.get_provider_display()} {payment.reference}".strip()
        label = _("Refund still to be paid") if refund.pending else _("Refund paid")
        amount = write_money(refund.amount, quote.currency)
        yield label, f"{amount} → {_payee(refund.to)} · {source}"
    if action.status in (Status.DONE, Status.REQUESTED):
        later = quote.when == "on_receipt"
        label = _("Refund once it is received") if later else _("Refund as quoted")
        quoted = [] if booked else [(label, each) for each in quote.refunds]
        for label, each in [*quoted, *((_("Charge as quoted"), each) for each in quote.charges)]:
            yield label, f"{write_money(each.amount, quote.currency)} · {_payee(each.label)}"


def _payee(label: str) -> str:
    return f"({_('erased')})" if label == ERASED else for_staff(label)
