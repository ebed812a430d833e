"""Erase, pressed twice or by two people, ends on the Privacy page."""

import pytest

from audit.models import Event
from tests.admin_pages import Page, sign_in

ERASE = "/admin/privacy/erase/"


def look_up(name):
    return Page(sign_in("supervisor", name), "/admin/privacy/?q=cy@example.com", having="q")


def erase(page, path=ERASE):
    token = page.response.context["csrf_token"]
    return page.send(path, q="cy@example.com", sure="on", csrfmiddlewaretoken=str(token))


def test_a_double_click_on_erase_erases_once(shop):
    page = look_up("sue")
    assert "has been erased" in erase(page).text
    again = erase(page)
    assert (again.response.status_code, again.path) == (200, "/admin/privacy/")
    assert Event.objects.filter(name="customer.erased").count() == 1


@pytest.mark.parametrize("path", [ERASE, "/admin/privacy/export/"])
def test_whoever_comes_after_a_colleagues_erasure_is_told(shop, path):
    first, second = look_up("sue"), look_up("sam")
    erase(first)
    late = erase(second, path)
    assert (late.path, "After an erasure" in late.text) == ("/admin/privacy/", True)
