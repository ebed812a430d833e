"""Time and date fields for the opening hours, over the text in which those are stored."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from unfold.widgets import BASE_INPUT_CLASSES

from escalations.models.hours import DAYS, Hours
from escalations.queue.schedule import DAY, read_holidays, read_spans

LONGEST_HOLIDAY = timedelta(days=366)

Row = dict[str, str]


class Rows(forms.Widget):
    """A few inputs for each entry, and spare rows for new entries."""

    template_name: str
    parts: tuple[str, ...]
    spare: int

    def rows_in(self, text: str) -> list[Row]:
        raise NotImplementedError

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        rows: list[Row] = []
        while f"{name}-{len(rows)}-{self.parts[0]}" in data:
            rows.append({p: data.get(f"{name}-{len(rows)}-{p}", "").strip() for p in self.parts})
        return [row for row in rows if any(row.values())] if rows else data.get(name, "")

    def value_omitted_from_data(self, data: Mapping[str, Any], files: Any, name: str) -> bool:
        return False  # an empty day is closed, and does not fall back to its default

    def id_for_label(self, id_: str) -> str:
        return f"{id_}-0"

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        try:
            rows = value if isinstance(value, list) else self.rows_in(value or "")
        except ValueError:
            rows = []
        rows = rows + [{}] * max(self.spare, 2 - len(rows))
        context = {"name": name, "rows": rows, "label": self.attrs["label"]}
        classes = " ".join(each for each in BASE_INPUT_CLASSES if each != "w-full")
        return render_to_string(self.template_name, context | {"classes": classes})


class SpanRows(Rows):
    template_name, parts, spare = "admin/hours/spans.html", ("opens", "closes", "overnight"), 1

    def rows_in(self, text: str) -> list[Row]:
        return [
            {"opens": _clock(start), "closes": _clock(end), "overnight": "on" if end > DAY else ""}
            for start, end in read_spans(text)
        ]


class HolidayRows(Rows):
    template_name, parts, spare = "admin/hours/holidays.html", ("first", "last", "name"), 3

    def rows_in(self, text: str) -> list[Row]:
        return [
            {"first": str(first), "last": "" if last == first else str(last), "name": name}
            for first, last, name in read_holidays(text)
        ]


class RowsField(forms.Field):
    """Its value is the text that is stored."""

    def __init__(self, *, label: str, help_text: Any = "", **_of_the_column: Any) -> None:
        super().__init__(label=label, help_text=help_text, required=False)
        self.widget.attrs["label"] = label

    def write(self, rows: Iterable[Row]) -> str:
        raise NotImplementedError

    def check(self, row: Row) -> None:
        raise NotImplementedError

    def to_python(self, value: Any) -> str:
        try:
            if isinstance(value, str):  # text cannot say that it means the night
                value = [row | {"overnight": ""} for row in self.widget.rows_in(value)]
            for row in value:
                self.check(row)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error
        return self.write(value)


class SpansField(RowsField):
    widget = SpanRows

    def write(self, rows: Iterable[Row]) -> str:
        return ", ".join(sorted(f"{row['opens']}-{row['closes']}" for row in rows))

    def check(self, row: Row) -> None:
        if not (row["opens"] and row["closes"]):
            raise ValueError(_("Give both an opening and a closing time."))
        [(_start, end), *_rest] = read_spans(self.write([row]))
        if end > DAY and not row["overnight"]:
            message = _(
                "%(closes)s is not after %(opens)s. Correct the time, "
                "or tick “next day” if you stay open overnight."
            )
            raise ValueError(message % row)
        if end < DAY and row["overnight"]:
            message = _("%(opens)s to %(closes)s on the next day is more than 24 hours.")
            raise ValueError(message % row)


class HolidaysField(RowsField):
    widget = HolidayRows

    def write(self, rows: Iterable[Row]) -> str:
        """Always as a range, so that a name can never be read as the last day."""
        ranges = ((row["first"], row["last"] or row["first"], *row["name"].split()) for row in rows)
        return "\n".join(" ".join([first, "-", *rest]) for first, *rest in sorted(ranges))

    def check(self, row: Row) -> None:
        if not row["first"]:
            raise ValueError(_("Give each holiday its first day."))
        first, last = _read_date(row["first"]), _read_date(row["last"] or row["first"])
        if last < first:
            raise ValueError(_("The last day, %(last)s, is before the first, %(first)s.") % row)
        if last - first > LONGEST_HOLIDAY:
            raise ValueError(_("%(first)s to %(last)s is more than a year.") % row)


class HoursForm(forms.ModelForm[Hours]):
    class Meta:
        field_classes = dict.fromkeys(DAYS, SpansField) | {"holidays": HolidaysField}
        help_texts = {
            "holidays": gettext_lazy("For a single day, leave “to” empty. Save for more rows.")
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Spell what is stored as the fields would, so that only an edit counts as a change."""
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if isinstance(field, RowsField):
                self.initial[name] = field.write(field.widget.rows_in(self.initial[name]))


def _clock(since_midnight: timedelta) -> str:
    return f"{datetime.combine(date.min, time()) + since_midnight:%H:%M}"


def _read_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(_("“%s” is not a date such as 2030-12-25.") % text) from None
