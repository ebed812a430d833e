"""Labels a sentence by its meaning (the encoder's vector) and its spelling (n-grams)."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from orders.search.encoder import Floats

SHARPNESS = 2.0
CHINESE = re.compile(r"[\u4e00-\u9fff]")


def plain(text: str) -> str:
    """What is classified: neither letter case nor the digits of a number say what is wanted."""
    text = re.sub(r"#?(?<![a-z0-9])[a-z]{0,3}\d{4,}", "1234", text.lower().replace("’", "'"))
    return " ".join(text.split()).rstrip(".?!。？！ ") or text


def grams(text: str) -> set[str]:
    words = re.findall(r"[a-z]+|\d+|[\u4e00-\u9fff]|[$£€¥@]", text.replace("'", ""))
    words = ["0" * min(len(word), 4) if word.isdigit() else word for word in words]
    found = {f"{first}|{second}" for first, second in pairwise(["^", *words, "^"])}
    for word in words:
        edged = f" {word[:24]} "
        found.add(edged)
        found.update(edged[at : at + n] for n in (3, 4) for at in range(len(edged) - n + 1))
    return found


def meaning_share(text: str) -> float:
    """An English encoder sees most Chinese characters as one unknown token, so it counts less."""
    return 0.3 if CHINESE.search(text) else 1.0


def likeness(cosines: Floats) -> Floats:
    """A Gaussian kernel on unit vectors. Overwrites its argument, which in training is large."""
    cosines -= 1
    cosines *= SHARPNESS
    np.exp(cosines, out=cosines)
    return cosines


@dataclass(frozen=True)
class Classifier:
    labels: NDArray[np.str_]
    vectors: Floats  # example x encoder width
    vector_weights: Floats  # example x label
    vocabulary: NDArray[np.str_]
    rarity: Floats  # of each n-gram
    gram_weights: Floats  # n-gram x label

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {gram: column for column, gram in enumerate(self.vocabulary.tolist())}

    def common_words(self) -> list[str]:
        """Words that several examples use, commonest first."""
        # Rarity is highest for a word used once, and lower by ln 2 for one used three times.
        common = np.flatnonzero(self.rarity < self.rarity.max() - 0.6)
        ranked = self.vocabulary[common[self.rarity[common].argsort(kind="stable")]].tolist()
        return [gram.strip() for gram in ranked if re.fullmatch(r" [a-z]{3,} ", gram)]

    def chances(self, text: str, vector: Floats) -> dict[str, float]:
        """The probability of each label, for `plain` text and its vector."""
        # einsum stays on this thread, where a matrix product would wake a BLAS pool.
        near = likeness(np.einsum("ew,w->e", self.vectors, vector))
        scores = meaning_share(text) * np.einsum("e,el->l", near, self.vector_weights)
        known = sorted(self._columns[gram] for gram in grams(text) if gram in self._columns)
        if known:
            weights = self.rarity[known]
            scores += weights @ self.gram_weights[known] / np.linalg.norm(weights)
        odds = np.exp(scores - scores.max())
        return dict(zip(self.labels.tolist(), (odds / odds.sum()).tolist(), strict=True))
