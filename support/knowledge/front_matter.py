"""Reads the fields with which site generators begin a Markdown file."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml
from django.utils.translation import gettext as _

from orders.errors import BadImport

OPENING = re.compile(r"(-{3,}|\+{3,}|;{3,})[ \t]*(yaml|toml|json)?[ \t]*\n", re.I)
FORMAT_OF_FENCE = {"-": "yaml", "+": "toml", ";": "json"}
# Pelican and MultiMarkdown have no fence.
BARE = re.compile(r"(?:[\w-]+:.*\n)*?title:.*\n(?:[\w-]+:.*\n)*\s*\n", re.I)
QUESTION = ("q", "question", "title", "heading", "name")
ANSWER = ("a", "answer", "answers", "acceptedanswer", "content", "body", "text")

Fields = dict[str, Any]


def split_front_matter(text: str) -> tuple[Fields, str]:
    """Return the fields, by their names in lower case, and the rest of the text."""
    try:
        fields, rest = _split(text)
        return _lower(fields or {}), rest
    except (yaml.YAMLError, ValueError, OverflowError, AttributeError, RecursionError) as error:
        if text.startswith("-") and not re.match(r"-+[ \t]*(toml|json)", text):
            advice = _(
                "Its front matter must be 'name: value' lines between two lines of '---'. "
                "Put quotes round a title that has a colon."
            )
        else:
            advice = _("Its front matter cannot be read: %s.") % error
        raise BadImport(advice) from error


def is_draft(fields: Fields) -> bool:
    said = {(name, value.lower()) for name in fields if (value := as_text(fields[name]))}
    drafts = {("draft", "true"), ("draft", "yes"), ("published", "false"), ("status", "draft")}
    return bool(said & drafts)


def as_text(value: Any) -> str:
    """Empty for a list or a table."""
    return "" if value is None or isinstance(value, list | dict) else str(value).strip()


def questions_in(value: Any, seen: set[int] | None = None) -> Iterator[tuple[str, str]]:
    """Each question with its answer, however a theme names and nests them."""
    seen = set() if seen is None else seen  # YAML's aliases can repeat a part without end
    if id(value) in seen or not isinstance(value, list | dict):
        return
    seen.add(id(value))
    if isinstance(value, dict):
        named = _lower(value)
        question = next(filter(None, (as_text(named.get(name)) for name in QUESTION)), "")
        answer = next(filter(None, (_answer(named.get(name)) for name in ANSWER)), "")
        if question and answer:
            yield question, answer
        for name, each in value.items():
            if str(name).endswith(("?", "？")) and _answer(each):
                yield name, _answer(each)
    for each in value.values() if isinstance(value, dict) else value:
        yield from questions_in(each, seen)


def _answer(value: Any) -> str:
    if isinstance(value, dict):  # as schema.org has it
        return as_text(value.get("text"))
    return "\n\n".join(filter(None, map(as_text, value if isinstance(value, list) else [value])))


def _lower(fields: Any) -> Fields:
    return {str(name).lower(): value for name, value in fields.items()}


def _split(text: str) -> tuple[Any, str]:
    if opening := OPENING.match(text):
        mark, rest = opening[1][0], text[opening.end() :]
        closing = r"-{3,}|\.{3}" if mark == "-" else re.escape(mark) + "{3,}"
        header, *after = re.split(rf"(?m)^(?:{closing})[ \t]*$", rest, maxsplit=1)
        if not after:
            raise ValueError(_("no second line of %r ends it") % opening[1])
        return _parse(header, (opening[2] or FORMAT_OF_FENCE[mark]).lower()), after[0]
    if re.match(r'\{\s*"', text):
        fields, end = json.JSONDecoder().raw_decode(text)
        return fields, text[end:]
    if bare := BARE.match(text):
        lines = bare[0].strip().splitlines()
        return dict(line.split(":", 1) for line in lines), text[bare.end() :]
    return {}, text


def _parse(header: str, form: str) -> Any:
    if form == "toml":
        return tomllib.loads(header)
    if form == "json":
        return json.loads(header if header.lstrip().startswith("{") else f"{{{header}}}")
    # Every value stays a string: to YAML's usual loader, the title "No" is false.
    return yaml.load(header, yaml.BaseLoader)
