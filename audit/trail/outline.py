"""An event's data as nested lists of words, for people who don't read JSON."""

from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _


def outline(value: Any) -> SafeString:
    if isinstance(value, dict):
        rows = [
            (name.replace("_", " ").capitalize(), outline(part))
            for name, part in value.items()
            if part not in (None, "", [], {})
        ]
        items = format_html_join("", "<dt>{}</dt> <dd>{}</dd> ", rows)
        return format_html('<dl class="outline-list">{}</dl>', items)
    if isinstance(value, list):
        items = format_html_join("", "<li>{}</li>", ((outline(part),) for part in value))
        return format_html('<ul class="outline-list">{}</ul>', items)
    if isinstance(value, bool):
        value = _("yes") if value else _("no")
    return format_html("<bdi>{}</bdi>", value)
