"""MCP servers for tests: a real `counterhand mcp_server`, and a faulty one whose answers are scripted.

    from tests.mcp_servers import drop, mcp_shop, mutate  # `mcp_shop` is a fixture

    def test_something(mcp_shop):
        mcp_shop.script("get_order", mutate(lambda order: order.update(tax="-1.00")))
        mcp_shop.script("cancel_order", drop(performed=True))

A read is tried three times, so a transient fault needs `times=3` to be felt.
"""

import json
import socket
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from uuid import uuid4

import pytest
from django.db import connections
from django.test import override_settings

from orders.stores.mcp import server as reference
from orders.stores.mcp.connection import connection_to
from tests.loopback import Loopback, QuietHandler
from tests.servers import Processes, environment, free_port, run

AREAS = ("orders", "billing", "crm")


def store_on(**areas):
    """Inside the block, the store is these servers."""
    servers = {area: (server.url, server.token) for area, server in areas.items()}
    return override_settings(STORE="orders.stores.mcp.client.McpStore", MCP_SERVERS=servers)


def whole_store_on(server):
    return store_on(**dict.fromkeys(AREAS, server))


@pytest.fixture
def mcp_shop(shop, settings):
    """The cast's shop, reached through a `FaultyServer`."""
    with FaultyServer() as server:
        # Through the fixture, so that it is undone in order with a test's own settings.
        for name, value in whole_store_on(server).options.items():
            setattr(settings, name, value)
        yield server


class ServerProcess(Processes):
    """The real command, on a SQLite file of its own."""

    def __init__(self, folder, store_json):
        self.database, self.port = folder / "db.sqlite3", free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        # It points at itself, so serving anything but the built-in store would never end.
        super().__init__(folder, environment(folder, COUNTERHAND_MCP_URL=self.url))
        (folder / "store.json").write_text(store_json)
        seed = f"""
from django.core.management import call_command
call_command("import_data", {str(folder / "store.json")!r})
for name, role in [("shop", "shop"), ("agent", "agent")]:
    call_command("create_token", name, role=role)
"""
        printed = run("shell", "--command", seed, env=environment(folder)).stdout.split()
        self.token, self.agent_token = [word for word in printed if word.startswith("ch_")]
        self.seeded = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(self.database)) as live:
            live.backup(self.seeded)

    def start(self):
        self.spawn("mcp", "mcp_server", "--port", self.port)
        self.wait_until(lambda: self.url in self.log.read_text())

    def reset(self):
        with closing(sqlite3.connect(self.database, timeout=20)) as live:
            self.seeded.backup(live)

    def sql(self, statement):
        with closing(sqlite3.connect(self.database, timeout=20, isolation_level=None)) as live:
            return live.execute(statement).fetchall()


class Raw(Exception):
    """An HTTP answer in place of a tool's. No status drops the connection."""

    def __init__(self, status=None, body=b"", *, hang=0):
        self.status, self.body, self.hang = status, body, hang


# A fault is given `perform`, which runs the call, and returns the content to send or raises `Raw`.


def refuse(code, category="business", message="The server says no."):
    return reply({"error": {"code": code, "category": category, "message": message}})


def reply(content):
    return lambda perform: content


def amend(**fields):
    """Performs the call, and overwrites fields of the envelope."""
    return lambda perform: perform() | fields


def mutate(change):
    """Performs the call, and lets `change` edit the JSON of its result in place."""

    def fault(perform):
        content = perform()
        change(content["result"])
        return content

    return fault


def false_empty():
    def fault(perform):
        return {"result": [] if isinstance(perform()["result"], list) else None}

    return fault


def partial():
    return amend(partial=True, complete=False)


def http(status, body=b"", *, performed=False, hang=0):
    def fault(perform):
        if performed:
            perform()
        raise Raw(status, body, hang=hang)

    return fault


def garbage(*, performed=False):
    return http(200, b'{"jsonrpc": "2.0", "res', performed=performed)


