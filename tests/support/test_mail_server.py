"""A running Counterhand sends its mail through a real SMTP server, with TLS and a password."""

import re
import ssl
from email import message_from_bytes, policy
from uuid import uuid4

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.servers import Server, free_port, wait_for


class Mailbox:
    def __init__(self):
        self.envelopes = []

    async def handle_DATA(self, _server, _session, envelope):
        self.envelopes.append(envelope)
        return "250 OK"

    def next_for(self, address):
        [envelope] = wait_for(lambda: [e for e in self.envelopes if e.rcpt_tos == [address]], 90)
        assert envelope.mail_from == "help@shop.example"
        return message_from_bytes(envelope.content, policy=policy.default)


def check_password(_server, _session, _envelope, _mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"shop", b"p@ss"))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder, authority, mailbox = tmp_path_factory.mktemp("mail"), trustme.CA(), Mailbox()
    authority.cert_pem.write_to_path(trusted := tmp_path_factory.mktemp("tls") / "ca.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    strict = {"require_starttls": True, "auth_required": True, "authenticator": check_password}
    smtp = Controller(
        mailbox, "127.0.0.1", free_port(), ready_timeout=30, tls_context=tls, **strict
    )
    env = {
        "EMAIL_URL": f"smtp+tls://shop:p%40ss@127.0.0.1:{smtp.port}",
        "SSL_CERT_FILE": str(trusted),
        "COUNTERHAND_FROM_EMAIL": "help@shop.example",
    }
    smtp.start()
    try:
        with Server(folder, **env) as server:
            yield server, mailbox
    finally:
        smtp.stop()


def test_the_code_that_arrives_proves_who_a_guest_is(running):
    server, mailbox = running
    guest = server.chat(None)
    guest.say("where is order 1003")
    guest.say("ada@example.com")
    code = re.search(r"code is (\d+)", mailbox.next_for("ada@example.com").get_content())[1]
    assert "1Z1003" in guest.say(code)["messages"][-1]["text"]


def test_an_unread_reply_arrives_with_its_text_and_links_whole(running):
    server, mailbox = running
    lines = [
        "请看https://shop.example/products/羊毛围巾?a=1&b=2，然后填写",
        ".",
        "See <https://shop.example/wiki/Size_(EU)>",
        "很长" * 400,  # more bytes than SMTP allows in a line
    ]
    (chat := server.chat("c2")).say("I want a person")
    reply = {"client_id": str(uuid4()), "text": "\n".join(lines)}
    url = f"/api/v1/inbox/conversations/{chat.id}/messages/"
    server.api("supervisor").post(url, json=reply).raise_for_status()
    server.shell("""
from datetime import timedelta
from django.db.models import F
from support.models import Conversation
from support.tasks import send_mail
Conversation.objects.update(active_at=F("active_at") - timedelta(minutes=3))
send_mail()""")
    assert set(lines) <= set(mailbox.next_for("ben@example.com").get_content().splitlines())
