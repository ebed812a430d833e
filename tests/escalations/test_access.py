"""Every role against every endpoint. The endpoints are read from the URL table."""

import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import EndpointEnumerator, SchemaGenerator
from rest_framework.test import APIClient

from audit.models import Event
from escalations import urls
from escalations.models import StaffTask
from tests.escalations.desk import Staff, case_of, over_the_limit, waiting

ENDPOINTS = sorted(
    (method, path)
    for path, _regex, method, _view in EndpointEnumerator(urls.urlpatterns).get_api_endpoints()
    if not path.startswith("/api/v1/conversations/")  # the customer's own
)


@pytest.fixture
def ask(shop):
    """Sends one client's request to every endpoint, with real ids and an empty body."""
    chat = over_the_limit()
    task = StaffTask.objects.create(conversation_id=chat.id, kind="find_parcel", key="k")

    def statuses(client, method):
        found = {}
        for path in (path for verb, path in ENDPOINTS if verb == method):
            row = task if "/tasks/" in path else case_of(chat)
            url = path.format(id=row.id, conversation_id=chat.id, seq=1)
            found[path] = client.generic(method, url, "{}", "application/json").status_code
        return found

    statuses.chat = chat
    return statuses


@pytest.mark.parametrize("role", ["agent", "supervisor"])
def test_those_who_work_in_the_inbox_are_let_in_everywhere(ask, role):
    api = Staff(role).api
    assert set(ask(api, "GET").values()) == {200}
    assert set(ask(api, "POST").values()) == {200, 400, 409}


def test_compliance_reads_everything_and_changes_nothing(ask):
    api = Staff("compliance").api
    before = Event.objects.count()
    assert set(ask(api, "GET").values()) == {200}
    assert set(ask(api, "POST").values()) == {403}
    assert Event.objects.exclude(name="conversation.viewed").count() == before


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_the_shop_a_customer_a_stranger_and_a_disabled_account_get_nothing(ask, method):
    disabled = Staff("supervisor")
    User.objects.update(is_active=False)
    assert set(ask(Staff("shop").api, method).values()) == {403}
    for client in [ask.chat.api, APIClient(), disabled.api]:
        assert set(ask(client, method).values()) == {401}


def test_a_staff_session_cannot_be_used_without_the_pages_csrf_token(ask, agent):
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(agent.user)
    assert set(ask(forged, "POST").values()) == {403}


def test_the_pages_need_a_staff_account_with_the_permission(shop, client):
    chat = waiting()
    pages = [f"/admin/inbox/{path}" for path in ["", "queue/", f"{chat.id}/", f"{chat.id}/assign/"]]
    for outsider in [client, Staff("shop").browser]:
        assert all("/admin/login/" in outsider.get(page).url for page in pages)
    client.force_login(User.objects.create_user("no-role", is_staff=True))
    assert {client.get(page).status_code for page in pages} == {403}
    assert client.get("/admin/").status_code == 200


def test_compliance_is_shown_the_case_and_no_way_to_act_on_it(agent):
    chat, compliance = over_the_limit(), Staff("compliance")
    assert "Refund $80.00 on order 1004" in compliance.sees(chat)
    assert "formaction" in agent.sees(chat)
    assert "formaction" not in compliance.sees(chat)
    assert "<textarea" not in compliance.browser.get("/admin/inbox/").text


@pytest.mark.parametrize(
    ("role", "page"),
    [
        ("agent", "/admin/inbox/"),
        ("supervisor", "/admin/dashboard/"),
        ("compliance", "/admin/audit/event/"),
    ],
)
def test_signing_in_leads_to_the_page_that_the_role_came_for(shop, role, page):
    assert Staff(role).browser.get("/admin/").url == page


def test_ids_that_do_not_exist_or_are_malformed_get_a_clear_error(agent):
    assert agent.api.post(f"/api/v1/escalations/{10**30}/claim/").status_code == 404
    assert agent.api.post(f"/api/v1/inbox/conversations/{uuid4()}/take-over/").status_code == 404
    malformed = agent.api.get("/api/v1/escalations/?conversation=7")
    assert (malformed.status_code, malformed.json()["message"][:13]) == (400, "conversation:")


def test_every_endpoint_is_in_the_schema_without_a_warning(db):
    GENERATOR_STATS.reset()
    paths = SchemaGenerator(patterns=urls.urlpatterns).get_schema(public=True)["paths"]
    assert not GENERATOR_STATS
    assert all(method.lower() in paths[path] for method, path in ENDPOINTS)


def test_the_manual_lists_every_endpoint(settings):
    manual = (settings.ROOT / "docs" / "inbox.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`(GET|POST) (\S+?)[`?]", manual))
    named = {(method, re.sub(r"\{\w*id\}", "ID", path)) for method, path in ENDPOINTS}
    assert {(m, p.removeprefix("/api/v1/").replace("{seq}", "SEQ")) for m, p in named} <= listed
