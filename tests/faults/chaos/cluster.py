"""A shop that pays through the Stripe stand-in, with its processes under the nursery."""

import json
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import httpx2
import psycopg
from django.conf import settings

from tests.faults.chaos.customers import CENTS, store_for
from tests.faults.chaos.services import PostgreSQL, Redis
from tests.servers import environment, free_port, wait_for
from tests.stripe_server import StripeServer


class Provider(StripeServer):
    def act(self, path, form):
        status, answer = super().act(path, form)
        if path == ["payment_intents"]:
            answer["customer"] = form["customer"]
        return status, answer

    def handle_error(self, *_):
        """Callers die in the middle of a request here."""


class Cluster:
    def __init__(self, folder, stripe, postgres=None, redis=None):
        self.folder, self.stripe, self.postgres, self.redis = folder, stripe, postgres, redis
        self.data, self.log = folder / "data", folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def deaths(self):
        """The command and exit code of each process that has ended, as its parent saw them."""
        lines = (
            (self.folder / "deaths").read_text().split("\n")[:-1]
        )  # the last may be half written
        return [(name, int(code)) for name, code in map(str.split, lines)]

    def order_kill(self, moment):
        (self.data / moment).touch()

    def kill(self, moment):
        """Waits for a process to reach that moment, and to die there."""
        before = len(self.deaths)
        self.order_kill(moment)
        wait_for(lambda: not (self.data / moment).exists() and len(self.deaths) > before, 180)

    def sql(self, statement):
        if self.postgres:
            connection = psycopg.connect(self.postgres.url, autocommit=True)
        else:
            connection = sqlite3.connect(self.data / "db.sqlite3", 60, isolation_level=None)
        with closing(connection):
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def running(self, *options):
        env = environment(
            self.data,
            DJANGO_SETTINGS_MODULE="config.settings",
            DATABASE_URL=self.postgres.url if self.postgres else "",
            REDIS_URL=self.redis.url if self.redis else "",
            STRIPE_API_KEY=self.stripe.key,
            STRIPE_BASE_URL=self.stripe.url,
            COUNTERHAND_CONVERSATIONS_PER_MINUTE="100000",
        )
        commands = ["serve", "worker", "worker"] if self.redis else ["serve"]
        nursery = [sys.executable, "-m", f"{__package__}.nursery", f"--port={self.port}"]
        with (
            (self.folder / "deaths").open("w") as deaths,
            self.log.open("w") as log,
            subprocess.Popen(
                [*nursery, *options, *commands],
                cwd=settings.ROOT,
                env=env,
                stdin=subprocess.PIPE,
                stdout=deaths,
                stderr=log,
            ) as process,
            httpx2.Client(base_url=self.url) as http,
        ):
            wait_for(lambda: self._healthy(process, http), 300)
            yield self

    def _healthy(self, process, http):
        assert process.poll() is None, self.log.read_text()
        try:
            return http.get("/healthz").status_code == 200
        except httpx2.TransportError:
            return False


@contextmanager
def open_cluster(folder, visits, *options, scaled=False):
    with ExitStack() as stack:
        stripe = stack.enter_context(Provider())
        for visit in visits:
            # More than the order cost, or the provider's own limit would hide a second refund.
            stripe.paid(visit.intent, 10 * CENTS)
        kinds = [PostgreSQL, Redis] if scaled else []
        cluster = Cluster(folder, stripe, *(stack.enter_context(kind(folder)) for kind in kinds))
        cluster.data.mkdir()
        (cluster.data / "store.json").write_text(json.dumps(store_for(visits)))
        yield stack.enter_context(cluster.running(*options))
