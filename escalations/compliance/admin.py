"""The audit trail's page."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.http import content_disposition_header
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.contrib.filters.admin import ChoicesDropdownFilter

from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from audit.admin.search import is_key, spellings_of
from audit.models import Event
from audit.trail.checkpoints import BadCheckpoint
from audit.trail.descriptions import describe
from audit.trail.events import Actor, personal_part, record, record_look
from audit.trail.export import FORMATS, export_events
from audit.trail.filters import Acted, Chosen, Days, Typed, by
from audit.trail.outline import outline
from audit.trail.reconciliation import verify_everything
from audit.trail.sealer import take_checkpoint
from audit.trail.staff_names import done_by, with_staff
from audit.trail.verification import Broken
from escalations.compliance.traces import name_actor, trace_writes
from orders.errors import Refusal
from support.privacy.people import find_person

TRACED = 5


@admin.register(Event)
class EventAdmin(ReadOnly, LongList):
    list_display = ["time", "who", "what", "tool", "order", "rule", "in_conversation"]
    list_display_links = ["time"]
    counted_as = (_("event"), _("events"))
    list_filter = [
        *(by(field, Typed) for field in ("customer", "order")),
        by("actor", Acted),
        ("actor_kind", ChoicesDropdownFilter),
        *(by(field, Chosen) for field in ("name", "tool", "rule")),
        ("at", Days),
    ]
    list_filter_submit = True
    list_before_template = "compliance/exports.html"
    list_select_related = ["content"]
    search_keys = search_fields = ["customer", "order"]
    search_help_text = _("Order, e-mail, customer id or staff")
    show_facets = admin.ShowFacets.NEVER
    fields = [
        *["time", "who", "what", "name", "in_conversation", "customer", "order", "tool", "rule"],
        *["facts", "personal"],
    ]

    class Media:
        css = {"all": ["audit/trail.css"]}

    def get_urls(self) -> list[Any]:
        for_staff = self.admin_site.admin_view
        return [
            path("export/<slug:form>/", for_staff(require_POST(self.export)), name="export-trail"),
            path("checkpoint/", for_staff(require_POST(self.checkpoint)), name="export-checkpoint"),
            path("verify/", for_staff(require_POST(self.verify)), name="verify-trail"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        return with_staff(super().get_queryset(request))

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Any], typed: str) -> Any:
        """The trail holds no address, and spells an order as the shop does."""
        typed = typed.replace("\0", "").strip()
        if not typed:
            return rows, False
        acted = done_by(rows, typed)
        if "@" in typed and not acted.exists():
            return _about_address(request, rows, typed), False
        if acted.exists():
            spellings = spellings_of(typed)
            return acted | rows.filter(Q(order__in=spellings) | Q(customer__in=spellings)), False
        return super().get_search_results(request, rows, typed)

    def scan(self, request: HttpRequest, rows: QuerySet[Any], typed: str) -> QuerySet[Any]:
        """Only a whole number or id matches, since what is found may be exported as evidence."""
        return rows.filter(
            Q(*(is_key(name, typed) for name in self.search_fields), _connector=Q.OR)
        )

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        found = super().get_changelist_instance(request)
        if any(request.GET.get(name) for name in ("q", "order", "customer")):
            began = found.queryset.filter(name__in=["action.running", "action.suspended"])
            traces = trace_writes(began.order_by("-pk")[: 2 * TRACED])
            found.traces = traces[::-1][:TRACED]
        return found

    def verify(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            messages.success(request, verify_everything())
            record("trail.verified", actor=Actor.staff(request.user))
        except (Broken, BadCheckpoint) as error:
            messages.error(request, str(error))
        return redirect("admin:audit_event_changelist")

    def export(self, request: HttpRequest, form: str) -> StreamingHttpResponse:
        """What the list shows with the same query string, oldest first."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if form not in FORMATS:
            raise Http404
        try:
            events = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters as error:
            raise BadRequest(error) from error
        # These stay in the trail for good, where no address may be.
        filters = {name: "@" if "@" in value else value for name, value in request.GET.items()}
        filters = {name: value for name, value in filters.items() if value}
        text = export_events(events, form=form, actor=Actor.staff(request.user), filters=filters)
        headers = _as_file(f"audit-trail.{form}")
        return StreamingHttpResponse(_one_by_one(text), FORMATS[form], headers=headers)

    def checkpoint(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        taken = take_checkpoint(actor=Actor.staff(request.user))
        headers = _as_file(f"checkpoint-{taken.at:%F}-{taken.seal}.json")
        return HttpResponse(taken.model_dump_json(indent=2), "application/json", headers=headers)

    def render_change_form(self, request: HttpRequest, *args: Any, obj: Any, **more: Any) -> Any:
        if obj.conversation:
            record_look(obj.conversation, obj.customer, request.user)
        return super().render_change_form(request, *args, obj=obj, **more)

    @admin.display(description=_("time (UTC)"), ordering="at")
    def time(self, event: Event) -> str:
        return format_html('<span class="whitespace-nowrap">{}</span>', f"{event.at:%F %T}")

    @admin.display(description=_("who"))
    def who(self, event: Event) -> str:
        return name_actor(event)

    @admin.display(description=_("what happened"))
    def what(self, event: Event) -> str:
        return Truncator(describe(event)).chars(140)

    @admin.display(description=_("conversation"))
    def in_conversation(self, event: Event) -> str:
        if event.conversation is None:
            return "-"
        link = '<a class="trail-link" href="{}#e{}">{} {}</a>'
        replay = reverse("replay", args=[event.conversation])
        return format_html(link, replay, event.pk, _("Replay"), event.conversation.hex[:8])

    @admin.display(description=_("facts"))
    def facts(self, event: Event) -> str:
        return outline(event.data) if event.data else "-"

    @admin.display(description=_("personal content"))
    def personal(self, event: Event) -> str:
        if content := personal_part(event):
            return outline(content)
        return str(_("Erased")) if event.content_hash else "-"


def _about_address(request: HttpRequest, events: QuerySet[Event], address: str) -> QuerySet[Event]:
    try:
        person = find_person(address)
    except Refusal as refusal:
        messages.warning(request, refusal.message)
        return events.none()
    if person.customer:
        return events.filter(customer__in=person.ids)
    return events.filter(conversation__in=person.visits())


def _as_file(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


async def _one_by_one(chunks: Iterator[str]) -> AsyncIterator[str]:
    """Given a plain iterator, Django's ASGI handler reads all of it into memory first."""
    while chunk := await sync_to_async(lambda: next(chunks, ""))():
        yield chunk
