"""Runs a list's actions, and offers them on each row's own page too."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin

from audit.trail.events import Actor
from orders.errors import Refusal


class RowActions(ModelAdmin):
    change_form_outer_before_template = "admin/row_actions.html"

    def actions_for(self, row: Any) -> dict[str, bool]:
        """Say of each action whether it makes sense for this row now."""
        raise NotImplementedError

    def get_urls(self) -> list[Any]:
        act = self.admin_site.admin_view(require_POST(self.act))
        return [path("<path:object_id>/act/", act), *super().get_urls()]

    def act(self, request: HttpRequest, object_id: str) -> HttpResponse:
        allowed, name = self.get_actions(request), request.POST.get("action", "")
        if allowed and not name:
            raise BadRequest("No action was named.")
        if not (action := allowed.get(name)):
            raise PermissionDenied
        row = get_object_or_404(self.model, pk=unquote(object_id))
        run: Any = action[0]
        return run(self, request, self.model.objects.filter(pk=row.pk)) or redirect("../change/")

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        fitting = self.actions_for(context["original"])
        allowed = self.get_action_choices(request)
        context["row_actions"] = [(name, label) for name, label in allowed if fitting.get(name)]
        return super().render_change_form(request, context, *args, **kwargs)


def for_each(request: Any, rows: QuerySet[Any], service: Callable[..., None], name: str) -> None:
    for row in rows:
        try:
            service(**{name: row}, actor=Actor.staff(request.user))
            messages.success(request, _("%(row)s: done.") % {"row": row})
        except Refusal as refusal:
            messages.error(request, f"{row}: {refusal.message}")
