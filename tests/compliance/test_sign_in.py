import re
from base64 import b32decode
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import call_command
from django.db.models import F
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from audit.models import Event
from audit.trail.events import personal_part
from escalations.staff.roles import ensure_account
from tests.compliance.marked import tables_with
from tests.servers import PASSWORD


@pytest.fixture
def sam(db, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 0  # its waits go by the clock
    user = ensure_account("sam", "agent")
    user.set_password(PASSWORD)
    user.save()
    return user


def sign_in(password=PASSWORD, name="sam", address="192.0.2.1", **more):
    """Returns the browser if it got in, and else the page."""
    browser = Client(REMOTE_ADDR=address)
    page = browser.post("/admin/login/", {"username": name, "password": password, **more})
    return browser if browser.get("/admin/inbox/").status_code == 200 else page.text


def trail():
    return list(Event.objects.filter(actor="sam").order_by("id").values_list("name", flat=True))


def set_up_two_step(browser):
    key = b32decode(re.search(r'id="key">(\w+)', browser.get("/admin/two-step/").text)[1])

    def code(ahead=0):
        return f"{totp(key, drift=ahead):06}"

    assert "isn’t right" in browser.post("/admin/two-step/", {"code": "x"}).text
    assert "is on" in browser.post("/admin/two-step/", {"code": code()}, follow=True).text
    return code


def test_signing_in_and_out_is_in_the_trail_with_its_address(sam):
    sign_in("wrong")
    sign_in().post("/admin/logout/")
    assert trail() == ["staff.sign_in_refused", "staff.signed_in", "staff.signed_out"]
    assert personal_part(Event.objects.get(name="staff.signed_in")) == {"address": "192.0.2.1"}


def test_a_password_in_the_wrong_box_stays_out_of_the_trail(sam):
    sign_in("zqsecret", name="zqname")
    assert not tables_with("zqsecret")
    assert tables_with("zqname") == {"axes_accessattempt"}  # for as long as it counts


def test_five_wrong_tries_lock_that_address_out_for_a_quarter_of_an_hour(sam):
    assert ["Too many" in sign_in("wrong") for _ in range(5)] == [False] * 4 + [True]
    assert "try again in 15 minutes" in sign_in()
    assert trail() == ["staff.sign_in_refused"] * 4 + ["staff.locked_out"]
    assert isinstance(sign_in(address="192.0.2.2"), Client)
    assert "Too many" in sign_in()
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert isinstance(sign_in(), Client)


def test_with_two_step_the_password_is_not_enough_and_a_code_works_once(sam):
    code = set_up_two_step(sign_in())
    assert "Now enter the code" in sign_in()
    assert "isn’t right" in sign_in(code="abcdef")
    assert "correct username and password" in sign_in("wrong", code=code(1))
    assert isinstance(sign_in(code=(used := code(1))), Client)
    assert "isn’t right" in sign_in(code=used)
    assert Event.objects.filter(name="staff.signed_in").latest("id").data["two_step"]


def test_wrong_codes_lock_out_too_and_the_command_lets_them_back_in(sam, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)
    code = set_up_two_step(sign_in())
    for _ in range(5):
        sign_in(code="abcdef")
    assert "Too many" in sign_in(code=code(1))
    call_command("unlock_account", "sam")
    assert "Now enter the code" in sign_in()
    call_command("unlock_account", "sam", "--lost-phone")
    assert isinstance(sign_in(), Client)


def test_turning_two_step_off_takes_a_code_and_the_key_is_not_shown_again(sam):
    code = set_up_two_step(browser := sign_in())
    assert 'id="key"' not in browser.post("/admin/two-step/", {"code": "abcdef"}).text
    assert TOTPDevice.objects.filter(confirmed=True).exists()
    assert "is off" in browser.post("/admin/two-step/", {"code": code(1)}, follow=True).text
    assert [name for name in trail() if "two_step" in name] == [
        "account.two_step_on",
        "account.two_step_off",
    ]
