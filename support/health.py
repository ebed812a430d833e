"""Checks the encoder, Claude and mail, and reports the agent's backlog and usage."""

from collections.abc import Iterator

from django.conf import settings
from django.core import mail
from django.db.models import QuerySet, Sum
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from audit.monitoring.checks import Finding, Verdict, check
from audit.monitoring.metrics import backlog, metrics
from orders.search.reranker import Reranker
from support.agent.claude import outages
from support.agent.claude.client import Cause, send
from support.agent.claude.spending import list_caps
from support.agent.embedded.loading import embedded_reader
from support.models import Action, Conversation, DailyUsage, Fallbacks, Mail, Mode, Policy, Status

OK, NOTE = Verdict.OK, Verdict.NOTE
RERANKER_REMEDY = "Allow huggingface.co once, or set COUNTERHAND_RERANKER to a folder."


@check("encoder", remedy="Allow huggingface.co once, or set COUNTERHAND_ENCODER to a folder.")
def check_encoder() -> Iterator[Finding]:
    embedded_reader()
    yield Finding(OK, f"{settings.ENCODER} loads.")


@check("reranker", remedy=RERANKER_REMEDY)
def check_reranker() -> Iterator[Finding]:
    """With a key it is needed only in a fallback, which is a bad time to find that it is missing."""
    try:
        Reranker(settings.RERANKER)
    except Exception as error:
        yield Finding(NOTE, f"{settings.RERANKER} could not be loaded ({error}).", RERANKER_REMEDY)
    else:
        yield Finding(OK, f"{settings.RERANKER} loads.")


@check(
    "model",
    remedy="Check ANTHROPIC_API_KEY and its credit, ANTHROPIC_BASE_URL, COUNTERHAND_MODEL and "
    "COUNTERHAND_FAST_MODEL.",
)
def check_model() -> Iterator[Finding]:
    if not settings.ANTHROPIC_API_KEY:
        remedy = "Set ANTHROPIC_API_KEY to use Claude."
        yield Finding(NOTE, "The embedded reader reads every message.", remedy)
        return
    for model in dict.fromkeys([settings.FAST_MODEL, settings.MODEL]):
        # A real message, because a key can list models with no credit left.
        send(model=model, max_tokens=16, messages=[{"role": "user", "content": "Say OK."}])
        yield Finding(OK, f"{model} answers.")


@check("mail", remedy="Correct the host, port, user or password in EMAIL_URL.")
def check_mail() -> Iterator[Finding]:
    if not settings.MAIL_IS_SET_UP:
        remedy = "Set EMAIL_URL, such as smtp+tls://user:password@host:587."
        yield Finding(NOTE, "No codes or unread replies can be sent.", remedy)
        return
    with mail.get_connection():
        yield Finding(OK, f"It connects. Mail comes from {settings.DEFAULT_FROM_EMAIL}.")


@backlog("turns", since="due_at")
def due_turns() -> QuerySet[Conversation]:
    return Conversation.objects.filter(due_at__isnull=False)


@backlog("unknown_actions", since="started_at")
def unknown_actions() -> QuerySet[Action]:
    return Action.objects.filter(status=Status.UNKNOWN)


@backlog("mail", since="due_at")
def unsent_mail() -> QuerySet[Mail]:
    return Mail.objects.all()


@metrics
def measure_mode() -> Iterator[Metric]:
    current = Policy.current().mode
    mode = GaugeMetricFamily("counterhand_mode", "The mode.", labels=["mode"])
    for name in Mode.values:
        mode.add_metric([name], name == current)
    yield mode


@metrics
def measure_claude() -> Iterator[Metric]:
    for column in ("calls", "tokens", "microdollars"):
        total = DailyUsage.objects.aggregate(total=Sum(column, default=0))["total"]
        yield CounterMetricFamily(f"counterhand_model_{column}", f"Claude's {column}.", total)
    spent, capped = (
        GaugeMetricFamily(f"counterhand_model_{name}_dollars", meaning, labels=["cap"])
        for name, meaning in (("spent", "Spent against a cap."), ("cap", "A cap on spending."))
    )
    for cap in list_caps(Policy.current()):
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
