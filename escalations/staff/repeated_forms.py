"""Carries out an admin form once, however often the browser sends it.

Each page has a CSRF token of its own, so the same data twice is a double click or a resend.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.contrib import messages
from django.db import OperationalError, transaction
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from escalations.staff.models import LastForm

REMEMBERED = timedelta(minutes=1)
PATIENCE, PAUSE = 30, 0.1  # seconds


class RepeatMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST" or not request.path.startswith("/admin/"):
            return self.get_response(request)
        if not (request.user.is_staff and "csrfmiddlewaretoken" in request.POST):
            return self.get_response(request)
        form = _wait_for_turn(request.user.pk, _digest(request))
        if form.led_to:
            messages.success(request, _("This was sent twice, and done once."))
            return HttpResponseRedirect(form.led_to)
        response = self.get_response(request)
        row = LastForm.objects.filter(staff=form.staff, digest=form.digest)
        with suppress(OperationalError):  # the work is done, and must not look as if it had failed
            if isinstance(response, HttpResponseRedirect) and not _was_refused(request):
                row.update(led_to=response.url, at=timezone.now())
            else:
                row.delete()  # it may be tried again
        return response


def _digest(request: HttpRequest) -> str:
    """Keyed, because a form may hold a password."""
    files = [(file.name, file.size) for file in request.FILES.values()]  # type: ignore[union-attr]
    sent = ascii((request.get_full_path(), sorted(request.POST.lists()), files))
    return salted_hmac(__name__, sent, algorithm="sha256").hexdigest()


def _wait_for_turn(staff: int, digest: str) -> LastForm:
    """Return the same form's row once it has led somewhere, or else a new row."""
    for _try in range(int(PATIENCE / PAUSE)):
        with transaction.atomic():
            form, _new = LastForm.objects.select_for_update().get_or_create(staff=staff)
            if form.digest != digest or abs(timezone.now() - form.at) > REMEMBERED:
                form.digest, form.led_to, form.at = digest, "", timezone.now()
                form.save()
                break
        if form.led_to:
            break
        time.sleep(PAUSE)
    return form


def _was_refused(request: HttpRequest) -> bool:
    told = list(messages.get_messages(request))
    for message in told:  # reading them has used them up
        messages.add_message(request, message.level, message.message, message.extra_tags)
    return any(message.level == messages.ERROR for message in told)
