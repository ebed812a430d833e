"""An erasure beside a running web server and worker, judged by PostgreSQL's own dump."""

import subprocess

import pytest

from tests.compliance.marked import EMAIL, MARKER, marked_store
from tests.servers import POSTGRES, Server

pytestmark = pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL")


def dump(server):
    command = ["pg_dump", "--data-only", server.env["DATABASE_URL"]]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.lower()


def test_a_dump_holds_nothing_of_an_erased_customer_and_the_trail_verifies(tmp_path):
    store = marked_store()
    for order in store["orders"]:
        if order["status"] == "paid":  # an order that has yet to ship keeps its address
            order["status"] = "cancelled"
    with Server(tmp_path, store=store) as server:
        ada, ben = server.chat("c1"), server.chat("c2")
        ada.say(f"where is order 1003, {MARKER}")
        ben.say("hello, this is Ben")
        assert MARKER in dump(server)

        server.run("erase_customer", EMAIL)

        assert MARKER not in (left := dump(server))
        assert "this is ben" in left
        assert ada.http.get("").status_code in (401, 404)
        assert "1Z2003" in ben.say("where is order 2003")["messages"][-1]["text"]
        server.run("verify_audit")
