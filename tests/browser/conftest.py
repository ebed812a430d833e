import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import NO_CONNECTION, PASSWORD, Server

FEATURES_OFF = [
    # Every context would load two pages for its address bar, and start a renderer to spare.
    *["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"],
    # This list replaces Playwright's. These of its entries keep the browser steady and off the network.
    *["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"],
    *["AvoidCorsURLLoaderRestartOnRedirect", "AimEnabled", "HttpsUpgrades", "LensOverlay"],
    *["MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"],
]
QUIET = [
    *["--disable-quic", "--disable-background-networking", "--disable-component-update"],
    "--disable-gpu",  # or it is emulated
    f"--disable-features={','.join(FEATURES_OFF)}",
]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    """Per file, because Playwright's event loop must be gone before other tests use the ORM."""
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def browser_errors(request):
    """Collects what browsers complain of, and fails the test on any that it did not name.

    A test names the errors that it causes on purpose, as regular expressions:
    `@pytest.mark.browser_errors("status of 404")`.
    """
    errors = []
    Server.finished.clear()
    yield errors
    named = [each for mark in request.node.iter_markers("browser_errors") for each in mark.args]
    # A page goes on calling a server that the test has finished with.
    named += [f"(?=.*{re.escape(address)}).*({NO_CONNECTION})" for address in Server.finished]
    unexpected = [error for error in errors if not any(re.search(each, error) for each in named)]
    assert not unexpected, "\n".join(["The browser reported errors:", *dict.fromkeys(unexpected)])


@pytest.fixture
def new_page(browser, browser_errors):
    """Each page is another person, in a browser context of their own.

    A console error or an uncaught exception, in any of their tabs, fails the test.
    """
    contexts = []

    def note_line(line):
        if line.type == "error" or "Content Security Policy" in line.text:
            browser_errors.append(f"{line.text} at {line.location['url']}")

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        contexts.append(context)
        context.on("console", note_line)
        context.on("weberror", lambda thrown: browser_errors.append(f"Uncaught {thrown.error}"))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def staff_page(new_page):
    """Each account signs in once to a server, and its later pages bring that session along."""

    def sign_in(server, name, password=PASSWORD, **options):
        page = new_page(**options)
        page.context.add_cookies(server.cookies.get(name, []))
        page.goto(f"{server.url}/admin/")
        if "/login/" in page.url:
            page.locator("[name=username]").fill(name)
            page.locator("[name=password]").fill(password)
            page.locator("[name=password]").press("Enter")
            page.wait_for_url(lambda url: "/login/" not in url)
            server.cookies[name] = page.context.cookies()
        return page

    return sign_in


@pytest.fixture
def screenshot():
    """Saves a picture when COUNTERHAND_TEST_SCREENSHOTS names a folder."""

    def take(page, name):
        if folder := os.environ.get("COUNTERHAND_TEST_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}.png", animations="disabled")

    return take
