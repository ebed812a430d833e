"""Matches a customer's loose words, typos included, to the names of things."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from rapidfuzz import fuzz

from orders.records import Goods
from orders.search import chinese
from support.agent.words import fill, listed, table

G = TypeVar("G", bound=Goods)

COMMON = set(listed("titles.common"))
EVERYDAY = set(listed("titles.everyday"))
SIZES: dict[str, str] = table("variants.sizes")
SIZE_WORDS = re.compile(fill(r"\b({variants.sizes})\b"))
SPELLINGS: dict[str, str] = table("titles.spellings")


@lru_cache(maxsize=4096)
def words(text: str) -> frozenset[str]:
    """Chinese counts twice: as pairs of characters, and as the English that the glossary has for it."""
    text = f"{text} {chinese.translate(text)}".casefold().replace("’", "'")
    found = re.findall(r"[^\W\u4e00-\u9fff_]+(?:['.]\w+)?", text)
    found += re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)
    return frozenset(SPELLINGS.get(word, word) for word in found) - COMMON


def hits(name: str, text: str) -> frozenset[str]:
    """The words of a name that the text has too."""
    said = words(text)
    return frozenset(word for word in words(name) if any(_alike(word, other) for other in said))


def is_plural(name: str, text: str) -> bool:
    """A name that is itself plural, as "Drumsticks" is, does not say that they mean just one."""
    if any(re.search(r"[^s]s$", word) for word in hits(name, text)):
        return True
    return any({f"{word}s", f"{word}es"} & words(text) for word in words(name))


def names_option(value: str, text: str) -> bool:
    sizes = SIZE_WORDS.findall(f"{text} {chinese.translate(text)}".casefold())
    text += " " + " ".join(SIZES[size] for size in sizes)
    return bool(words(value)) and hits(value, text) == words(value)


def option_hits(goods: Goods, text: str) -> int:
    return sum(names_option(value, text) for value in goods.options.values())


def named_goods(candidates: Sequence[G], text: str, *, by_option: bool = False) -> list[list[G]]:
    """One group for each thing that the text names. A group of several is ambiguous."""
    by_sku = [
        [goods]
        for goods in candidates
        # A SKU that is a plain word, such as KETTLE, must not hide the other things named.
        if len(goods.sku) > 3
        and (goods.sku in text if goods.sku.isalpha() else goods.sku.casefold() in text.casefold())
    ]
    if by_sku:
        return by_sku
    groups: dict[frozenset[str], list[G]] = {}
    for goods in candidates:
        if matched := hits(goods.title, text):
            groups.setdefault(matched, []).append(goods)
    groups = {said: group for said, group in groups.items() if said - EVERYDAY} or groups
    if not groups and by_option:
        groups = {frozenset(): [goods for goods in candidates if option_hits(goods, text)]}
    named = []
    for matched, group in groups.items():
        if not group or any(matched < other for other in groups):
            continue  # "travel mug" is not also about the other mug
        best = max(option_hits(goods, text) for goods in group)
        fitting = [goods for goods in group if option_hits(goods, text) == best]
        # "The blue and the sand mug" names two, but two blue things are a question.
        said = {frozenset(v for v in g.options.values() if names_option(v, text)) for g in fitting}
        named += [[goods] for goods in fitting] if len(said) == len(fitting) else [fitting]
    return named


def _alike(word: str, other: str) -> bool:
    if word == other:
        return True
    if min(len(word), len(other)) < 3 or not word.isalpha():
        return False
    if other in (f"{word}s", f"{word}es") or word in (f"{other}s", f"{other}es"):
        return True
    return len(word) > 5 and word[0] == other[0] and fuzz.ratio(word, other) >= 82
