"""Cuts a passage into sentences and table rows, each under its headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from support.knowledge.passages import Passage

ROW = re.compile(r"[^:;]*: .*; [^:;]*: ")  # as the importer writes one
BREAK = re.compile(r"(?<=[.!])\s+")  # a question stays with its answer
LONGEST_HEADING = 120  # characters
LONGEST_CONTEXT = 600


@dataclass(frozen=True)
class Sentence:
    passage: Passage  # all that it was cut from
    headings: tuple[str, ...]
    text: str
    quote: str  # its paragraph, or its row

    @property
    def subject(self) -> str:
        """A product's title is left out, because all of its facts share it."""
        title = [] if self.passage.from_product else [self.passage.title]
        return " - ".join([*title, *self.headings])

    @property
    def in_context(self) -> str:
        around = self.quote if len(self.quote) <= LONGEST_CONTEXT else self.text[:LONGEST_CONTEXT]
        return f"{self.subject}. {around}" if self.subject else around


def split_sentences(passage: Passage) -> Iterator[Sentence]:
    lines, headings = passage.text.splitlines(), []
    while len(lines) > 1 and _leads_in(lines[0]):
        headings.append(lines.pop(0))
    for line in filter(str.strip, lines):
        if ROW.match(line):
            yield Sentence(passage, tuple(headings), line, line)
        else:
            for text in BREAK.split(line.strip()):
                yield Sentence(passage, tuple(headings), text, "\n".join(lines))


def _leads_in(line: str) -> bool:
    is_content = ROW.match(line) or re.match(r"- |\d+\. ", line) or line.endswith((".", "!"))
    return len(line) <= LONGEST_HEADING and not is_content
