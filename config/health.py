"""Checks the installation for `doctor`: its folder, services, secrets and address."""

import re
import shutil
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection

from audit.management.base import migrate
from audit.monitoring.checks import Finding, Verdict, check
from config.operations.heartbeat import LASTS, worker_is_alive
from config.operations.readiness import reach_broker
from support.models import Policy

OK, NOTE, FAIL = Verdict.OK, Verdict.NOTE, Verdict.FAIL
LOW_DISK = 1024**3
SECRETS = {"SECRET_KEY": 50, "IDENTITY_SECRET": 32}  # the least length that Django and HS256 ask


@check("folder", remedy="Set COUNTERHAND_DATA_DIR to a folder that this user can write to.")
def check_folder() -> Iterator[Finding]:
    folder = settings.DATA_DIR
    free = shutil.disk_usage(folder).free
    yield Finding(OK, f"{folder}, with {free / 1024**3:.1f} GB free.")
    if free < LOW_DISK:
        yield Finding(NOTE, "The disk is nearly full.", "Free some space, or enlarge it.")
    if folder.stat().st_mode & 0o007:
        yield Finding(NOTE, "Other users can read the data folder.", f"Run: chmod 700 {folder}")


@check("database", remedy="Start the database, or correct DATABASE_URL or COUNTERHAND_DATA_DIR.")
def check_database() -> Iterator[Finding]:
    if connection.vendor == "postgresql":  # past the pool, which reports only that it timed out
        parameters = {"connect_timeout": 5} | connection.get_connection_params()
        connection.Database.connect(**parameters).close()  # type: ignore[attr-defined]
    migrate()
    mode = Policy.current().mode
    yield Finding(OK, f"{connection.display_name}, up to date. The mode is {mode}.")


@check(
    "broker",
    remedy="Start Redis, or correct REDIS_URL. For a certificate from an authority of your own, "
    "end it with ?ssl_ca_certs=FILE.",
)
def check_broker() -> Iterator[Finding]:
    reach_broker()
    yield Finding(OK, "Redis answers." if settings.REDIS_URL else "In memory, inside `serve`.")
    if re.search("ssl_cert_reqs=none|ssl_check_hostname=false", settings.REDIS_URL, re.I):
        remedy = (
            "Take that option out of REDIS_URL, and name the authority with ?ssl_ca_certs=FILE."
        )
        yield Finding(NOTE, "REDIS_URL turns off a check of the server's certificate.", remedy)


@check("worker", remedy="Start Redis, or correct REDIS_URL.", needs="broker")
def check_worker() -> Iterator[Finding]:
    if worker_is_alive():
        yield Finding(OK, f"One has taken a task in the last {LASTS} seconds.")
    elif settings.REDIS_URL:
        remedy = "Run `counterhand worker` with this REDIS_URL and COUNTERHAND_REDIS_PREFIX."
        yield Finding(FAIL, "None is taking tasks, so nobody is answered.", remedy)
    else:
        yield Finding(NOTE, "None is running.", "Run `counterhand serve`, which has its own.")


def list_weak_secrets() -> list[str]:
    return [
        f"COUNTERHAND_{name} needs {length} random characters or more."
        for name, length in SECRETS.items()
        if len(secret := getattr(settings, name)) < length or len(set(secret)) < 5
    ]


@check("secrets", remedy="Check the secrets in the environment.")
def check_secrets() -> Iterator[Finding]:
    remedy = "Unset it to have one generated, or use: openssl rand -base64 48"
    weak = [Finding(FAIL, problem, remedy) for problem in list_weak_secrets()]
    yield from weak or [Finding(OK, "The secret key and the identity secret are long enough.")]


@check("address", remedy="Correct COUNTERHAND_URL.")
def check_address() -> Iterator[Finding]:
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
