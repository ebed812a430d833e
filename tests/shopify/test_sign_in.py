"""The app proxy's requests, and the identities that they are given."""

import html
import re
import time

import pytest
from rest_framework.test import APIClient

from support.identity.code_mail import mail_codes
from support.models import CustomerContext
from tests.cast import HOME, Chat
from tests.shopify.server import PROXY_PATH


def test_a_logged_in_customer_is_known_for_an_hour_but_not_freshly_proved(shopify, client):
    shopify.shop.add_customer("7381923", "Di Fox", "di@example.com", HOME)
    answer = client.get(shopify.proxy(7381923))
    assert "no-store" in answer["Cache-Control"]
    assert "Access-Control-Allow-Origin" not in answer
    APIClient().post("/api/v1/conversations/", answer.json(), format="json")
    context = CustomerContext.objects.get()
    assert (context.customer, context.verified, context.fresh) == ("7381923", True, False)
    assert context.expires_at.timestamp() == pytest.approx(time.time() + 3600, abs=120)


def test_a_visitor_who_is_not_logged_in_gets_no_identity(shopify, client):
    assert client.get(shopify.proxy()).json() == {"identity": None}


def test_the_example_in_shopifys_documentation_is_accepted(client, settings, monkeypatch):
    settings.SHOPIFY_SHOP, settings.SHOPIFY_CLIENT_SECRET = "shop-name.myshopify.com", "hush"
    monkeypatch.setattr("orders.stores.shopify.signin.CLOCK_SKEW", time.time())
    query = {
        "extra": [1, 2],
        "shop": settings.SHOPIFY_SHOP,
        "logged_in_customer_id": 1,
        "path_prefix": "/apps/awesome_reviews",
        "timestamp": 1317327555,
        "signature": "4c68c8624d737112c91818c11017d24d334b524cb5c2b8ba08daa056f7395ddb",
    }
    assert client.get(PROXY_PATH, query).json()["identity"]


BAD_REQUESTS = {
    "unsigned": (lambda s: f"{PROXY_PATH}?logged_in_customer_id=c2", "signature"),
    "changed": (lambda s: s.proxy("c1").replace("=c1", "=c2"), "signature"),
    "garbled": (lambda s: s.proxy("c1") + "%C3%A9", "signature"),
    "two customers": (lambda s: s.proxy("", [("logged_in_customer_id", "c2")]), "one customer"),
    "another shop": (lambda s: s.proxy("c1", shop="other.myshopify.com"), "another shop"),
    "old": (lambda s: s.proxy("c1", timestamp=int(time.time()) - 120), "too old"),
    "no time": (lambda s: s.proxy("c1", timestamp="nan"), "too old"),
}


@pytest.mark.parametrize("kind", BAD_REQUESTS)
def test_a_request_that_shopify_does_not_vouch_for_gets_no_identity(shopify, client, kind):
    address, cause = BAD_REQUESTS[kind]
    answer = client.get(address(shopify))
    assert (answer.status_code, list(answer.json())) == (401, ["message"])
    assert cause in answer.json()["message"]


def test_without_a_secret_nothing_counts_as_signed(shopify, client, settings):
    settings.SHOPIFY_CLIENT_SECRET = shopify.secret = ""
    assert client.get(shopify.proxy("c1")).status_code == 404


def test_a_guest_proves_who_they_are_with_the_e_mailed_code(shopify, mailoutbox):
    chat = Chat(None)
    chat.say("where is order 1003?")
    chat.say("ada@example.com")
    mail_codes()
    assert "1Z1003" in chat.say(re.search(r"\d{6}", mailoutbox[0].body)[0])


def test_the_set_up_page_shows_the_themes_snippet(shopify, admin_client, settings):
    settings.PUBLIC_URL = "https://help.localhost"  # any other host would need two-step sign-in
    page = html.unescape(admin_client.get("/admin/support/widgetsettings/", follow=True).text)
    assert 'src="https://help.localhost/widget.js" data-await-identity' in page
