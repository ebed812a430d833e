"""Every tool meets every kind of fault, in a real turn. COUNTERHAND_TEST_THOROUGH=1 runs them all."""

import json
import os
from contextlib import ExitStack
from math import ceil
from uuid import uuid4
from zlib import crc32

import pytest
from django.db import transaction
from django.test import override_settings

from audit.trail.events import personal_part
from escalations.inbox.assist import write_briefs
from escalations.models import Escalation
from escalations.queue.package import Package, steps_of
from orders.errors import Category
from support.models import Action, Conversation, Message
from support.tools.declaration import TOOLS
from tests.cast import Chat
from tests.faults.matrix.cases import Case, cases_at
from tests.faults.matrix.damage import MARKER
from tests.faults.matrix.saboteur import Saboteur, sabotage
from tests.faults.matrix.seams import find_seams
from tests.faults.matrix.visits import VISITS, VisitingModel, open_furnished_shop

pytestmark = pytest.mark.django_db

FAULTS = (None, Category.TRANSIENT, Category.ANOMALY)
FLAGGED = "ORDER_FLAGGED"
SEAMS = find_seams()
SITES = [site for tool in TOOLS.values() for seam in SEAMS for site in seam.sites(tool)]
CASES = list(cases_at(SITES))
ONE_IN = 1 if os.environ.get("COUNTERHAND_TEST_THOROUGH") else 30


def is_lost_answer(case):
    return case.performed and case.kind in ("slow", "dropped")


def is_transient(case):
    return case.kind in ("slow", "dropped") or case.category is Category.TRANSIENT


def each(fits):
    """Shuffled by name, so that a new tool or store leaves most of the sample as it was."""
    cases = sorted(filter(fits, CASES), key=lambda case: crc32(str(case).encode()))
    return pytest.mark.parametrize("case", cases[: ceil(len(cases) / ONE_IN)], ids=str)


@pytest.fixture(scope="module")
def stage(django_db_setup, django_db_blocker):
    """One shop for the whole file. Each test runs in a savepoint inside it."""
    with django_db_blocker.unblock(), transaction.atomic():
        open_furnished_shop()
        with (
            ExitStack() as stores,
            VisitingModel() as model,
            override_settings(ANTHROPIC_API_KEY=model.key, ANTHROPIC_BASE_URL=model.url),
        ):
            for seam in SEAMS:
                stores.enter_context(seam.serving())
            yield model
        transaction.set_rollback(True)


class Played:
    """A visit, played up to the fault and then pressed further."""

    def __init__(self, case, model):
        seam, tool, self.model = case.site.seam, case.site.tool.name, model
        assert tool in seam.visits, f"add a conversation that reaches {tool} to matrix/visits.py"
        model.begin(seam.visits[tool])
        self.text = seam.visits[tool].text
        with sabotage(case):
            self.chat, self.untouched, earlier = Chat("c1"), seam.snapshot(), seam.writes()
            self.actions = Action.objects.filter(conversation=self.chat.id)
            self.ask()
        assert Saboteur.strikes, f"the visit never got to {case.site}: {self.said}"
        self.writes = seam.writes() - earlier
        self.frozen = Conversation.objects.get(pk=self.chat.id).frozen

    def ask(self):
        self.chat.post("messages", client_id=uuid4(), text=self.text)
        self.chat.work()
        for action in self.actions.filter(card_seq__isnull=False):
            self.chat.post(f"actions/{action.id}/confirm")
            self.chat.work()

    @property
    def said(self):
        messages = Message.objects.filter(conversation=self.chat.id).exclude(author="customer")
        return " ".join(f"{message.text} {message.extra}" for message in messages)

    @property
    def shown_to_model(self):
        return json.dumps([request["messages"] for request in self.model.requests])

    def refusals(self, rule):
        events = steps_of(self.chat.id).filter(
            name__in=["tool.refused", "action.failed"], rule=rule
        )
        return [f"{event.tool} {personal_part(event)}" for event in events]


