"""Shopify's three privacy webhooks."""

import re
import tomllib
from datetime import timedelta
from uuid import UUID

import pytest
from django.utils import timezone

from audit.models import Event
from audit.privacy.erasure import erase_person
from audit.trail.events import SYSTEM
from escalations.models import StaffTask
from orders.stores.shopify.connection import API_VERSION
from support.conversations.changes import changing
from support.conversations.handoff import close
from support.models import Message
from support.privacy.people import find_person
from tests.cast import HOME, Chat, api_for
from tests.shopify.server import DOMAIN

DI = {"id": 7381923, "email": "di@example.com", "phone": None}


@pytest.fixture
def di(shopify):
    """She chatted once, and that conversation has closed."""
    shopify.shop.add_customer("7381923", "Di Fox", DI["email"], HOME)
    chat = Chat("7381923")
    chat.say("hello")
    with changing(UUID(chat.id)) as conversation:
        close(conversation)


@pytest.fixture
def deliver(shopify, client):
    def post(topic, secret=None, **payload):
        body, headers = shopify.webhook(topic, {"shop_domain": DOMAIN} | payload, secret)
        return client.post("/webhooks/shopify/", body, "application/json", headers=headers)

    return post


def taken():
    return Event.objects.filter(name="shopify.privacy_requested").count()


@pytest.mark.parametrize("customer", [DI, {"email": "DI@example.com"}], ids=["id", "address only"])
def test_a_redaction_opens_one_dated_task_which_erasing_closes(di, deliver, customer):
    assert [deliver("customers/redact", customer=customer).status_code for _ in range(2)] == [
        200
    ] * 2
    task = StaffTask.objects.get()
    assert (task.kind, task.due_on) == ("erase_data", timezone.localdate() + timedelta(days=28))
    assert Message.objects.exists()
    assert erase_person(person=find_person("7381923"), actor=SYSTEM) == []
    deliver("customers/redact", customer=customer)
    assert (Message.objects.count(), StaffTask.objects.filter(closed_at=None).count()) == (0, 0)


def test_a_guest_who_only_left_an_address_is_found_too(deliver, admin_client):
    guest = Chat(None)
    guest.say("where is my order?")
    guest.say(DI["email"])
    deliver("customers/redact", customer=DI)
    assert str(StaffTask.objects.get().conversation_id) == guest.id
    assert "?q=di%40example.com" in admin_client.get("/admin/privacy/").text


def test_a_data_request_opens_a_task_that_staff_can_finish(di, deliver):
    deliver("customers/data_request", customer=DI)
    task = StaffTask.objects.get(kind="send_data")
    assert (
        api_for("supervisor").post(f"/api/v1/tasks/{task.id}/finish/", format="json").status_code
        < 300
    )
    assert "a copy of your data" in Message.objects.latest("seq").text


def test_a_request_about_a_stranger_or_the_shop_is_only_recorded(deliver):
    assert deliver("customers/redact", customer=DI).status_code == 200
    assert deliver("shop/redact").status_code == 200
    assert (taken(), StaffTask.objects.count()) == (2, 0)


def test_a_request_that_is_unsigned_malformed_or_another_shops_opens_nothing(di, deliver):
    assert deliver("customers/redact", "another secret", customer=DI).status_code == 401
    assert deliver("customers/redact").json() == {"message": "customer: Field required"}
    deliver("customers/redact", customer=DI, shop_domain="other.myshopify.com")
    assert (taken(), StaffTask.objects.count()) == (0, 0)


def test_the_configuration_in_the_docs_delivers_all_three_topics(shopify, client, settings):
    guide = (settings.ROOT / "docs/shopify.md").read_text()
    webhooks = tomllib.loads(re.search(r"```toml(.*?)```", guide, re.S)[1])["webhooks"]
    [wanted] = webhooks["subscriptions"]
    for topic in wanted["compliance_topics"]:
        body, headers = shopify.webhook(topic, {"shop_domain": DOMAIN, "customer": DI})
        client.post(wanted["uri"], body, "application/json", headers=headers)
    assert (taken(), webhooks["api_version"]) == (3, API_VERSION)
