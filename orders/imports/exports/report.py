"""What an import found and did, so that every row is imported or accounted for.

It holds English, which the audit trail keeps, and translates as it is read.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from orders.imports.exports.currency import currency_is_settled
from orders.models import Shop

SHOWN = 5
NAMED = 100  # of each kind of thing that a file replaces
PRODUCTS_REPLACED = gettext_noop("products")
# Hears the stage ("reading", "checking" or "saving"), and how much of it is done, from 0 to 1.
Progress = Callable[[str, float], None]
Example = str | int  # a name, or a row's number


@dataclass
class Report:
    kind: str
    rows: int = 0
    lacks_currency: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)  # rows, by reason
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    first: list[dict[str, str]] = field(default_factory=list)  # entries, by column heading
    replaced: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def note(self, what: str, example: Example) -> None:
        self.counts[what] += 1
        self._remember(what, example)

    def leave_out(self, why: str, example: Example, rows: int = 1) -> None:
        self.left_out[why] += rows
        self._remember(why, example)

    def lines(self) -> list[str]:
        """Ask after all the files are saved: a later one may have set the shop's currency."""
        lines = [self._line(what, count) for what, count in self.counts.items()]
        if self.rows:
            out = self.left_out.total()
            rows = {"all": self.rows, "used": self.rows - out, "out": out}
            lines.append(_("rows: %(all)s (%(used)s used, %(out)s left out)") % rows)
        lines += [_("left out, %s") % self._line(*each) for each in self.left_out.items()]
        if self.lacks_currency:
            settled = _("prices are taken to be in %s")
            for_now = _("prices are taken to be in %s, until an order export names the currency")
            lines.append((settled if currency_is_settled() else for_now) % Shop.load().currency)
        return lines

    def replacements(self) -> list[str]:
        """Name what is here already, and will be overwritten by something else."""
        lines = []
        for what, names in self.replaced.items():
            named = [f"“{name}”" for name in sorted(names)[:NAMED]]
            more = [_("and %s more") % (len(names) - NAMED)] if names[NAMED:] else []
            words = {"what": _(what), "names": ", ".join([*named, *more])}
            lines.append(_("replaces %(what)s: %(names)s") % words)
        return lines

    def _remember(self, what: str, example: Example) -> None:
        if len(self.examples[what]) < SHOWN:
            self.examples[what].append(
                _("row %s") % example if isinstance(example, int) else example
            )

    def _line(self, what: str, count: int) -> str:
        shown = self.examples[what]
        examples = ", ".join([*shown, "…"] if count > len(shown) == SHOWN else shown)
        return f"{_(what)}: {count}" + (f" ({examples})" if examples else "")
