"""The endpoints for probes and for Prometheus."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from audit.monitoring.metrics import write_metrics
from config.operations.readiness import find_obstacle


def health(request: HttpRequest) -> HttpResponse:
    obstacle = find_obstacle()
    return JsonResponse({"status": obstacle or "ok"}, status=503 if obstacle else 200)


def liveness(request: HttpRequest) -> HttpResponse:
    """Answer without asking other services, because restarting this process would not mend them."""
    return JsonResponse({"status": "ok"})


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    expected = f"Bearer {settings.METRICS_TOKEN}"
    if not constant_time_compare(request.headers.get("Authorization", ""), expected):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    body = write_metrics(ready=find_obstacle() is None)
    return HttpResponse(body, content_type=CONTENT_TYPE_PLAIN_0_0_4)
