"""Makes one case's fault happen: in the built-in store, on an MCP server, or in a tool itself."""

import time
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from django.db import OperationalError, connection
from django.test import override_settings
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from orders.builtin.store import BuiltinStore
from orders.errors import Refusal
from orders.mcp.contract import READS, operation_for
from support.tools import gate
from support.tools.hooks import Hook
from tests import mcp_servers
from tests.faults.matrix_damage import MARKER, marked

REFUSED = "The shop says no."
LOCAL_TIMEOUT, REMOTE_READ_TIMEOUT, REMOTE_WRITE_TIMEOUT = 0.02, 0.25, 1.5


class Saboteur(Hook):
    """As a hook it learns which call the gate is making, so the fault strikes nowhere else."""

    case, armed, strikes, timeout = None, False, 0, None

    def before(self, call):
        site = self.case.site
        Saboteur.armed = (call.tool, call.stage) == (site.tool, site.stage)
        if self.armed and self.case.kind == "slow":
            remote = REMOTE_WRITE_TIMEOUT if site.stage == "perform" else REMOTE_READ_TIMEOUT
            vars(site.tool)["timeout"] = remote if site.seam == "mcp" else LOCAL_TIMEOUT

    @classmethod
    def strikes_at(cls, operation):
        if not cls.armed or operation != cls.case.site.operation:
            return False
        cls.strikes += 1
        if cls.case.site.stage == "perform":  # the look-up that follows gets its usual time
            vars(cls.case.site.tool)["timeout"] = cls.timeout
        return True


def spoil(case, result):
    result = marked(to_jsonable_python(result))
    if case.damage:
        case.damage.edit(result)
    return result


def answer_locally(operation, perform):
    if not Saboteur.strikes_at(operation):
        return perform()
    case, site = Saboteur.case, Saboteur.case.site
    if case.kind == "error":
        refusal = Refusal("SCRIPTED", REFUSED, case.category)
        raise Refusal("SCRIPTED", MARKER, case.category) if refusal.is_fault else refusal
    if case.kind == "slow":
        time.sleep(LOCAL_TIMEOUT * 1.5)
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
        return answer_locally(name, partial(method, *arguments, **options))

    def perform(self, customer, write, *rest):
        perform = partial(super().perform, customer, write, *rest)
        return answer_locally(operation_for(write).name, perform)


class SabotagedServer(mcp_servers.FaultyServer):
    def call(self, name, arguments):
        if Saboteur.strikes_at(name):
            self.script(name, self._fault(Saboteur.case))
        return super().call(name, arguments)

    def _fault(self, case):
        def spoilt(perform):
            content = perform()
            return content | {"result": spoil(case, content["result"])}

        return {
            "error": mcp_servers.refuse("SCRIPTED", str(case.category), MARKER),
            "slow": mcp_servers.slow(performed=case.performed),
            "dropped": mcp_servers.drop(performed=case.performed),
            "garbled": mcp_servers.garbage(performed=case.performed),
            "keyless": mcp_servers.amend(key=None),
            "empty": mcp_servers.false_empty(),
        }.get(case.kind, spoilt)


@contextmanager
def sabotage(case, server):
    site, own = case.site, {}
    Saboteur.case, Saboteur.armed, Saboteur.strikes = case, False, 0
    Saboteur.timeout = site.tool.timeout
    store = override_settings(STORE=f"{__name__}.FaultyStore")
    if site.seam == "mcp":
        store = mcp_servers.whole_store_on(server)
    elif site.seam == "own":
        store, run = override_settings(), site.tool.run
        own = {"run": lambda *given: answer_locally(site.operation, partial(run, *given))}
    with (
        store,
        override_settings(HOOKS=[f"{__name__}.Saboteur"]),
        patch.object(gate, "RETRY_WAITS", [0] * len(gate.RETRY_WAITS)),
        patch.dict(vars(site.tool), own),
    ):
        yield
