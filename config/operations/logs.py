"""One JSON object a line, with nothing that a customer wrote or that describes one.

Counterhand's own messages hold only ids. Libraries put paths, rows and replies into theirs, and any
exception may quote its input, so of those only the wording, the types and the frames are kept.
"""

import json
import logging
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

OURS = ("audit.", "config.", "escalations.", "orders.", "support.")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        task = record.args if record.name == "celery.app.trace" else None
        error = record.exc_info and record.exc_info[1]
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage() if record.name.startswith(OURS) else _wording(record),
            "route": match and f"/{match.route}",
            "status": getattr(record, "status_code", None),
            "task": task.get("name") if isinstance(task, Mapping) else None,
            "error": error and type(error).__name__,
            "traceback": error and _frames(error),
            **getattr(record, "facts", {}),
        }
        return json.dumps({name: value for name, value in entry.items() if value is not None})


def _wording(record: logging.LogRecord) -> str:
    arguments: Any = record.args or ()
    if (
        record.name == "django.request" and record.msg == "%s: %s"
    ):  # the status in words, and a path
        return str(arguments[0])
    if isinstance(arguments, Mapping):
        masked: Any = {name: _mask(value) for name, value in arguments.items()}
    else:
        masked = tuple(map(_mask, arguments))
    template = record.msg if isinstance(record.msg, str) else _mask(record.msg)
    # asyncio and others append the objects concerned, from the second line on.
    return str(template % masked if masked else template).strip().partition("\n")[0]


def _mask(value: object) -> object:
    if isinstance(value, BaseException):
        return type(value).__name__
    return value if isinstance(value, int | float) else "_"


def _frames(error: BaseException) -> str:
    chain = list[BaseException]()
    link: BaseException | None = error
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}"
        f"{type(each).__module__}.{type(each).__qualname__}"
        for each in reversed(chain)
    )
