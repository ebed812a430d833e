"""Reports the shop's state to Prometheus. It is read from the database, so workers need no endpoint."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import DatabaseError
from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

Source = Callable[[], Iterable[Metric]]
Waiting = Callable[[], QuerySet[Any]]

SOURCES: list[Source] = []
BACKLOGS: dict[str, tuple[Waiting, str]] = {}


def metrics(source: Source) -> Source:
    """Register a function that yields metrics."""
    SOURCES.append(source)
    return source


def backlog(kind: str, *, since: str) -> Callable[[Waiting], Waiting]:
    """Register a function that returns waiting rows. `since` is the field where their wait began."""

    def register(waiting: Waiting) -> Waiting:
        BACKLOGS[kind] = (waiting, since)
        return waiting

    return register


def write_metrics(*, ready: bool) -> bytes:
    autodiscover_modules("health")
    registry = CollectorRegistry()
    registry.register(ShopState(ready))
    return generate_latest(REGISTRY) + generate_latest(registry)


@dataclass(frozen=True)
class ShopState(Collector):
    ready: bool

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("counterhand_ready", "1 when a turn can be taken.", self.ready)
        try:
            for source in SOURCES:
                yield from source()
        except DatabaseError:  # `ready` has said so, and the process's own figures still count
            return


@metrics
def _measure_backlogs() -> Iterator[Metric]:
    size = GaugeMetricFamily("counterhand_backlog", "How many are waiting.", labels=["kind"])
    age = GaugeMetricFamily("counterhand_backlog_seconds", "The longest wait.", labels=["kind"])
    for kind, (waiting, since) in BACKLOGS.items():
        found = waiting().aggregate(size=Count("pk"), since=Min(since))
        size.add_metric([kind], found["size"])
        age.add_metric([kind], _seconds_since(found["since"]))
    yield from (size, age)


def _seconds_since(moment: datetime | None) -> float:
    return max((timezone.now() - moment).total_seconds(), 0) if moment else 0
