"""Every case of the fault matrix, worked out from the tool declarations and the MCP contract."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, get_args

from django.conf import settings

from orders.errors import Category
from orders.order_list import Listing
from orders.records import Order
from orders.stores.mcp.client import RENAMED
from orders.stores.mcp.contract import OPERATIONS
from orders.writes import Receipt
from support.tools.declaration import Tool, WriteTool
from tests.faults.matrix import damage
from tests.faults.matrix.damage import Damage

REFUSERS = ["orders/quotes.py", "orders/stores/builtin/store.py", "orders/payments/charges.py"]


@dataclass(frozen=True)
class Site:
    """Where a fault strikes: one call to the store, at one stage of one tool."""

    seam: Any
    tool: Tool
    stage: str  # read, quote or perform
    operation: str
    result: Any

    @property
    def record(self):
        return Order if self.result == Listing else next(iter(get_args(self.result)), self.result)

    def __str__(self):
        source = f" from {self.operation}" if self.stage == "quote" else ""
        return f"{self.seam.name}: {self.stage} {self.tool.name}{source}"


@dataclass(frozen=True)
class Case:
    site: Site
    kind: str
    rule: str
    category: Category | None = None
    damage: Damage | None = None
    performed: bool = False  # the write happens, and only its answer is spoilt
    code: str = "SCRIPTED"  # of an error

    def __str__(self):
        name = self.damage.name if self.damage else f"{self.category or ''} {self.kind}".strip()
        name += f" {self.code}" if self.code != Case.code else ""
        late = " afterwards" if self.performed and not self.damage else ""
        return f"{self.site}: {name}{late}"


def operation_behind(tool):
    return OPERATIONS.get(RENAMED.get(tool.name, tool.name))


def sites_of(seam, tool):
    if (operation := operation_behind(tool)) is None:
        return
    if not isinstance(tool, WriteTool):
        yield Site(seam, tool, "read", operation.name, tool.result)
        return
    for source in operation.needs:
        yield Site(
            seam, tool, "quote", source.name, source.answer.model_fields["result"].annotation
        )
    yield Site(seam, tool, "perform", operation.name, tool.result)


def failures_at(site):
    writing = site.stage == "perform"
    for category in Category:
        yield Case(site, "error", Case.code, category)
    yield Case(site, "slow", "STORE_UNAVAILABLE")
    yield Case(site, "dropped", "STORE_UNAVAILABLE")
    if writing:
        yield Case(site, "dropped", "STORE_UNAVAILABLE", performed=True)
    yield Case(site, "empty", "false_empty", performed=writing)


def refusal_codes():
    """Every code that the shop's rules refuse with. Some of them steer a workflow."""
    files = [*(settings.ROOT / "orders/rules").glob("*.py"), *map(settings.ROOT.joinpath, REFUSERS)]
    source = "".join(file.read_text() for file in files)
    return sorted(set(re.findall(r'Refusal\(\s*"([A-Z_]+)"', source)) - {"STORE_UNAVAILABLE"})


def refusals_at(sites):
    """Each tool meets each code. The places where one tool can meet it take turns."""
    by_tool, codes = defaultdict(list), refusal_codes()
    for site in sites:
        by_tool[site.tool].append(site)
    for shift, places in enumerate(by_tool.values()):
        for turn, code in enumerate(codes, shift):
            yield Case(places[turn % len(places)], "error", code, Category.BUSINESS, code=code)


def damage_at(site, place, sharers):
    """Sites with one type of record share its fields out. Each still meets every kind of damage."""

    def share(all_of_a_kind):
        mine = all_of_a_kind[place::sharers]
        return mine or all_of_a_kind[place % max(len(all_of_a_kind), 1) :][:1]

    for kind, of_that_kind in damage.field_damage(site.record).items():
        yield from ((kind, each) for each in share(of_that_kind))
    if site.record is Receipt:
        yield from (("contradictory", each) for each in damage.receipt_damage(site.tool))
        return
    assert site.record in damage.CONTRADICTIONS, (
        f"{site.tool.name} returns {site.record.__name__}: list it in matrix.damage.CONTRADICTIONS"
    )
    found = damage.CONTRADICTIONS[site.record]
    if site.result is site.record:
        found = found + damage.NOT_WHAT_WAS_ASKED.get(site.record, [])
    yield from (("contradictory", e) for e in (found if site.stage == "read" else share(found)))


def cases_at(sites):
    yield from (
        c for site in sites if not site.seam.sends_records for c in site.seam.failures(site)
    )
    sites = [site for site in sites if site.seam.sends_records]
    yield from refusals_at(sites)
    by_record = defaultdict(list)
    for site in sites:
        by_record[site.record].append(site)
    for site in sites:
        yield from site.seam.failures(site)
        sharers = by_record[site.record]
        for kind, each in damage_at(site, sharers.index(site), len(sharers)):
            yield Case(site, kind, each.rule, damage=each, performed=site.stage == "perform")
