"""The left pane: the queues, their rows, and search."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext_lazy as _

from audit.admin.search import words_of
from escalations.models import Escalation, Note, StaffTask
from escalations.models.cases import QUEUE_ORDER
from escalations.queue.wait_times import PLACES_EACH
from escalations.staff.team import name_of
from support.conversations.changes import with_context
from support.conversations.handoff import Trigger
from support.models import Action, Author, Control, Conversation, CustomerContext, Message
from support.models.action import UNDECIDED

PAGE = 100
RECENT = 2000
HAS_UNDECIDED = Exists(
    Action.objects.filter(conversation=OuterRef("conversation"), status__in=UNDECIDED)
)
QUEUES = {
    "all": _("All open"),
    "unassigned": _("Unassigned"),
    "mine": _("Mine"),
    "tasks": _("Tasks"),
    "approvals": _("Approvals"),
    "snoozed": _("Snoozed"),
    "closed": _("Closed"),
    "agent": _("With the AI"),
}


@dataclass
class Row:
    key: str
    context: CustomerContext
    subject: str
    label: str
    since: datetime
    case: Escalation | None = None
    joined: list["Row"] = field(default_factory=list)

    @property
    def owner(self) -> str:
        return name_of(self.case.owner) if self.case and self.case.owner else ""


@dataclass(frozen=True)
class Tab:
    name: str
    label: str
    count: int | None


def tabs_for(staff: User) -> list[Tab]:
    counts = {name: cases.count() for name, cases in _open_queues(staff).items()}
    counts["tasks"] = _open_tasks().count()
    return [Tab(name, str(label), counts.get(name)) for name, label in QUEUES.items()]


def rows_of(queue: str, staff: User) -> list[Row]:
    if queue == "tasks":
        return [
            Row(f"t{t.id}", t.conversation.context, t.details, t.get_kind_display(), t.opened_at)
            for t in _open_tasks().select_related("conversation__context").order_by("id")[:PAGE]
        ]
    if queue == "agent":
        return _conversation_rows(with_context().filter(control=Control.AGENT, last_seq__gt=0))
    if queue == "closed":
        kept = Escalation.objects.filter(conversation__erased_at=None)
        return _case_rows(kept.exclude(closed_at=None).order_by("-closed_at"))
    return _grouped(_case_rows(_open_queues(staff)[queue].order_by(*QUEUE_ORDER)))


def search(words: str) -> list[Row]:
    """Every word must be in the customer's details, a message, a note or an action's order."""
    # A common word fills the page from the latest conversations, with no scan of the rest.
    latest = Conversation.objects.order_by("-active_at").values_list("active_at", flat=True)
    for since in latest[RECENT : RECENT + 1]:
        # This is true of every message, and stops PostgreSQL from reading them all at once.
        recent = _matching(words, seq__lte=OuterRef("last_seq")).filter(active_at__gte=since)
        if len(rows := _conversation_rows(recent)) == PAGE:
            return rows
    return _conversation_rows(_matching(words))


def _matching(words: str, **messages: OuterRef) -> QuerySet[Conversation]:
    found = with_context().filter(last_seq__gt=0, erased_at=None)
    here = {"conversation": OuterRef("pk")}
    for word in words_of(words):
        found = found.filter(
            Q(context__name__has_word=word)
            | Q(context__email__has_word=word)
            | Q(context__customer__is_word=word)
            | Exists(Message.objects.filter(**here, **messages, text__has_word=word))
            | Exists(Note.objects.filter(**here, text__has_word=word))
            | Exists(Action.objects.filter(**here, order__is_word=word))
        )
    return found


def calls_on(staff: User) -> list[str]:
    """A name for each thing that waits for this person. The page rings when one is new."""
    theirs = Q(owner=None) | Q(owner=staff)
    waits = Escalation.open().filter(theirs).values_list("id", "waiting_since")
    calls = [f"e{case}-{since.timestamp()}" for case, since in waits if since]
    return calls + [f"t{task}" for task in _open_tasks().values_list("id", flat=True)]


def _open_queues(staff: User) -> dict[str, QuerySet[Escalation]]:
    awake = Escalation.open().filter(snoozed=False)
    return {
        "all": awake,
        "unassigned": awake.filter(owner=None),
        "mine": awake.filter(owner=staff),
        "approvals": Escalation.open().filter(HAS_UNDECIDED),
        "snoozed": Escalation.open().filter(snoozed=True),
    }


def _open_tasks() -> QuerySet[StaffTask]:
    return StaffTask.objects.filter(closed_at=None)


def _case_rows(cases: QuerySet[Escalation]) -> list[Row]:
    page = cases.select_related("owner", "conversation__context").defer("package", "briefs")
    return [
        Row(
            f"e{case.id}",
            case.conversation.context,
            case.summary,
            _label(case, undecided=case.undecided),
            case.closed_at or case.waiting_since or case.conversation.active_at,
            case,
        )
        for case in page.annotate(undecided=HAS_UNDECIDED)[:PAGE]
    ]


def _label(case: Escalation, *, undecided: bool) -> str:
    if case.trigger == Trigger.POLICY_LIMIT and not undecided and not case.closed_at:
        return str(_("Nothing to approve"))
    return case.get_outcome_display() or case.get_trigger_display()


def _conversation_rows(conversations: QuerySet[Conversation]) -> list[Row]:
    written = Message.objects.filter(conversation=OuterRef("pk"), author=Author.CUSTOMER)
    latest = conversations.annotate(latest=Subquery(written.order_by("-seq").values("text")[:1]))
    return [
        Row(f"c{c.id.hex}", c.context, (c.latest or "")[:160], c.get_control_display(), c.active_at)
        for c in latest.order_by("-active_at")[:PAGE]
    ]


def _grouped(rows: Iterable[Row]) -> list[Row]:
    """A guest is grouped by the address they typed, and so never with the customer who owns it."""
    shown: list[Row] = []
    by_person: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        customer, email = row.context.customer, row.context.email.lower()
        theirs = by_person[customer, "" if customer else email or row.key]
        if len(theirs) < PLACES_EACH:
            theirs.append(row)
            shown.append(row)
        else:
            theirs[-1].joined.append(row)
    return shown
