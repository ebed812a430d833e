"""Entries as vectors: stored by a periodic job, and worked out on the spot until it gets to them."""

import time
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Q

from orders.search.encoder import Encoder, Floats, shared_encoder
from orders.search.models import Indexed, new_stamp
from orders.search.words import english

BATCH = 50


def encoder() -> Encoder:
    return shared_encoder(settings.ENCODER)


def unembedded() -> Q:
    """Spelt as two ranges, because "not equal" cannot use an index."""
    return Q(encoder__lt=settings.ENCODER) | Q(encoder__gt=settings.ENCODER)


def vector_of(entry: Indexed) -> bytes:
    if entry.encoder == settings.ENCODER:
        return bytes(entry.vector)
    return _embed_entry(encoder(), f"{entry.title}. {entry.text}" if entry.title else entry.text)


def embed(text: str, *, is_query: bool = False) -> Floats:
    remembered = _embed_query if is_query else _embed_entry
    return np.frombuffer(remembered(encoder(), text), np.float16).astype(np.float32)


def similarities(text: str, vectors: Sequence[bytes]) -> list[float]:
    asked = embed(text, is_query=True)
    rows = np.frombuffer(b"".join(vectors), np.float16).reshape(-1, len(asked))
    return list(map(float, (rows * asked).sum(axis=1)))


def likeness(word: str, others: Sequence[str]) -> float:
    """The cosine of the word and the nearest of the others."""
    vectors = b"".join(_embed_word(encoder(), each) for each in (word, *others))
    rows = np.frombuffer(vectors, np.float16).astype(np.float32).reshape(len(others) + 1, -1)
    return float((rows[1:] * rows[0]).sum(axis=1).max(initial=0))


def store_vectors(seconds: float) -> None:
    """Embeds waiting entries for about this long, and holds no lock while it does."""
    stop_at = time.monotonic() + seconds
    for model in Indexed.__subclasses__():
        waiting = model._default_manager.filter(unembedded())
        while batch := list(waiting[:BATCH]):
            for entry in batch:
                entry.vector, entry.encoder = vector_of(entry), settings.ENCODER
                entry.stamp = new_stamp()
            with transaction.atomic():
                # An import may hold some of these rows, and waiting for it could deadlock.
                free = waiting.select_for_update(skip_locked=True).in_bulk([e.pk for e in batch])
                waiting.bulk_update(
                    [e for e in batch if e.pk in free], ["vector", "encoder", "stamp"]
                )
            if time.monotonic() > stop_at:
                break


def _embed(encoder: Encoder, text: str) -> bytes:
    return encoder.encode([english(text[:4000])]).astype(np.float16).tobytes()


# Apart, so that the stream of questions does not push out the entries.
_embed_entry = lru_cache(maxsize=5000)(_embed)
_embed_word = lru_cache(maxsize=10_000)(_embed)
_embed_query = lru_cache(maxsize=500)(_embed)
