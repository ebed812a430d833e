from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone

from audit.admin.edits import Audited
from audit.admin.read_only import ReadOnly
from audit.models import Event
from audit.trail.descriptions import describe
from audit.trail.events import personal_part
from escalations.staff.roles import ensure_account
from orders.models import Variant
from tests.compliance.marked import tables_with
from tests.escalations.desk import Staff, events, waiting

# These save through a service, which records the change in words of its own.
THROUGH_SERVICES = {"Policy", "Hours", "WidgetSettings", "BadCase"}


@pytest.fixture
def owner(shop):
    (browser := Client()).force_login(User.objects.create_superuser("olga"))
    return browser


def last(name):
    event = Event.objects.filter(name=name).latest("id")
    assert event.actor == "olga"
    return event


def test_no_admin_page_saves_unrecorded():
    pages = admin.site._registry.items()
    plain = {model.__name__ for model, page in pages if not isinstance(page, ReadOnly | Audited)}
    assert plain == THROUGH_SERVICES


def test_adding_changing_and_deleting_are_recorded_with_the_values(owner):
    coupon = {"code": "SPRING", "percent": 5, "amount": 0, "minimum": 0}
    owner.post("/admin/orders/coupon/add/", coupon)
    owner.post("/admin/orders/coupon/SPRING/change/", coupon | {"percent": 90})
    both = {"action": "delete_selected", "_selected_action": ["SPRING", "OLD5"], "post": "yes"}
    owner.post("/admin/orders/coupon/", both)
    assert describe(last("admin.added")) == "Added: coupon “SPRING”"
    assert personal_part(last("admin.changed"))["changes"] == {"percent": {"from": "5", "to": "90"}}
    deleted = Event.objects.filter(name="admin.deleted")
    assert {event.data["key"] for event in deleted} == {"SPRING", "OLD5"}


def test_a_price_that_is_changed_in_a_product_s_rows_is_recorded(owner):
    row = {"sku": "LAMP", "product": "desk-lamp", "price": "3.00", "stock": 1}
    form = {f"variants-0-{name}": value for name, value in row.items()}
    form |= {"variants-TOTAL_FORMS": 1, "variants-INITIAL_FORMS": 1}
    owner.post("/admin/orders/product/desk-lamp/change/", form | {"title": "Desk Lamp"})
    assert Variant.objects.get(pk="LAMP").price == 3
    changes = personal_part(last("admin.changed"))["changes"]
    assert changes["LAMP"] == {"price": {"from": "30.00", "to": "3.00"}}


def test_roles_and_passwords_are_recorded_and_no_password_is(owner):
    sam, secret = ensure_account("sam", "agent"), "zqsecret horse"
    form = {"username": "sam", "is_active": "on", "is_staff": "on"}
    role = {"groups": Group.objects.get(name="supervisor").pk}
    owner.post(f"/admin/auth/user/{sam.pk}/change/", form | role)
    assert describe(last("account.role_changed")) == "Changed a role: sam (supervisor)"
    passwords = {"password1": secret, "password2": secret, "usable_password": "true"}
    owner.post(f"/admin/auth/user/{sam.pk}/password/", passwords)
    assert last("account.password_set").data["summary"] == "sam"
    owner.post("/admin/auth/user/add/", passwords | role | {"username": "kim"})
    assert last("account.created").data["summary"] == "kim (supervisor)"
    assert not tables_with("zqsecret")


def test_opening_a_conversation_is_recorded_once_a_sitting(shop, monkeypatch):
    chat, sam, kim = waiting(), Staff("agent", "sam"), Staff("agent", "kim")
    for staff in (sam, sam, kim):
        page = staff.sees(chat)
    assert "Opened the conversation" not in page
    later = timezone.now() + timedelta(minutes=31)
    monkeypatch.setattr(timezone, "now", lambda: later)
    sam.sees(chat)
    assert [event.actor for event in events(chat, "conversation.viewed")] == ["sam", "kim", "sam"]
