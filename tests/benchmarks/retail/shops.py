"""Where the replay's store lives. Each gives a database alias to inspect, and a way to undo a case."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connections

from orders.imports.entries import import_store
from tests.mcp_servers import ServerProcess, whole_store_on


@contextmanager
def built_in(store_file):
    import_store(store_file)
    yield "default", lambda: None  # the case's own transaction is rolled back


@contextmanager
def over_mcp(store_file):
    """This process's own store stays empty, so nothing can pass by reading it."""
    with (
        TemporaryDirectory(prefix="counterhand-mcp-") as folder,
        ServerProcess(Path(folder), store_file.model_dump_json(exclude_unset=True)) as server,
        whole_store_on(server),
    ):
        connections.settings["shop"] = connections.settings["default"] | {"NAME": server.database}
        yield "shop", server.reset
