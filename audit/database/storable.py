"""Values that JSON or a request can carry, and that a database or UTF-8 cannot.

What a person or a shop's program sends is refused, so that they can mend it. What a model or a
remote store answers is cleaned. The database backends clean whatever still reaches them.
"""

import math
import re
from datetime import UTC, datetime
from typing import Any

from django.utils.translation import gettext as _

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # a NUL, or half of a surrogate pair
REPLACEMENT = "\ufffd"
MAX_DEPTH = 50

# Far enough from the calendar's ends for any time zone or return window.
EARLIEST, LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


def clean_text(text: str) -> str:
    if text.isascii() and "\x00" not in text:
        return text
    return UNSTORABLE.sub(REPLACEMENT, text) if UNSTORABLE.search(text) else text


def clean(data: Any, depth: int = 0) -> Any:
    """A copy that can be stored. An infinity or a NaN becomes text, which fails as a number."""
    if isinstance(data, str):
        return clean_text(data)
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    if not isinstance(data, dict | list | tuple):
        return data
    if depth >= 2 * MAX_DEPTH:  # with room for our own records round what was let in
        return REPLACEMENT
    if isinstance(data, dict):
        return {clean(key): clean(part, depth + 1) for key, part in data.items()}
    return [clean(part, depth + 1) for part in data]


def require_storable(data: Any, path: tuple[str | int, ...] = ()) -> None:
    """Raises a ValueError such as `reviews[0].text: what is wrong`."""
    if isinstance(data, str):
        if found := UNSTORABLE.search(data):
            nul = _("Null characters (NUL) cannot be stored")
            half = _("Half of a surrogate pair is not a character")
            raise _problem(path, nul if found[0] == "\x00" else half)
    elif isinstance(data, float):
        if not math.isfinite(data):
            raise _problem(path, _("The number is too large"))
    elif isinstance(data, dict | list):
        if len(path) >= MAX_DEPTH:
            raise _problem(path[:1], _("It is nested too deeply"))
        for key, part in data.items() if isinstance(data, dict) else enumerate(data):
            require_storable(key, path)
            require_storable(part, (*path, key))


def require_plausible(moment: datetime) -> datetime:
    if not EARLIEST <= moment < LATEST:
        raise ValueError(_("The year must be from 1900 to 2999."))
    return moment


def read_id(text: str) -> int:
    """A row's number from an address. For anything else it is 0, which no row has."""
    return int(text) if text.isdecimal() and len(text) <= 18 else 0


def _problem(path: tuple[str | int, ...], cause: str) -> ValueError:
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
    return ValueError(f"{place}: {cause}" if place else cause)
