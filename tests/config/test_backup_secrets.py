"""A backup that is not encrypted lets nobody sign or sign in, and still restores the whole shop."""

import json
import re
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db.models import BinaryField, CharField, TextField

from audit.backups.registry import SECRETS
from tests.cast import identity, store_data
from tests.servers import PASSWORD, Server, client, run, wait_for

PLANT = """
import json
from django.contrib.auth.models import User
from django.test import Client
from django_otp.plugins.otp_totp.models import TOTPDevice
from audit.webhooks.models import Webhook
from escalations.staff.signin.recovery import issue_codes
from support.conversations.changes import with_context
from support.models import Mail
from support.channels.chat.widget.resume import resume_link
browser = Client(headers={"host": "localhost"})
browser.post("/admin/login/", {"username": "owner", "password": "x", "note": "a mistyped secret"})
browser.force_login(owner := User.objects.get(username="owner"))
link = resume_link(with_context().first())
Mail.objects.create(to="ada@example.com", subject="Unread", body=f"See {link}")
Mail.objects.create(to="ada@example.com", subject="Plain", body="Hello")
print(json.dumps({
    "recovery code": issue_codes(owner)[0].replace("-", ""),
    "its hash": owner.staticdevice_set.get().token_set.first().token,
    "seed": TOTPDevice.objects.create(user=owner, name="app").key,
    "webhook": Webhook.objects.create(url="https://shop.example/hook", active=False).secret,
    "session": browser.session.session_key,
    "link": link.rstrip("/").rpartition(":")[2],
    "failed sign-in": "a mistyped secret",
}))
"""
COUNT = """
import json
from django.apps import apps
print(json.dumps({m._meta.label: m._base_manager.count() for m in apps.get_models()}))
"""
ADDRESS_KEY = """
from orders.models import Order
from orders.records import Address
from support.tools.limits import address_key
print(address_key(Address(**Order.objects.get(pk="1001").address)))
"""


class Shop(Server):
    """With secrets that it generated itself."""

    def __init__(self, folder, **more):
        super().__init__(folder, **more)
        del self.env["COUNTERHAND_IDENTITY_SECRET"]

    def secret(self, name):
        return (self.folder / name).read_text()


class Restored(Shop):
    def _seed(self):
        self.said = self.run("restore", self.store)
        self.counts = json.loads(self.shell(COUNT))


def contents(backup):
    with ZipFile(backup) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode(errors="replace")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    with Server(folder) as shop:
        chat = shop.chat()
        card = chat.say("return the lamp from order 1005, I changed my mind")["proposal"]["id"]
        chat.http.post(f"actions/{card}/confirm/")
        slip = re.search(r"/returns/\S+", chat.settled()["messages"][-1]["text"])[0]
        shop.run("erase_customer", "guest@example.com")
        shop.api("shop")
        shop.kill()  # or it would send the mail
        secrets = json.loads(shop.shell(PLANT))
        (checkpoint := folder / "exported.json").write_text(shop.run("export_checkpoint"))
        said = shop.run("backup", backup := folder / "shop.zip")
        secrets["secret key"] = (folder / "secret-key").read_text()
        secrets |= {"API token": shop.tokens["shop"], "chat token": chat.token}
        secrets |= {"password": PASSWORD, "identity": shop.env["COUNTERHAND_IDENTITY_SECRET"]}
        counts, address = json.loads(shop.shell(COUNT)), shop.shell(ADDRESS_KEY)
    return SimpleNamespace(
        **{"backup": backup, "said": said, "secrets": secrets, "checkpoint": checkpoint},
        **{"chat": chat, "slip": slip, "counts": counts, "address": address},
    )


@pytest.fixture(scope="module")
def new(old, tmp_path_factory):
    with Restored(tmp_path_factory.mktemp("new"), store=old.backup) as shop:
        yield shop


def test_a_backup_holds_none_of_the_shop_s_secrets(old):
    held = contents(old.backup)
    assert "Ada Lane" in held
    assert [name for name, secret in old.secrets.items() if secret in held] == []


def test_a_backup_holds_neither_generated_secret(tmp_path):
    shop = Shop(tmp_path)
    shop.run("backup", tmp_path / "shop.zip")
    for name in ("secret-key", "identity-secret"):
        assert shop.secret(name) not in contents(tmp_path / "shop.zip")


def test_backup_and_restore_say_what_is_left_out_and_how_the_owner_gets_in(old, new):
    for said in (old.said, new.said):
        for words in ("secret key", "identity secret", "two-step seeds", "webhook", "password"):
            assert words in said
    assert "COUNTERHAND_BACKUP_PASSPHRASE" in old.said
    assert "Two-step sign-in is off for owner" in new.said
    assert str(new.folder / "identity-secret") in new.said
    assert json.loads(old.checkpoint.read_text())["public_key"] in new.said


