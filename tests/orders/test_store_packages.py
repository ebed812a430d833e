"""A fourth store is one folder, tests/orders/kiosk/, and one line."""

import os
from pathlib import Path

import pytest

from config import cli
from orders.stores import PACKAGES
from tests.escalations.sockets import sign_in
from tests.servers import Server, client, wait_for

THE_LINE = 'PACKAGES.insert(0, "tests.orders.kiosk")'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiosk")
    # Python runs this file as each process starts, which stands in for editing the list.
    (folder / "sitecustomize.py").write_text(f"from orders.stores import PACKAGES\n{THE_LINE}")
    path = os.pathsep.join([str(folder), str(Path(__file__).parents[2])])
    with Server(folder, PYTHONPATH=path, KIOSK_NAME="Corner") as server:
        yield server


def test_its_job_fills_its_table_and_its_url_answers(server):
    with client(server.url) as http:
        assert wait_for(lambda: http.get("/kiosk/").json()["counts"]) > 0


def test_doctor_runs_its_check_with_its_setting(server):
    assert "ok store The kiosk Corner is open." in " ".join(server.run("doctor").split())


def test_the_widgets_page_shows_its_snippet(server):
    page = sign_in(server, "owner").get("/admin/support/widgetsettings/", follow_redirects=True)
    assert f"kiosk.load({server.url}/widget.js)" in page.text
    assert "Type this into the till." in page.text


def test_simulate_is_cut_off_from_every_store(monkeypatch):
    chosen = {"KIOSK_NAME": "Corner", "SHOPIFY_SHOP": "shop", "COUNTERHAND_MCP_CRM_URL": "crm"}
    monkeypatch.setattr(os, "environ", os.environ | chosen)
    monkeypatch.setattr("orders.stores.declaration.PACKAGES", ["tests.orders.kiosk", *PACKAGES])
    monkeypatch.setattr(cli, "_execute", lambda: None)
    cli._run_apart("simulate", "scratch")
    assert chosen.keys() & os.environ.keys() == set()
