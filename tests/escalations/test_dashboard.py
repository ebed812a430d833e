"""The figures on the page, against counts that share no code and no query with it."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal
from statistics import mean, median
from uuid import UUID
from zoneinfo import ZoneInfo

import html_text
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from scipy.stats import binomtest

from audit.privacy.erasure import empty_conversation
from audit.trail.events import SYSTEM
from audit.trail.sealer import seal_events
from demo.history import time_at
from escalations.models import CountedDays
from escalations.quality.shares import Share
from escalations.templatetags.figures import percent
from support.conversations import sweeper
from support.conversations.handoff import Trigger
from support.models import ConversationUsage
from support.policy.versions import change_policy
from tests.cast import Chat
from tests.claude_server import ClaudeServer
from tests.escalations.desk import handed_off, panels_of, waiting
from tests.escalations.figures import SHIPPING, UNKNOWN, figures_for, store_counts

# What the customer types, and how that ends if nobody rates or reviews it.
ALONE = [
    ([SHIPPING], "Resolved, assumed"),
    ([SHIPPING, "thank you"], "Resolved, confirmed"),
    ([SHIPPING, "ok thanks"], "Resolved, confirmed"),
    ([UNKNOWN], "Not resolved"),
    ([UNKNOWN, "thank you"], "Not resolved"),
    ([UNKNOWN, SHIPPING], "Resolved, assumed"),
    (["Where is my order?"], "Not resolved"),  # a guest, who never gives their address
    (["hello", "thank you"], "Under way, or nothing asked"),
]
RULES = {
    "Complaint": (Trigger.COMPLAINT, "", 15),
    "Needs approval: refund per order": (Trigger.POLICY_LIMIT, "refund_per_order", 15),
    "Needs approval: approval above": (Trigger.POLICY_LIMIT, "approval_above", 15),
    "Asked for a person: button": (Trigger.CUSTOMER_REQUEST, "button", 60),
    "Data looks wrong: schema": (Trigger.ANOMALY, "schema", 15),
    "A system failed": (Trigger.TOOL_FAILURE, "", 15),
}


@dataclass
class Visit:
    """What the test did, written down as it did it."""

    days_ago: int
    ending: str = "Handed off"
    cents: int = 0
    unanswered: bool = False
    rule: str = ""
    minutes: int | None = None
    needed: bool | None = None
    missed: bool | None = None
    score: int | None = None


def visit_alone(visit, at, dice, staff, kind):
    turns, visit.ending = kind
    with time_at(at):
        chat = Chat(None)
        for text in turns:
            chat.say(text)
    visit.unanswered = UNKNOWN in turns
    with time_at(at + timedelta(hours=25)):
        sweeper.sweep()
    visit.missed = dice.choice([None, False, False, True]) if visit.days_ago < 29 else None
    if visit.missed is not None:
        staff.browser.post(f"/admin/review/{chat.id}/", {"missed": "yes" if visit.missed else "no"})
    visit.score = dice.choice([None] * 8 + [1, 2, 3, 4, 5])
    if visit.missed or visit.score in (1, 2):
        visit.ending = "Not resolved"
    elif visit.score in (4, 5):
        visit.ending = "Resolved, confirmed"
    return chat


def visit_staff(visit, at, dice, staff, rule):
    visit.rule, visit.minutes = rule, dice.choice([None, 3, 8, 14, 16, 41, 75, 110])
    with time_at(at):
        chat = handed_off(RULES[rule][0], None, rule=RULES[rule][1])
    if visit.minutes:
        visit.needed, visit.score = dice.choice([None, True, False]), dice.choice([None, 2, 5])
        with time_at(at + timedelta(minutes=1)):
            staff.do(chat, "claim")  # which is no answer
        with time_at(at + timedelta(minutes=visit.minutes)):
            staff.within(chat, "messages", text="Hello")
        with time_at(at + timedelta(hours=5)):
            staff.do(chat, "resolve", needed=visit.needed)
    return chat


def a_month_and_more(staff):
    dice, visits = random.Random(8), []
    kinds = [(visit_alone, k) for k in ALONE * 3] + [(visit_staff, r) for r in list(RULES) * 3]
    for play, kind in kinds:
        visit = Visit(dice.choice([2, 3, 5, 6, 6, 7, 12, 20, 28, 29, 30, 45]))
        day = timezone.localdate() - timedelta(days=visit.days_ago)
        # Close to the shop's midnight, where a day counted in UTC would be another.
        at = datetime.combine(day, dice.choice([time(0, 5), time(23, 50)]))
        chat = play(visit, timezone.make_aware(at), dice, staff, kind)
        if visit.score:
            assert chat.post("rating", score=visit.score).status_code < 300
        visit.cents = dice.randrange(4)
        ConversationUsage.objects.create(pk=UUID(chat.id), microdollars=visit.cents * 10_000)
        visits.append(visit)
    return visits


def share(count, of):
    return f"{(Decimal(100 * count) / of).quantize(Decimal('0.1'), 'ROUND_HALF_UP')}%"


def expected_of(visits):
    total, escalated = len(visits), [v for v in visits if v.rule]
    verdicts = [v.missed for v in visits if v.missed is not None]
    low, high = binomtest(sum(verdicts), len(verdicts)).proportion_ci(method="wilson")
    yield "missed", f"{share(sum(verdicts), len(verdicts))} {sum(verdicts)} of {len(verdicts)} "
    yield "missed", f"{low:.1%} to {high:.1%}"
    yield "handed-off", f"{share(len(escalated), total)} {len(escalated)} of {total} "

    faults = sum(v.rule.startswith(("Data", "A system")) for v in escalated)
    triggers = Counter(v.rule.partition(":")[0] for v in escalated)
    triggers.update({"Anomalies and failures": faults})
    triggers.update({"Requests and rules": len(escalated) - faults})
    for label, count in triggers.items():
        yield "triggers", f"{label} {count} {share(count, total)}"
    for rule, fired in Counter(v.rule for v in escalated).items():
        marks = [v.needed for v in escalated if v.rule == rule and v.needed is not None]
        yield "false-alarms", f"{rule} {fired} {marks.count(False)} / {len(marks)}"
    for ending, count in Counter(v.ending for v in visits).items():
        yield "resolution", f"{ending} {count} {share(count, total)}"

    answered = [v for v in escalated if v.minutes]
    minutes = sorted(v.minutes for v in answered)
    most = next(m for m in minutes if sum(n <= m for n in minutes) >= 0.9 * len(minutes))
    in_time = sum(v.minutes <= RULES[v.rule][2] for v in answered)
    middle = f"{int(median(minutes))} min" + (" 30 sec" if median(minutes) % 1 else "")
    yield "waits", f"time {middle} median Nine in ten within {most} min"
    yield "waits", f"target {share(in_time, len(escalated))} Not answered yet "  # all are past it
    yield "waits", f"Not answered yet {len(escalated) - len(answered)} "

    scores = [v.score for v in visits if v.score]
    average = Decimal(str(mean(scores))).quantize(Decimal("0.1"), "ROUND_HALF_UP")
    yield "ratings", f"{average} from {len(scores)} ratings"
    for score in range(1, 6):
        yield "ratings", f"{score} ★ {scores.count(score)} "
    dollars = sum(v.cents for v in visits) / 100
    resolved = sum(v.ending.startswith("Resolved") for v in visits)
    yield "cost", f"${dollars / resolved:.4f} Spent on Claude ${dollars:.2f}"
    yield "unanswered", f"{UNKNOWN} {sum(v.unanswered for v in visits)} ×"


def test_every_figure_equals_a_count_that_the_test_kept_for_itself(supervisor, settings):
    settings.TIME_ZONE = "Pacific/Auckland"
    noon = datetime.now(ZoneInfo(settings.TIME_ZONE)).replace(hour=12) - timedelta(days=1)
    with time_at(noon):
        visits = a_month_and_more(supervisor)
        pages = {n: supervisor.browser.get("/admin/dashboard/", {"days": n}) for n in (7, 30, 91)}
        store_counts()
        assert figures_for(supervisor, 91) == panels_of(pages[91])
    for days, page in pages.items():
        shown, within = panels_of(page), [visit for visit in visits if visit.days_ago < days]
        for panel, words in expected_of(within):
            assert words in shown[panel], f"over {days} days"
        by_column = Counter((days - 1 - v.days_ago) // (7 if days == 91 else 1) for v in within)
        columns = re.findall(r'<svg role="img">\s*<title>(.*?)</title>', page.text)
        drawn = [sum(map(int, re.findall(r": (\d+)", column))) for column in columns]
        assert drawn == [by_column[n] for n in range(13 if days == 91 else days)]


def test_only_conversations_that_the_agent_was_given_count_and_each_counts_once(supervisor):
    Chat("c1")  # opened, and never written in
    Chat("c1").say(SHIPPING)
    twice = waiting()
    supervisor.do(twice, "hand-back")
    twice.say("I'm going to sue you, this is a disgrace")
    change_policy(actor=SYSTEM, rollout_percent=0)
    Chat("c2").say(SHIPPING)
    page = supervisor.browser.get("/admin/dashboard/")
    shown = panels_of(page)
    assert "50.0% 1 of 2 went to a person" in shown["handed-off"]
    assert "Complaint" not in shown["triggers"]
    assert "Complaint 1" in shown["false-alarms"]
    assert "Under way, or nothing asked 1" in shown["resolution"]
    assert "1 went straight to staff" in html_text.extract_text(page.text)


@pytest.mark.parametrize(
    ("press", "ending"), [(True, "Resolved, assumed"), (False, "Not resolved")]
)
def test_a_card_that_is_left_unanswered_resolves_nothing(supervisor, chat, press, ending):
    chat.say("cancel order 1002")
    if press:
        chat.confirm()
    with time_at(timezone.now() + timedelta(hours=2)):
        shown = panels_of(supervisor.browser.get("/admin/dashboard/"))
    assert f"{ending} 1 100.0%" in shown["resolution"]


@pytest.mark.parametrize("days", ["", "7", "91", "0", "-1", "1e9", "\0"])
def test_a_new_shop_claims_no_figure_whatever_period_is_asked_for(supervisor, days):
    shown = panels_of(supervisor.browser.get("/admin/dashboard/", {"days": days}))
    assert "Not known yet" in shown["missed"]
    assert [text for text in shown.values() if "%" in text] == []


def test_stored_counts_follow_every_later_change_to_an_earlier_day(supervisor, settings):
    def days_ago(days):
        return time_at(timezone.now().replace(hour=12) - timedelta(days=days))

    def ask_claude():
        with ClaudeServer() as claude:
            settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = claude.key, claude.url
            claude.text("Gladly.")
            supervisor.within(alone, "suggestion")
            settings.ANTHROPIC_API_KEY = ""

    with days_ago(6):
        alone, late = Chat(None), Chat(None)
        for chat in (alone, late):
            chat.say(SHIPPING)
    with days_ago(4):
        sweeper.sweep()
        late.post("person")  # so its case belongs to another day than it does
    changes = {
        "rated": lambda: alone.post("rating", score=5),
        "cost money": ask_claude,
        "reviewed": lambda: supervisor.browser.post(
            f"/admin/review/{alone.id}/", {"missed": "yes"}
        ),
        "reopened": lambda: alone.say("I want a person"),
        "answered": lambda: supervisor.within(late, "messages", text="Hello"),
        "marked": lambda: supervisor.do(late, "assess", needed=False),
    }
    for name, change in changes.items():
        store_counts()
        before = figures_for(supervisor)
        change()
        seal_events()
        shown = figures_for(supervisor)
        CountedDays.objects.all().delete()
        assert before != shown == figures_for(supervisor), name


def test_stored_counts_are_not_used_in_another_time_zone(supervisor, settings):
    noon = timezone.now().replace(hour=12) - timedelta(days=1)
    with time_at(noon.replace(hour=23) - timedelta(days=7)):
        waiting()
    with time_at(noon):
        store_counts()
        assert "1 of 1" not in figures_for(supervisor)["handed-off"]
        settings.TIME_ZONE = "Asia/Shanghai"  # where it began the next morning
        assert "1 of 1" in figures_for(supervisor)["handed-off"]


def test_stored_counts_notice_that_a_conversation_has_fallen_silent(supervisor, chat):
    chat.say(SHIPPING)
    store_counts()
    assert "Under way, or nothing asked 1" in figures_for(supervisor)["resolution"]
    with time_at(timezone.now() + timedelta(hours=2)):
        assert "Resolved, assumed 1" in figures_for(supervisor)["resolution"]


def test_an_erased_question_leaves_the_page_and_was_never_in_the_stored_counts(supervisor, chat):
    with time_at(timezone.now() - timedelta(days=2)):
        chat.say(UNKNOWN)
    store_counts()
    assert UNKNOWN in figures_for(supervisor)["unanswered"]
    assert "price" not in CountedDays.objects.get().days
    empty_conversation(UUID(chat.id), SYSTEM, "erasure")
    shown = figures_for(supervisor)
    assert (UNKNOWN in shown["unanswered"], "Not resolved 1" in shown["resolution"]) == (
        False,
        True,
    )


def test_only_a_day_that_has_changed_is_counted_again_and_no_message_is_read(supervisor):
    def days_counted():
        with CaptureQueriesContext(connection) as captured:
            figures_for(supervisor)
        assert [query for query in captured if "support_message" in query["sql"]] == []
        return sum("support_rating" in query["sql"] for query in captured)

    with time_at(timezone.now() - timedelta(days=3)):
        chat = waiting()
    assert days_counted() == 4
    store_counts()
    assert days_counted() == 0
    supervisor.do(chat, "assess", needed=False)
    assert days_counted() == 1


@pytest.mark.parametrize(("count", "of"), [(0, 1), (0, 400), (1, 21), (7, 9), (50, 50)])
def test_the_interval_is_wilsons(count, of):
    low, high = binomtest(count, of).proportion_ci(method="wilson")
    assert Share(count, of).interval == pytest.approx((100 * low, 100 * high), abs=1e-9)


def test_one_miss_in_many_is_not_shown_as_none():
    assert [percent(Share(count, 5000).percent) for count in (0, 1)] == ["0.0%", "<0.1%"]
    assert percent(Share(0, 37).interval[0]) == "0.0%"
