import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.core import mail
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from audit.models import Event
from audit.webhooks.models import Webhook
from escalations.staff.first_owner import owner_link
from escalations.staff.roles import ensure_account
from orders.models import Return, Shop, Variant
from support.channels.email.outbox import send_queued
from support.channels.email.unread import mail_unread
from support.models import Conversation, Policy
from tests.cast import Chat, api_for, stored_order


def signed_in(role):
    client = Client()
    owner = role == "owner"
    client.force_login(User.objects.create_superuser(role) if owner else ensure_account(role, role))
    return client


def page(model, name, *arguments):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{name}", args=arguments)


def act(client, model, action, key, **fields):
    data = {"action": action, "_selected_action": key, **fields}
    return client.post(f"/admin/orders/{model}/", data, follow=True)


@pytest.fixture
def busy_shop(chat):
    chat.say("<script>alert(1)</script>")
    chat.say("I want to return the lamp, I changed my mind")
    chat.confirm()
    chat.say("cancel order 1002")
    chat.confirm()
    api_for("shop")


def test_every_page_opens_for_the_owner_and_keeps_markup_as_text(busy_shop):
    owner = signed_in("owner")
    for model in admin.site._registry:
        row = model.objects.first()
        urls = [page(model, "changelist"), *([page(model, "change", row.pk)] if row else [])]
        for response in (owner.get(url, follow=True) for url in urls):
            assert response.status_code == 200, model
            assert b"<script>alert" not in response.content


def test_compliance_reads_the_trail_and_can_change_nothing(busy_shop):
    compliance = signed_in("compliance")
    assert b"Finished the action" in compliance.get(page(Event, "changelist")).content
    for model in admin.site._registry:
        row = model.objects.first()
        urls = [
            page(model, "add"),
            *(page(model, verb, row.pk) for verb in ("change", "delete") if row),
        ]
        assert [compliance.post(url, {"post": "yes"}).status_code for url in urls] == [403] * len(
            urls
        ), model
    act(compliance, "return", "receive", Return.objects.get().pk)
    assert Return.objects.get().status == "requested"


def test_not_even_the_owner_can_edit_the_trail(busy_shop):
    owner, event = signed_in("owner"), Event.objects.first()
    assert {
        owner.post(page(Event, verb, event.pk)).status_code for verb in ("change", "delete")
    } == {403}


def policy_form(**changes):
    names = [field.name for field in Policy._meta.fields if field.editable]
    saved = Policy.objects.values(*names)[0]
    return {name: value for name, value in saved.items() if value is not None} | changes


def test_saving_the_policy_makes_a_new_audited_version_that_the_agent_follows(chat):
    url, supervisor = page(Policy, "change", 2), signed_in("supervisor")
    assert signed_in("agent").post(url, policy_form(refund_per_order=90)).status_code == 403
    assert supervisor.post(url, policy_form(refund_per_order=90)).status_code == 302
    assert list(Policy.objects.values_list("id", "refund_per_order")[:2]) == [(3, 90), (2, 50)]
    assert Event.objects.filter(name="policy.changed").last().actor == "supervisor"
    assert supervisor.post(url, policy_form()).status_code == 302
    assert Policy.current().pk == 3
    assert "Refund $80.00" in chat.say("my throw arrived torn, I want a refund")


def test_a_return_is_refunded_when_staff_receive_it_and_only_once(chat, client):
    chat.say("I want to return the lamp, I changed my mind")
    slip = client.get(re.search(r"/returns/\S+", chat.confirm())[0])
    code = Return.objects.get().code
    assert (code.encode() in slip.content, b"image/svg+xml" in slip.content) == (True, True)
    assert client.get(f"/returns/{code}/").status_code == 404
    assert stored_order("1005").refunded == 0
    agent = signed_in("agent")
    act(agent, "return", "receive", code)
    assert b"already been received" in act(agent, "return", "receive", code).content
    assert (stored_order("1005").refunded, Variant.objects.get(sku="LAMP").stock) == (30, 2)
    assert "$30.00 has been refunded" in chat.state["messages"][-1]["text"]
    Conversation.objects.update(active_at=timezone.now() - timedelta(hours=1))
    mail_unread()
    send_queued()
    assert [code in each.body for each in mail.outbox] == [True]


def test_a_replacement_ships_after_receipt_and_inherits_what_was_paid(shop):
    chat, agent = Chat("c2"), signed_in("agent")
    chat.say("exchange the shirt in order 2002 for a large")
    assert "We'll charge $4.00" in chat.confirm()
    act(agent, "return", "receive", Return.objects.get().pk)
    act(agent, "order", "ship", "2002", carrier="DHL", tracking="JD01")
    assert "DHL JD01" in chat.say("where is order 2002")
    act(agent, "order", "deliver", "2002")
    assert "Refund $34.00" in chat.say("the shirt in order 2002 arrived torn, refund it")


def test_the_owner_link_works_once(db, client):
    link = owner_link()
    assert client.get(link).status_code == 200
    assert client.get(link.replace("owner", "other")).status_code == 404
    form = {"username": "pat", "password1": "a long one 9", "password2": "a long one 9"}
    assert "Set-up: " in client.post(link, form | {"email": "pat@shop.example"}, follow=True).text
    assert User.objects.get().email == "pat@shop.example"
    assert (User.objects.get().is_superuser, owner_link()) == (True, None)
    assert Client().post(link, form | {"username": "second"}).status_code == 404


def test_an_address_that_leads_nowhere_says_what_to_do(db, client):
    link = owner_link()
    signed_in("owner")
    assert "This link works once" in client.get(link).text
    assert 'href="/admin/"' in client.get("/").text
    assert "COUNTERHAND_URL" in client.get("/admin/", headers={"Host": "other.example"}).text
    assert client.get("/favicon.ico", follow=True)["Content-Type"].startswith("image/svg")


def test_one_form_adds_a_colleague_who_can_sign_in_and_work(shop):
    owner, agent = signed_in("owner"), Group.objects.get(name="agent")
    assert "Agent: works in the inbox" in owner.get(page(User, "add")).text
    form = {"username": "kim", "password1": "a long one 9", "password2": "a long one 9"}
    owner.post(page(User, "add"), form | {"groups": agent.pk})
    kim = Client()
    kim.post("/admin/login/", {"username": "kim", "password": "a long one 9"})
    assert kim.get("/admin/inbox/").status_code == 200


def test_the_policys_limits_name_the_shops_currency(shop):
    Shop.objects.update(currency="SEK")
    shown = signed_in("supervisor").get(page(Policy, "change", 2)).text
    assert "Refunds on one order (SEK)" in shown


def test_a_webhook_typed_without_a_scheme_is_sent_over_tls(db):
    signed_in("owner").post(page(Webhook, "add"), {"url": "erp.example/hook"})
    assert Webhook.objects.get().url == "https://erp.example/hook"
