"""Loads the words that code looks for in a message. Each language has one file in this folder.

A message can mix languages, so every function answers for all of them at once, English first.
The head of `en.toml` says how an entry is written.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from django.utils.translation import to_language

FOLDER = Path(__file__).parent
PLACEHOLDER = re.compile(r"\{([a-z_]+\.[a-z_]+|[A-Z_]+)\}")
LINE_BREAK = re.compile(r"\n *|^ {4}")  # TOML drops a first line break, but not the indent after it


def listed(name: str, **grammar: str) -> list[str]:
    """Return an entry's words or patterns one by one. Of a table, return the keys."""
    return [
        fill(each, **grammar)
        for entry in by_language(name).values()
        for each in ([entry] if isinstance(entry, str) else entry)
    ]


def pattern(name: str, **grammar: str) -> str:
    """Return a regular expression that matches any of an entry's words or patterns."""
    return f"(?:{'|'.join(listed(name, **grammar)) or '(?!)'})"


def spaced(name: str) -> str:
    """Return an entry's plain words as one text."""
    return " ".join(listed(name))


def not_after(name: str) -> str:
    """Return a look-behind that rules out each of an entry's items. Each has a fixed width."""
    return "".join(f"(?<!{each})" for each in listed(name))


def table(name: str) -> dict[str, Any]:
    """Return an entry that gives each of its words a value."""
    return {key: value for entry in by_language(name).values() for key, value in entry.items()}


def fill(template: str, **grammar: str) -> str:
    """Put an entry's pattern in the place of `{subject.name}`, and `grammar` in that of `{NAME}`."""
    return PLACEHOLDER.sub(
        lambda found: grammar[found[1]] if found[1].isupper() else pattern(found[1], **grammar),
        LINE_BREAK.sub("", template),
    )


def by_language(name: str) -> dict[str, Any]:
    """Return an entry as it is written, by the code of each language that has it."""
    subject, _, key = name.partition(".")
    files = _read(FOLDER).items()
    if found := {code: file[subject][key] for code, file in files if key in file.get(subject, ())}:
        return found
    raise LookupError(f"No file in {FOLDER} has the entry {name}.")


@cache
def _read(folder: Path) -> dict[str, dict[str, Any]]:
    files = {}
    for path in sorted(folder.glob("*.toml"), key=lambda path: (path.stem != "en", path.stem)):
        try:
            files[to_language(path.stem)] = tomllib.loads(path.read_text(encoding="utf-8"))
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"{path} is not valid TOML: {error}") from error
    return files
