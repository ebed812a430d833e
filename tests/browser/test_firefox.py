"""The widget in Firefox, driven over Marionette, on the same strict page as in Chromium."""

import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.browser.widget import open_site
from tests.cast import identity
from tests.servers import free_port, wait_for

ROOT = "document.querySelector('counterhand-chat')?.shadowRoot"
ERRORS = """return Services.console.getMessageArray()
    .filter(line => line instanceof Ci.nsIScriptError && !line.flags)
    .filter(line => line.sourceName.startsWith("http") && !line.errorMessage.includes("favicon"))
    .map(line => line.message)"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        script = f"return {ROOT}?.querySelector(arguments[0])"
        return wait_for(lambda: self.driver.execute_script(script, [selector]))

    def say(self, text, until):
        self.find("textarea").send_keys(text + Keys.ENTER)
        self.shows(until)

    def shows(self, text):
        wait_for(lambda: text in self.find(".panel").get_property("innerText"))


@pytest.fixture
def firefox(tmp_path_factory, browser_errors):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    profile, port = tmp_path_factory.mktemp("firefox"), free_port()
    (profile / "user.js").write_text(
        f'user_pref("marionette.port", {port});\n'
        'user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");\n'
    )
    options = ["--headless", "--marionette", "--remote-allow-system-access", "--no-remote"]
    with subprocess.Popen([path, *options, "--profile", profile]) as process:
        try:
            driver = Marionette(port=port)
            driver.start_session({"strictFileInteractability": False}, timeout=120)
            yield Firefox(driver)
            with driver.using_context("chrome"):
                browser_errors += driver.execute_script(ERRORS)
            driver.delete_session()
        finally:
            process.terminate()


@pytest.fixture
def site(firefox, tmp_path):
    with open_site(tmp_path) as opened:
        yield opened


@pytest.mark.browser_errors("ws://.*/ws/conversations/")  # Firefox reports a reload's cut socket
def test_a_customer_confirms_a_card_sends_a_photo_hears_from_staff_and_signs_out(firefox, site):
    firefox.driver.navigate(f"{site.url}/?{urlencode({'identity': identity('c1')})}")
    firefox.find(".launcher").click()
    firefox.say("cancel order 1002", until="No thanks")
    assert firefox.find(".panel").rect["width"] == 400
    firefox.find(".decision .primary").click()
    firefox.shows("Order 1002 is cancelled")

    firefox.find("textarea").send_keys("I want a")
    firefox.driver.refresh()
    firefox.shows("Order 1002 is cancelled")
    assert firefox.find("textarea").get_property("value") == "I want a"
    firefox.say(" person", until="in the queue")

    photo = Path(__file__).parents[1] / "support" / "photo.heic"
    firefox.find("input[type=file]").send_keys(str(photo))
    firefox.find(".photo canvas")
    [case] = site.staff.get("/api/v1/escalations/").json()["results"]
    reply = {"client_id": str(uuid4()), "text": "See (https://shop.example/größe)."}
    url = f"/api/v1/inbox/conversations/{case['conversation']}/messages/"
    site.staff.post(url, json=reply).raise_for_status()
    assert firefox.find(".staff a").text == "https://shop.example/größe"

    firefox.driver.navigate(site.url)
    firefox.find(".launcher").click()
    firefox.shows("Track an order")
    assert "1002" not in firefox.find(".panel").get_property("innerText")
