"""Reads the answer to "that address needs its postcode", when it holds only such parts."""

import re

from orders.countries import country_code
from orders.records import Address
from orders.rules.addresses import is_postcode, is_region
from support.agent import words
from support.agent.turn import Turn
from support.workflows.addresses import MENDING

LONGEST = 100  # characters
FILLER = re.compile(words.pattern("address_parts.filler"), re.I)
SEPARATORS = re.compile(words.fill(r"[\s,;:.!，。；：！]+|{address_parts.labels}"))


def mend_address(turn: Turn, text: str) -> Address | None:
    """None if no address is being mended, or if the text says anything else."""
    task = turn.state.task
    if not (task and (task.step or "").startswith(MENDING)) or len(text) > LONGEST:
        return None
    address = task.values.address
    said = list(filter(None, SEPARATORS.split(text.replace("’", "'"))))
    if address is None or not said:
        return None
    # "CA" and "Georgia" are states, unless the country is what was asked for.
    readings = [_parts(said, country_code(address.country))]
    for start in range(len(said)):
        for end in range(start + 1, len(said) + 1):
            name = " ".join(said[start:end])
            if (code := country_code(name)) and not FILLER.fullmatch(name):
                others = _parts([*said[:start], *said[end:]], code)
                readings.append(None if others is None else others | {"country": name})
    if (task.step or "").endswith("country"):
        readings.reverse()
    parts = next(filter(None, readings), None)
    return address.model_copy(update=parts) if parts else None


def _parts(said: list[str], country: str) -> dict[str, str] | None:
    """The region and the postcode among the words. None if another word means something."""
    parts, rest = dict[str, str](), said
    while rest:
        found = _leading_part(rest, country) if country else None
        # "in Texas" does not name Indiana.
        if FILLER.fullmatch(rest[0]) and not (found and (rest[0].isupper() or len(said) == 1)):
            rest = rest[1:]
        elif found is None or found[0] in parts:
            return None
        else:
            field, length = found
            parts[field], rest = " ".join(rest[:length]), rest[length:]
    return parts


def _leading_part(said: list[str], country: str) -> tuple[str, int] | None:
    """The field that the words begin with, and how many of them it takes."""
    for length in range(len(said), 0, -1):
        text = " ".join(said[:length])
        if is_postcode(text, country):
            return "postcode", length
        if is_region(text, country):
            return "region", length
    return None
