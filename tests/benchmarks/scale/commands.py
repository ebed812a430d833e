"""Times every command from outside, with the most memory that it used. A server, until it answers."""

import json
import re
import subprocess
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

import httpx2
import psycopg
from django.core.management import get_commands
from django.urls import resolve
from websockets.sync.client import connect

from tests.cast import store_data
from tests.servers import COUNTERHAND, LiveChat, free_port, wait_for

SCRIPT = {"id": "a", "customer": "c1", "turns": ["cancel order 1002", {"confirm": True}]}
SHORT = [
    ["check"],
    ["set_mode", "full"],
    ["import_data", "help.md"],
    ["simulate", "script.jsonl", "--store", "store.json"],
    ["tool_reference"],
    ["unlock_account", "boss"],
    ["export_checkpoint"],
    ["export_customer", "shopper2", "shopper2.zip"],
    ["erase_customer", "shopper1"],
]
WHOLE_DATABASE = [["verify_audit"], ["export_audit"], ["backup", "backup.zip"]]
PAGES = ["/", "/products/stoneware-mug/", "/cart/", "/orders/", "/help/", "/mailbox/"]
VISITS = 5
PACKAGES = ("audit", "orders", "support", "escalations", "config")


def our_commands():
    """`makemessages` rewrites the source's catalogues, and reads no shop."""
    ours = {name for name, app in get_commands().items() if app.startswith(PACKAGES)}
    return ours - {"makemessages"}


class Commands:
    def __init__(self, env, watch):
        self.env, self.watch, self.folder = env, watch, Path(env["COUNTERHAND_DATA_DIR"])
        self.seconds, self.megabytes = {}, {}

    def time_all(self, session):
        (self.folder / "store.json").write_text(json.dumps(store_data()))
        (self.folder / "script.jsonl").write_text(json.dumps(SCRIPT))
        (self.folder / "help.md").write_text("# Gift wrap\n\nWe wrap any order for two dollars.\n")
        with self.watch.part("serve"):
            self._serve(session)
        with self.watch.part("mcp_server"):
            self._serve_mcp()
        for command in SHORT + WHOLE_DATABASE:
            with self.watch.part(command[0]):
                self.run(*command)
        with self.watch.part("restore"):
            self.run("restore", "backup.zip", **self._empty_shop())

    def time_demo(self):
        """It has one size."""
        with self._serving("demo", "/healthz") as browser:
            article = browser.get("/help/").text.split('href="/help/')[-1].partition('"')[0]
            form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"], "customer": "c1"}
            form |= {"sku": "MUG-BLUE", "quantity": 1}
            for _ in range(VISITS):
                for path in [*PAGES, f"/help/{article}"]:
                    self._visit(browser, "GET", path, "demo.urls")
                for path in ("/sign-in/", "/cart/add/", "/cart/set/"):
                    self._visit(browser, "POST", path, "demo.urls", data=form)

    def run(self, *arguments, keep=False, **env):
        """Returns what it printed, if that is to be kept."""
        with self._process(arguments, env, keep=keep) as (process, output):
            started = time.perf_counter()
            while process.poll() is None:
                self._note_memory(process, arguments[0])
                time.sleep(0.02)
            assert process.returncode == 0, output.read_text()
            self.seconds[arguments[0]] = time.perf_counter() - started
            return output.read_text()

    def _serve(self, session):
        apart = self.env.get("REDIS_URL")
        worker = self._running(["worker"], lambda said: "worker is running" in said)
        with worker if apart else nullcontext(), self._serving("serve", "/healthz") as browser:
            url, chat = str(browser.base_url), LiveChat(str(browser.base_url), "shopper3")
            staff = {"origin": url, "additional_headers": {"Cookie": f"sessionid={session}"}}
            inbox = f"{url.replace('http', 'ws')}/ws/inbox/"
            chat.say("Where is order 31001?")
            for _ in range(VISITS):
                self._visit(browser, "GET", "/healthz")
                self.watch.time(
                    "socket: a chat's first frame", _listen, chat.socket_url, chat.token
                )
                self.watch.time("socket: the inbox's first frame", _listen, inbox, **staff)
            self.watch.routes |= {"ws/conversations/<uuid:conversation_id>/", "ws/inbox/"}
            self.run("doctor")

    def _serve_mcp(self):
        token = self.run("create_token", "robot", "--role", "shop", keep=True).split()[-1]
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        order = {"name": "get_order", "arguments": {"customer": "shopper3", "number": "31001"}}
        with self._serving("mcp_server", "/mcp") as client:
            for method, params in [("tools/list", {}), ("tools/call", order)] * VISITS:
                call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                answer = self.watch.time(
                    f"mcp: {method}", client.post, "/mcp", json=call, headers=headers
                )
                assert not answer.json()["result"].get("isError"), answer.text

    def _empty_shop(self):
        env = {"COUNTERHAND_DATA_DIR": str(self.folder / "restored"), "REDIS_URL": ""}
        if url := self.env["DATABASE_URL"]:
            with psycopg.connect(url, autocommit=True) as server:
                server.execute("CREATE DATABASE restored")
            env["DATABASE_URL"] = urlsplit(url)._replace(path="restored").geturl()
        return env

    def _visit(self, browser, method, path, urls=None, **options):
        route = resolve(path, urls).route
        self.watch.time(f"over HTTP: /{route}", browser.request, method, path, **options)
        self.watch.routes.add(route)

    @contextmanager
    def _serving(self, command, path):
        port = free_port()
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:

            def answers(_said):
                with suppress(httpx2.TransportError):
                    return client.get(path).status_code < 500

            with self._running([command, "--port", str(port)], answers):
                yield client

    @contextmanager
    def _running(self, arguments, is_ready):
        with self._process(arguments, {}, keep=True) as (process, output):

            def ready():
                assert process.poll() is None, output.read_text()
                return is_ready(output.read_text())

            started = time.perf_counter()
            wait_for(ready, 180)
            self.seconds[arguments[0]] = time.perf_counter() - started
            yield
            self._note_memory(process, arguments[0])

    @contextmanager
    def _process(self, arguments, env, *, keep):
        with NamedTemporaryFile(dir=self.folder) as output:
            pipes = {"stdout": output if keep else subprocess.DEVNULL, "stderr": output}
            command = [COUNTERHAND, *arguments]
            with subprocess.Popen(command, env=self.env | env, cwd=self.folder, **pipes) as process:
                try:
                    yield process, Path(output.name)
                finally:
                    process.kill()

    def _note_memory(self, process, name):
        """Not from `wait4`, whose figure is never less than this process's own. It needs /proc."""
        with suppress(OSError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            if most := re.search(r"VmHWM:\s*(\d+)", status):
                self.megabytes[name] = int(most[1]) / 1024


def _listen(url, token=None, **options):
    with connect(url, **options) as socket:
        if token:
            socket.send(json.dumps({"token": token, "after": 0}))
        socket.recv(30)
