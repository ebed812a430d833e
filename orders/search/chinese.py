"""Chinese for a search that thinks in English: pairs of characters, and a glossary."""

import re
from collections.abc import Container
from functools import cache
from pathlib import Path

HAN = r"[\u3400-\u9fff]"
RUN = re.compile(f"{HAN}+")
GLOSSARY = Path(__file__).with_name("glossary.txt")


def is_chinese(text: str) -> bool:
    """Whether it has more Chinese characters than English words."""
    return len(re.findall(HAN, text)) > len(re.findall("[A-Za-z]+", text))


def translate(text: str) -> str:
    """Word for word. What the glossary lacks is left out."""

    def gloss(run: re.Match[str]) -> str:
        return f" {' '.join(filter(None, (_glossary().get(w) for w in split(run[0]))))} "

    return " ".join(RUN.sub(gloss, text).split())


def rest(text: str) -> str:
    """The Chinese that `translate` leaves out."""
    words = (word for run in RUN.findall(text) for word in [*split(run), " "])
    return "".join(" " if word in _glossary() else word for word in words)


def pairs(text: str) -> list[str]:
    """Chinese has no spaces, so each pair of neighbours counts as a word, unless both are filler."""
    found = []
    for run in RUN.findall(text):
        filler = [_glossary().get(word) == "" for word in split(run) for _ in word]
        found += [run[i : i + 2] for i in range(max(len(run) - 1, 1)) if not all(filler[i : i + 2])]
    return found


def share_known(text: str, known_pairs: Container[str] = ()) -> float:
    """How much of the text is English, in the glossary or in one of the pairs. Filler aside."""
    known = [True] * 2 * len(re.findall("[A-Za-z]+", text))
    for run in RUN.findall(text):
        glosses = [_glossary().get(word) for word in split(run) for _ in word]
        known += [
            bool(gloss) or any(run[j : j + 2] in known_pairs for j in (max(i - 1, 0), i))
            for i, gloss in enumerate(glosses)
            if gloss != ""
        ]
    return sum(known) / len(known) if known else 1.0


def split(run: str) -> list[str]:
    """Into the longest words of the glossary, and single characters between them."""
    words, start = [], 0
    while start < len(run):
        longest = (run[start : start + size] for size in range(6, 1, -1))
        words.append(next((word for word in longest if word in _glossary()), run[start]))
        start += len(words[-1])
    return words


@cache
def _glossary() -> dict[str, str]:
    lines = GLOSSARY.read_text("utf-8").splitlines()
    entries = (line.split("=") for line in lines if line and not line.startswith("#"))
    return {word: english.strip() for english, words in entries for word in words.split()}