@each(lambda case: case.category in FAULTS and not is_lost_answer(case))
def test_a_fault_freezes_the_agent_and_goes_to_staff_unseen(stage, case):
    played, site = Played(case, stage), case.site
    unknown = site.stage == "perform" and not case.performed
    assert played.frozen, played.said
    escalation = Escalation.objects.get(conversation=played.chat.id)
    package = Package.model_validate(escalation.package)
    assert package.rule == ("outcome_unknown" if unknown else case.rule), package.detail
    assert escalation.trigger == ("tool_failure" if unknown or is_transient(case) else "anomaly")
    assert "specialist" in played.said

    assert (package.request, package.customer.id) == (played.text, "c1")
    assert package.customer.verification == "jwt"
    assert package.detail
    assert bool(package.judgement) == bool(played.model.requests or not stage.visit.call)
    assert (package.action and package.action.tool) == (site.tool.name if unknown else None)
    if not (unknown and is_transient(case)):  # there, the action itself is the step
        evidence = case.damage.evidence if case.damage else ""
        assert any(site.tool.name in r and evidence in r for r in played.refusals(case.rule))
        assert package.tried

    assert played.writes == case.performed
    assert site.stage != "perform" or Saboteur.strikes == 1
    seam = site.seam
    store = seam.snapshot()
    assert (store != played.untouched) == case.performed
    calls = len(played.model.requests)
    with seam.mended():  # so that only the freeze is in the way
        played.ask()
    assert (seam.snapshot(), len(played.model.requests)) == (store, calls)

    if case.damage:  # the brief for staff may quote an error's words, but no spoilt record
        write_briefs(escalation.id)
        assert len(played.model.requests) == calls + 1
    assert MARKER not in played.shown_to_model
    assert MARKER not in played.said


@each(lambda case: case.code == FLAGGED and case.site.stage != "read")
def test_a_change_to_a_flagged_order_goes_to_staff(stage, case):
    played = Played(case, stage)
    assert Escalation.objects.get(conversation=played.chat.id).trigger == "fraud"
    assert (played.frozen, case.site.seam.snapshot()) == (True, played.untouched)


@each(lambda case: case.category not in FAULTS and case.code != FLAGGED)
def test_a_refusal_is_explained_and_freezes_nothing(stage, case):
    played = Played(case, stage)
    assert not played.frozen
    assert case.site.seam.wording(case) in played.said
    assert played.refusals(case.rule)
    assert (played.writes, case.site.seam.snapshot()) == (0, played.untouched)
    assert MARKER not in played.shown_to_model
    assert MARKER not in played.said


@each(is_lost_answer)
def test_a_write_whose_answer_is_lost_is_looked_up_and_not_sent_again(stage, case):
    played = Played(case, stage)
    assert (played.actions.get().status, played.frozen) == ("done", False)
    assert (played.writes, Saboteur.strikes) == (1, 1)
    assert MARKER not in played.said


@pytest.mark.parametrize("site", [site for site in SITES if site.stage == "read"], ids=str)
def test_without_a_fault_the_marker_does_get_through(stage, site):
    played = Played(Case(site, "sound", ""), stage)
    assert not played.frozen
    has_words = site.tool.name not in ("get_return_policy", "list_order_numbers")
    assert (MARKER in played.shown_to_model) == has_words


def test_every_tool_meets_every_kind_of_fault():
    assert VISITS.keys() == {site.tool.name for site in SITES} <= TOOLS.keys()
    assert len({str(case) for case in CASES}) == len(CASES) >= 500
    kinds = {"error", "slow", "dropped", "empty", "missing", "mistyped"}
    for tool, seam in {(site.tool, site.seam) for site in SITES}:
        met = {case.kind for case in CASES if (case.site.tool, case.site.seam) == (tool, seam)}
        assert met >= (kinds if seam.name == "own" else kinds | {"out of range", "contradictory"})
