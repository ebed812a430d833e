"""Faults on a shop's MCP server, met through the real client on loopback."""

import asyncio
import threading
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from orders.deadlines import HANGING_UP
from orders.errors import Category
from orders.stores.mcp.answers import _wording
from tests import mcp_servers
from tests.faults.matrix.cases import Case
from tests.faults.matrix.damage import MARKER
from tests.faults.matrix.saboteur import Saboteur, spoil
from tests.faults.matrix.seams import Seam
from tests.servers import wait_for

OUR_RULES = {Category.TRANSIENT: "STORE_UNAVAILABLE", Category.ANOMALY: "remote_error"}


class SabotagedServer(mcp_servers.FaultyServer):
    hanging = threading.Event()

    def call(self, name, arguments):
        if Saboteur.strikes_at(name):
            self.script(name, self._fault(Saboteur.case))
        try:
            return super().call(name, arguments)
        except mcp_servers.Raw as raw:
            if raw.hang:
                self.hanging.set()
            raise

    def _fault(self, case):
        def spoilt(perform):
            content = perform()
            return content | {"result": spoil(case, content["result"])}

        return {
            "error": mcp_servers.refuse(case.code, str(case.category), MARKER),
            "slow": mcp_servers.slow(performed=case.performed),
            "dropped": mcp_servers.drop(performed=case.performed),
            "garbled": mcp_servers.garbage(performed=case.performed),
            "keyless": mcp_servers.amend(key=None),
            "empty": mcp_servers.false_empty(),
        }.get(case.kind, spoilt)


def skipping_the_wait(hanging, timeout):
    """The client's time runs out the moment that the server hangs, so no case rests on a clock."""
    start = asyncio.run_coroutine_threadsafe

    def started(*arguments):
        future = start(*arguments)
        wait = future.result

        def result(seconds):
            wait_for(lambda: future.done() or hanging.is_set())
            assert not hanging.is_set() or seconds <= timeout + HANGING_UP
            hanging.clear()
            return wait(0)

        future.result = result
        return future

    return patch.object(asyncio, "run_coroutine_threadsafe", started)


class OverMcp(Seam):
    name = "mcp"

    def wording(self, case):
        if case.code == "ORDER_NOT_FOUND" and case.site.operation == "get_order":
            return "can't find order"
        return _wording(case.code, {})

    def failures(self, site):
        for case in super().failures(site):
            yield replace(case, rule=OUR_RULES.get(case.category, case.rule))
        writing = site.stage == "perform"
        yield Case(site, "garbled", "schema", performed=writing)
        if writing:
            yield Case(site, "slow", "STORE_UNAVAILABLE", performed=True)
            yield Case(site, "keyless", "another_key", performed=True)

    @contextmanager
    def serving(self):
        with SabotagedServer() as self.server:
            yield

    @contextmanager
    def spoiling(self, case):
        with self.mended():
            if case.kind == "slow":
                with skipping_the_wait(self.server.hanging, case.site.tool.timeout):
                    yield
            else:
                yield

    def mended(self):
        return mcp_servers.whole_store_on(self.server)


SEAMS = [OverMcp()]
