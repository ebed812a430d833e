"""No error is a bare page, and a form that is sent twice is carried out once."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from audit.webhooks.models import Webhook
from orders.models import Coupon
from support.models import Policy
from support.uploads.models import Upload
from tests.admin_pages import Page, sign_in
from tests.escalations.desk import at_once

POLICY = "/admin/support/policy/2/change/"


def explains(response, status, words):
    shown = response.text
    return (response.status_code, words in shown, 'href="/admin/"' in shown) == (status, True, True)


@pytest.mark.parametrize(
    ("role", "path", "status", "words"),
    [
        ("agent", "/admin/privacy/", 403, "Your role does not allow it"),
        ("agent", "/admin/auth/user/", 403, "Your role does not allow it"),
        ("agent", "/admin/nothing/", 404, "Go to the start page"),
        ("supervisor", "/admin/privacy/erase/", 405, "Nothing was done"),
        ("agent", "/admin/logout/", 405, "Nothing was done"),
        ("agent", "/admin/orders/order/?customer__phone=1", 400, "cannot be used"),
    ],
)
def test_a_refusal_says_why_and_where_to_go(shop, role, path, status, words):
    assert explains(sign_in(role).get(path), status, words)


@pytest.mark.parametrize(
    ("came_from", "back"),
    [
        (f"http://localhost{POLICY}?a=1", f"{POLICY}?a=1"),
        ("http://x//shop.example/", "/shop.example/"),
    ],
)
def test_a_form_from_before_signing_in_again_leads_back_to_its_page(shop, came_from, back):
    response = sign_in("supervisor").post(POLICY, headers={"Referer": came_from})
    assert explains(response, 403, "This form is out of date")
    assert f'href="{back}"' in response.text


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(RuntimeError, 500, "Something went wrong"), (OperationalError, 503, "database is busy")],
)
def test_a_fault_of_the_servers_gets_a_page(shop, monkeypatch, error, status, words):
    def fail(*_):
        raise error

    (browser := sign_in("supervisor")).raise_request_exception = False
    monkeypatch.setattr(Policy, "current", fail)
    assert explains(browser.get(POLICY), status, words)


def test_saving_the_policy_twice_makes_one_version_and_says_so_both_times(shop):
    page = Page(sign_in("supervisor"), POLICY)
    assert "version 3 is now in force" in page.send(refund_per_order=70).text
    assert "sent twice, and done once" in page.send(refund_per_order=70).text
    assert Policy.current().pk == 3


def test_the_same_form_twice_at_one_moment_adds_one_row(committed_shop):
    page = Page(sign_in("owner"), "/admin/config/webhook/add/")
    pages = at_once(*[lambda: page.send(url="https://erp.example/")] * 2)
    assert [each.path for each in pages] == ["/admin/config/webhook/"] * 2
    assert Webhook.objects.count() == 1


def test_a_repeat_of_adding_deleting_or_uploading_ends_where_the_first_did(shop):
    owner = sign_in("owner")
    for path, typed in [
        ("orders/coupon/add", lambda: {"code": "NEW5", "percent": 5}),
        ("orders/coupon/OLD5/delete", dict),
        ("uploads/upload/add", lambda: {"file": SimpleUploadedFile("a.md", b"# A\n\nText.")}),
    ]:
        page = Page(
            owner, f"/admin/{path}/", having="post" if "delete" in path else "csrfmiddlewaretoken"
        )
        first, second = page.send(**typed()), page.send(**typed())
        assert (second.path, "done once" in second.text) == (first.path, True)
    assert (Coupon.objects.count(), Upload.objects.count()) == (2, 1)


def test_a_change_that_is_undone_and_made_again_is_no_repeat(shop):
    page = Page(sign_in("owner"), "/admin/orders/coupon/OLD5/change/")
    for percent in (5, 6, 5):
        page.send(percent=percent, _seen=None)
        assert Coupon.objects.get(pk="OLD5").percent == percent


def test_a_step_that_was_refused_is_not_reported_as_done(shop):
    page = Page(sign_in("agent"), "/admin/orders/order/")
    for _ in range(2):
        text = page.send(action="deliver", _selected_action="1002").text
        assert ("Nothing in this order is on its way" in text, "done once" in text) == (True, False)
