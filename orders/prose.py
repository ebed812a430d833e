"""Puts translated pieces together as their language does."""

import re
from collections.abc import Iterable
from datetime import date

from django.utils.formats import date_format
from django.utils.translation import gettext, pgettext


def join_sentences(*sentences: str) -> str:
    """Full-width punctuation has its space built in."""
    return re.sub(r"(?<=[。！？]) ", "", " ".join(filter(None, sentences)))


def join_items(items: Iterable[str]) -> str:
    return pgettext("between the items of a list", ", ").join(items)


def labelled(label: str, value: str) -> str:
    return gettext("%(label)s: %(value)s") % {"label": label, "value": value}


def write_day(day: date) -> str:
    """With its weekday, for a day that is near."""
    return date_format(day, pgettext("date format: weekday, month and day", "l, F j"))
