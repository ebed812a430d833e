"""The inbox page, and the pieces of HTML that its script fetches to keep it current."""

from typing import Any, cast
from uuid import UUID

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from audit.admin.search import with_words
from escalations.inbox import queues
from escalations.inbox.desk import Desk
from escalations.inbox.dialogs import DIALOGS
from escalations.inbox.labels import FOR_SCRIPTS
from escalations.models import SavedReply
from escalations.staff import team
from support.conversations.changes import note_look, with_context
from support.models import Policy

sees_inbox = permission_required(team.VIEW, raise_exception=True)


def landing(request: HttpRequest) -> HttpResponse:
    """Signing in leads to the page that this person came for."""
    if request.user.has_perm(team.SUPERVISE):
        return redirect("dashboard")
    if request.user.has_perm(team.WORK):
        return redirect("inbox")
    if request.user.has_perm("audit.view_event"):
        return redirect("admin:audit_event_changelist")
    return admin.site.index(request)


@sees_inbox
def inbox(request: HttpRequest) -> HttpResponse:
    available = team.is_available(cast(User, request.user))
    page = {"title": _("Inbox"), "words": FOR_SCRIPTS, "available": available}
    return _render(request, "page", admin.site.each_context(request) | page)


@sees_inbox
def queue(request: HttpRequest) -> HttpResponse:
    staff, words = cast(User, request.user), _typed(request)
    name = request.GET.get("queue", "")
    name = name if name in queues.QUEUES else "all"
    rows = queues.search(words) if words else queues.rows_of(name, staff)
    tabs = queues.tabs_for(staff)
    context = {
        "tabs": tabs,
        "tasks": next(tab.count for tab in tabs if tab.name == "tasks"),
        "queue": "" if words else name,
        "rows": rows,
        "lowered": Policy.current().lowered,
        "cut_short": sum(1 + len(row.joined) for row in rows) == queues.PAGE,
        "selected": request.GET.get("c", ""),
        "calls": queues.calls_on(staff) if staff.has_perm(team.WORK) else [],
    }
    return _render(request, "queue", context)


@sees_inbox
def conversation(request: HttpRequest, conversation_id: UUID) -> HttpResponse:
    desk = _desk(request, conversation_id)
    has_orders = request.GET.get("orders") == desk.orders_version
    return _render(request, "conversation", {"desk": desk, "has_orders": has_orders})


@sees_inbox
def dialog(request: HttpRequest, conversation_id: UUID, name: str) -> HttpResponse:
    if name not in DIALOGS:
        raise Http404
    desk = _desk(request, conversation_id)
    context = DIALOGS[name](desk, request.GET.get("about", ""))
    return _render(request, f"dialogs/{name}", {"desk": desk, "name": name, **context})


@sees_inbox
def saved_replies(request: HttpRequest) -> HttpResponse:
    found = with_words(SavedReply.objects.all(), ["title", "text"], _typed(request))
    return _render(request, "found_replies", {"found": found})


def _typed(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def _desk(request: HttpRequest, conversation_id: UUID) -> Desk:
    opened = get_object_or_404(with_context(), pk=conversation_id)
    note_look(opened, request.user)
    return Desk(opened, cast(User, request.user))


def _render(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    works = request.user.has_perm(team.WORK)
    context |= {"works": works, "assisted": works and bool(settings.ANTHROPIC_API_KEY)}
    if desk := context.get("desk"):
        context["conversation_api"] = f"/api/v1/inbox/conversations/{desk.conversation.id}/"
        context["case_api"] = f"/api/v1/escalations/{desk.latest.id}/" if desk.latest else ""
    return render(request, f"inbox/{template}.html", context)
