"""What can be searched: a table of entries, or a list of them that is stored nowhere."""

import time
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache
from heapq import nlargest
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db.models import QuerySet

from orders.search import fulltext
from orders.search.models import Indexed
from orders.search.vectors import similarities, vector_of

E = TypeVar("E", bound=Indexed)

CANDIDATES = 50
SMALL = 1000  # up to this many entries are kept in memory, and every vector is compared
ON_THE_SPOT = 200  # and up to this many of those may have to be embedded first
REMEMBERED = 600  # seconds, for counts that only say how rare a word is


class Table(Generic[E]):
    def __init__(self, entries: QuerySet[E]) -> None:
        self.entries, self.model = entries, entries.model
        version = fulltext.sum_stamps(self.model, SMALL + 1)
        self.copy: Listed[E] | None = _copy(self.model, version) if version[0] <= SMALL else None
        self.edition = (version, time.time() // REMEMBERED)
        self.size = self.copy.size if self.copy else _size(self.model, self.edition)

    def count(self, terms: Collection[str]) -> dict[str, int]:
        if self.copy:
            return self.copy.count(terms)
        known = _common_terms(self.model, self.edition)
        counts = fulltext.count_entries(self.model, [term for term in terms if term not in known])
        known |= {term: count for term, count in counts.items() if count > fulltext.RANKED}
        return counts | {term: known[term] for term in terms if term in known}

    def any_title_holds(self, terms: Collection[str]) -> bool:
        """Whether some entry's title has one of these terms, whatever the queryset's filters."""
        if self.copy:
            return not self.copy.title_terms.isdisjoint(terms)
        return fulltext.any_title_holds(self.model, terms)

    def candidates(self, text: str, weights: Mapping[str, float], matches: int) -> list[E]:
        """`matches` is the sum of the terms' counts."""
        if not self.copy:
            find = fulltext.best_matches if matches <= fulltext.RANKED else fulltext.good_matches
            found = find(self.entries, weights, CANDIDATES)
            return list(self.model._default_manager.filter(pk__in=found).order_by("pk"))
        entries = self.copy.entries
        if self.entries.query.has_filters():
            allowed = set(self.entries.values_list("pk", flat=True))
            entries = [entry for entry in entries if entry.pk in allowed]
        if len(entries) <= CANDIDATES:
            return list(entries)
        ids = {*fulltext.best_matches(self.entries, weights, CANDIDATES), *_nearest(entries, text)}
        return [entry for entry in entries if entry.pk in ids]


class Listed(Generic[E]):
    """For texts that arrive with a record, perhaps from a remote store, and so have no index."""

    def __init__(self, entries: Sequence[E]) -> None:
        self.entries, self.size = entries, len(entries)
        self._counts = Counter(term for entry in entries for term in entry.bag)

    @cached_property
    def title_terms(self) -> set[str]:
        return {term for entry in self.entries for term in entry.title_terms.split()}

    def count(self, terms: Collection[str]) -> dict[str, int]:
        return {term: self._counts[term] for term in terms if term in self._counts}

    def candidates(self, text: str, weights: Mapping[str, float], matches: int) -> list[E]:
        matched = [sum(weights[t] for t in weights if t in entry.bag) for entry in self.entries]
        best = nlargest(CANDIDATES, range(self.size), key=matched.__getitem__)
        return [self.entries[row] for row in sorted(best)]


def _nearest(entries: Sequence[Indexed], text: str) -> list[int]:
    waiting = [entry for entry in entries if entry.encoder != settings.ENCODER]
    ready = [entry for entry in entries if entry.encoder == settings.ENCODER]
    vectors = {entry.pk: vector_of(entry) for entry in ready + waiting[:ON_THE_SPOT]}
    scores = dict(zip(vectors, similarities(text, list(vectors.values())), strict=True))
    return nlargest(CANDIDATES, scores, key=scores.__getitem__)


@lru_cache(maxsize=4)
def _copy(model: type[Indexed], version: tuple[int, int]) -> Listed[Any]:
    """Any change to the table makes a new version, in whichever process it happens."""
    return Listed(list(model._default_manager.order_by("pk")))


@lru_cache(maxsize=4)
def _size(model: type[Indexed], edition: Hashable) -> int:
    return model._default_manager.all()[: 4 * fulltext.COMMON].count()


@lru_cache(maxsize=4)
def _common_terms(model: type[Indexed], edition: Hashable) -> dict[str, int]:
    """Filled as they are searched for. They are few, and PostgreSQL reads a row for each match."""
    return {}
