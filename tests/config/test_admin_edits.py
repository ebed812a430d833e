"""What the admin's forms save and refuse, also when two people have one open."""

import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import connection

from audit.models import Event
from audit.trail.events import SYSTEM
from audit.webhooks.models import Webhook
from escalations.models import Hours, SavedReply
from orders.models import Coupon, Product, Shop, Variant
from support.models import Article, Policy, WidgetSettings
from support.policy.versions import change_policy
from tests.admin_pages import Page, sign_in
from tests.escalations.desk import at_once

POLICY = "/admin/support/policy/2/change/"
CLASH = "Someone else changed this"


@pytest.fixture
def owners(shop):
    return sign_in("owner", "pat"), sign_in("owner", "sam")


# A row, a field with two new values, and another field with one.
EDITS = {
    "policy": (Policy.current, "return_window_days", 45, 60, "proposal_minutes", 20),
    "article": (Article.objects.first, "body", "Ours.", "Theirs.", "title", "Post"),
    "coupon": (lambda: Coupon.objects.get(pk="OLD5"), "percent", 15, 20, "minimum", 9),
    "product": (Product.objects.first, "title", "Cup", "Beaker", "category", "Home"),
    "checkout": (Shop.load, "shipping", 6, 7, "return_address", "1 Dock Rd"),
    "widget": (WidgetSettings.load, "name", "Ann", "Bob", "greeting", "Hello"),
    "hours": (Hours.load, "urgent_minutes", 2, 3, "normal_minutes", 90),
    "reply": (SavedReply.objects.first, "text", "Ours.", "Theirs.", "title", "Bye"),
    "staff": (lambda: User.objects.get(username="sam"), "first_name", "A", "B", "last_name", "C"),
}


def two_pages(owners, load):
    SavedReply.objects.create(title="Hi", text="Hello\nthere")
    row = load()
    path = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
    return [Page(browser, path) for browser in owners]


@pytest.mark.parametrize("kind", EDITS)
def test_two_people_who_change_different_fields_both_keep_their_change(owners, kind):
    load, field, value, _other_value, second_field, second_value = EDITS[kind]
    first, second = two_pages(owners, load)
    first.send(**{field: value})
    assert "That change is kept" in second.send(**{second_field: second_value}).text
    assert (getattr(load(), field), getattr(load(), second_field)) == (value, second_value)


@pytest.mark.parametrize("kind", EDITS)
def test_whoever_changes_a_field_second_is_told_and_keeps_what_they_typed(owners, kind):
    load, field, theirs, mine, second_field, second_value = EDITS[kind]
    first, second = two_pages(owners, load)
    first.send(**{field: theirs})
    back = second.send(**{field: mine, second_field: second_value})
    assert re.search(f"{CLASH}.* {theirs}", back.text)
    assert (getattr(load(), field), back.values[field]) == (theirs, str(mine))
    back.send()
    assert (getattr(load(), field), getattr(load(), second_field)) == (mine, second_value)


@pytest.mark.parametrize("kind", EDITS)
def test_saving_a_page_untouched_changes_nothing(owners, kind):
    page, _second = two_pages(owners, EDITS[kind][0])
    events = Event.objects.count()
    assert page.send().response.redirect_chain
    assert Event.objects.count() == events


def test_every_form_that_edits_a_row_guards_against_a_colleagues_edit(owners):
    request = owners[0].get("/admin/support/policy/").wsgi_request
    for model, pages in admin.site._registry.items():
        if pages.has_change_permission(request) and not model._meta.label.endswith("Token"):
            assert hasattr(pages, "lock_for_saving"), model


def test_an_old_policy_page_does_not_undo_an_emergency_stop(owners):
    page = Page(owners[0], POLICY)
    change_policy(actor=SYSTEM, mode="read-only")
    assert "version 4 is now in force" in page.send(refund_per_order=70).text
    assert (Policy.current().mode, Policy.current().refund_per_order) == ("read-only", 70)
    assert "Open the version in force" in owners[0].get(POLICY).text


def test_an_old_staff_page_does_not_give_back_a_role_or_reopen_the_account(owners):
    sign_in("supervisor", "kim")
    kim, agent = User.objects.filter(username="kim"), Group.objects.get(name="agent")
    first, second = (Page(each, f"/admin/auth/user/{kim.get().pk}/change/") for each in owners)
    first.send(groups=agent.pk, is_active=None)
    second.send(first_name="Kim")
    assert list(kim.values_list("first_name", "is_active", "groups")) == [("Kim", False, agent.pk)]


