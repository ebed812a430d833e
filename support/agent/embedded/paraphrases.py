"""Finds the goods that a customer calls by another word than their title has: "coat" for a parka."""

import re
from collections.abc import Sequence
from statistics import fmean

from orders.records import Goods, Product
from orders.search import chinese
from orders.search.vectors import likeness
from orders.search.words import stem, terms, words
from support.agent.embedded.matching import EVERYDAY, named_goods
from support.agent.order_history import if_readable
from support.agent.turn import Turn
from support.agent.words import fill, spaced
from support.tools.reads import search_products

# "The" or "my" marks a thing, and so does being the whole message.
THING = re.compile(fill(r"{titles.thing_before}(?=([a-z-]+(?: [a-z-]+)?))|^([a-z]+)\W*$"))
DETAILS = re.compile(fill("[.,;:]|{titles.details_before}"))
NOT_GOODS = words(spaced("titles.not_goods"))
ALIKE = 0.55
SAME = 0.7
MOST_WORDS = 4
LEFT_OFF = 4  # letters. With fewer left off, it is another word: "charge", "charger"


def things_in(text: str) -> list[str]:
    """Return the words that may name goods. For Chinese, they are the glossary's English."""
    marked = [found[1] or found[2] for found in THING.finditer(text.strip().casefold())]
    return marked + chinese.translate(" ".join(chinese.RUN.findall(text))).split()


def titles_meant(turn: Turn, goods: Sequence[Goods], text: str) -> list[str]:
    """Return the titles that the text means without using. They are plural if its word is."""
    said = [
        word
        for phrase in things_in(text)
        if not named_goods(goods, phrase)
        for word in phrase.split()
        if words(word) and likeness(word, NOT_GOODS) < SAME
    ]
    return [
        f"{title}s" if word.endswith("s") and not title.endswith("s") else title
        for word in (list(dict.fromkeys(said))[:MOST_WORDS] if goods else [])
        for title in _called(turn, goods, word)
    ]


def titles_shortened(goods: Sequence[Goods], text: str) -> list[str]:
    """As "mic" is for a microphone. The encoder knows that "can" is no candle."""
    said = {word for word in words(text) if len(word) > 2} - {*EVERYDAY, *NOT_GOODS}
    titles = (
        each.title
        for each in goods
        for whole in words(each.title)
        for word in said
        if whole[:-LEFT_OFF].startswith(word) and not named_goods(goods, word)
        if likeness(word, [whole]) >= ALIKE
    )
    return list(dict.fromkeys(titles))


def _called(turn: Turn, goods: Sequence[Goods], word: str) -> list[str]:
    """By the shop's own words for the thing, or else by the encoder's."""
    found = if_readable(lambda: turn.read(search_products, query=word, in_stock=False)) or []
    described = {product.id for product in found if _is_a(product, word)}
    titles = [each.title for each in goods if each.product in described]
    needed = max(ALIKE, likeness(word, NOT_GOODS))
    titles = titles or [each.title for each in goods if _likeness(word, each.title) >= needed]
    return list(dict.fromkeys(titles))


def _is_a(product: Product, word: str) -> bool:
    kind = DETAILS.split(product.description)[0]
    return stem(words(word)[0]) in terms(f"{product.title} {kind}")


def _likeness(word: str, title: str) -> float:
    """To the whole title, and to its last word, which is most often what the thing is."""
    return fmean([likeness(word, [title.casefold()]), likeness(word, words(title)[-1:])])
