"""Reports the events that wait to be sealed or delivered."""

from django.db.models import QuerySet

from audit.models import Event, Seal
from audit.monitoring.metrics import backlog
from audit.webhooks.models import Delivery


@backlog("unsealed_events", since="at")
def unsealed_events() -> QuerySet[Event]:
    sealed = Seal.objects.order_by("-pk").values_list("last_event", flat=True).first() or 0
    return Event.objects.filter(pk__gt=sealed)


@backlog("webhooks", since="event__at")
def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__isnull=False)
