"""No outside call outlasts its deadline, however slowly the other side answers."""

import os
import smtplib
import ssl
import subprocess
import sys
import threading
from socketserver import StreamRequestHandler
from types import SimpleNamespace

import pytest
import trustme
from django.core.mail import send_mail
from django.db import connection

from audit.webhooks import deliveries
from audit.webhooks.models import Delivery, Webhook
from config import environment
from config.tasks import send_webhooks
from escalations.models import Escalation
from orders.errors import Refusal
from orders.payments import client as stripe
from orders.port import get_store
from orders.stores.mcp import connection as mcp
from support import tasks
from support.models import Mail
from tests import mcp_servers
from tests.cast import Chat, api_for
from tests.dripping import Dripper
from tests.loopback import Loopback
from tests.servers import wait_for
from tests.shopify import server as shopify

SHORT = 0.5


@pytest.fixture(params=["headers", "body"])
def peer(request):
    with Dripper(request.param) as dripper:
        yield dripper


@pytest.fixture
def slow_claude(peer, settings, chat):
    chat.say("where is order 1003")  # which loads the reader, outside the time that is measured
    import anthropic  # noqa: F401

    settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "key", peer.url
    settings.MODEL_TIMEOUT = SHORT
    return peer


def test_a_turn_gives_up_on_claude_and_is_answered(slow_claude, chat):
    with slow_claude.hung_up_on():
        assert "delivered" in chat.say("where is order 1001")


def test_a_brief_gives_up_on_claude(slow_claude, chat):
    from escalations.tasks import write_briefs

    chat.say("Talk to a person")
    with slow_claude.hung_up_on():
        write_briefs(Escalation.objects.get().id)
    assert Escalation.objects.get().briefs == {}


@pytest.mark.parametrize("path", ["suggestion", "messages/1/translation", "translation"])
def test_staff_are_told_when_claude_takes_too_long(slow_claude, chat, path):
    staff = api_for("agent")
    with slow_claude.hung_up_on():
        answer = staff.post(
            f"/api/v1/inbox/conversations/{chat.id}/{path}/", {"text": "Hi"}, format="json"
        )
    assert answer.json()["code"] == "CLAUDE_UNAVAILABLE"


def test_a_call_to_stripe_ends_as_one_with_no_answer(peer, settings, monkeypatch):
    from stripe import APIConnectionError

    settings.STRIPE_KEY, settings.STRIPE_URL = "sk_test_1", peer.url
    monkeypatch.setattr(stripe, "TIMEOUT", SHORT)
    refunds = stripe.sdk().v1.refunds
    with peer.hung_up_on(), pytest.raises(APIConnectionError):
        refunds.retrieve("re_1")


def test_stripe_gets_no_longer_than_the_tool_that_calls_it(peer, settings, monkeypatch, db):
    from stripe import APIConnectionError

    settings.STRIPE_KEY, settings.STRIPE_URL = "sk_test_1", peer.url
    monkeypatch.setattr(stripe, "TIMEOUT", 60)
    refunds = stripe.sdk().v1.refunds
    with peer.hung_up_on(), get_store().deadline(SHORT), pytest.raises(APIConnectionError):
        refunds.retrieve("re_1")


def test_a_call_to_shopify_ends_as_a_fault(peer, db):
    peer.client_id, peer.secret = "id", "secret"
    with shopify.store_on(peer), peer.hung_up_on():
        store = get_store()
        with store.deadline(SHORT), pytest.raises(Refusal) as refused:
            store.find_customer("ada@example.com")
    assert refused.value.code == "STORE_UNAVAILABLE"


def test_a_call_to_an_mcp_server_ends_as_a_fault(peer, monkeypatch):
    import orders.stores.mcp.transport  # noqa: F401

    monkeypatch.setattr(mcp, "OPEN_SECONDS", 2)
    with mcp_servers.whole_store_on(SimpleNamespace(url=peer.url, token="")), peer.hung_up_on():
        store = get_store()
        with store.deadline(SHORT), pytest.raises(Refusal) as refused:
            store.get_customer("c1")
    assert refused.value.code == "STORE_UNAVAILABLE"


def test_a_webhook_is_given_up_on_and_kept_for_later(chat, monkeypatch):
    monkeypatch.setattr(deliveries, "TIMEOUT", SHORT)
    with Dripper("headers") as peer:
        Webhook.objects.create(url=peer.url)
        chat.post("person")
        with peer.hung_up_on():
            send_webhooks()
    delivery = Delivery.objects.get()
    assert (delivery.answer, delivery.due_at is not None) == ("TimeoutError", True)


