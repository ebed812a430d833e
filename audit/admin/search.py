"""How every staff search compares text: without case, accents, width or an order's "#".

What was typed becomes a pattern of all its spellings, and the database runs that on the stored
text. So there is no second copy to fill, keep in step or erase, and no locale plays a part.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from django.db.models import CharField, Lookup, Model, Q, QuerySet, TextField

MOST_WORDS, LONGEST_WORD = 6, 254
# Latin, Greek and Cyrillic accents, and the vowel points of Hebrew and Arabic.
MARKS = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]"
# What Unicode does not take apart.
PLAIN = str.maketrans(
    dict(zip("øłđðħŧı’‘ʼ‐", "olddhti'''-", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)


def fold(text: str) -> str:
    """The form in which two spellings are equal: "MÜLLER" and "Muller" are "muller"."""
    bare = re.sub(MARKS, "", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(PLAIN))


def words_of(typed: str) -> list[str]:
    """Without the signs round a word, as in "#1003" or "Lane, Ada <ada@example.com>"."""
    words = fold(typed).split()[:MOST_WORDS]
    return [(word.strip('#"“”<>(),;') or word)[:LONGEST_WORD] for word in words]


def spellings_of(typed: str) -> list[str]:
    """The likely ways in which a number or an id is stored. An index can find these."""
    bare = unicodedata.normalize("NFKC", typed).strip().lstrip("# ")
    cases = {bare, bare.upper(), bare.lower()} - {""}
    return sorted({typed, *cases, *(f"#{each}" for each in cases)})


def pattern_for(word: str) -> str:
    """A regular expression for every spelling of the word. Python and PostgreSQL read it alike."""
    parts, rest = [], fold(word)
    while rest:
        # "ss" may be two letters, or "ß".
        piece = rest[:2] if rest[:2] in _spellings() else rest[0]
        letters = "".join(map(_any_spelling, piece))
        parts.append(f"(?:{letters}|[{_spellings()[piece]}]{MARKS}*)" if piece[1:] else letters)
        rest = rest[len(piece) :]
    return "".join(parts)


def _any_spelling(sign: str) -> str:
    if others := _spellings().get(sign):
        return f"[{re.escape(sign)}{others}]{MARKS}*"
    return re.escape(sign) + (f"{MARKS}*" if "\u0590" < sign < "\u0700" else "")


@cache
def _spellings() -> dict[str, str]:
    """For a folded letter, or a pair of them, the other signs that fold to it."""
    found = defaultdict[str, str](str)
    # The alphabets and their punctuation, Latin ligatures, and full- and half-width forms.
    for code in (*range(0x41, 0x2020), *range(0xFB00, 0xFB07), *range(0xFF01, 0xFFA0)):
        if (folded := fold(sign := chr(code))) != sign and folded.strip() and len(folded) < 3:
            found[folded] += sign
    return dict(found)


@lru_cache(maxsize=64)
def _compiled(word: str, whole: bool) -> re.Pattern[str]:
    return re.compile(f"^#?{pattern_for(word)}$" if whole else pattern_for(word))


def text_matches(text: str | None, word: str, whole: bool) -> bool:
    """SQLite calls this for each row that is not plain ASCII."""
    return text is not None and _compiled(word, whole).search(text) is not None


@CharField.register_lookup
@TextField.register_lookup
class HasWord(Lookup):
    """`name__has_word="muller"` finds "Élodie Müller"."""

    lookup_name, whole = "has_word", False

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} ~ %s", [*params, _compiled(self.rhs, self.whole).pattern]

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        """LIKE is several times as fast as a call to Python, and enough for most rows."""
        column, params = self.process_lhs(compiler, connection)
        word = fold(self.rhs)
        escaped = connection.ops.prep_for_like_query(word)
        shapes = [escaped, f"#{escaped}"] if self.whole else [f"%{escaped}%"]
        tests = [(f"{column} LIKE %s ESCAPE '\\'", [*params, shape]) for shape in shapes]
        if pattern_for(word) != re.escape(word):  # Chinese has no other spellings
            not_ascii = f"length({column}) < length(CAST({column} AS BLOB))"
            call = f"{not_ascii} AND text_matches({column}, %s, %s)"
            tests.append((call, [*params * 3, word, self.whole]))
        either = " OR ".join(sql for sql, _values in tests)
        return f"({either})", [value for _sql, values in tests for value in values]


@CharField.register_lookup
class IsWord(HasWord):
    """`order__is_word="shop-7b"` finds "#Shop-7B", and not "#Shop-7B2"."""

    lookup_name, whole = "is_word", True


def with_key(rows: QuerySet[Any], column: str, typed: str) -> QuerySet[Any]:
    """The rows with that number or id. It scans only if the column's index finds none."""
    likely = rows.filter(**{f"{column}__in": spellings_of(typed)})
    return likely if likely.exists() else rows.filter(is_key(column, typed))


def is_key(column: str, typed: str) -> Q:
    """The whole column is what was typed."""
    return Q(**{f"{column}__is_word": (fold(typed).lstrip("# ") or "#")[:LONGEST_WORD]})


def with_words(rows: QuerySet[Any], columns: Iterable[str], typed: str) -> QuerySet[Any]:
    """The rows that have every word in one of the columns, which may be of related tables."""
    for word in words_of(typed):
        rows = rows.filter(_holding(rows.model, columns, word))
    return rows


def _holding(model: type[Model], columns: Iterable[str], word: str) -> Q:
    """Each table is scanned once. With a join, SQLite would look up the customer of every order."""
    own, related = Q(), defaultdict(list)
    for column in columns:
        name, _dunder, rest = column.partition("__")
        if rest:
            related[name].append(rest)
        else:
            own |= Q(**{f"{name}__has_word": word})
    ways = [own] if own else []
    for name, theirs in related.items():
        other: Any = model._meta.get_field(name).related_model
        ways.append(Q(**{f"{name}__in": other._base_manager.filter(_holding(other, theirs, word))}))
    if len(ways) < 2:
        return ways[0] if ways else Q(pk__in=[])
    # For an OR of large subqueries, PostgreSQL would run one again for each row.
    first, *more = (model._base_manager.filter(way).order_by().values("pk") for way in ways)
    return Q(pk__in=first.union(*more, all=True))
