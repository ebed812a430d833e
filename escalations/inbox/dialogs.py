"""What each dialog's template needs. Its form goes to the API, which holds the rules."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from audit.database.storable import read_id
from audit.trail.events import personal_part
from escalations.inbox.desk import Desk, word_step
from escalations.inbox.labels import rule_label
from escalations.inbox.order_history import open_returns, rejections_of
from escalations.models import Hours, SavedReply
from escalations.models.team import find_unfilled
from escalations.queue.ownership import morning_in
from escalations.queue.package import steps_of
from escalations.staff import team
from orders.labels import LABELS
from orders.records import Reason
from orders.rules.delivered import REFUND_GROUNDS
from support.models import WidgetSettings

Context = dict[str, Any]


def assign(desk: Desk, about: str) -> Context:
    able = team.holders_of(team.SUPERVISE if about == "supervisor" else team.WORK)
    online = set(team.online().values_list("user", flat=True))
    colleagues = [(user, user.pk in online) for user in able]
    return {
        "colleagues": sorted(colleagues, key=lambda colleague: not colleague[1]),
        "minutes": team.GONE_AFTER // timedelta(minutes=1),
    }


def snooze(desk: Desk, _about: str) -> Context:
    today = timezone.localdate(timezone=Hours.load().schedule.zone)
    presets = {
        _("For an hour"): timezone.now() + timedelta(hours=1),
        _("Until the next working day"): morning_in(days=1),
        _("Until next week"): morning_in(days=7 - today.weekday()),
    }
    return {"presets": presets}


def assess(desk: Desk, _about: str) -> Context:
    case = _one([desk.latest] if desk.latest else [])
    return {"case": case, "rule": rule_label(case.trigger, case.rule)}


def decision(desk: Desk, action: str) -> Context:
    return {"decision": _one(d for d in desk.decisions() if str(d.action.id) == action)}


def task(desk: Desk, task_id: str) -> Context:
    return {"task": _one(task for task in desk.tasks if str(task.id) == task_id)}


def on_order(desk: Desk, number: str) -> Context:
    order = _one(panel.order for panel in desk.orders or [] if panel.order.number == number)
    reasons = [(reason, LABELS[reason], reason in REFUND_GROUNDS) for reason in Reason]
    return {
        "order": order,
        "reasons": reasons,
        "client_id": uuid4().hex,
        "rejections": rejections_of(order.customer, order.number),
        "returns": open_returns(order),
    }


def replies(desk: Desk, _about: str) -> Context:
    name = desk.conversation.context.name
    involved = [panel.order.number for panel in desk.orders or [] if panel.involved]
    values = {
        "name": name,
        "first_name": name.partition(" ")[0],
        "order": involved[0] if involved else "",
        "staff": desk.staff.first_name,
        "shop": WidgetSettings.load().name,
    }
    filled = [(reply, reply.filled(**values)) for reply in SavedReply.objects.all()]
    return {"replies": [(reply, text, find_unfilled(text)) for reply, text in filled]}


def step(desk: Desk, event_id: str) -> Context:
    event = _one(steps_of(desk.conversation.id).filter(id=read_id(event_id)))
    raw = json.dumps(event.data | personal_part(event), indent=2, ensure_ascii=False)
    return {"event": event, "words": word_step(event), "raw": raw}


def _one(found: Any) -> Any:
    for each in found:
        return each
    raise Http404


DIALOGS: dict[str, Callable[[Desk, str], Context]] = {
    "assign": assign,
    "snooze": snooze,
    "resolve": assess,
    "assess": assess,
    "approve": decision,
    "reject": decision,
    "task": task,
    "refund": on_order,
    "return": on_order,
    "cancel": on_order,
    "replies": replies,
    "step": step,
}
