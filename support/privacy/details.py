"""What identifies a person in free text, however it is spaced, capitalised or accented."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from django.db.models import Expression, F, Q, TextField, Value
from django.db.models.functions import Replace
from django.db.models.lookups import Contains

from audit.admin.search import fold, pattern_for
from orders.search.chinese import is_chinese

REDACTION = "[erased]"
PHONE_GAPS = " ().-"
NATIONAL_DIGITS = 9  # what a number has in common with and without its country's code
SHORTEST_PHONE = 7


@dataclass(frozen=True)
class Detail:
    kind: Literal["email", "name", "street", "phone"]
    words: tuple[str, ...]  # in lower case, and those of a name or a street without accents

    @classmethod
    def email(cls, text: str) -> "Detail":
        return cls("email", (text.lower(),))

    @classmethod
    def phone(cls, text: str) -> "Detail | None":
        digits = re.sub(r"[^0-9]", "", text)[-NATIONAL_DIGITS:]
        return cls("phone", (digits,)) if len(digits) >= SHORTEST_PHONE else None

    @classmethod
    def phrase(cls, kind: Literal["name", "street"], text: str) -> "Detail | None":
        """None for a single word, which too many people share."""
        words = tuple(re.findall(r"\w+", fold(text)))
        telling = len(words) > 1 or (is_chinese(text) and len("".join(words)) > 1)
        return cls(kind, words) if telling else None

    @cached_property
    def pattern(self) -> str:
        if self.kind == "email":
            address = re.escape(self.words[0])
            return rf"(?<![a-z0-9_%+-])(?<![a-z0-9]\.){address}(?![a-z0-9-]|\.[a-z0-9])"
        if self.kind == "phone":
            gap = f"[{PHONE_GAPS}]{{0,2}}"
            return rf"(?<!\d)[+(]?(?:\d{gap}){{0,5}}?{gap.join(self.words[0])}(?!\d)"
        words = list(map(pattern_for, self._fixed_words))
        if len(words) < len(self.words):
            words.append(rf"{self.words[-1][0]}[a-z]*")
        gap = r"[\W_]{0,3}" if is_chinese("".join(self.words)) else r"[\W_]{1,3}"
        return rf"(?<![a-z0-9]){gap.join(words)}(?![a-z0-9])"

    @property
    def _fixed_words(self) -> tuple[str, ...]:
        """Without the last of "12 Elm Street", which is also written "St"."""
        shortened = self.kind == "street" and re.fullmatch(r"\d+ .+ [a-z]+", " ".join(self.words))
        return self.words[:-1] if shortened else self.words

    def may_be_in(self, column: str) -> Q:
        """Narrows a search in the database. `pattern` decides."""
        if self.kind == "phone":
            digits: F | Expression = F(column)
            for gap in PHONE_GAPS:
                digits = Replace(digits, Value(gap), output_field=TextField())
            return Q(Contains(digits, self.words[0]))
        return Q(*((f"{column}__has_word", word) for word in self._fixed_words))


def any_of(details: Iterable[Detail]) -> re.Pattern[str]:
    """Addresses come first, since one can hold a name."""
    ordered = sorted(details, key=lambda each: (each.kind != "email", -len(each.pattern)))
    return re.compile("|".join(each.pattern for each in ordered) or "(?!)", re.I)


def may_hold_any(details: Iterable[Detail], column: str) -> Q:
    """A filter for the rows whose text may hold one of the details."""
    tests = [detail.may_be_in(column) for detail in details]
    return Q(*tests, _connector=Q.OR) if tests else Q(pk__in=[])
