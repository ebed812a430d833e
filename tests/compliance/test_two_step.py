"""On a public address, a password alone opens nothing that can move money or manage staff."""

import re
from base64 import b32decode

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.management import call_command
from django.test import Client
from django_otp.oath import totp

from escalations.staff.first_owner import owner_link
from escalations.staff.roles import ensure_account
from escalations.staff.tokens import create_token
from support.models import Mail
from tests.compliance.marked import tables_with
from tests.servers import PASSWORD

PUBLIC = "https://help.shop.example"
PAGE = "/admin/two-step/"


@pytest.fixture(autouse=True)
def public(db, settings, monkeypatch):
    settings.PUBLIC_URL, settings.MAIL_IS_SET_UP = PUBLIC, True
    settings.OTP_TOTP_THROTTLE_FACTOR = settings.OTP_STATIC_THROTTLE_FACTOR = 0
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)


def account(name="sam", role="agent"):
    if role == "owner":
        return User.objects.create_superuser(name, f"{name}@shop.example", PASSWORD)
    user = ensure_account(name, role)
    user.is_staff = True
    user.set_password(PASSWORD)
    user.save()
    return user


class Browser(Client):
    def sign_in(self, name="sam", then="/admin/", **more):
        form = {"username": name, "password": PASSWORD, **more}
        self.page = self.post(f"/admin/login/?next={then}", form, follow=True).text
        return self

    def submit(self, **form):
        self.page = self.post(PAGE, form, follow=True).text
        return self

    def enrol(self):
        self.key = self.shown_key
        self.submit(code=self.code())
        self.codes = self.shown_codes
        return self

    def code(self, ahead=0):
        return f"{totp(self.key, drift=ahead):06}"

    @property
    def shown_key(self):
        return b32decode(re.search(r'id="key">(\w+)', self.page)[1])

    @property
    def shown_codes(self):
        return re.findall(r"<code>([\d-]+)</code>", self.page)

    @property
    def is_in(self):
        page = self.get("/admin/password_change/").status_code == 200
        api = self.get("/api/v1/escalations/").status_code != 401
        assert page == api
        return page


@pytest.mark.parametrize("role", ["agent", "supervisor", "shop", "owner"])
def test_the_password_leads_to_enrolment_and_nowhere_else(role):
    account(role=role)
    browser = Browser().sign_in()
    assert not browser.is_in
    assert "isn’t right" in browser.submit(code="abcdef").page
    assert not browser.is_in
    assert browser.enrol().is_in
    assert not Browser().sign_in().is_in
    assert Browser().sign_in(code=browser.code(1)).is_in


def test_it_goes_by_permission_so_a_reader_is_let_in_until_they_are_given_more():
    user = account(role="compliance")
    browser = Browser().sign_in()
    assert browser.is_in
    user.user_permissions.add(Permission.objects.get(codename="change_user"))
    assert not browser.is_in


@pytest.mark.parametrize(
    ("url", "required"),
    [
        *[
            (url, False)
            for url in ("", "http://localhost:8000", "http://127.0.0.2", "http://[::1]")
        ],
        *[(f"http://{host}", True) for host in ("192.168.1.4", "localhost.shop.example", "nas")],
    ],
)
def test_only_a_loopback_address_goes_without(settings, url, required):
    settings.PUBLIC_URL = url
    account()
    assert Browser().sign_in().is_in != required


def test_a_session_from_before_it_was_required_ends_and_cannot_enrol(settings):
    account()
    settings.PUBLIC_URL = ""
    browser = Browser().sign_in()
    settings.PUBLIC_URL = PUBLIC
    assert browser.post("/api/v1/inbox/availability/").status_code == 401
    assert 'id="key"' not in browser.get(PAGE, follow=True).text
    assert not browser.is_in


def test_a_token_takes_no_code():
    headers = {"Authorization": f"Bearer {create_token(account())}"}
    assert Client().get("/api/v1/escalations/", headers=headers).status_code == 200


def test_the_first_owner_enrols_before_they_are_let_in():
    browser, form = Browser(), {"username": "olga", "password1": PASSWORD, "password2": PASSWORD}
    browser.page = browser.post(owner_link(), form, follow=True).text
    assert not browser.is_in
    assert 'href="/admin/support/widgetsettings/"' in browser.enrol().page
    assert browser.is_in


@pytest.mark.parametrize(("then", "link"), [("/admin/x/", "/admin/x/"), ("//a.example", "/admin/")])
def test_enrolment_leads_on_to_the_page_that_was_asked_for_on_this_site(then, link):
    account()
    page = Browser().sign_in(then=then).enrol().page
    assert re.findall(r'<a href="([^"]*)"[^>]*>\s*I have saved', page) == [link]


def test_whoever_saw_an_earlier_key_gains_nothing_by_it():
    account()
    early = Browser().sign_in()
    early.key = early.shown_key
    assert Browser().sign_in().enrol().key != early.key
    assert not early.submit(code=early.code(1)).is_in
    assert not Browser().sign_in(code=early.code(1)).is_in


