"""Faults inside this process: in the built-in store, and in the tools that have no store."""

import time
from functools import partial
from unittest.mock import patch

from django.db import OperationalError, connection
from django.test import override_settings
from pydantic import TypeAdapter

from orders.errors import Refusal
from orders.stores.builtin.store import BuiltinStore
from orders.stores.mcp.contract import READS, operation_for
from tests.faults.matrix.cases import Site, operation_behind
from tests.faults.matrix.damage import MARKER
from tests.faults.matrix.saboteur import Saboteur, spoil
from tests.faults.matrix.seams import Seam

REFUSED = "The shop says no."


def answer(operation, perform):
    if not Saboteur.strikes_at(operation):
        return perform()
    case, site = Saboteur.case, Saboteur.case.site
    if case.kind == "error":
        refusal = Refusal(case.code, REFUSED, case.category)
        raise Refusal(case.code, MARKER, case.category) if refusal.is_fault else refusal
    if case.kind == "slow":
        late = time.monotonic() + site.tool.timeout
        with patch("orders.stores.builtin.store.time", monotonic=lambda: late):
            connection.cursor().execute("SELECT 1")  # the store's own deadline has to stop this
    result = perform() if case.performed or case.kind != "dropped" else None
    if case.kind == "dropped":
        raise OperationalError(f"the connection was closed {MARKER}")
    if case.kind == "empty":
        return None
    spoilt = spoil(case, result)
    # Where code works on the answer before the gate sees it, it is a record, as the port demands.
    if site.stage == "quote" or site.operation == "search_products":
        return TypeAdapter(site.result).validate_python(spoilt)
    return spoilt


class FaultyStore(BuiltinStore):
    def __init__(self):
        for name in (operation.name for operation in READS):
            setattr(self, name, partial(self._read, name, getattr(self, name)))

    def _read(self, name, method, *arguments, **options):
        return answer(name, partial(method, *arguments, **options))

    def perform(self, customer, write, *rest):
        return answer(operation_for(write).name, partial(super().perform, customer, write, *rest))


class Builtin(Seam):
    name = "builtin"

    def wording(self, case):
        return REFUSED

    def failures(self, site):
        # Through the port, None is how a store positively says that there is no such coupon.
        may_be_none = site.operation == "find_coupon"
        return [c for c in super().failures(site) if not (may_be_none and c.kind == "empty")]

    def spoiling(self, case):
        return override_settings(STORE=f"{__name__}.FaultyStore")


class Own(Builtin):
    name = "own"

    def sites(self, tool):
        return [] if operation_behind(tool) else [Site(self, tool, "read", tool.name, tool.result)]

    def spoiling(self, case):
        tool, run = case.site.tool, case.site.tool.run
        return patch.dict(vars(tool), run=lambda *given: answer(tool.name, partial(run, *given)))


SEAMS = [Builtin(), Own()]
