"""What a customer sees behind a link that is old or broken."""

import re

import pytest
from django.test import Client

from orders.models import Return


@pytest.mark.parametrize(
    ("status", "told"), [("cancelled", "was cancelled"), ("received", "nothing more to send")]
)
def test_a_slip_says_what_has_become_of_its_return(chat, client, status, told):
    chat.say("I want to return the lamp, I changed my mind")
    link = re.search(r"/returns/\S+", chat.confirm())[0]
    assert "Put this slip in the parcel" in client.get(link).text
    Return.objects.update(status=status)
    page = client.get(link).text
    assert (told in page, "Put this slip" in page) == (True, False)


def test_an_error_sends_a_customer_to_the_chat_and_not_to_the_staffs_sign_in(db, client):
    stale = Client(enforce_csrf_checks=True).post("/chat/any/")
    for page in (client.get("/returns/cut-short/"), client.get("/chat/"), stale):
        assert ("open the chat on our site" in page.text, "/admin/" in page.text) == (True, False)
    assert "Staff sign-in" in client.get("/mistyped").text


def test_an_error_in_the_demo_leads_back_to_the_shop(db, client, settings):
    settings.DEMO = True
    assert '<a href="/">Browse the shop</a>' in client.get("/mistyped").text
