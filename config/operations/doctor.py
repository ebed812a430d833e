"""The checks behind `doctor`. Each tries the real thing, and says how to mend it."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.core import mail
from django.db import connection

from audit.management.base import migrate
from config.operations.heartbeat import LASTS, worker_is_alive
from config.operations.readiness import reach_broker
from escalations.quality.spending import caps_in_force
from orders.diagnosis import Diagnosable, Finding, Verdict
from orders.models import Order, Product
from orders.payments import checks as stripe
from orders.port import get_store
from orders.search.reranker import Reranker
from support.agent.claude.client import send
from support.agent.claude.spending import price_of
from support.agent.readers import embedded_reader
from support.models import Policy

OK, NOTE, FAIL = Verdict.OK, Verdict.NOTE, Verdict.FAIL
RERANKER_REMEDY = "Allow huggingface.co once, or set COUNTERHAND_RERANKER to a folder."
LOW_DISK = 1024**3
SECRETS = {"SECRET_KEY": 50, "IDENTITY_SECRET": 32}  # the least length that Django and HS256 ask


def _folder() -> Iterator[Finding]:
    folder = settings.DATA_DIR
    free = shutil.disk_usage(folder).free
    yield Finding(OK, f"{folder}, with {free / 1024**3:.1f} GB free.")
    if free < LOW_DISK:
        yield Finding(NOTE, "The disk is nearly full.", "Free some space, or enlarge it.")
    if folder.stat().st_mode & 0o007:
        yield Finding(NOTE, "Other users can read the data folder.", f"Run: chmod 700 {folder}")


def _database() -> Iterator[Finding]:
    if connection.vendor == "postgresql":  # past the pool, which reports only that it timed out
        parameters = {"connect_timeout": 5} | connection.get_connection_params()
        connection.Database.connect(**parameters).close()  # type: ignore[attr-defined]
    migrate()
    mode = Policy.current().mode
    yield Finding(OK, f"{connection.display_name}, up to date. The mode is {mode}.")


def _broker() -> Iterator[Finding]:
    reach_broker()
    yield Finding(OK, "Redis answers." if settings.REDIS_URL else "In memory, inside `serve`.")
    if re.search("ssl_cert_reqs=none|ssl_check_hostname=false", settings.REDIS_URL, re.I):
        remedy = (
            "Take that option out of REDIS_URL, and name the authority with ?ssl_ca_certs=FILE."
        )
        yield Finding(NOTE, "REDIS_URL turns off a check of the server's certificate.", remedy)


def _worker() -> Iterator[Finding]:
    if worker_is_alive():
        yield Finding(OK, f"One has taken a task in the last {LASTS} seconds.")
    elif settings.REDIS_URL:
        remedy = "Run `counterhand worker` with this REDIS_URL and COUNTERHAND_REDIS_PREFIX."
        yield Finding(FAIL, "None is taking tasks, so nobody is answered.", remedy)
    else:
        yield Finding(NOTE, "None is running.", "Run `counterhand serve`, which has its own.")


def _encoder() -> Iterator[Finding]:
    embedded_reader()
    yield Finding(OK, f"{settings.ENCODER} loads.")


def _reranker() -> Iterator[Finding]:
    """With a key it is needed only in a fallback, which is a bad time to find that it is missing."""
    try:
        Reranker(settings.RERANKER)
    except Exception as error:
        yield Finding(NOTE, f"{settings.RERANKER} could not be loaded ({error}).", RERANKER_REMEDY)
    else:
        yield Finding(OK, f"{settings.RERANKER} loads.")


def _model() -> Iterator[Finding]:
    if not settings.ANTHROPIC_API_KEY:
        remedy = "Set ANTHROPIC_API_KEY to use Claude."
        yield Finding(NOTE, "The embedded reader reads every message.", remedy)
        return
    for model in dict.fromkeys([settings.FAST_MODEL, settings.MODEL]):
        # A real message, because a key can list models with no credit left.
        send(model=model, max_tokens=16, messages=[{"role": "user", "content": "Say OK."}])
        yield Finding(OK, f"{model} answers.")


def _spending() -> Iterator[Finding]:
    for cap in caps_in_force():
        spent = f"{cap.label}: ${cap.spent:,.2f} of ${cap.dollars:,.2f}."
        if cap.is_near or (cap.dollars and cap.is_reached):
            yield Finding(NOTE, spent, "To keep Claude past it, raise the cap in the policy.")
        else:
            yield Finding(OK, spent)
    unpriced = {settings.FAST_MODEL, settings.MODEL} - settings.MODEL_PRICES.keys()
    for model in sorted(unpriced) if settings.ANTHROPIC_API_KEY else []:
        guess = "/".join(map(str, price_of(model)))
        detail = f"{model} has no known price, so it is counted at {guess}."
        yield Finding(NOTE, detail, f"Add {model}=IN/OUT to COUNTERHAND_MODEL_PRICES.")


def _mail() -> Iterator[Finding]:
    if not settings.MAIL_IS_SET_UP:
        remedy = "Set EMAIL_URL, such as smtp+tls://user:password@host:587."
        yield Finding(NOTE, "No codes or unread replies can be sent.", remedy)
        return
    with mail.get_connection():
        yield Finding(OK, f"It connects. Mail comes from {settings.DEFAULT_FROM_EMAIL}.")


def list_weak_secrets() -> list[str]:
    return [
        f"COUNTERHAND_{name} needs {length} random characters or more."
        for name, length in SECRETS.items()
        if len(secret := getattr(settings, name)) < length or len(set(secret)) < 5
    ]


def _secrets() -> Iterator[Finding]:
    remedy = "Unset it to have one generated, or use: openssl rand -base64 48"
    weak = [Finding(FAIL, problem, remedy) for problem in list_weak_secrets()]
    yield from weak or [Finding(OK, "The secret key and the identity secret are long enough.")]
    if settings.STRIPE_KEY and not settings.STRIPE_WEBHOOK_SECRET:
        remedy = "Set STRIPE_WEBHOOK_SECRET."
        yield Finding(NOTE, "A Stripe refund that fails later would go unnoticed.", remedy)


def _address() -> Iterator[Finding]:
    remedy = "To go live, set COUNTERHAND_URL to the https:// address of a TLS proxy."
    if not settings.PUBLIC_URL:
        yield Finding(NOTE, "It answers only as localhost.", remedy)
    elif urlsplit(settings.PUBLIC_URL).scheme != "https":
        yield Finding(NOTE, f"{settings.PUBLIC_URL} is not encrypted.", remedy)
    elif not settings.TRUSTED_PROXIES:
        detail = "No proxy is trusted, so no request is known to have come over TLS."
        yield Finding(FAIL, detail, "Set COUNTERHAND_PROXIES to the proxy's address.")
    else:
        yield Finding(OK, f"{settings.PUBLIC_URL}, behind {', '.join(settings.TRUSTED_PROXIES)}.")


def _store() -> Iterator[Finding]:
    if isinstance(store := get_store(), Diagnosable):
        yield from store.diagnose()
    elif products := Product.objects.count():
        yield Finding(OK, f"Built in. Products: {products}. Orders: {Order.objects.count()}.")
    else:
        yield Finding(NOTE, "It has no products.", "Run `counterhand import_data FILE`.")


# Each with what to do if it raises.
CHECKS: dict[str, tuple[Callable[[], Iterable[Finding]], str]] = {
    "folder": (_folder, "Set COUNTERHAND_DATA_DIR to a folder that this user can write to."),
    "database": (_database, "Start the database, or correct DATABASE_URL or COUNTERHAND_DATA_DIR."),
    "broker": (
        _broker,
        "Start Redis, or correct REDIS_URL. For a certificate from an authority of your own, "
        "end it with ?ssl_ca_certs=FILE.",
    ),
    "worker": (_worker, "Start Redis, or correct REDIS_URL."),
    "encoder": (_encoder, "Allow huggingface.co once, or set COUNTERHAND_ENCODER to a folder."),
    "reranker": (_reranker, RERANKER_REMEDY),
    "model": (
        _model,
        "Check ANTHROPIC_API_KEY and its credit, ANTHROPIC_BASE_URL, COUNTERHAND_MODEL and "
        "COUNTERHAND_FAST_MODEL.",
    ),
    "spending": (_spending, "Correct COUNTERHAND_MODEL_PRICES."),
    "mail": (_mail, "Correct the host, port, user or password in EMAIL_URL."),
    "secrets": (_secrets, "Check the secrets in the environment."),
    "address": (_address, "Correct COUNTERHAND_URL."),
    "store": (_store, "Check the store's address and credentials."),
    "stripe": (stripe.diagnose, "Allow api.stripe.com, or correct STRIPE_BASE_URL."),
}
NEEDS = {"worker": "broker", "store": "database", "stripe": "database", "spending": "database"}


def examine() -> Iterator[tuple[str, Finding]]:
    broken = set()
    for subject, (check, remedy) in CHECKS.items():
        if NEEDS.get(subject) in broken:
            yield subject, Finding(NOTE, f"Not checked without the {NEEDS[subject]}.")
            continue
        try:
            for finding in check():
                yield subject, finding
        except Exception as error:
            broken.add(subject)
            yield subject, Finding(FAIL, " ".join(str(error).split()) or repr(error), remedy)
