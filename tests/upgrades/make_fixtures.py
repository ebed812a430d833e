"""Makes the fixtures of one release. Run it from a checkout of that release, with its Python:

    PYTHONPATH=. .venv/bin/python PATH/TO/make_fixtures.py FOLDER

It writes sqlite.zip, a data folder, and backup.zip, a backup of it. With the tests' PostgreSQL
variables set, it writes postgresql.zip instead: a data folder with a dump of its database.
Each data folder holds facts.json, which says what the release showed. Never remake a fixture.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import django
from django.conf import settings
from PIL import Image

STAFF = """
from django.contrib.auth.models import User
from django_otp.plugins.otp_totp.models import TOTPDevice
from config.models import Webhook
device = TOTPDevice.objects.create(user=User.objects.get(username="owner"), name="app")
webhook = Webhook.objects.create(url="https://shop.example/hook", active=False)
print(device.key, webhook.secret)
"""


def confirm(chat, *texts):
    for text in texts:
        state = chat.say(text)
    chat.http.post(f"actions/{state['proposal']['id']}/confirm/").raise_for_status()
    chat.settled()


def converse(server):
    chats = {name: server.chat("c1") for name in ("refund", "return", "card", "approval")}
    chats |= {name: server.chat("c2") for name in ("staff task", "half-done")}
    confirm(chats["refund"], "one mug in order 1001 arrived broken, refund please")
    Image.new("RGB", (8, 8)).save(photo := io.BytesIO(), "PNG")
    sent = {"files": {"photo": photo.getvalue()}, "data": {"client_id": str(uuid4())}}
    chats["refund"].http.post("photos/", **sent).raise_for_status()
    confirm(chats["return"], "return the lamp from order 1005, I changed my mind")
    confirm(chats["staff task"], "the lamp in order 2004 arrived broken, refund please")
    assert chats["card"].say("cancel order 1002")["proposal"]
    assert chats["approval"].say("the throw in order 1004 arrived damaged, refund it")["suspended"]
    assert not chats["half-done"].say("I want to return something from order 2002")["proposal"]
    return {
        name: {"id": chat.id, "token": chat.token, "state": chat.settled()}
        for name, chat in chats.items()
    }


def make(folder, out):
    from tests.servers import POSTGRES, Server

    server = Server(folder)
    del server.env["COUNTERHAND_IDENTITY_SECRET"]
    server._seed = lambda: seed_here(server)
    with server:
        settings.IDENTITY_SECRET = (folder / "identity-secret").read_text()
        server.run("erase_customer", "guest@example.com")
        facts = {"chats": converse(server)}
        facts["seed"], facts["webhook_secret"] = server.shell(STAFF).split()
        shop, _ = server.api("shop"), server.api("supervisor")
        numbers = [order["number"] for order in json.loads(store(folder).read_text())["orders"]]
        facts["orders"] = {n: shop.get(f"/api/v1/store/orders/{n}/").json() for n in numbers}
        facts["tokens"] = server.tokens
        facts["checkpoint"] = json.loads(server.run("export_checkpoint"))
        for process in server.processes.values():
            process.terminate()
            process.wait()
        if POSTGRES:
            dump = ["pg_dump", "--inserts", "--no-owner", "--no-privileges"]
            sql = subprocess.check_output([*dump, server.env["DATABASE_URL"]], text=True)
            lines = [line for line in sql.splitlines(True) if not line.startswith("\\")]
            (folder / "database.sql").write_text("".join(lines))
        else:
            server.run("backup", out / "backup.zip")
    (folder / "facts.json").write_text(json.dumps(facts | {"made_at": time.time()}, indent=1))
    server.log.unlink()
    shutil.rmtree(folder / "pulse", ignore_errors=True)
    shutil.make_archive(out / ("postgresql" if POSTGRES else "sqlite"), "zip", folder)


def store(folder):
    return folder / "store.json"


def seed_here(server):
    """Not a copy of the tests' seeded folder, which has no identity secret of its own."""
    from tests.servers import seed, store_data

    seed(server.folder, store_data(), server.env)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with TemporaryDirectory(prefix="counterhand-") as scratch:
        make(Path(scratch), Path(sys.argv[1]).resolve())
