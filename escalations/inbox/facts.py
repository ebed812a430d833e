"""An action as staff should read it. Its card speaks to the customer, and partly in their language."""

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from orders.money import write_money
from orders.writes import Quote
from support.models import Action
from support.tools.cards import Row, describe, draw_card


def facts_of(action: Action) -> list[Row]:
    rows = [row for row in draw_card(action).rows if row[0] != _("Carried out")]
    return [(for_staff(label), value) for label, value in rows]


def warnings_of(quote: Quote) -> list[Row]:
    """What staff must know before they give anything back, whichever rule brought it to them."""
    if not (amount := quote.earlier.for_no_item):
        return []
    return [(_("Refunded earlier, perhaps for this"), write_money(amount, quote.currency))]


def write_up(action: Action) -> str:
    rows = [*facts_of(action), *warnings_of(action.quoted)]
    return "\n".join([describe(action), *(": ".join(row) for row in rows)])


def for_staff(label: str) -> str:
    """A quote keeps the name of a payment in the language that it was made in."""
    ours = _("the original payment method")
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            label = label.replace(_("your original payment method"), ours)
    return label
