from datetime import timedelta

from babel.dates import format_timedelta
from django import template
from django.template.defaultfilters import floatformat
from django.utils.translation import get_language, to_locale

register = template.Library()


@register.filter
def percent(value: float) -> str:
    """What is more than nothing must not be rounded to it: the miss rate's target is zero."""
    return f"<{floatformat(0.1, 1)}%" if 0 < value < 0.05 else f"{floatformat(value, 1)}%"


@register.filter
def extent(value: float) -> str:
    """For SVG, which reads no other language's decimal mark."""
    return f"{value:.2f}%"


@register.filter
def duration(value: timedelta) -> str:
    return format_timedelta(
        value, threshold=2, format="short", locale=to_locale(get_language() or "en")
    )
