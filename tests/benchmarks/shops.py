"""A running product for a benchmark, in either mode, on services that belong to the run."""

import os
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.faults.chaos.services import PostgreSQL, Redis
from tests.servers import Server

EMBEDDED, SCALED = "embedded", "scaled"
MODES = {EMBEDDED: "one process, SQLite", SCALED: "PostgreSQL, Redis, two workers"}


@contextmanager
def scratch_services(mode):
    """Yields a folder, and the variables that point the product at the services in it."""
    with TemporaryDirectory(prefix="counterhand-") as name, ExitStack() as stack:
        folder, env = Path(name), {}
        if mode == SCALED:
            env["DATABASE_URL"] = stack.enter_context(PostgreSQL(folder)).url
            env["REDIS_URL"] = stack.enter_context(Redis(folder)).url
        yield folder, env


@contextmanager
def running_shop(mode, store, **settings):
    with scratch_services(mode) as (folder, env):
        server = Server(folder, store=store, **env, **settings)
        server.database = None
        server.env["COUNTERHAND_CONVERSATIONS_PER_MINUTE"] = "100000"  # all come from loopback
        with server:
            if mode == SCALED:
                _add_worker(server)
            yield server


def _add_worker(server):
    server.spawn("worker 2", "worker")
    server.wait_until(lambda: server.log.read_text().count("worker is running") == 2)


def cpu_seconds(process):
    """Zero where there is no /proc."""
    stat = Path(f"/proc/{process.pid}/stat")
    if not stat.exists():
        return 0
    user, system = stat.read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
