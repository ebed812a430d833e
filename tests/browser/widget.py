"""The widget on a shop's page, and the site that serves that page."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.cast import identity
from tests.loopback import Loopback, QuietHandler
from tests.servers import Server, wait_for

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
PAGE = """<!doctype html><html lang="{lang}"><title>Shop</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style nonce="shop">
  body {{ text-transform: uppercase; letter-spacing: 3px }} div, textarea {{ display: none }}
</style>
<main><h1>A shop</h1><a href="/">Home</a></main>
<script src="{server}/widget.js" {attributes} async></script>"""


class ShopPage(QuietHandler):
    """The query's fields become the script's data attributes."""

    def do_GET(self):
        chat, fields = self.server.chat_url, dict(parse_qsl(urlsplit(self.path).query))
        lang = fields.pop("page_lang", "en")
        attributes = " ".join(f'data-{name}="{value}"' for name, value in fields.items())
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header(
            "Content-Security-Policy",
            f"default-src 'none'; style-src 'nonce-shop'; script-src {chat}; "
            f"connect-src {chat} {chat.replace('http', 'ws')}; require-trusted-types-for 'script'",
        )
        self.end_headers()
        self.wfile.write(PAGE.format(lang=lang, server=chat, attributes=attributes).encode())


class Site:
    def __init__(self, server, url):
        self.server, self.url, self.staff = server, url, server.api("supervisor")

    def visit(self, page, customer="c1", **data):
        signed_in = {"identity": identity(customer)} if customer else {}
        page.goto(f"{self.url}/?{urlencode(signed_in | data)}")
        return Widget(page, self)

    def code_for(self, address):
        """The code in the next e-mail to this address."""

        def mails():
            return [p for p in (self.server.folder / "mail").glob("*") if address in p.read_text()]

        path = wait_for(mails)[0]
        code = re.search(r"code is (\d+)", path.read_text())[1]
        path.unlink()
        return code


class Widget:
    def __init__(self, page, site):
        self.page, self.site = page, site
        self.panel, self.log = page.get_by_role("dialog"), page.get_by_role("log")
        self.box = page.get_by_role("textbox", name="Message")
        self.bubbles = self.log.locator(".bubble")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def open(self):
        self.button("Open chat").click()
        return self

    def say(self, text, until=None):
        self.box.fill(text)
        self.box.press("Enter")
        if until:
            self.shows(until)
        return self

    def shows(self, text):
        expect(self.panel).to_contain_text(text, use_inner_text=True)

    def ask_for_person(self):
        self.panel.locator(".bar").get_by_role("button").click()
        self.shows("in the queue")
        return self

    @property
    def stored(self):
        return self.page.evaluate("Object.values({...localStorage, ...sessionStorage}).join('')")

    @property
    def id(self):
        return re.search(r'"id":"([^"]+)"', self.stored)[1]

    def staff_write(self, text, conversation=None):
        url = f"/api/v1/inbox/conversations/{conversation or self.id}/messages/"
        self.site.staff.post(url, json={"client_id": str(uuid4()), "text": text}).raise_for_status()

    def staff_do(self, verb, **body):
        [case] = self.site.staff.get(f"/api/v1/escalations/?conversation={self.id}").json()[
            "results"
        ]
        self.site.staff.post(
            f"/api/v1/escalations/{case['id']}/{verb}/", json=body
        ).raise_for_status()


@contextmanager
def open_site(folder):
    with (
        Server(folder, EMAIL_URL=f"filemail:///{folder}/mail") as server,
        Loopback(ShopPage) as shop,
    ):
        shop.chat_url, url = server.url, f"http://localhost:{shop.server_port}"
        server.shell(f"""
from support.models import WidgetSettings
WidgetSettings(1, name="Fern & Oak", origins="{url}", privacy_url="{url}/privacy").save()""")
        yield Site(server, url)
        assert "Traceback" not in server.log.read_text()


def serious_faults(page):
    # To preload, axe would look for imported style sheets beside the page, where they are not.
    found = (
        Axe()
        .run(page, options={"resultTypes": ["violations"], "preload": False})
        .response["violations"]
    )
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], [node["target"] for node in fault["nodes"]]) for fault in serious]
