"""Reads settings from the environment. A blank is unset, and a bad value ends with its name."""

import os
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured
from environ import Env

T = TypeVar("T")
N = TypeVar("N", int, float)

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def text(name: str, default: str = "") -> str:
    """Not through django-environ, which takes a secret that begins with $ for a variable's name."""
    return os.environ.get(name, "").strip() or default


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def number(name: str, default: int) -> int:
    return _parse(name, str(default), "a whole number above zero", lambda v: _positive(int(v)))


def seconds(name: str, default: float) -> float:
    return _parse(name, str(default), "a number of seconds", lambda v: _positive(float(v)))


def choice(name: str, default: str, *others: str) -> str:
    allowed = {each: each for each in (default, *others)}
    return _parse(name, default, f"one of: {', '.join(allowed)}", lambda v: allowed[v.lower()])


def time_zone(name: str) -> str:
    return _parse(name, "UTC", "a time zone such as Europe/Stockholm", lambda v: ZoneInfo(v).key)


def prices(name: str) -> dict[str, str]:
    def read(_value: str) -> dict[str, str]:
        pairs = dict(item.split("=") for item in items(name))
        _require(all(len([*map(float, price.split("/"))]) == 2 for price in pairs.values()))
        return pairs

    return _parse(name, "", "a list such as model=2/10,other=1/5", read)


def origin(name: str) -> str:
    def read(value: str) -> str:
        _require_url(value, "http", "https")
        parts = urlsplit(value)
        _require(bool(parts.hostname) and parts.path in ("", "/"))
        return f"{parts.scheme}://{parts.netloc.lower()}"

    expected = "an address with no path, such as https://help.shop.example"
    return text(name) and _parse(name, "", expected, read)


def redis(name: str) -> str:
    """With TLS, the URL itself asks for checks, so every client makes them. Celery's would not."""

    def read(value: str) -> str:
        parts = urlsplit(_require_url(value, "redis", "rediss"))
        if parts.scheme == "redis":
            return value
        options = {"ssl_check_hostname": "true"} | dict(parse_qsl(parts.query))
        # Celery's documentation spells it CERT_REQUIRED, which the other clients refuse.
        wanted = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        _require(wanted in ("required", "optional", "none"))
        return parts._replace(query=urlencode(options | {"ssl_cert_reqs": wanted})).geturl()

    return text(name) and _parse(name, "", _url_like("redis://host:6379/0"), read)


def database(name: str) -> dict[str, Any]:
    def read(value: str) -> dict[str, Any]:
        config: dict[str, Any] = Env.db_url_config(value)
        _require(config["ENGINE"].endswith(("postgresql", "sqlite3")))
        return config

    example = "postgres://user:password@host/counterhand"
    return _parse(name, "", _url_like(example), read) if text(name) else {}


def mail(name: str) -> dict[str, Any]:
    """A password leaves this machine only over TLS, of the kind that the port speaks."""

    def read(value: str) -> dict[str, Any]:
        config: dict[str, Any] = Env.email_url_config(value)
        if value.startswith("smtp"):
            _require(bool(config["EMAIL_HOST"]))
            at_once = config.get("EMAIL_USE_SSL", False) or config["EMAIL_PORT"] == 465
            exposed = bool(config["EMAIL_HOST_PASSWORD"]) and config["EMAIL_HOST"] not in LOOPBACK
            upgraded = not at_once and config.get("EMAIL_USE_TLS", exposed)
            config["EMAIL_PORT"] = config["EMAIL_PORT"] or (
                465 if at_once else 587 if upgraded else 25
            )
            config |= {"EMAIL_USE_SSL": at_once, "EMAIL_USE_TLS": upgraded}
            config["EMAIL_BACKEND"] = "support.channels.email.smtp.EmailBackend"
        return config

    return _parse(name, "dummymail://", _url_like("smtp+tls://user:password@host:587"), read)


def _parse(name: str, default: str, expected: str, read: Callable[[str], T]) -> T:
    try:
        return read(text(name, default))
    except (ValueError, LookupError, OSError, ImproperlyConfigured):
        # Without the value or the cause, which may quote a password.
        raise SystemExit(f"{name} must be {expected}.") from None


def _url_like(example: str) -> str:
    return f"like {example}, with any # / ? or @ in the password percent-encoded"


def _require_url(value: str, *schemes: str) -> str:
    parts = urlsplit(value)
    _require(parts.scheme in schemes and parts.port != 0)  # reading the port checks it
    return value


def _positive(value: N) -> N:
    _require(value > 0)
    return value


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError
