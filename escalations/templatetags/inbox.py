import re

from django import template
from django.utils.html import format_html_join

from orders import money

register = template.Library()

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
FIGURE = re.compile(r"([#$€£¥]?[A-Za-z-]{0,20}[0-9](?:[.,:/-]?[0-9A-Za-z])*[%$€£¥]?)")


@register.filter
def keep_figures(text: str) -> str:
    """In Arabic or Hebrew, $44.50 would show as 44.50$, and 10-02 as 02-10."""
    if not RIGHT_TO_LEFT.search(text):
        return text
    parts = [*FIGURE.split(text), ""]
    return format_html_join(
        "", '{}<bdi dir="ltr">{}</bdi>', zip(parts[::2], parts[1::2], strict=True)
    )


@register.filter
def smallest_coin(currency: str) -> str:
    """The `step` of an input for an amount, which no locale may respell."""
    return str(money.smallest_coin(currency))
