"""The dashboard and the review queue."""

from typing import Any, cast
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from escalations.models import Cause, Review
from escalations.quality import verdicts
from escalations.quality.dashboard import Dashboard
from escalations.quality.findings import Finding
from escalations.quality.periods import LABELS, Period
from escalations.staff import team
from orders.errors import Refusal
from support.conversations.changes import note_look, with_context
from support.models import Conversation, Policy

RECENT = 8

sees_quality = permission_required(team.SEE_QUALITY, raise_exception=True)


class VerdictForm(forms.Form):
    missed = forms.TypedChoiceField(choices=[("yes", ""), ("no", "")], coerce="yes".__eq__)
    cause = forms.ChoiceField(choices=Cause.choices, required=False)
    text = forms.CharField(max_length=2000, required=False)
    replaces = forms.CharField(required=False)


@require_safe
@sees_quality
def dashboard(request: HttpRequest) -> HttpResponse:
    context = {
        "title": _("Dashboard"),
        "board": Dashboard(Period.named(request.GET.get("days", ""))),
        "periods": LABELS,
        "policy": Policy.current(),
    }
    return _render(request, "dashboard", context)


@require_safe
@sees_quality
def review_queue(request: HttpRequest) -> HttpResponse:
    reviews = request.user.has_perm(team.REVIEW)
    drawn = verdicts.draw_for(cast(User, request.user)) if reviews else None
    return _review_page(request, drawn, VerdictForm())


@sees_quality
def review(request: HttpRequest, conversation_id: UUID) -> HttpResponse:
    """Only a verdict that exists can be opened by its address, so nobody picks their own sample."""
    if request.method != "POST":
        given = get_object_or_404(Review, pk=conversation_id)
        filed = Finding.of_review(given.conversation).filed
        initial = {"cause": filed.cause, "text": filed.note} if filed else {}
        return _review_page(request, given.conversation, VerdictForm(initial=initial))
    if not request.user.has_perm(team.REVIEW):
        raise PermissionDenied
    conversation = get_object_or_404(with_context(), pk=conversation_id)
    form = VerdictForm(request.POST)
    if form.is_valid():
        try:
            staff = cast(User, request.user)
            verdicts.review(conversation_id=conversation_id, staff=staff, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal.message))
        else:
            missed = _("Marked as missed, and filed as a bad case.")
            messages.success(request, missed if form.cleaned_data["missed"] else _("Saved."))
            return redirect("review")
    return _review_page(request, conversation, form, status=400)


def _review_page(
    request: HttpRequest, conversation: Conversation | None, form: VerdictForm, status: int = 200
) -> HttpResponse:
    if conversation:
        note_look(conversation, request.user)
    context = {
        "title": _("Review queue"),
        "conversation": conversation,
        "form": form,
        "finding": conversation and Finding.of_review(conversation),
        "causes": Cause.choices,
        "recent": Review.objects.select_related("conversation__context").order_by("-at")[:RECENT],
    }
    return _render(request, "review", context, status)


def _render(
    request: HttpRequest, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    context = admin.site.each_context(request) | context
    return render(request, f"quality/{name}.html", context, status=status)
