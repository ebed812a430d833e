"""Real Counterhand processes for tests.

With COUNTERHAND_TEST_DATABASE_URL and COUNTERHAND_TEST_REDIS_URL set, `Server` runs `serve` and
`worker` apart, on a PostgreSQL database and a Redis queue of its own. Otherwise it is one process.
"""

import atexit
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2
import psycopg
from django.conf import settings

from tests.cast import identity, store_data

COUNTERHAND = str(Path(sys.executable).with_name("counterhand"))
POSTGRES = os.environ.get("COUNTERHAND_TEST_DATABASE_URL")
REDIS = os.environ.get("COUNTERHAND_TEST_REDIS_URL")
PASSWORD = "a long test password"
NO_CONNECTION = "net::ERR_|WebSocket connection"  # as a browser says it
TRUSTS_NO_ONE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=30):
    """Returns the first truthy result."""
    give_up_at = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up_at, f"still not true after {seconds} s"
        time.sleep(0.05)
    return result


def client(url, token=None):
    # Nothing here is HTTPS, and loading the certificates would take longer than a request.
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=url, headers=headers, timeout=30, verify=TRUSTS_NO_ONE)


def run(*arguments, env, check=True):
    done = subprocess.run(
        [COUNTERHAND, *map(str, arguments)], env=env, capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def environment(folder, **more):
    own = {
        "COUNTERHAND_DATA_DIR": str(folder),
        "COUNTERHAND_IDENTITY_SECRET": settings.IDENTITY_SECRET,
    }
    return os.environ | {"DATABASE_URL": ""} | own | more


def seed(folder, store, env):
    (path := folder / "store.json").write_text(json.dumps(store))
    code = f"""
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from escalations.staff.roles import ensure_account
call_command("import_data", {str(path)!r})
call_command("set_mode", "full")
for name in ["agent", "agent2", "supervisor", "compliance"]:
    ensure_account(name, name.rstrip("2"))
owner = User.objects.create_superuser("owner", password={PASSWORD!r})
User.objects.update(password=owner.password, first_name=F("username"))
"""
    run("shell", "--command", code, env=env)


@cache
def seeded_folder():
    """The cast's shop on SQLite, made once for servers to copy."""
    folder = Path(tempfile.mkdtemp(prefix="counterhand-seeded-"))
    atexit.register(shutil.rmtree, folder)
    seed(folder, store_data(), environment(folder))
    return folder


class Processes:
    """Counterhand commands that run inside a `with` block, and share one log.

    A subclass's `start` spawns them, and returns once they are ready.
    """

    def __init__(self, folder, env):
        self.folder, self.env, self.log = folder, env, folder / "server.log"
        self.processes = {}

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def prepare(self):
        """Runs before the first start, and not before a restart."""

    def spawn(self, name, *arguments):
        with self.log.open("a") as log:
            self.processes[name] = subprocess.Popen(
                [COUNTERHAND, *map(str, arguments)], env=self.env, stdout=log, stderr=log
            )

    def wait_until(self, is_ready):
        """Fails with the log if a process ends first."""

        def check():
            assert all(p.poll() is None for p in self.processes.values()), self.log.read_text()
            return is_ready()

        wait_for(check, 180)

    def kill(self):
        for process in self.processes.values():
            process.kill()
            process.wait()


class Server(Processes):
    """`serve` has the cast's shop, and staff named agent, agent2, supervisor, compliance and owner."""

    finished = set()  # the addresses of those that have been shut down for good

    def __init__(self, folder, command="serve", store=None, **env):
        super().__init__(
            folder, environment(folder, COUNTERHAND_CONVERSATIONS_PER_MINUTE="1000", **env)
        )
        self.command, self.store = command, store
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.tokens, self.cookies = {}, {}
        self.database = f"counterhand_{uuid4().hex}" if POSTGRES and command == "serve" else None

    def prepare(self):
        if self.database:
            self._administer(f"CREATE DATABASE {self.database}")
            self.env["DATABASE_URL"] = urlsplit(POSTGRES)._replace(path=self.database).geturl()
            self.env["REDIS_URL"] = REDIS or ""
            self.env["COUNTERHAND_REDIS_PREFIX"] = self.database
        if self.command == "serve":
            self._seed()

    def __exit__(self, *_):
        self.kill()
        self.finished.add(f"127.0.0.1:{self.port}/")
        if self.database:
            self._administer(f"DROP DATABASE IF EXISTS {self.database} WITH (FORCE)")

    def start(self):
        self.spawn("web", self.command, "--port", self.port)
        if self.env.get("REDIS_URL"):
            self.spawn("worker", "worker")
        self.wait_until(self._healthy)

    def run(self, *arguments):
        return run(*arguments, env=self.env).stdout

    def shell(self, code):
        return self.run("shell", "--verbosity", "0", "--command", code)

    def api(self, role):
        if role not in self.tokens:
            self.tokens[role] = self.run("create_token", f"api-{role}", "--role", role).split()[-1]
        return client(self.url, self.tokens[role])

    def chat(self, customer="c1"):
        return LiveChat(self.url, customer)

    def _healthy(self):
        if "worker" in self.processes and "worker is running" not in self.log.read_text():
            return False
        try:
            with client(self.url) as http:
                return http.get("/healthz").status_code == 200
        except httpx2.TransportError:
            return False

    def _seed(self):
        if self.store or self.env["DATABASE_URL"]:
            seed(self.folder, self.store or store_data(), self.env)
        else:
            shutil.copytree(seeded_folder(), self.folder, dirs_exist_ok=True)

    def _administer(self, sql):
        with psycopg.connect(POSTGRES, autocommit=True) as admin:
            admin.execute(sql)


class LiveChat:
    """A customer over real HTTP."""

    def __init__(self, url, customer):
        body = {"identity": identity(customer)} if customer else {}
        with client(url) as http:
            started = http.post("/api/v1/conversations/", json=body).raise_for_status().json()
        self.id, self.token = started["id"], started["token"]
        self.socket_url = f"{url.replace('http', 'ws')}/ws/conversations/{self.id}/"
        self.http = client(f"{url}/api/v1/conversations/{self.id}/", self.token)

    @property
    def state(self):
        return self.http.get("").raise_for_status().json()

    def send(self, text, client_id=None):
        seen = max((message["seq"] for message in self.state["messages"]), default=0)
        body = {"client_id": str(client_id or uuid4()), "text": text, "seen": seen}
        return self.http.post("messages/", json=body).raise_for_status().json()

    def settled(self, seconds=30):
        return wait_for(lambda: (state := self.state)["busy"] is False and state, seconds)

    def say(self, text):
        self.send(text)
        return self.settled()
