from datetime import timedelta
from itertools import pairwise
from math import ceil

from babel.units import format_unit
from django import template
from django.template.defaultfilters import floatformat
from django.utils.translation import get_language, to_locale

register = template.Library()

UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
ALONE = ("second", "second")


@register.filter
def percent(value: float) -> str:
    """Only none is shown as 0%, and only all as 100%, because those are the targets."""
    if 99.95 <= value < 100:
        return f">{floatformat(99.9, 1)}%"
    return f"<{floatformat(0.1, 1)}%" if 0 < value < 0.05 else f"{floatformat(value, 1)}%"


@register.filter
def extent(value: float) -> str:
    """For SVG, which reads no other language's decimal mark."""
    return f"{value:.2f}%"


@register.filter
def duration(value: timedelta) -> str:
    """In two units, rounded up, so that no wait looks shorter than it was."""
    seconds, locale = value.total_seconds(), to_locale(get_language() or "en")
    large, small = next((pair for pair in pairwise(UNITS) if seconds >= 2 * UNITS[pair[0]]), ALONE)
    whole, rest = divmod(ceil(seconds / UNITS[small]) * UNITS[small], UNITS[large])
    parts = [(whole, large), (rest // UNITS[small], small)] if rest else [(whole, large)]
    return " ".join(format_unit(n, f"duration-{unit}", "short", locale=locale) for n, unit in parts)
