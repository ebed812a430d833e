"""The page where staff look a person or a conversation up, to export or erase."""

import re
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from unfold.widgets import INPUT_CLASSES

from audit.admin.search import with_key, with_words
from audit.privacy.erasure import (
    NotWaiting,
    cancel_erasure,
    erase_one_conversation,
    erase_person,
    list_unsettled,
    list_unsettled_in,
    waits_for,
)
from audit.privacy.export import export_person
from audit.privacy.models import Erasure
from audit.trail.events import Actor
from escalations.models import StaffTask
from orders.errors import Refusal
from orders.models import Customer, Order
from support.models import Conversation, Policy
from support.models.widget import Photo
from support.privacy.details import Detail
from support.privacy.mentions import addresses_in, passages_with
from support.privacy.people import KnownPerson, find_conversation, find_person

SUGGESTED = 50

may_export = permission_required("compliance.export_customer", raise_exception=True)
may_erase = permission_required("compliance.erase_customer", raise_exception=True)


@may_export
def overview(request: HttpRequest) -> HttpResponse:
    asked = StaffTask.objects.filter(kind=StaffTask.Kind.ERASE_DATA, closed_at=None)
    asked = asked.select_related("conversation__context")
    waiting = Erasure.objects.filter(done_at=None).order_by("pk")
    context: dict[str, Any] = {
        "title": _("Privacy"),
        "key": request.GET.get("q", ""),
        "input_classes": " ".join(INPUT_CLASSES),
        "today": timezone.localdate(),
        "asked": [(task, _key_of(task.conversation)) for task in asked.order_by("due_on")],
        "waiting": [(each, waits_for(each)) for each in waiting],
        "done": Erasure.objects.exclude(done_at=None).order_by("-done_at")[:20],
        "policy": Policy.current(),
    }
    context |= _look_up(context["key"]) if context["key"] else {}
    return render(request, "compliance/privacy.html", admin.site.each_context(request) | context)


@may_export
@require_POST
def export(request: HttpRequest) -> HttpResponseBase:
    if (person := _posted(request)) is None:
        return redirect("privacy")
    file = TemporaryFile()  # noqa: SIM115  (the response closes it)
    actor, with_visits = Actor.staff(request.user), "with_visits" in request.POST
    export_person(person=person, to=file, actor=actor, with_visits=with_visits)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="personal-data.zip")


@may_erase
@require_POST
def erase(request: HttpRequest) -> HttpResponse:
    if _is_sure(request) and (person := _posted(request)):
        mentions = person.mentions()
        unsettled = erase_person(person=person, actor=Actor.staff(request.user))
        _tell(request, unsettled, _("Their data has been erased."))
        if mentions and not unsettled:
            text = _("These conversations only mention them, and stay without their details: %s")
            messages.info(request, text % ", ".join(map(str, mentions)))
    return redirect("privacy")


@may_erase
@require_POST
def erase_conversation(request: HttpRequest) -> HttpResponse:
    if (conversation := find_conversation(request.POST.get("conversation", ""))) is None:
        raise Http404
    if _is_sure(request):
        actor = Actor.staff(request.user)
        unsettled = erase_one_conversation(conversation=conversation.pk, actor=actor)
        _tell(request, unsettled, _("The conversation has been erased."))
    return redirect("privacy")


@may_erase
@require_POST
def cancel(request: HttpRequest) -> HttpResponse:
    if not re.fullmatch("[0-9]{1,18}", number := request.POST.get("erasure", "")):
        raise Http404
    try:
        cancel_erasure(erasures=Erasure.objects.filter(pk=number), actor=Actor.staff(request.user))
        messages.success(request, _("The erasure has been cancelled."))
    except NotWaiting as error:
        messages.error(request, str(error))
    return redirect("privacy")


def _is_sure(request: HttpRequest) -> bool:
    if not (sure := bool(request.POST.get("sure"))):
        messages.error(request, _("Nothing was erased. Tick the box to confirm."))
    return sure


def _tell(request: HttpRequest, unsettled: list[str], done: str) -> None:
    if unsettled:
        messages.warning(request, _("The erasure waits, and happens once everything is settled."))
    else:
        messages.success(request, done)


def _posted(request: HttpRequest) -> KnownPerson | None:
    """A first click, or a colleague, may have erased them since the page was opened."""
    try:
        return find_person(request.POST.get("q", ""))
    except Refusal as refusal:
        messages.warning(request, refusal.message)
        return None


def _key_of(conversation: Conversation) -> str:
    """What finds its person. If that is unclear, its id, whose page lists the addresses in it."""
    if conversation.context.customer:
        return conversation.context.customer
    named = addresses_in([str(conversation.pk)])
    return named.pop() if len(named) == 1 else str(conversation.pk)


def _look_up(key: str) -> dict[str, Any]:
    """A person, else a conversation, else the customers and conversations with those words."""
    try:
        return _holdings(find_person(key))
    except Refusal as refusal:
        problem = {"problem": refusal.message}
    if conversation := find_conversation(key):
        one = Conversation.objects.filter(pk=conversation.pk)
        named = sorted(addresses_in([str(conversation.pk)]))
        return {"conversation": conversation, "named": named, "unsettled": list_unsettled_in(one)}
    words = Detail.phrase("street", key) if any(map(str.isalpha, key)) else Detail.phone(key)
    passages = (
        passages_with([words], Conversation.objects.all()) if words and "@" not in key else {}
    )
    found = {"matches": _listed(passages, passages), "customers": _customers_like(key)}
    return found if any(found.values()) else problem


def _customers_like(key: str) -> list[Customer]:
    """For staff to choose from. An export or an erasure never rests on a near match."""
    owners = with_key(Order.objects.all(), "number", key).values("customer")
    present = Customer.objects.filter(erased=False).order_by("name", "pk")
    alike = with_words(present, ["name", "email"], key) if key.strip() else present.none()
    return list(Customer.objects.filter(pk__in=owners)[:SUGGESTED] or alike[:SUGGESTED])


def _holdings(person: KnownPerson) -> dict[str, Any]:
    theirs = person.conversations().filter(erased_at=None)
    counts = {
        _("Orders"): Order.objects.filter(customer__in=person.ids).count(),
        _("Conversations"): theirs.count(),
        _("Photos"): Photo.objects.filter(conversation__in=theirs).count(),
    }
    found = person.elsewhere
    passages = passages_with(person.details, Conversation.objects.filter(pk__in=found.all))
    return {
        "person": person,
        "counts": counts,
        "visits": _listed(found.visits, passages),
        "mentions": _listed((each.pk for each in person.mentions()), passages),
        "typed": person.typed_into_the_trail(),
        "unsettled": list_unsettled(person),
    }


def _listed(ids: Iterable[UUID], passages: dict[UUID, str]) -> list[tuple[Conversation, str]]:
    rows = Conversation.objects.filter(pk__in=list(ids)).select_related("context")
    return [(row, passages.get(row.pk, "")) for row in rows.order_by("-started_at")]