@pytest.mark.parametrize("peer", ["headers"], indirect=True)
def test_the_encoders_download_ends_with_an_error(peer, tmp_path):
    code = """
from orders.search import download, encoder
download.SECONDS = 5
encoder.Encoder("shop/encoder")
"""
    env = {"HF_ENDPOINT": peer.url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
    peer.stamina = 25
    with peer.hung_up_on():
        done = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | env, capture_output=True
        )
    assert done.returncode == 1


@pytest.fixture
def mail_to(settings, monkeypatch):
    def set_up(server, user=""):
        monkeypatch.setenv("EMAIL_URL", f"smtp://{user}127.0.0.1:{server.server_port}")
        for name, value in environment.mail("EMAIL_URL").items():
            setattr(settings, name, value)
        settings.EMAIL_TIMEOUT = 1

    return set_up


class Postbox(StreamRequestHandler):
    """Speaks SMTP. `server.replies` holds, by command, what it says in place of yes."""

    def handle(self):
        replies = {b"EHLO": b"250-hi\r\n250-STARTTLS\r\n250 AUTH PLAIN", b"STAR": b"220 go"}
        replies |= {b"AUTH": b"235 in", b"DATA": b"354 go", b"QUIT": b"221 bye"}
        if self.server.tls_at_once:
            self.start_tls()
        self.wfile.write(b"220 hi\r\n")
        while line := self.rfile.readline():
            command = line[:4].upper()
            if reply := (replies | self.server.replies).get(command, b"250 ok"):
                self.wfile.write(reply + b"\r\n")
            if command == b"DATA":
                self.server.got.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"250 ok\r\n")
            elif command == b"STAR":
                self.start_tls()
            elif command == b"AUTH":
                self.server.logins.append(isinstance(self.request, ssl.SSLSocket))

    def start_tls(self):
        self.request = self.server.context.wrap_socket(self.request, server_side=True)
        self.setup()


@pytest.fixture
def postbox(mail_to):
    with Loopback(Postbox) as server:
        server.got, server.logins, server.replies, server.tls_at_once = [], [], {}, False
        mail_to(server, "shop:secret@")
        yield server


def test_a_mail_is_given_up_on_and_kept_for_later(db, mail_to):
    Mail.objects.create(to="ada@example.com", subject="Hello", body="Hi")
    with Dripper("greeting") as peer, peer.hung_up_on():
        mail_to(peer)
        tasks.send_mail()
    assert Mail.objects.get().tries == 1


def test_a_mail_that_was_taken_is_not_sent_again_when_the_goodbye_is_slow(db, postbox):
    postbox.replies = {b"QUIT": b""}
    Mail.objects.create(to="ada@example.com", subject="Hello", body="Your parcel: 包裹")
    tasks.send_mail()
    assert (["包裹".encode() in mail for mail in postbox.got], Mail.objects.count()) == ([True], 0)


@pytest.mark.parametrize("command", [b"AUTH", b"RCPT"])
def test_a_mail_servers_refusal_is_an_error_with_its_words(postbox, command):
    postbox.replies = {command: b"550 not here"}
    with pytest.raises(smtplib.SMTPException, match="not here"):
        send_mail("Hello", "Hi", None, ["ada@example.com"])


@pytest.mark.parametrize("how", ["SSL", "TLS"])
def test_a_password_goes_encrypted_and_only_to_a_trusted_server(
    postbox, settings, monkeypatch, tmp_path, how
):
    authority = trustme.CA()
    postbox.context, postbox.tls_at_once = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), how == "SSL"
    authority.issue_cert("127.0.0.1").configure_cert(postbox.context)
    setattr(settings, f"EMAIL_USE_{how}", True)
    settings.EMAIL_TIMEOUT = 10
    with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
        send_mail("Hello", "Hi", None, ["ada@example.com"])
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    send_mail("Hello", "Hi", None, ["ada@example.com"])
    assert (postbox.logins, len(postbox.got)) == ([True], 1)


def test_a_periodic_job_behind_a_slow_peer_holds_one_thread(committed_shop, monkeypatch):
    with Dripper("headers") as peer:
        Webhook.objects.create(url=peer.url)
        for customer in ("c1", "c2"):
            Chat(customer).post("person")
        first = threading.Thread(target=lambda: (send_webhooks(), connection.close()))
        first.start()
        wait_for(lambda: peer.calls)
        send_webhooks()
        calls = peer.calls
    first.join()
    assert calls == 1