def drop(*, performed=False):
    return http(None, performed=performed)


def slow(*, performed=False):
    """Says nothing until the test ends. Shorten the deadline to keep it fast."""
    return http(None, performed=performed, hang=60)


class FaultyServer(Loopback):
    """The reference server's answers, over the older MCP handshake, written without the SDK.

    It borrows the test's database connection, so it sees the test's uncommitted shop. That suits
    one caller at a time. `calls` has the name and arguments of every call that arrived.
    """

    def __init__(self, only=None):
        super().__init__(Handler)
        self.url, self.token = f"{self.url}/mcp", uuid4().hex
        self.tools = {
            name: {"name": name, "inputSchema": {"type": "object"}}
            for name in only or reference.OPERATIONS
        }
        self.session, self.down = uuid4().hex, False
        self.faults, self.calls, self.answers = defaultdict(list), [], {}
        self.database, self.ended = connections["default"], threading.Event()

    def __enter__(self):
        self.database.inc_thread_sharing()
        return super().__enter__()

    def __exit__(self, error, *_):
        connection_to(self.url, self.token).close()
        self.ended.set()
        super().__exit__()
        self.database.dec_thread_sharing()
        unused = [tool for tool, faults in self.faults.items() if faults]
        assert error or not unused, f"faults were scripted for {unused}, and never met"

    def script(self, tool, fault, times=1):
        self.faults[tool] += [fault] * times

    def offer(self, name, answer, **listing):
        """A tool outside the contract. `answer` is a function of its arguments."""
        self.tools[name] = {"name": name, "inputSchema": {"type": "object"}, **listing}
        self.answers[name] = answer

    def called(self, tool):
        return [arguments for name, arguments in self.calls if name == tool]

    def list_tools(self, cursor):
        """In two pages, with the cursor that is easiest to take for the end."""
        first, *rest = self.tools.values()
        return {"tools": [first], "nextCursor": ""} if cursor is None else {"tools": rest}

    def call(self, name, arguments):
        def perform():
            if name in self.answers:
                return self.answers[name](arguments)
            with self._borrowed_database():
                return reference.answer(name, arguments, "faulty")

        self.calls.append((name, arguments))
        content = self.faults[name].pop(0)(perform) if self.faults[name] else perform()
        if not isinstance(content, dict):
            failed = isinstance(content, Exception)  # as a framework reports a crash
            return {"content": [{"type": "text", "text": str(content)}], "isError": failed}
        return {"content": [], "structuredContent": content, "isError": "error" in content}

    @contextmanager
    def _borrowed_database(self):
        connections["default"] = self.database
        try:
            yield
        finally:
            del connections["default"]


class Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            body = {"jsonrpc": "2.0", "id": request.get("id"), "result": self.answer(request)}
            self.send(200, json.dumps(body).encode())
        except Raw as raw:
            self.server.ended.wait(raw.hang)
            self.send(raw.status, raw.body)

    def do_GET(self):
        self.send(405)

    do_DELETE = do_GET

    def answer(self, request):
        server, method = self.server, request["method"]
        if server.down:
            raise Raw
        if self.headers["Authorization"] != f"Bearer {server.token}":
            raise Raw(401)
        if method == "initialize":
            about = {"name": "faulty", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about}
        if self.headers["Mcp-Session-Id"] != server.session:
            raise Raw(404)
        if method == "tools/list":
            return server.list_tools(request.get("params", {}).get("cursor"))
        if method == "tools/call":
            return server.call(request["params"]["name"], request["params"]["arguments"])
        raise Raw(202)

    def send(self, status, body=b""):
        with suppress(OSError):  # the caller may have given up
            if status is None:
                self.close_connection = True
                self.connection.shutdown(socket.SHUT_RDWR)
                return
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Mcp-Session-Id", self.server.session)
            self.end_headers()
            self.wfile.write(body)
