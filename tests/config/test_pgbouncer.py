"""Through a real PgBouncer in transaction mode, which is as unkind to sessions as it can be."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.servers import POSTGRES, REDIS, Server, environment, free_port, run, wait_for

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")

pytestmark = [
    pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL"),
    pytest.mark.skipif(POSTGRES and not PGBOUNCER, reason="needs pgbouncer: install it"),
]

# Each transaction goes to another session, which is then wiped.
CONFIGURATION = """
[databases]
* = {target}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_reset_query_always = 1
"""


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("pgbouncer")
    with psycopg.connect(POSTGRES) as direct:
        target = {"host": direct.info.host, "port": direct.info.port, "user": direct.info.user}
    if password := conninfo_to_dict(POSTGRES).get("password"):
        target["password"] = password
    named = " ".join(f"{key}={value}" for key, value in target.items())
    (file := folder / "pgbouncer.ini").write_text(CONFIGURATION.format(target=named, port=port))
    as_someone = ["--user", "nobody"] if os.geteuid() == 0 else []  # it will not run as root

    def answers():
        assert pooler.poll() is None, (folder / "log").read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(through(port, "postgres")):
            return True

    with (folder / "log").open("w") as log:
        pooler = subprocess.Popen([PGBOUNCER, *as_someone, file], stderr=log)
    try:
        wait_for(answers)
        yield port
    finally:
        pooler.kill()
        pooler.wait()


def through(port, name):
    return f"postgres://anyone@127.0.0.1:{port}/{name}"


def directly(url):
    return urlsplit(POSTGRES)._replace(path=urlsplit(url).path).geturl()


@contextmanager
def new_database(port):
    name = f"counterhand_{uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        admin.execute(f"ALTER DATABASE {name} SET timezone = 'Asia/Tokyo'")
        try:
            yield through(port, name)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def pooled(port, tmp_path_factory):
    with new_database(port) as url:
        env = {"DATABASE_URL": url, "REDIS_URL": REDIS or ""}
        server = Server(
            tmp_path_factory.mktemp("pooled"), **env, COUNTERHAND_REDIS_PREFIX=uuid4().hex
        )
        server.database = None  # it has one
        with server:
            yield server


def test_a_refund_is_made_sealed_exported_backed_up_and_restored(pooled, port, tmp_path):
    chat = pooled.chat()
    card = chat.say("one mug in order 1001 arrived broken, refund please")["proposal"]["id"]
    chat.http.post(f"actions/{card}/confirm/").raise_for_status()
    chat.settled()
    assert pooled.api("shop").get("/api/v1/store/orders/1001/").json()["refunded"] != "0.00"
    wait_for((pooled.folder / "audit-checkpoint.json").exists)
    assert '"action.done"' in pooled.run("export_audit")
    pooled.run("export_customer", "c1", tmp_path / "ada.zip")
    pooled.run("backup", backup := tmp_path / "shop.zip")
    with new_database(port) as url:
        env = environment(tmp_path / "new", DATABASE_URL=url)
        run("restore", backup, env=env)
        assert "is intact" in run("verify_audit", env=env).stdout
    assert "Traceback" not in pooled.log.read_text()


def test_every_statement_has_the_settings_and_no_session_keeps_them(pooled):
    code = """
import json
from django.db import connection, transaction
from orders.models import Order

def ask():
    names = ", ".join(f"current_setting('{n}')" for n in ("lock_timeout", "jit", "timezone"))
    return connection.cursor().execute(f"SELECT {names}").fetchone()

found = [ask() for _ in range(4)]
for first in (
    ask,
    lambda: connection.cursor().executemany("SELECT %s", [[1], [2]]),
    lambda: list(Order.objects.iterator(1)),
):
    with transaction.atomic():
        first()
        found.append(ask())
assert len(list(Order.objects.iterator(1))) == Order.objects.count() > 1
print(json.dumps(found))
"""
    assert json.loads(pooled.shell(code)) == [["20s", "off", "UTC"]] * 7
    with psycopg.connect(directly(pooled.env["DATABASE_URL"])) as other:
        assert other.execute("SHOW lock_timeout").fetchone() == ("0",)


def test_machines_that_start_together_migrate_in_turn_and_leave_no_lock(port, tmp_path):
    with new_database(port) as url, ThreadPoolExecutor() as machines:
        envs = [environment(tmp_path / name, DATABASE_URL=url) for name in "abcd"]
        list(machines.map(lambda env: run("set_mode", "full", env=env), envs))
        with psycopg.connect(directly(url)) as direct:
            locks = direct.execute(
                "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database "
                "WHERE locktype = 'advisory' AND datname = current_database()"
            )
            assert locks.fetchone() == (0,)
