"""The page where staff look a person up, and export or erase them."""

from tempfile import TemporaryFile
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from unfold.widgets import INPUT_CLASSES

from audit.trail import Actor
from config.compliance.dossier import export_person
from config.compliance.erasure import erase_person
from config.compliance.models import Erasure
from config.compliance.people import Person, find_person, person_of
from config.compliance.unsettled import list_unsettled
from escalations.models import StaffTask
from orders.errors import Refusal
from orders.models import Order
from support.models import Policy
from support.models.widget import Photo

may_export = permission_required("compliance.export_customer", raise_exception=True)
may_erase = permission_required("compliance.erase_customer", raise_exception=True)


@may_export
def overview(request: HttpRequest) -> HttpResponse:
    asked = StaffTask.objects.filter(kind=StaffTask.Kind.ERASE_DATA, closed_at=None)
    waiting = Erasure.objects.filter(done_at=None).order_by("pk")
    context: dict[str, Any] = {
        "title": _("Privacy"),
        "key": request.GET.get("q", ""),
        "input_classes": " ".join(INPUT_CLASSES),
        "today": timezone.localdate(),
        "asked": asked.select_related("conversation__context").order_by("due_on"),
        "waiting": [(each, list_unsettled(person_of(each))) for each in waiting],
        "done": Erasure.objects.exclude(done_at=None).order_by("-done_at")[:20],
        "policy": Policy.current(),
    }
    try:
        context |= _holdings(find_person(context["key"])) if context["key"] else {}
    except Refusal as refusal:
        context["problem"] = refusal.message
    return render(request, "compliance/privacy.html", admin.site.each_context(request) | context)


@may_export
@require_POST
def export(request: HttpRequest) -> HttpResponseBase:
    file = TemporaryFile()  # noqa: SIM115  (the response closes it)
    export_person(person=_posted(request), to=file, actor=Actor.staff(request.user))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="personal-data.zip")


@may_erase
@require_POST
def erase(request: HttpRequest) -> HttpResponse:
    if not request.POST.get("sure"):
        messages.error(request, _("Nothing was erased. Tick the box to confirm."))
    elif erase_person(person=_posted(request), actor=Actor.staff(request.user)):
        messages.warning(request, _("The erasure waits, and happens once everything is settled."))
    else:
        messages.success(request, _("Their data has been erased."))
    return redirect("privacy")


def _posted(request: HttpRequest) -> Person:
    try:
        return find_person(request.POST.get("q", ""))
    except Refusal as refusal:
        raise Http404(refusal.message) from refusal


def _holdings(person: Person) -> dict[str, Any]:
    theirs = person.conversations().filter(erased_at=None)
    counts = {
        _("Orders"): Order.objects.filter(customer__in=person.ids).count(),
        _("Conversations"): theirs.count(),
        _("Guest conversations with their address"): person.mentions().count(),
        _("Photos"): Photo.objects.filter(conversation__in=theirs).count(),
    }
    return {"person": person, "counts": counts, "unsettled": list_unsettled(person)}
