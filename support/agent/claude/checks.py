"""The two checks on what Claude wrote for a customer. Text that fails either is not sent."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any

from babel.dates import get_month_names
from django.conf import settings
from pydantic import BaseModel, ValidationError

from support.agent.claude.calls import Calls
from support.agent.claude.client import Unavailable, as_data, prompt
from support.agent.words import fill

MAX_LENGTH = 2000
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
AMOUNT = re.compile(
    fill(
        r"[$€£¥]\s?({NUMBER})|({NUMBER})\s?(?:[$€£¥]|{amounts.signs}|[A-Z]{3}\b)"
        r"|(\d[\d,]*\.\d\d)(?![\d.]\d|\d)",
        NUMBER=NUMBER.pattern,
    )
)
# As a record writes one: a decimal, or a string of digits beside a name for money.
STORED_AMOUNT = re.compile(r'\d+\.\d+|(?:price|amount|total|balance|result|paid_in_all)":"(\d+)"')
LINK = re.compile(
    r"(?:\w+://|www\.)[!#-\[\]-~]+|[a-z\d][\w.+@-]*\.[a-z]{2,}\b(?:/[!#-\[\]-~]*)?", re.I | re.A
)
ISO_DATE = re.compile(fill(r"\d{4}-(\d\d)-(\d\d)|{dates.month_and_day}"))
NOT_WORDS = ("amount", "pickup_day", "choices")  # code checks these against the records


class Verdict(BaseModel, extra="forbid"):
    problem: str
    passes: bool


@dataclass
class Sources:
    """All that a draft may rest on."""

    screen: dict[str, Any]
    results: list[Any] = field(default_factory=list)
    outcomes: list[Any] = field(default_factory=list)

    @property
    def everything(self) -> str:
        """Without the values of open tasks, which are Claude's own."""
        tasks = [task | {"values": None} for task in self.screen.get("open_tasks", [])]
        return _as_text(vars(self) | {"screen": self.screen | {"open_tasks": tasks}})

    @property
    def the_shops(self) -> str:
        """Anyone can write a message or a review, so a link in one vouches for nothing."""
        return _as_text(_without_visitors(vars(self)))

    @property
    def the_customers(self) -> str:
        earlier = [each.get("customer", "") for each in self.screen.get("conversation", [])]
        return _as_text([earlier, self.screen.get("new_messages")])


@dataclass(frozen=True)
class Fault:
    rule: str
    detail: str


def find_fault(calls: Calls, text: str, sources: Sources) -> Fault | None:
    """Run both checks. Raises `Unavailable` if the second gives no verdict."""
    return find_unsourced(text, sources) or _ask_for_verdict(calls, text, sources)


def find_unsourced(text: str, sources: Sources) -> Fault | None:
    """Find a link, amount, date or number that is in no source."""
    if len(text) > MAX_LENGTH:
        return Fault("too_long", f"It is over {MAX_LENGTH} characters.")
    text = _plain(text)
    if (links := _links(text)) and (strays := links - _links(sources.the_shops)):
        return Fault("unsourced_link", f"No source has the link {min(strays)}.")
    text = LINK.sub(" ", text)
    if not NUMBER.search(text):
        return None
    known = sources.everything
    if (dates := dict(_dates(text))) and (days := dates.keys() - dict(_dates(known))):
        return Fault("unsourced_date", f"No source has the date {dates[min(days)]}.")
    if (said := _amounts(text)) and (stray := _stray(said, _amounts_in(known, sources))):
        return Fault("unsourced_amount", f"No source has {stray}. Use `calculate` for a sum.")
    if stray := _stray(NUMBER.findall(text), known):
        return Fault("unsourced_number", f"No source has {stray}. Use `calculate` for a sum.")
    return None


def require_sourced(arguments: Mapping[str, Any], sources: Sources) -> None:
    """Raise `ValueError` for an order, link, date or amount that Claude made up as a value.

    Code would repeat it on a card or in a refusal, where it would count as a source.
    """
    order = _letters(str(arguments.get("order") or ""))
    if order and order not in _letters(as_data(vars(sources))):
        raise ValueError("They did not give that order. Leave it out, and code asks.")
    words = {name: value for name, value in arguments.items() if name not in NOT_WORDS}
    text = _plain(as_data(words))
    if found := [*_links(text), *(written for _day, written in _dates(text)), *_amounts(text)]:
        known = f"{sources.the_shops} {sources.the_customers}".casefold()
        if strays := [each for each in found if each.casefold() not in known]:
            raise ValueError(f"They did not give {strays[0]}.")


