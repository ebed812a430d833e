"""Signing in, and the page where a person sets up and looks after two-step sign-in."""

from base64 import b32encode
from typing import Any, cast

import django_otp
import segno
from django.contrib import admin
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django_otp.plugins.otp_totp.models import TOTPDevice

from audit.trail.events import Actor
from escalations.staff.signin import devices, recovery
from escalations.staff.signin.enrolment import EnrolmentNeeded, begin_enrolment, who_is_enrolling
from escalations.staff.signin.forms import WRONG_CODE, CodeForm
from escalations.staff.signin.requirement import needs_two_step
from escalations.staff.signin.sessions import ENROLLING

# What the session remembers between these pages.
DRAFT, CODES_DUE, THEN = "two_step_draft", "recovery_codes_due", "after_two_step"


def sign_in(request: HttpRequest) -> HttpResponse:
    """The admin's own page, with a detour for whoever has no app or no recovery codes."""
    try:
        response = admin.site.login(request)
    except EnrolmentNeeded as needed:
        return enrol(request, needed.user, then=request.GET.get("next", ""))
    if request.method == "POST" and response.status_code == 302:
        user = cast(User, request.user)
        if devices.device_of(user) and not recovery.codes_left(user):
            request.session.update({CODES_DUE: True, THEN: response["Location"]})
            return redirect("two-step")
    return response


def enrol(request: HttpRequest, user: User, *, then: str) -> HttpResponse:
    begin_enrolment(request, user)
    if url_has_allowed_host_and_scheme(then, request.get_host()):
        request.session[THEN] = then
    return redirect("two-step")


@never_cache
def two_step(request: HttpRequest) -> HttpResponse:
    if user := who_is_enrolling(request):
        return _set_up(request, user)
    return admin.site.admin_view(_look_after)(request)


def _look_after(request: HttpRequest) -> HttpResponse:
    """Every change takes a code, so an unattended browser is not enough."""
    user = cast(User, request.user)
    device = devices.device_of(user)
    if "keep" in request.POST:
        request.session.pop(DRAFT, None)
        return redirect("two-step")
    if device is None or devices.find_draft(user, request.session.get(DRAFT)):
        return _set_up(request, user)
    if request.session.pop(CODES_DUE, False):
        then = request.session.pop(THEN, reverse("admin:index"))
        return _page(request, "codes", codes=recovery.issue_codes(user), then=then)
    form, wanted = CodeForm(request.POST or None), request.POST.get("do", "off")
    if form.is_valid():
        if wanted not in ("codes", "move") and needs_two_step(user):
            form.add_error("code", _("Your role needs two-step sign-in, so it stays on."))
        elif not devices.accepts(user, form.cleaned_data["code"]):
            form.add_error("code", WRONG_CODE)
        else:
            _change(request, user, device, wanted)
            return redirect("two-step")
    left = recovery.codes_left(user)
    return _page(request, "on", form=form, left=left, required=needs_two_step(user))


def _change(request: HttpRequest, user: User, device: TOTPDevice, wanted: str) -> None:
    if wanted == "codes":
        request.session[CODES_DUE] = True
    elif wanted == "move":
        _start_draft(request, user, replacing=device)
    else:
        devices.turn_off(user=user, actor=Actor.staff(user), session=request.session.session_key)


def _start_draft(
    request: HttpRequest, user: User, *, replacing: TOTPDevice | None
) -> TOTPDevice | None:
    draft = devices.new_draft(user, replacing=replacing)
    request.session[DRAFT] = draft and draft.pk
    return draft


def _set_up(request: HttpRequest, user: User) -> HttpResponse:
    draft = devices.find_draft(user, request.session.get(DRAFT))
    draft = draft or _start_draft(request, user, replacing=None)
    if draft is None:  # someone else has just set one up
        return redirect("two-step")
    form = CodeForm(request.POST or None)
    if form.is_valid():
        code, session = form.cleaned_data["code"], request.session.session_key
        if devices.turn_on(user=user, draft=draft, code=code, session=session):
            _admit(request, user, draft)
            return redirect("two-step")
        form.add_error("code", WRONG_CODE)
    return _page(
        request,
        "set_up",
        form=form,
        picture=segno.make(draft.config_url).svg_data_uri(scale=4, light="#fff"),
        key=b32encode(draft.bin_key).decode(),
        moving=devices.device_of(user) is not None,
    )


def _admit(request: HttpRequest, user: User, device: TOTPDevice) -> None:
    if request.session.pop(ENROLLING, None):
        user.otp_device = device  # type: ignore[attr-defined]
        login(request, user)
    else:
        django_otp.login(request, device)
    request.session[CODES_DUE] = True


def _page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    signed_in = request.user.is_authenticated
    layout = "admin/base_site.html" if signed_in else "unfold/layouts/unauthenticated.html"
    context |= {"title": _("Two-step sign-in"), "layout": layout}
    return render(
        request, f"admin/two_step/{name}.html", admin.site.each_context(request) | context
    )
