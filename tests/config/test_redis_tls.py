"""With rediss://, every client checks the certificate and the host's name, against a real Redis."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
import redis
import trustme

from tests.faults.chaos.services import Redis
from tests.servers import Server, environment, run

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")

TRY_EACH_CLIENT = """
import json
from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.core.cache import caches
from config.celery import app

def consume():
    with app.connection_for_read() as broker:
        broker.ensure_connection(max_retries=0)

def outcome(use):
    try:
        use()
    except Exception as error:
        return str(error)
    return "connected"

clients = {
    "producer": lambda: app.send_task("audit.seal", retry=False),
    "consumer": consume,
    "channel layer": lambda: async_to_sync(get_channel_layer().group_send)("a", {"type": "b"}),
    "cache": lambda: caches["pulse"].get("worker"),
}
print(json.dumps({name: outcome(use) for name, use in clients.items()}))
"""


class TlsRedis(Redis):
    def __init__(self, folder, host):
        super().__init__(folder)
        authority = trustme.CA()
        self.authority, self.pem = self.folder / "authority.pem", self.folder / "server.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(self.pem)

    @property
    def url(self):
        return f"rediss://127.0.0.1:{self.port}/0"

    def command(self):
        tls = ["--tls-cert-file", self.pem, "--tls-key-file", self.pem, "--tls-auth-clients", "no"]
        return [*super().command(), "--port", "0", "--tls-port", str(self.port), *tls]

    def answers(self):
        try:
            with redis.from_url(self.url, ssl_cert_reqs="none") as client:
                return client.ping()
        except redis.ConnectionError:
            return False


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with (
        TlsRedis(tmp_path_factory.mktemp("right"), "127.0.0.1") as right,
        TlsRedis(tmp_path_factory.mktemp("misnamed"), "redis.shop.example") as misnamed,
    ):
        yield SimpleNamespace(right=right, misnamed=misnamed)


def outcomes(folder, url, **env):
    env = environment(folder, REDIS_URL=url, **env)
    return json.loads(run("shell", "-v0", "--command", TRY_EACH_CLIENT, env=env).stdout)


def test_no_client_talks_to_a_server_whose_certificate_nobody_vouches_for(servers, tmp_path):
    for name, outcome in outcomes(tmp_path, servers.right.url).items():
        assert "certificate verify failed" in outcome, name


@pytest.mark.parametrize("trusted", ["by the system", "in the URL"])
def test_no_client_talks_to_a_server_with_another_host_s_certificate(servers, tmp_path, trusted):
    server = servers.misnamed
    if trusted == "by the system":
        found = outcomes(tmp_path, server.url, SSL_CERT_FILE=str(server.authority))
    else:
        found = outcomes(tmp_path, f"{server.url}?ssl_ca_certs={server.authority}")
    for name, outcome in found.items():
        assert "mismatch" in outcome, name


@pytest.mark.parametrize("options", ["", "?ssl_cert_reqs=CERT_REQUIRED"])
def test_every_client_talks_to_the_right_server(servers, tmp_path, options):
    server = servers.right
    found = outcomes(tmp_path, server.url + options, SSL_CERT_FILE=str(server.authority))
    assert set(found.values()) == {"connected"}


def test_a_shop_answers_through_a_redis_with_an_authority_of_its_own(servers, tmp_path):
    shop = Server(tmp_path, REDIS_URL=f"{servers.right.url}?ssl_ca_certs={servers.right.authority}")
    shop.database = None  # so that it keeps this Redis
    with shop:
        assert shop.chat().say("cancel order 1002")["proposal"]


def test_doctor_names_a_bad_certificate_and_a_check_that_was_turned_off(servers, tmp_path):
    def broker(url):
        said = run("doctor", env=environment(tmp_path, REDIS_URL=url), check=False).stdout
        return "\n".join(line for line in said.splitlines() if " broker " in line)

    assert re.match("FAIL.*certificate verify failed", broker(servers.right.url))
    assert "turns off a check" in broker(f"{servers.right.url}?ssl_cert_reqs=none")