def _letters(text: str) -> str:
    """Keep letters and digits alone, because people write "#A-1002" in many ways."""
    return re.sub(r"[\W_]+", "", _plain(text)).casefold()


def _stray(numbers: list[str], known: str) -> str | None:
    allowed = numbers_in(known)
    return next((each for each in numbers if not _readings(each) & allowed), None)


def _amounts_in(known: str, sources: Sources) -> str:
    stored = (each[1] or each[0] for each in STORED_AMOUNT.finditer(known))
    # A customer can give an amount with no sign.
    return " ".join([*_amounts(known), *stored, sources.the_customers])


def numbers_in(text: str) -> set[Decimal]:
    found = set(NUMBER.findall(text))
    listed = [part for each in found if not _readings(each) for part in each.split(",")]  # [1,2]
    return {number for each in (*found, *listed) for number in _readings(each)}


def _ask_for_verdict(calls: Calls, text: str, sources: Sources) -> Fault | None:
    schema = {"type": "json_schema", "schema": Verdict.model_json_schema()}
    response = calls.make(
        model=settings.FAST_MODEL,
        system=prompt("check"),
        messages=[{"role": "user", "content": as_data(vars(sources) | {"draft": text})}],
        output_config={"format": schema},
    )
    answer = "".join(block.text for block in response.content if block.type == "text")
    try:
        verdict = Verdict.model_validate_json(answer)
    except ValidationError as error:
        raise Unavailable("the check gave no verdict") from error
    return None if verdict.passes else Fault("unsupported", verdict.problem)


def _as_text(value: Any) -> str:
    return _plain(as_data(value)).replace("\\n", "\n")


def _plain(text: str) -> str:
    for invisible in (each for each in set(text) if unicodedata.category(each) == "Cf"):
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFKC", text)


def _readings(written: str) -> set[Decimal]:
    """Return what a number can mean, with a point or with a comma before its decimals."""
    readings = set()
    for thousands, point in (",", "."), (".", ","):
        if re.fullmatch(rf"(?:\d+|\d{{1,3}}(?:\{thousands}\d{{3}})+)(?:\{point}\d+)?", written):
            with suppress(ArithmeticError):
                readings.add(Decimal(written.replace(thousands, "").replace(point, ".")))
    return readings


def _amounts(text: str) -> list[str]:
    return ["".join(groups) for groups in AMOUNT.findall(text)]


def _links(text: str) -> set[str]:
    return {link.rstrip(""".,;:!?)'}""") for link in LINK.findall(text)}


def _dates(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Find each day of a month. A language that the shop does not have is left to the second check."""
    for found in ISO_DATE.finditer(text):
        month, day = filter(None, found.groups())
        yield (int(month), int(day)), found[0]
    months, pattern = _months()
    for found in pattern.finditer(text):
        name, day = found[1] or found[4], found[2] or found[3]
        yield (months[name.casefold()], int(day)), found[0]


@cache
def _months() -> tuple[dict[str, int], re.Pattern[str]]:
    months = {
        name.rstrip(".").casefold(): number
        for language, _name in settings.LANGUAGES
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language[:2]).items()
        if name.rstrip(".").isalpha()
    }
    pattern = fill(
        r"\b({MONTH})\.? {DAY}\b(?![.,]\d)|\b{DAY}\.? {dates.month_before}?({MONTH})\b(?! [a-z]+ )",
        MONTH="|".join(sorted(months, key=len, reverse=True)),
        DAY=fill(r"(\d\d?){dates.day_after}?"),
    )
    return months, re.compile(pattern, re.I)


def _without_visitors(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_visitors(part) for part in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_visitors(part)
        for key, part in value.items()
        if key not in ("new_messages", "reviews", "open_tasks")
        and not (key in ("customer", "you") and isinstance(part, str))
    }
