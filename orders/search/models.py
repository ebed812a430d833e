"""The index's tables. An entry's text never changes, so its vector cannot go stale."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

from django.db import models, transaction

from orders.search.words import terms

TITLE_WEIGHT = 3


def new_stamp() -> int:
    return secrets.randbits(31)


class Indexed(models.Model):
    """One searchable text. A subclass adds `source`, a foreign key to what the text is from."""

    source_id: Any

    stamp = models.IntegerField(default=new_stamp)  # unlike an id, it does not come round again
    title = models.TextField()
    text = models.TextField()
    title_terms = models.TextField()
    text_terms = models.TextField()
    vector = models.BinaryField(default=b"")
    encoder = models.CharField(max_length=500, db_index=True)  # which one made the vector, if any

    class Meta:
        abstract = True
        default_permissions = ()

    def __str__(self) -> str:
        return self.title

    @cached_property
    def bag(self) -> Counter[str]:
        return Counter(self.title_terms.split() * TITLE_WEIGHT + self.text_terms.split())

    @classmethod
    def of(cls, title: str, text: str, **more: Any) -> Self:
        title_terms, text_terms = " ".join(terms(title)), " ".join(terms(text))
        return cls(title=title, text=text, title_terms=title_terms, text_terms=text_terms, **more)

    @classmethod
    @transaction.atomic
    def replace(cls, texts: Mapping[Any, Iterable[tuple[str, str]]]) -> None:
        """Takes each source's titles and texts. It embeds nothing, and keeps what is unchanged."""
        entries = (cls.of(*each, source_id=source) for source in texts for each in texts[source])
        new = {entry._content(): entry for entry in entries}
        rows = cls._default_manager
        old = rows.filter(models.Q(source__in=list(texts))).defer("vector")
        rows.filter(pk__in=[row.pk for row in old if not new.pop(row._content(), None)]).delete()
        rows.bulk_create(new.values())

    def _content(self) -> tuple[Any, ...]:
        return self.source_id, self.title, self.text, self.title_terms, self.text_terms


class IndexedProduct(Indexed):
    source = models.ForeignKey("orders.Product", models.CASCADE, related_name="+")