def test_a_new_password_stops_an_enrolment_that_the_old_one_began():
    user, browser = account(), Browser()
    browser.key = browser.sign_in().shown_key
    user.set_password("another long password")
    user.save()
    assert not browser.submit(code=browser.code()).is_in


def test_a_recovery_code_is_shown_once_works_once_and_is_not_stored():
    account(), account("kim")
    browser = Browser().sign_in().enrol()
    code = browser.codes[0]
    assert len(set(browser.codes)) == 10
    assert code not in browser.get(PAGE).text
    assert not tables_with(code) | tables_with(code.replace("-", ""))
    Browser().sign_in("kim").enrol()
    assert not Browser().sign_in("kim", code=code).is_in
    assert Browser().sign_in(code=f" {code.replace('-', ' ')}").is_in
    assert not Browser().sign_in(code=code).is_in
    assert "9 recovery codes left" in browser.get(PAGE).text


def test_new_codes_take_a_code_and_replace_the_old():
    account()
    browser = Browser().sign_in().enrol()
    assert browser.submit(do="codes", code="abcdef").shown_codes == []
    fresh = browser.submit(do="codes", code=browser.code(1)).shown_codes
    assert not Browser().sign_in(code=browser.codes[0]).is_in
    assert Browser().sign_in(code=fresh[0]).is_in


def test_someone_with_an_app_and_no_codes_is_given_some_as_they_sign_in():
    device = account().totpdevice_set.create(name="app")
    browser = Browser().sign_in(code=f"{totp(device.bin_key):06}")
    assert len(browser.shown_codes) == 10


def test_recovery_codes_move_it_to_a_new_phone_and_the_lost_one_is_shut_out():
    account()
    lost = Browser().sign_in().enrol()
    new = Browser().sign_in(code=lost.codes[0]).submit(do="move", code=lost.codes[1])
    assert "is on" in new.submit(keep="").page
    assert lost.is_in
    assert new.submit(do="move", code=lost.codes[2]).enrol().is_in
    assert not lost.is_in
    assert not Browser().sign_in(code=lost.code(1)).is_in
    assert not Browser().sign_in(code=lost.codes[3]).is_in
    assert Browser().sign_in(code=new.code(1)).is_in


def test_it_cannot_be_turned_off_while_it_is_required():
    account()
    browser = Browser().sign_in().enrol()
    assert "Turn off" not in browser.get(PAGE).text
    assert "stays on" in browser.submit(code=browser.code(1)).page
    assert "Now enter the code" in Browser().sign_in().page


@pytest.mark.parametrize("helper", ["owner", "command"])
def test_someone_who_lost_phone_and_codes_enrols_again(helper):
    sam = account()
    lost = Browser().sign_in().enrol()
    if helper == "owner":
        account("olga", "owner")
        form = {"action": "turn_off_two_step", "_selected_action": sam.pk}
        Browser().sign_in("olga").enrol().post("/admin/auth/user/", form)
    else:
        call_command("unlock_account", "sam", "--lost-phone")
    assert not lost.is_in
    again = Browser().sign_in(code=lost.codes[0])
    assert not again.is_in
    assert again.enrol().is_in


def test_owners_are_mailed_each_change_and_no_secret():
    account(), account("olga", "owner"), account("otto", "owner"), account("gone", "owner")
    User.objects.filter(username="gone").update(is_active=False)
    browser = Browser().sign_in().enrol()
    Browser().sign_in(code=browser.codes[0])
    call_command("unlock_account", "sam", "--lost-phone")
    subjects = ["Turned on two-step sign-in", "Used a recovery code", "Turned off two-step sign-in"]
    assert sorted(Mail.objects.values_list("to", "subject")) == sorted(
        (f"{name}@shop.example", f"{each}: sam") for name in ("olga", "otto") for each in subjects
    )


def test_an_owner_without_mail_is_told_as_they_sign_in(settings):
    settings.MAIL_IS_SET_UP = False
    account("olga", "owner"), account(), account("kim"), account("cleo", "compliance")
    ensure_account("a-program", "agent")
    olga = Browser().sign_in("olga").enrol()
    assert "have yet to set it up: kim, sam." in olga.page
    Browser().sign_in().enrol()
    page = Browser().sign_in("olga", code=olga.code(1)).page
    assert "have yet to set it up: kim." in page
    assert "Since you last signed in: Turned on two-step sign-in: sam." in page
    assert "Since you" not in Browser().sign_in("olga", code=olga.codes[0]).page


def test_turning_it_on_by_choice_ends_the_sessions_that_a_password_opened():
    user = account(role="compliance")
    other, own = Browser().sign_in(), Browser().sign_in()
    own.page = own.get(PAGE).text
    own.enrol()
    assert not other.is_in
    user.groups.add(Group.objects.get(name="agent"))
    assert own.is_in
