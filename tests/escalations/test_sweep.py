"""What the passing of time does, and the hours that it is counted in."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.forms import model_to_dict
from django.utils import timezone

from audit.models import Event
from escalations.models import Escalation, Hours, Presence
from escalations.queue.sweeper import sweep
from support.models import Mail
from tests.escalations.desk import Staff, at_once, case_of, events, over_the_limit, waiting

HOURS_PAGE = "/admin/escalations/hours/1/change/"


def ago(minutes):
    return timezone.now() - timedelta(minutes=minutes)


def fall_overdue():
    Escalation.objects.exclude(due_at=None).update(due_at=ago(1))


def with_address(staff):
    User.objects.filter(pk=staff.user.pk).update(email=f"{staff.user.username}@shop.example")


def save_hours(staff, **changes):
    form = model_to_dict(Hours.load()) | {"initial-time_zone": "UTC"}
    return staff.browser.post(HOURS_PAGE, form | changes)


def test_a_snooze_ends_at_its_date_and_one_with_no_date_does_not(agent):
    dated, undated = waiting("c1"), waiting("c2")
    agent.do(dated, "snooze", until=ago(-60))
    agent.do(undated, "snooze")
    sweep()
    assert agent.queue() == []
    Escalation.objects.exclude(snoozed_until=None).update(snoozed_until=ago(0))
    sweep()
    assert (agent.queue("mine"), agent.queue("snoozed")) == ([dated.id], [undated.id])


def test_a_conversation_returns_to_the_queue_when_its_owner_has_gone(agent, colleague):
    left, attended, snoozed = waiting("c1"), waiting("c2"), waiting("c3")
    agent.do(left, "claim")
    agent.do(snoozed, "snooze")
    colleague.do(attended, "claim")
    Escalation.objects.update(claimed_at=ago(30))
    Presence.objects.filter(user=agent.user).update(seen_at=ago(11))
    sweep()
    assert (colleague.queue("unassigned"), left.state["control"]) == ([left.id], "waiting")
    assert case_of(snoozed).owner == agent.user


def test_a_disabled_or_deleted_owner_loses_their_conversations_at_once(agent, colleague):
    chats = waiting("c1"), waiting("c2")
    agent.do(chats[0], "claim")
    colleague.do(chats[1], "claim")
    User.objects.filter(pk=agent.user.pk).update(is_active=False)
    colleague.user.delete()
    sweep()
    assert [chat.state["control"] for chat in chats] == ["waiting", "waiting"]


def test_each_priority_has_its_target_and_the_clock_runs_only_on_the_staffs_turn(agent):
    normal, high = waiting("c2"), over_the_limit()
    waits = [case.due_at - case.waiting_since for case in map(case_of, [normal, high])]
    assert waits == [timedelta(minutes=60), timedelta(minutes=15)]
    agent.do(normal, "claim")
    assert case_of(normal).due_at is not None
    agent.within(normal, "messages", text="How can I help?")
    assert case_of(normal).due_at is None
    normal.send("Hello?")
    due = case_of(normal).due_at
    normal.send("Hello??")
    assert case_of(normal).due_at == due > timezone.now()


def test_overdue_cases_reach_each_supervisor_in_one_mail_and_only_once(agent, supervisor):
    with_address(agent)
    with_address(supervisor)
    chats = [waiting("c1"), waiting("c2")]
    sweep()
    assert not Mail.objects.exists()
    fall_overdue()
    sweep()
    mail = Mail.objects.get()
    assert (mail.to, mail.subject) == ("sue@shop.example", "2 conversations are overdue")
    assert all(chat.id in mail.body for chat in chats)

    later = waiting("c3")
    fall_overdue()
    sweep()
    assert Mail.objects.count() == 1
    Hours.objects.update(reported_at=ago(16))
    sweep()
    second = Mail.objects.latest("id")
    assert (second.subject, later.id in second.body) == ("1 conversation is overdue", True)


def test_many_workers_sweeping_at_once_do_each_thing_once(committed_shop):
    supervisor = Staff("supervisor")
    with_address(supervisor)
    late, snoozed = waiting("c1"), waiting("c2")
    supervisor.do(snoozed, "snooze")
    fall_overdue()
    Escalation.objects.filter(snoozed=True).update(snoozed_until=ago(1))
    at_once(*[sweep] * 6)
    assert Mail.objects.count() == 1
    assert len(events(late, "escalation.overdue")) == len(events(snoozed, "escalation.woken")) == 1


def test_a_new_target_applies_to_those_already_waiting_and_is_audited(supervisor):
    chat = waiting()
    assert save_hours(supervisor, normal_minutes=10).status_code == 302
    assert case_of(chat).due_at - case_of(chat).waiting_since == timedelta(minutes=10)
    assert Event.objects.get(name="hours.changed").data["changes"] == {"normal_minutes": 10}


def test_hours_that_cannot_be_read_or_never_open_are_not_saved(supervisor, agent):
    closed = dict.fromkeys(["monday", "tuesday", "wednesday", "thursday", "friday"], "")
    assert "Write hours like this" in save_hours(supervisor, monday="nine to five").text
    assert "at least one day" in save_hours(supervisor, always_open=False, **closed).text
    assert save_hours(agent, monday="10:00-11:00").status_code == 403
    assert Hours.load().monday == "09:00-17:00"
