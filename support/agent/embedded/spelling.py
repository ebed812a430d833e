"""Mends typos, because the encoder reads "cancle" as two syllables that mean nothing."""

import re
from collections.abc import Callable

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne


class Speller:
    def __init__(self, words: list[str], is_word: Callable[[str], bool]) -> None:
        """`words` are what a typo may become, commonest first. A real word is never changed."""
        self._words = words
        self._everyday = frozenset(words)
        self._is_word = is_word

    def is_everyday(self, word: str) -> bool:
        """Whether customers often write it."""
        return len(word) < 3 or word in self._everyday

    def is_word(self, word: str) -> bool:
        """Or a typo of one. Only English is judged."""
        known = self.is_everyday(word) or self._is_word(word) or not word.isascii()
        return known or self._is_word(word.removesuffix("s")) or self.is_typo(word)

    def is_typo(self, word: str) -> bool:
        """Of an everyday word, as "imediately" and "pleeeease" are."""
        squeezed = re.sub(r"(.)\1\1+", r"\1", word)
        near = self._is_word(squeezed) and len(squeezed) > 3
        return not self._is_word(word) and (near or self.mend(squeezed) in self._everyday)

    def mend(self, text: str) -> str:
        return re.sub(r"(?<![a-z\d'])[a-z]{4,20}(?![a-z\d'])", self._mend_word, text)

    def _mend_word(self, match: re.Match[str]) -> str:
        word = match[0]
        if self._is_word(word) or self._is_word(word.removesuffix("s")):
            return word
        slips = 1 if len(word) < 9 else 2
        nearest = extractOne(word, self._words, scorer=OSA.distance, score_cutoff=slips)
        return nearest[0] if nearest else word
