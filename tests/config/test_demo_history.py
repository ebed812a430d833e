"""The demo's past conversations. Seeding takes seconds, so one test looks at all of it."""

from collections import Counter
from datetime import timedelta
from io import StringIO
from itertools import pairwise

from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone

from audit.models import Event
from demo.seed import seed
from demo.shop import demo_store, read_data
from escalations.models import BadCase, Escalation, StaffTask
from support.models import Action, Conversation, ConversationUsage
from tests.cast import Chat, stored_order
from tests.claude_server import task
from tests.escalations.desk import panels_of


def test_the_history_fills_every_screen_and_leaves_the_tour_alone(db, client, claude_server):
    seed("password")
    assert Conversation.objects.count() == len(read_data("history")["scenes"]) >= 36
    assert (claude_server.requests, ConversationUsage.objects.count()) == ([], 0)
    assert set(BadCase.objects.values_list("kind", flat=True)) == set(BadCase.Kind)
    assert (Escalation.open().count(), StaffTask.objects.count()) == (1, 1)

    events = list(Event.objects.exclude(conversation=None).order_by("id"))
    assert min(later.at - event.at for event, later in pairwise(events)) > -timedelta(minutes=30)
    assert 27 < (timezone.now() - events[0].at).days < 30
    call_command("verify_audit", stdout=StringIO())

    # The dashboard reads no event, so the trail is a second witness.
    names = Counter(event.name for event in events)
    client.force_login(User.objects.get(username="supervisor"))
    shown = panels_of(client.get("/admin/dashboard/"))
    missed, passed = names["review.missed"], names["review.passed"]
    assert f" {missed} of {missed + passed} reviewed" in shown["missed"]
    handed_off, started = names["conversation.handed_off"], names["conversation.started"]
    assert f" {handed_off} of {started} went" in shown["handed-off"]
    assert f"from {names['conversation.rated']} ratings" in shown["ratings"]

    tour = demo_store()
    assert not Action.objects.filter(customer__in=[each.id for each in tour.customers]).exists()
    assert not Action.objects.filter(order__in=[each.number for each in tour.orders]).exists()
    mug = {"line": stored_order("1001").lines[0].id, "quantity": 1}
    claude_server.calls(task("refund", order="1001", items=[mug], reason="damaged"))
    assert "Refund $14.50 on order 1001?" in Chat("c1").say("My mug arrived cracked")
