"""Finds the passages of the help articles that answer a question."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from orders.records import Record
from support.models import Article

if TYPE_CHECKING:
    import numpy as np

CLOSE_ENOUGH = 0.36


class Passage(Record):
    slug: str
    title: str
    text: str


def find_passages(question: str, limit: int = 3) -> list[Passage]:
    passages = [
        Passage(slug=article.slug, title=article.title, text=text.strip())
        for article in Article.objects.all()
        for text in re.split(r"\n\s*\n", article.body)
        if text.strip()
    ]
    asked = _embed(question)
    scored = [(float(_embed(f"{p.title}. {p.text}") @ asked), p) for p in passages]
    scored.sort(key=lambda pair: -pair[0])
    return [passage for score, passage in scored[:limit] if score >= CLOSE_ENOUGH]


@lru_cache(maxsize=20_000)
def _embed(text: str) -> "np.ndarray":
    from support.agent.readers import embedded_reader

    vector: np.ndarray = embedded_reader().encoder.encode([text])[0]
    return vector
