from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.decorators import display

from audit.admin.read_only import ReadOnly
from audit.trail.events import Actor
from support.uploads.access import may_import
from support.uploads.files import MAX_BYTES
from support.uploads.models import Upload
from support.uploads.progress import read_progress
from support.uploads.steps import discard_upload, receive_upload, start_import

STEPS = {"import": start_import, "discard": discard_upload}


class UploadForm(forms.Form):
    file = forms.FileField(max_length=100)
    modified = forms.IntegerField(required=False, min_value=0, max_value=10**13)  # milliseconds


@admin.register(Upload)
class UploadAdmin(ReadOnly, ModelAdmin):
    list_display = ["name", "kind", "status", "staff", "created_at"]

    @display(  # type: ignore[untyped-decorator]
        description=_("status"),
        label={"ready": "warning", "importing": "info", "done": "success", "failed": "danger"},
    )
    def status(self, upload: Upload) -> tuple[str, str]:
        return upload.state, upload.get_state_display()

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return may_import(request.user)

    has_add_permission = has_module_permission = has_view_permission

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if not may_import(request.user):
            raise PermissionDenied
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if not form.is_valid():
            context = {"form": form, "title": _("Import a file"), "limit": MAX_BYTES}
            return self._render(request, "uploads/choose.html", context)
        modified = form.cleaned_data["modified"]
        upload = receive_upload(
            file=form.cleaned_data["file"],
            written_at=datetime.fromtimestamp(modified / 1000, UTC) if modified else None,
            actor=Actor.staff(request.user),
        )
        return redirect("admin:uploads_upload_change", upload.pk)

    def change_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not may_import(request.user):
            raise PermissionDenied
        if (upload := self.get_object(request, object_id)) is None:
            raise Http404
        if step := STEPS.get(request.POST.get("step")):
            if not step(upload=upload, actor=Actor.staff(request.user)):
                late = _("That did nothing, because this file was not waiting for a decision.")
                self.message_user(request, late, "warning")
            return redirect(request.path)
        stage, percent = read_progress(upload)
        context = {"upload": upload, "title": upload.name, "stage": stage, "percent": percent}
        return self._render(request, "uploads/upload.html", context | {"original": upload})

    def _render(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        shared = self.admin_site.each_context(request) | {"opts": self.opts}
        return render(request, template, shared | context)
