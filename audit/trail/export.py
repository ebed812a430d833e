"""Events as CSV or JSON Lines, a page at a time."""

import csv
import json
import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

from django.db.models import Max, QuerySet
from pydantic_core import to_json

from audit.models import Event
from audit.trail.chain import FIELDS, in_pages, write_time
from audit.trail.descriptions import describe
from audit.trail.events import Actor, personal_part, record
from audit.trail.staff_names import with_staff

FORMATS = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}
COLUMNS = ["id", *FIELDS, "description", "personal", "staff"]
# Where a spreadsheet may begin a cell. In much of Europe it splits lines at semicolons.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def export_events(
    events: QuerySet[Event], *, form: str, actor: Actor, filters: dict[str, Any] | None = None
) -> Iterator[str]:
    """Records the export at once. What is recorded from then on is not in it."""
    end = Event.objects.aggregate(end=Max("pk", default=0))["end"]
    record("trail.exported", actor=actor, summary=form, personal=filters)
    # Not a join: PostgreSQL would merge from the start of the other table for every page.
    pages = in_pages(with_staff(events).filter(pk__lte=end).prefetch_related("content"), 200)
    return _as_csv(pages) if form == "csv" else _as_lines(pages)


def as_record(event: Event) -> dict[str, Any]:
    fields = {name: getattr(event, name) for name in ("id", *FIELDS)}
    words = {"description": describe(event), "personal": personal_part(event)}
    return fields | {"at": write_time(event.at)} | words


def _as_row(event: Any) -> dict[str, Any]:
    return as_record(event) | {"staff": event.staff}


def _as_lines(pages: Iterator[list[Event]]) -> Iterator[str]:
    for page in pages:
        yield "".join(f"{to_json(_as_row(event)).decode()}\n" for event in page)


def _as_csv(pages: Iterator[list[Event]]) -> Iterator[str]:
    yield f"\ufeff{','.join(COLUMNS)}\r\n"  # without the mark, Excel garbles Chinese
    for page in pages:
        text = StringIO()
        csv.writer(text).writerows(map(_as_cell, _as_row(event).values()) for event in page)
        yield text.getvalue()


def _as_cell(value: Any) -> str:
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    return FORMULA.sub(r"\1'", "" if value is None else str(value))
