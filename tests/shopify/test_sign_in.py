"""The theme's snippet, run by a Liquid engine, and the identities that it signs."""

import io
import re
import time

import jwt
import pytest
from django.core.management import CommandError, call_command
from rest_framework.test import APIClient

from orders.shopify import theme
from support.models import CustomerContext
from tests.cast import HOME, Chat
from tests.shopify.storefront import render


@pytest.fixture
def snippet(shopify, settings):
    settings.PUBLIC_URL = "https://help.shop.example"
    call_command("shopify_snippet", stdout=(printed := io.StringIO()))
    return printed.getvalue()


def identity_in(snippet, customer="c1"):
    return re.search(r'data-identity="([^"]+)"', render(snippet, customer))[1]


def sign_in(identity):
    response = APIClient().post("/api/v1/conversations/", {"identity": identity}, format="json")
    return response.json().get("code", response.status_code)


def key_in(snippet):
    return re.search(r"hmac_sha256: '(\w+)'", snippet)[1]


def test_a_logged_in_customer_is_known_for_an_hour_but_not_freshly_proved(shopify, snippet):
    shopify.shop.add_customer("7381923", "Di Fox", "di@example.com", HOME)
    assert sign_in(identity_in(snippet, 7381923)) == 201
    context = CustomerContext.objects.get()
    assert (context.customer, context.verified, context.fresh) == ("7381923", True, False)
    assert context.expires_at.timestamp() == pytest.approx(time.time() + 3600, abs=120)


def test_a_page_shows_no_key_and_a_guests_no_identity(snippet, settings):
    assert settings.IDENTITY_SECRET not in snippet
    assert key_in(snippet) not in render(snippet, "c1")
    assert render(snippet) == '<script src="https://help.shop.example/widget.js" async></script>'


def test_an_identity_cannot_be_changed_to_another_customers(snippet):
    header, _claims, signature = identity_in(snippet, "c1").split(".")
    bens = identity_in(snippet, "c2").split(".")[1]
    for forged in (f"{header}.{bens}.{signature}", f"{header}.{bens}.", f"{header}.{bens}.zz"):
        assert sign_in(forged) == "IDENTITY_INVALID"


@pytest.mark.parametrize(
    ("seconds", "code"), [("-1", "IDENTITY_EXPIRED"), ("86400", "IDENTITY_INVALID")]
)
def test_an_identity_that_has_ended_or_lasts_too_long_is_refused(snippet, seconds, code):
    assert sign_in(identity_in(snippet.replace(str(theme.SECONDS), seconds, 1))) == code


def test_the_themes_key_cannot_give_fresh_proof(snippet):
    now = int(time.time())
    assert sign_in(identity_in(snippet.replace('{"sub"', f'{{"auth_time":{now},"sub"'))) == 201
    assert not CustomerContext.objects.get().fresh
    claims = {"sub": "c1", "exp": now + 60, "auth_time": now}
    token = jwt.encode(claims, jwt.Key.load(key_in(snippet), "HS256"), "HS256")
    assert sign_in(token) == "IDENTITY_INVALID"


def test_a_guest_proves_who_they_are_with_the_e_mailed_code(
    shopify, mailoutbox, django_capture_on_commit_callbacks
):
    chat = Chat(None)
    chat.say("where is order 1003?")
    with django_capture_on_commit_callbacks(execute=True):
        chat.say("ada@example.com")
    assert "1Z1003" in chat.say(re.search(r"\d{6}", mailoutbox[0].body)[0])


def test_the_set_up_page_points_to_the_command_and_shows_no_key(snippet, admin_client):
    page = admin_client.get("/admin/support/widgetsettings/", follow=True).text
    assert "counterhand shopify_snippet" in page
    assert key_in(snippet) not in page


def test_the_command_says_what_it_lacks():
    with pytest.raises(CommandError, match="SHOPIFY_SHOP"):
        call_command("shopify_snippet")
