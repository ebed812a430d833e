import re
import subprocess
import sys
from pathlib import Path

import httpx2
from playwright.sync_api import expect

from tests.orders.exports import order, table

GUIDE = (Path(__file__).parents[2] / "docs/connecting.md").read_text()


def test_an_uploaded_export_is_previewed_and_imported_and_the_guide_signs_its_customer_in(
    server, staff_page, screenshot, tmp_path
):
    (export := tmp_path / "orders_export.csv").write_text(table(order(Email="Zoe@example.com")))
    page = staff_page(server, "supervisor")
    page.get_by_role("link", name="Imports").first.click()
    page.locator("a[href$='/upload/add/']").first.click()
    page.set_input_files("#file", export)
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.locator("#upload")).to_contain_text("2 × Stoneware Mug")
    screenshot(page, "import-preview")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#upload h2").first).to_have_text("Imported")

    sign = [sys.executable, "-c", re.search("```python(.*?)```", GUIDE, re.DOTALL)[1]]
    token = subprocess.check_output([*sign, "zoe@example.com"], env=server.env, text=True).strip()
    started = httpx2.post(f"{server.url}/api/v1/conversations/", json={"identity": token})
    assert started.status_code == 201
