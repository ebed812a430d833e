"""Queues an event for each webhook, signs and sends it, and tries again if that fails."""

import json
from collections.abc import Callable, Coroutine
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from audit.backups.registry import Report, Secret, after_restore, register_secret
from audit.database.clock import pull_back_retries
from audit.models import Event
from audit.webhooks.models import Delivery, Webhook, new_secret

if TYPE_CHECKING:
    from httpx2 import AsyncClient

TOLD = {
    *("action.done", "action.requested", "action.failed", "action.unknown"),
    *("conversation.handed_off", "conversation.handed_back", "task.opened"),
    *("return.settled", "return.cancelled"),
}
MAX_TRIES = 10
FIRST_WAIT = timedelta(seconds=10)  # each wait is three times the last: about a day in all
TIMEOUT = 5  # seconds

# Runs a call, and raises `TimeoutError` after that many seconds.
Finish = Callable[[Coroutine[Any, Any, str], float], str]


@receiver(post_save, sender=Event)
def queue_deliveries(instance: Event, **_rest: Any) -> None:
    if instance.name in TOLD:
        webhooks = Webhook.objects.filter(active=True)
        Delivery.objects.bulk_create(Delivery(webhook=each, event=instance) for each in webhooks)


def send_due(finish: Finish) -> None:
    pull_back_retries(Delivery.objects.all(), _wait_after)
    now, down = timezone.now(), set()
    due = Delivery.objects.filter(due_at__lte=now, webhook__active=True).order_by("due_at", "id")
    for delivery in due.select_related("event", "webhook")[:100]:
        # Booked before the call, so a crash or a second worker cannot lose or double a try.
        retry_at = timezone.now() + _wait_after(delivery.tries + 1)
        row = Delivery.objects.filter(pk=delivery.pk)
        if not row.filter(tries=delivery.tries).update(tries=delivery.tries + 1, due_at=retry_at):
            continue
        # One silent endpoint must not hold a worker's thread for a timeout on every delivery.
        answer = (
            "not tried: the last one got no answer"
            if delivery.webhook_id in down
            else _post(delivery, finish)
        )
        if answer.startswith("2"):
            row.update(answer=answer, due_at=None, delivered_at=timezone.now())
            continue
        row.update(answer=answer, due_at=retry_at if delivery.tries + 1 < MAX_TRIES else None)
        if not answer.isdigit():
            down.add(delivery.webhook_id)


def _wait_after(tries: int) -> timedelta:
    return FIRST_WAIT * int(3 ** (tries - 1))


def _post(delivery: Delivery, finish: Finish) -> str:
    """Returns the status, or what went wrong. The body is the event, which has no personal content."""
    import httpx2
    from standardwebhooks import Webhook as Signer

    event, now = delivery.event, timezone.now()
    about = {
        name: str(value)
        for name in ("conversation", "customer", "order", "tool", "rule")
        if (value := getattr(event, name))
    }
    body = json.dumps(
        {"type": event.name, "timestamp": event.at.isoformat(), "data": about | event.data}
    )
    # With its time, because after a restore the ids that were lost are given out again.
    name = f"evt_{event.pk}_{event.at.timestamp():.0f}"
    headers = {
        "content-type": "application/json",
        "webhook-id": name,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(delivery.webhook.secret).sign(name, now, body),
    }
    try:
        return finish(_status_of(_client(), delivery.webhook.url, body, headers), TIMEOUT)
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        return type(error).__name__


async def _status_of(client: "AsyncClient", url: str, body: str, headers: dict[str, str]) -> str:
    async with client.stream("POST", url, content=body, headers=headers) as response:
        return str(response.status_code)


@cache
def _client() -> "AsyncClient":
    import httpx2

    return httpx2.AsyncClient(timeout=None)


register_secret(Secret([Webhook], "webhooks' signing secrets", columns=["secret"]))


@after_restore
def renew_secrets(report: Report) -> None:
    """Give a new secret to each webhook that came back without one."""
    bare = list(Webhook.objects.filter(secret="").values_list("pk", flat=True))
    for pk in bare:
        Webhook.objects.filter(pk=pk).update(secret=new_secret())
    if bare:
        report.new_secrets.append(
            "Each webhook has a new secret, under Settings → Webhooks. Give it to the receiver."
        )
