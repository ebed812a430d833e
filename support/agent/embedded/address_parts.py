"""Reads the answer to "that address needs its postcode", when it holds only such parts."""

import re

from orders.countries import country_code
from orders.records import Address
from orders.rules.addresses import is_postcode, is_region
from support.agent.turn import Turn
from support.workflows.addresses import MENDING

LONGEST = 100  # characters
FILLER = re.compile(
    r"it'?s?|is|the|my|in|and|that'?s?|oh|oops|sorry|please|thanks|state|province|region|country"
    r"|zip|post|postal|code|zipcode|postcode|should|be",
    re.I,
)
SEPARATORS = re.compile(r"[\s,;:.!，。；：！]+|(?:邮编|省份|国家)是?")


def mend_address(turn: Turn, text: str) -> Address | None:
    """None if no address is being mended, or if the text says anything else."""
    task = turn.state.task
    if not (task and (task.step or "").startswith(MENDING)) or len(text) > LONGEST:
        return None
    address = task.values.address
    words = list(filter(None, SEPARATORS.split(text.replace("’", "'"))))
    if address is None or not words:
        return None
    # "CA" and "Georgia" are states, unless the country is what was asked for.
    readings = [_parts(words, country_code(address.country))]
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            name = " ".join(words[start:end])
            if (code := country_code(name)) and not FILLER.fullmatch(name):
                others = _parts([*words[:start], *words[end:]], code)
                readings.append(None if others is None else others | {"country": name})
    if (task.step or "").endswith("country"):
        readings.reverse()
    parts = next(filter(None, readings), None)
    return address.model_copy(update=parts) if parts else None


def _parts(words: list[str], country: str) -> dict[str, str] | None:
    """The region and the postcode among the words. None if another word means something."""
    parts, rest = dict[str, str](), words
    while rest:
        found = _leading_part(rest, country) if country else None
        # "in Texas" does not name Indiana.
        if FILLER.fullmatch(rest[0]) and not (found and (rest[0].isupper() or len(words) == 1)):
            rest = rest[1:]
        elif found is None or found[0] in parts:
            return None
        else:
            field, length = found
            parts[field], rest = " ".join(rest[:length]), rest[length:]
    return parts


def _leading_part(words: list[str], country: str) -> tuple[str, int] | None:
    """The field that the words begin with, and how many of them it takes."""
    for length in range(len(words), 0, -1):
        text = " ".join(words[:length])
        if is_postcode(text, country):
            return "postcode", length
        if is_region(text, country):
            return "region", length
    return None
