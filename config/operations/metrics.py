"""The shop's state, for Prometheus. It is read from the database, so workers need no endpoint."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db import DatabaseError
from django.db.models import Count, Min, QuerySet, Sum
from django.utils import timezone
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from audit.models import Event, Seal
from config.models import Delivery
from config.operations.readiness import find_obstacle
from escalations.models import Escalation, StaffTask
from orders.models import Transfer
from support.agent.claude import outages
from support.agent.claude.client import Cause
from support.agent.claude.spending import list_caps
from support.models import Action, Conversation, DailyUsage, Fallbacks, Mail, Mode, Policy, Status


def write_metrics() -> bytes:
    registry = CollectorRegistry()
    registry.register(ShopState())
    return generate_latest(REGISTRY) + generate_latest(registry)


class ShopState(Collector):
    def collect(self) -> Iterator[Metric]:
        ready = find_obstacle() is None
        yield GaugeMetricFamily("counterhand_ready", "1 when a turn can be taken.", ready)
        try:
            yield from _read_state()
        except DatabaseError:  # `ready` has said so, and the process's own figures still count
            return


def _read_state() -> Iterator[Metric]:
    mode, current = (
        GaugeMetricFamily("counterhand_mode", "The mode.", labels=["mode"]),
        Policy.current(),
    )
    for name in Mode.values:
        mode.add_metric([name], name == current.mode)
    yield mode
    sealed = Seal.objects.order_by("-pk").values_list("last_event", flat=True).first() or 0
    lost = [Transfer.State.UNKNOWN, Transfer.State.LOST]
    backlogs: dict[str, tuple[QuerySet[Any], str]] = {
        "turns": (Conversation.objects.filter(due_at__isnull=False), "due_at"),
        "escalations": (Escalation.objects.filter(closed_at=None), "opened_at"),
        "staff_tasks": (StaffTask.objects.filter(closed_at=None), "opened_at"),
        "unknown_actions": (Action.objects.filter(status=Status.UNKNOWN), "started_at"),
        "unknown_transfers": (Transfer.objects.filter(state__in=lost), "created_at"),
        "webhooks": (Delivery.objects.filter(due_at__isnull=False), "event__at"),
        "mail": (Mail.objects.all(), "due_at"),
        "unsealed_events": (Event.objects.filter(pk__gt=sealed), "at"),
    }
    size = GaugeMetricFamily("counterhand_backlog", "How many are waiting.", labels=["kind"])
    age = GaugeMetricFamily("counterhand_backlog_seconds", "The longest wait.", labels=["kind"])
    for kind, (rows, since) in backlogs.items():
        found = rows.aggregate(size=Count("pk"), since=Min(since))
        size.add_metric([kind], found["size"])
        age.add_metric([kind], _seconds_since(found["since"]))
    yield from (size, age)
    for column in ("calls", "tokens", "microdollars"):
        total = DailyUsage.objects.aggregate(total=Sum(column, default=0))["total"]
        yield CounterMetricFamily(f"counterhand_model_{column}", f"Claude's {column}.", total)
    spent, capped = (
        GaugeMetricFamily(f"counterhand_model_{name}_dollars", meaning, labels=["cap"])
        for name, meaning in (("spent", "Spent against a cap."), ("cap", "A cap on spending."))
    )
    for cap in list_caps(current):
        spent.add_metric([cap.name], float(cap.spent))
        capped.add_metric([cap.name], float(cap.dollars))
    yield from (spent, capped)
    counted = dict(Fallbacks.objects.values_list("cause", "turns"))
    fallbacks = CounterMetricFamily(
        "counterhand_model_fallbacks", "Turns that did without Claude.", labels=["cause"]
    )
    for cause in Cause:
        if cause is not Cause.OFF:
            fallbacks.add_metric([cause.value], counted.get(cause, 0))
    yield fallbacks
    without = outages.ongoing().exists()
    yield GaugeMetricFamily("counterhand_model_outage", "1 while running without Claude.", without)


def _seconds_since(moment: datetime | None) -> float:
    return max((timezone.now() - moment).total_seconds(), 0) if moment else 0
