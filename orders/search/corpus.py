"""What can be searched: a table of entries, or a list of them that is stored nowhere."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from heapq import nlargest
from typing import Generic, TypeVar

from django.conf import settings
from django.db.models import QuerySet

from orders.search import fulltext
from orders.search.models import Indexed
from orders.search.vectors import similarities, unembedded, vector_of

E = TypeVar("E", bound=Indexed)

CANDIDATES = 50
SMALL = 1000  # up to this many entries, every vector is compared with the query
ON_THE_SPOT = 200  # and up to this many of those may have to be embedded first


class Table(Generic[E]):
    def __init__(self, entries: QuerySet[E]) -> None:
        self.entries = entries
        self.size = entries.model._default_manager.all()[: 4 * fulltext.COMMON].count()

    def count(self, terms: Collection[str]) -> dict[str, int]:
        return fulltext.count_entries(self.entries.model, terms)

    def candidates(self, text: str, weights: Mapping[str, float]) -> list[E]:
        ids = fulltext.best_matches(self.entries, weights, CANDIDATES)
        ids += self._nearest(text) if self.size <= SMALL else []
        return list(self.entries.model._default_manager.filter(pk__in=ids).order_by("pk"))

    def _nearest(self, text: str) -> list[int]:
        vectors = dict(self.entries.filter(encoder=settings.ENCODER).values_list("pk", "vector"))
        waiting = self.entries.filter(unembedded()).order_by("pk")[:ON_THE_SPOT]
        vectors |= {entry.pk: vector_of(entry) for entry in waiting}
        scores = dict(zip(vectors, similarities(text, list(vectors.values())), strict=True))
        return nlargest(CANDIDATES, scores, key=scores.__getitem__)


class Listed(Generic[E]):
    """For texts that arrive with a record, perhaps from a remote store, and so have no index."""

    def __init__(self, entries: Sequence[E]) -> None:
        self.entries, self.size = entries, len(entries)
        self._terms = [{*e.title_terms.split(), *e.text_terms.split()} for e in entries]
        self._counts = Counter(term for terms in self._terms for term in terms)

    def count(self, terms: Collection[str]) -> dict[str, int]:
        return {term: self._counts[term] for term in terms if term in self._counts}

    def candidates(self, text: str, weights: Mapping[str, float]) -> list[E]:
        matched = [sum(weights[term] for term in weights if term in held) for held in self._terms]
        best = nlargest(CANDIDATES, range(self.size), key=matched.__getitem__)
        return [self.entries[row] for row in sorted(best)]
