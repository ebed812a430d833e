"""Cuts a passage into sentences and table rows, each under its headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.text import Truncator

from support.knowledge.passages import Passage

ROW = re.compile(r"[^:;]*: .*; [^:;]*: ")  # as the importer writes one
BREAK = re.compile(r"(?<=[.!])\s+")  # a question stays with its answer
LONGEST_HEADING = 120  # characters
LONGEST_NAME = 60
LONGEST_CONTEXT = 600
LONGEST_QUOTE = 400  # that is made of several rows or paragraphs


@dataclass(frozen=True)
class Sentence:
    passage: Passage  # all that it was cut from
    headings: tuple[str, ...]
    text: str
    quote: str  # its paragraph or table, or its row of a long table

    @property
    def lines(self) -> list[str]:
        return [*self.headings, self.quote]

    @property
    def name(self) -> str:
        """Says in a few words what it is about."""
        about = self.headings[-1] if self.headings else self.text.removeprefix("- ")
        return Truncator(about.rstrip(":")).chars(LONGEST_NAME)

    @property
    def source(self) -> tuple[str, str]:
        return self.passage.slug, self.passage.title

    @property
    def subject(self) -> str:
        """A product's title is left out, because all of its facts share it."""
        title = [] if self.passage.from_product else [self.passage.title]
        return " - ".join([*title, *self.headings])

    @property
    def in_context(self) -> str:
        alone = ROW.match(self.text) or len(self.quote) > LONGEST_CONTEXT
        around = self.text[:LONGEST_CONTEXT] if alone else self.quote
        return f"{self.subject}. {around}" if self.subject else around


def split_sentences(passage: Passage) -> Iterator[Sentence]:
    lines, headings = passage.text.splitlines(), []
    while len(lines) > 1 and _leads_in(lines[0]):
        headings.append(lines.pop(0))
    whole = "\n".join(lines)
    for line in filter(str.strip, lines):
        if ROW.match(line):
            yield Sentence(
                passage, tuple(headings), line, line if len(whole) > LONGEST_QUOTE else whole
            )
        else:
            for text in BREAK.split(line.strip()):
                yield Sentence(passage, tuple(headings), text, whole)


def _leads_in(line: str) -> bool:
    is_content = ROW.match(line) or re.match(r"- |\d+\. ", line) or line.endswith((".", "!"))
    return len(line) <= LONGEST_HEADING and not is_content
