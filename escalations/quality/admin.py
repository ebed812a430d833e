from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.decorators import action

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.lists import WordSearch
from audit.database.storable import read_id
from audit.trail.events import Actor
from escalations.inbox.labels import rule_label
from escalations.models import BadCase
from escalations.quality.bad_cases import amend_case
from escalations.quality.scripts import export_cases
from orders.errors import Refusal
from support.conversations.changes import note_look


@admin.register(BadCase)
class BadCaseAdmin(WordSearch, MergesEdits, ModelAdmin):
    list_display = ["__str__", "kind", "cause", "what", "fixed", "filed_at"]
    list_filter = ["fixed", "cause", "kind"]
    list_select_related = ["escalation"]
    search_fields = ["note"]
    fields = ["kind", "filed_at", "filer", "cause", "note", "fixed"]
    readonly_fields = ["kind", "filed_at", "filer"]
    change_form_outer_before_template = "quality/bad_case.html"
    actions = ["export_selected"]
    actions_row = actions_detail = ["export"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_export_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return request.user.has_perm("escalations.export_badcase")

    def render_change_form(self, request: HttpRequest, *args: Any, obj: Any, **more: Any) -> Any:
        note_look(obj.conversation, request.user)
        return super().render_change_form(request, *args, obj=obj, **more)

    def save_model(self, request: Any, obj: BadCase, form: Any, change: bool) -> None:
        if changes := {name: form.cleaned_data[name] for name in form.changed_data}:
            amend_case(bad_case=obj, actor=Actor.staff(request.user), **changes)

    @admin.display(description=_("what happened"))
    def what(self, bad_case: BadCase) -> str:
        case = bad_case.escalation
        rule = rule_label(case.trigger, case.rule) if case else "-"
        return Truncator(bad_case.note or rule).chars(100)

    @admin.display(description=_("filed by"))
    def filer(self, bad_case: BadCase) -> str:
        return bad_case.filed_by or str(_("System"))

    @action(description=_("Export for simulate"), permissions=["export"], icon="download")  # type: ignore[untyped-decorator]
    def export(self, request: HttpRequest, object_id: str) -> HttpResponse:
        bad_case = get_object_or_404(BadCase, pk=read_id(object_id))
        return self._download(request, [bad_case], f"bad-case-{bad_case.pk}.jsonl")

    @admin.action(description=_("Export for simulate"), permissions=["export"])
    def export_selected(self, request: HttpRequest, chosen: QuerySet[BadCase]) -> HttpResponse:
        return self._download(request, list(chosen.order_by("id")), "bad-cases.jsonl")

    def _download(self, request: HttpRequest, bad_cases: list[BadCase], name: str) -> HttpResponse:
        try:
            lines = export_cases(bad_cases=bad_cases, actor=Actor.staff(request.user))
        except Refusal as refusal:
            self.message_user(request, refusal.message, "error")
            return redirect("admin:escalations_badcase_changelist")
        saved_as = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(lines, "application/jsonl; charset=utf-8", headers=saved_as)
