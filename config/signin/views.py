from base64 import b32encode
from typing import Any, cast

import segno
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from audit.trail import Actor
from config.signin import devices
from config.signin.forms import WRONG_CODE, CodeForm


def two_step(request: HttpRequest) -> HttpResponse:
    """Turning it on and turning it off both take a code."""
    user = cast(User, request.user)
    device = devices.device_of(user)
    form = CodeForm(request.POST or None)
    if form.is_valid():
        code = form.cleaned_data["code"]
        if device is None and devices.turn_on(user=user, code=code):
            return redirect(request.path)
        if device and devices.accepts(device, code):
            devices.turn_off(user=user, actor=Actor.staff(user))
            return redirect(request.path)
        form.add_error("code", WRONG_CODE)
    context: dict[str, Any] = {"title": _("Two-step sign-in"), "form": form}
    if device is None:
        draft = devices.device_to_set_up(user)
        context["picture"] = segno.make(draft.config_url).svg_data_uri(scale=4, light="#fff")
        context["key"] = b32encode(draft.bin_key).decode()
    return render(request, "admin/two_step.html", admin.site.each_context(request) | context)
