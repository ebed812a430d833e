"""Today's server on what an earlier release stored. make_fixtures.py says what that holds.

Cards, identities and return windows expire, so the server's clock is set back to the fixture's day.
"""

import json
import time
from pathlib import Path
from zipfile import ZipFile

import psycopg

from tests.cast import identity
from tests.servers import POSTGRES, LiveChat, Server, client

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/backup.zip"))


class OldShop(Server):
    def __init__(self, folder, release, fixture, seconds_later):
        self.fixture = HERE / release / fixture
        with ZipFile(self.fixture) as old:
            self.facts = json.loads(old.read("facts.json"))
            self.identity_secret = old.read("identity-secret").decode()
            (folder / "store.json").write_bytes(old.read("store.json"))
        self.shift = self.facts["made_at"] + seconds_later - time.time()
        clock = {"PYTHONPATH": str(HERE / "clock"), "COUNTERHAND_TEST_CLOCK_SHIFT": str(self.shift)}
        super().__init__(folder, **clock)
        del self.env["COUNTERHAND_IDENTITY_SECRET"]
        self.tokens = dict(self.facts["tokens"])

    def old_chat(self, name):
        return OldChat(self.url, self.facts["chats"][name])

    def chat(self, customer="c1"):
        with client(self.url) as http:
            started = http.post("/api/v1/conversations/", json={"identity": self.jwt(customer)})
        return OldChat(self.url, started.raise_for_status().json())

    def jwt(self, customer):
        now = int(time.time() + self.shift)
        return identity(customer, secret=self.identity_secret, exp=now + 3600, auth_time=now)

    def order(self, number):
        return self.api("shop").get(f"/api/v1/store/orders/{number}/").raise_for_status().json()


class Upgraded(OldShop):
    """The release's data folder, and its PostgreSQL database when the tests have a server."""

    def __init__(self, folder, release, seconds_later=30):
        fixture = "postgresql.zip" if POSTGRES else "sqlite.zip"
        super().__init__(folder, release, fixture, seconds_later)

    def _seed(self):
        with ZipFile(self.fixture) as old:
            old.extractall(self.folder)
        if POSTGRES:
            with psycopg.connect(self.env["DATABASE_URL"]) as database:
                database.execute((self.folder / "database.sql").read_bytes())


class Restored(OldShop):
    """The release's backup, in a new data folder, and on PostgreSQL when the tests have it."""

    def __init__(self, folder, release):
        super().__init__(folder, release, "sqlite.zip", seconds_later=30)

    def _seed(self):
        with ZipFile(self.fixture) as old:
            log = old.extract("uploads/removals.jsonl", self.folder / "old")
        self.said = self.run("restore", self.fixture.with_name("backup.zip"), "--removals", log)


class OldChat(LiveChat):
    def __init__(self, url, known):
        self.id, self.token, self.before = known["id"], known["token"], known.get("state")
        self.http = client(f"{url}/api/v1/conversations/{self.id}/", self.token)

    def confirm(self):
        self.http.post(f"actions/{self.state['proposal']['id']}/confirm/").raise_for_status()
        return self.settled()