def test_every_row_comes_back_but_the_secrets(old, new):
    fewer = {
        label: n - new.counts[label] for label, n in old.counts.items() if new.counts[label] < n
    }
    assert fewer == {
        "sessions.Session": 1,
        "otp_totp.TOTPDevice": 1,
        "otp_static.StaticDevice": 1,
        "otp_static.StaticToken": 10,
        "support.Mail": 1,
    }


def test_the_owner_signs_in_with_their_password_and_finds_a_new_webhook_secret(old, new):
    with client(new.url) as browser:
        browser.get("/admin/login/")
        form = {"username": "owner", "password": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert browser.post("/admin/login/", data=form).is_redirect
        [secret] = re.findall(
            r"whsec_[\w+/]{32}", browser.get("/admin/config/webhook/1/change/").text
        )
    assert secret != old.secrets["webhook"]


def test_only_the_new_identity_secret_signs_a_customer_in(old, new):
    def start(secret):
        body = {"identity": identity(secret=secret)}
        return client(new.url).post("/api/v1/conversations/", json=body).status_code

    assert (start(old.secrets["identity"]), start(new.secret("identity-secret"))) == (401, 201)


def test_tokens_and_return_slips_that_people_hold_go_on_working(old, new):
    chat = client(new.url, old.chat.token).get(f"/api/v1/conversations/{old.chat.id}/")
    assert "is set up" in chat.json()["messages"][-1]["text"]
    assert client(new.url).get(old.slip).status_code == 200
    assert client(new.url).get(old.slip.replace(":", ":x")).status_code == 404
    assert client(new.url, old.secrets["API token"]).get("/api/v1/store/orders/1001/").is_success


def test_an_erased_guest_stays_erased_and_an_address_keeps_its_limit(old, new):
    (store := new.folder / "store.json").write_text(json.dumps(store_data()))
    new.run("import_data", store)
    order = new.api("shop").get("/api/v1/store/orders/3001/").json()
    assert (order["email"], order["address"]) == ("", None)
    assert new.shell(ADDRESS_KEY) == old.address


def test_the_trail_verifies_and_goes_on_being_sealed_through_two_restores(old, new, tmp_path):
    def kept():
        return json.loads((new.folder / "audit-checkpoint.json").read_text())

    before = json.loads(old.checkpoint.read_text())
    wait_for(lambda: kept()["seal"] > before["seal"])
    assert kept()["public_key"] != before["public_key"]
    assert "is intact" in new.run("verify_audit", "--checkpoint", old.checkpoint)

    new.run("backup", again := tmp_path / "again.zip")
    third = Shop(tmp_path / "third")
    third.run("restore", again)
    for _ in range(2):  # the first seals the restore
        assert "is intact" in third.run("verify_audit", "--checkpoint", old.checkpoint)


def test_a_backup_that_lacks_the_server_s_key_says_so_and_restores_with_it(tmp_path):
    key = {"COUNTERHAND_SECRET_KEY": "the server's own secret key"}
    shop, restored = Shop(tmp_path / "old", **key), Shop(tmp_path / "new", **key)
    shop.run("export_checkpoint")
    done = run("backup", tmp_path / "shop.zip", env=Shop(shop.folder).env)
    assert "lacks the key that signs the audit trail" in done.stderr
    restored.run("restore", tmp_path / "shop.zip")
    assert "is intact" in restored.run("verify_audit")


# Fields whose names suggest a secret, and why a backup may hold each.
HARMLESS = {
    "only a hash is stored": [
        "auth.User.password",
        "axes.AccessLog.session_hash",
        "config.LastForm.digest",
        "config.Token.digest",
        "support.Code.digest",
        "support.Conversation.token_hash",
        "support.FurtherToken.digest",
    ],
    "it names or checks a record, and opens nothing": [
        "audit.Event.content_hash",
        "audit.Seal.digest",
        "escalations.StaffTask.key",
        "orders.CardHold.key",
        "orders.Operation.key",
        "orders.Payment.key",
        "orders.Product.digest",
        "orders.Refund.key",
        "orders.ShopifyWrite.key",
        "orders.Transfer.key",
        "support.Action.address_key",
    ],
}


def is_left_out(model, column):
    always = [each for each in SECRETS if model in each.models and not each.where]
    return any(column in each.columns or not each.columns for each in always)


def test_every_field_that_may_be_a_secret_is_left_out_or_known_to_be_harmless():
    suspects = {
        f"{model._meta.label}.{field.name}"
        for model in apps.get_models()
        if model._meta.app_label != "sessions"
        for field in model._meta.concrete_fields
        if isinstance(field, CharField | TextField | BinaryField)
        and re.search("secret|token|password|seed|hash|digest|key$", field.name)
        and not is_left_out(model, field.name)
    }
    assert suspects - {name for names in HARMLESS.values() for name in names} == set()
