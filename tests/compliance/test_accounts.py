"""Closing, demoting, deleting and renaming staff accounts."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib import import_module
from threading import Barrier, BrokenBarrierError

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command
from django.db import connections
from django.db.models.signals import pre_delete, pre_save
from django.test import Client

from audit.models import Content, Event
from escalations.staff.first_owner import owner_link
from escalations.staff.roles import ensure_account
from tests.conftest import drop_triggers
from tests.escalations.desk import Staff, waiting
from tests.servers import PASSWORD

FLAGS = ["is_active", "is_staff", "is_superuser"]
LAST = "no owner could sign in"


def browser_of(user):
    (browser := Client()).force_login(user)
    return browser


@pytest.fixture
def olga(shop, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)
    user = User.objects.create_superuser("olga", password=PASSWORD)
    user.browser = browser_of(user)
    return user


def edit(owner, user, **changes):
    user = User.objects.get(pk=user.pk)
    form = {name: getattr(user, name) for name in ("username", "first_name", *FLAGS)} | changes
    form["groups"] = [group.pk for group in user.groups.all() or Group.objects.filter(name="agent")]
    return owner.browser.post(f"/admin/auth/user/{user.pk}/change/", form)


def delete(owner, user):
    return owner.browser.post(f"/admin/auth/user/{user.pk}/delete/", {"post": "yes"})


def delete_selected(owner, *users):
    form = {"action": "delete_selected", "_selected_action": [u.pk for u in users], "post": "yes"}
    return owner.browser.post("/admin/auth/user/", form)


def drop_password(owner, user):
    form = {"usable_password": "false", "unset-password": "1"}
    return owner.browser.post(f"/admin/auth/user/{user.pk}/password/", form)


def without(flag):
    return lambda owner, user: edit(owner, user, **{flag: False})


ROUTES = {flag: without(flag) for flag in FLAGS}
ROUTES |= {route.__name__: route for route in (delete, delete_selected, drop_password)}


def able_owners():
    owners = User.objects.filter(**dict.fromkeys(FLAGS, True))
    return {owner.username for owner in owners if owner.has_usable_password()}


@pytest.mark.parametrize("flag", ["is_active", "is_staff"])
def test_reopening_an_account_revives_none_of_its_sessions(olga, flag):
    sam = ensure_account("sam", "agent")
    watched, forgotten, kims = map(browser_of, [sam, sam, ensure_account("kim", "agent")])
    edit(olga, sam, **{flag: False})
    assert watched.get("/api/v1/escalations/").status_code == 401
    edit(olga, sam, **{flag: True})
    assert forgotten.get("/admin/inbox/").status_code == 302
    assert forgotten.get("/api/v1/escalations/").status_code == 401
    assert kims.get("/admin/inbox/").status_code == 200


def test_an_account_that_was_closed_with_its_sessions_left_loses_them_when_reopened(olga):
    browser = browser_of(sam := ensure_account("sam", "agent"))
    User.objects.filter(pk=sam.pk).update(is_active=False)
    edit(olga, sam, is_active=True)
    assert browser.get("/admin/inbox/").status_code == 302


@pytest.mark.parametrize("route", ROUTES)
def test_the_last_owner_stays_and_one_of_two_may_go(olga, route):
    User.objects.create_superuser("closed", password=PASSWORD, is_active=False)
    User.objects.create_superuser("no-password")
    before = Event.objects.count()
    assert LAST in ROUTES[route](olga, olga).text
    assert (able_owners(), Event.objects.count()) == ({"olga"}, before)
    User.objects.create_superuser("otto", password=PASSWORD)
    assert ROUTES[route](olga, olga).status_code == 302
    assert able_owners() == {"otto"}


def test_all_the_owners_cannot_be_deleted_together(olga):
    otto = User.objects.create_superuser("otto", password=PASSWORD)
    assert LAST in delete_selected(olga, olga, otto, ensure_account("sam", "agent")).text
    assert User.objects.count() == 3


def unlock(*arguments):
    call_command("unlock_account", *arguments, stdout=(said := io.StringIO()))
    return said.getvalue()


@pytest.mark.parametrize("flag", ["is_active", "is_staff"])
def test_unlock_account_says_what_still_keeps_an_owner_out_and_can_mend_it(olga, flag):
    User.objects.update(**{flag: False})
    with pytest.raises(CommandError, match=r"olga still cannot get in.*--reactivate"):
        unlock("olga")
    assert owner_link()
    assert "olga can sign in again" in unlock("olga", "--reactivate")
    form = {"username": "olga", "password": PASSWORD}
    assert Client().post("/admin/login/", form).status_code == 302


def test_unlock_account_speaks_of_a_missing_password_and_of_the_code(olga):
    ensure_account("sam", "agent")
    with pytest.raises(CommandError, match="counterhand changepassword sam"):
        unlock("sam")
    olga.totpdevice_set.create(name="app")
    assert "--lost-phone" in unlock("olga")


def note(name, text, chat):
    """Whoever has this name now writes a note."""
    body = {"client_id": f"{Event.objects.count():032}", "text": text}
    url = f"/api/v1/inbox/conversations/{chat.id}/notes/"
    browser = browser_of(User.objects.get(username=name))
    assert browser.post(url, body, content_type="application/json").status_code < 300
    return Event.objects.filter(name="note.added").latest("pk").pk


def notes_found(owner, **query):
    found = owner.browser.get("/admin/audit/event/", query).context["cl"].queryset
    return set(found.filter(name="note.added").values_list("pk", flat=True))


@pytest.mark.parametrize("stored", ["today", "before names were kept", "and since emptied"])
def test_history_follows_the_person_through_renames_and_deletion(olga, stored):
    chat, sam = waiting(), ensure_account("sam", "agent")
    sams = {note("sam", "one", chat)}
    edit(olga, sam, username="samuel")
    sams |= {note("samuel", "two", chat)}
    namesake = ensure_account("sam", "agent")
    namesakes = {note("sam", "three", chat)}
    edit(olga, sam, username="sam@shop.example")
    sams |= {note("sam@shop.example", "four", chat)}
    delete(olga, namesake)
    kim = ensure_account("kim", "agent")
    kims = {note("kim", "five", chat)}
    edit(olga, kim, username="sam")
    kims |= {note("sam", "six", chat)}

    if stored == "and since emptied":
        Content.objects.filter(event__conversation=None).delete()
    if stored != "today":
        apps.get_model("audit", "StaffName").objects.all().delete()
        import_module("audit.migrations.0002_staff_names").find_names(apps, None)

    for how in ("q", "actor"):
        assert notes_found(olga, **{how: "sam@shop.example"}) == sams
        assert notes_found(olga, **{how: "samuel"}) == sams
        assert notes_found(olga, **{how: "sam"}) == kims
        assert notes_found(olga, **{how: f"sam#{namesake.pk}"}) == namesakes


def test_every_view_of_the_trail_names_the_person_as_they_are_called_now(olga):
    chat, sam = waiting(), Staff("agent", "sam")
    body = {"client_id": "1" * 32, "text": "On it"}
    user, url = User.objects.get(username="sam"), f"/api/v1/inbox/conversations/{chat.id}/messages/"
    browser_of(user).post(url, body, content_type="application/json")
    sam.sees(chat)
    edit(olga, user, username="samuel", first_name="")
    namesake = ensure_account("sam", "agent")
    edit(olga, namesake, first_name="Samantha")

    inbox = browser_of(namesake).get(f"/admin/inbox/{chat.id}/").text
    assert ("Samantha" in inbox, "<bdi>samuel</bdi>" in inbox) == (False, True)
    assert Event.objects.filter(name="conversation.viewed").count() == 2
    for page in ("/admin/audit/event/", f"/admin/replay/{chat.id}/"):
        assert "Staff samuel (then sam)" in olga.browser.get(page).text
    call_command("export_audit", "--format=jsonl", stdout=(said := io.StringIO()))
    events = map(json.loads, said.getvalue().splitlines())
    [reply] = [e for e in events if e["personal"].get("text") == "On it"]
    assert (reply["actor"], reply["staff"]) == ("sam", "samuel")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("route", ["is_active", "delete", "delete_selected", "drop_password"])
def test_two_owners_who_remove_each_other_at_once_leave_one(route):
    olga, otto = (User.objects.create_superuser(n, password=PASSWORD) for n in ("olga", "otto"))
    olga.browser, otto.browser = browser_of(olga), browser_of(otto)
    both_checked = Barrier(2)

    def wait_for_the_other(**_):
        with suppress(BrokenBarrierError):  # as it should be: the other waits for its turn
            both_checked.wait(0.5)

    def remove(owner, other):
        with closing(connections["default"]):
            return ROUTES[route](owner, other)

    for signal in (pre_save, pre_delete):
        signal.connect(wait_for_the_other, sender=User)
    try:
        with ThreadPoolExecutor() as threads:
            list(threads.map(remove, [olga, otto], [otto, olga]))
    finally:
        for signal in (pre_save, pre_delete):
            signal.disconnect(wait_for_the_other, sender=User)
        drop_triggers()  # for the flush that follows
    assert len(able_owners()) == 1