def test_a_variants_price_is_guarded_and_a_recount_says_what_it_replaced(owners):
    first, second = (Page(each, "/admin/orders/product/wool-throw/change/") for each in owners)
    first.send(**{"variants-0-price": "70", "variants-0-stock": "7"})
    back = second.send(**{"variants-0-price": "75", "variants-0-stock": "20"})
    assert (CLASH in back.text, Variant.objects.get(pk="THROW").price) == (True, 70)
    assert "had changed to 7" in back.send().text
    assert Variant.objects.values_list("price", "stock").get(pk="THROW") == (75, 20)


def test_an_article_that_was_deleted_meanwhile_can_be_saved_again(owners):
    page = Page(owners[0], f"/admin/support/article/{Article.objects.get().pk}/change/")
    Article.objects.all().delete()
    back = page.send(body="An hour's work.")
    assert ("Someone deleted this" in back.text, Article.objects.count()) == (True, 0)
    back.send()
    assert Article.objects.get().body == "An hour's work."


def test_a_coupon_that_was_deleted_meanwhile_comes_back_with_its_code(owners):
    page = Page(owners[0], "/admin/orders/coupon/OLD5/change/")
    Coupon.objects.filter(pk="OLD5").delete()
    page.send(amount=7).send()
    assert Coupon.objects.get(pk="OLD5").amount == 7


def test_an_article_with_no_slug_gets_one_from_its_title(owners):
    def add(title):
        return Page(owners[0], "/admin/support/article/add/").send(title=title, body="可以。").text

    assert "added successfully" in add("礼品包装")
    assert "already exists" in add("礼品包装")
    assert "is required" in add("???")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_of_two_saves_at_the_same_moment_one_is_told(committed_shop):
    hook = Webhook.objects.create(url="https://erp.example/")
    path = f"/admin/config/webhook/{hook.pk}/change/"
    first, second = (Page(sign_in("owner", name), path) for name in ("pat", "sam"))
    pages = at_once(
        lambda: first.send(url="https://a.example/"), lambda: second.send(url="https://b.example/")
    )
    assert sorted(CLASH in page.text for page in pages) == [False, True]


def test_editing_a_coupon_makes_no_second_one(owners):
    Page(owners[0], "/admin/orders/coupon/WELCOME10/change/").send(code="HELLO", percent=12)
    assert dict(Coupon.objects.values_list("code", "percent")) == {"WELCOME10": 12, "OLD5": 0}


@pytest.mark.parametrize(
    ("path", "typed", "advice"),
    [
        ("coupon/add", {"code": "BIG", "percent": 150}, "100 percent at most"),
        ("coupon/add", {"code": "welcome10", "percent": 5}, "already a coupon WELCOME10"),
        ("coupon/add", {"code": "NOTHING"}, "a percentage or an amount"),
        ("coupon/OLD5/change", {"amount": -1}, "greater than or equal to 0"),
        ("shop/1/change", {"shipping": -1}, "greater than or equal to 0"),
        ("shop/1/change", {"tax_percent": -1}, "greater than or equal to 0"),
        ("product/wool-throw/change", {"variants-0-price": -1}, "greater than or equal to 0"),
    ],
)
def test_a_figure_out_of_range_gets_advice_and_no_constraints_name(owners, path, typed, advice):
    text = Page(owners[0], f"/admin/orders/{path}/").send(**typed).text
    assert (advice in text, "Constraint" in text) == (True, False)


def test_staff_need_a_role_unless_they_own_the_shop_or_have_left(owners):
    new = {"username": "kim", "password1": "a long one 9", "password2": "a long one 9"}
    refused = Page(owners[0], "/admin/auth/user/add/").send(**new)
    assert ("Choose a role" in refused.text, User.objects.count()) == (True, 2)
    added = refused.send(**new, is_superuser="on")
    assert User.objects.get(username="kim").is_superuser
    assert "Choose a role" in added.send(is_superuser=None).text
    added.send(is_superuser=None, is_active=None)
    assert not User.objects.get(username="kim").is_active


@pytest.mark.parametrize("typed", [{"supervisor_approves": 499}, {"agent_approves": 100_001}])
def test_a_supervisors_limit_cannot_be_below_an_agents(owners, typed):
    assert "cannot be below" in Page(owners[0], POLICY).send(**typed).text
    assert Policy.current().pk == 2


def test_limits_that_were_stored_the_wrong_way_round_do_not_block_the_emergency_stop(owners):
    change_policy(actor=SYSTEM, supervisor_approves=1)
    Page(owners[0], "/admin/support/policy/3/change/").send(mode="off")
    assert Policy.current().mode == "off"


def test_a_list_ends_with_a_count_of_what_it_lists(owners):
    def words(path):
        return " ".join(owners[0].get(path).text.split())

    assert f" {Event.objects.count()} events " in words("/admin/audit/event/")
    assert " 2 versions " in words("/admin/support/policy/")
    assert " 1 help article " in words("/admin/support/article/")
