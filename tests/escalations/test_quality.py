"""Marking handoffs, reviewing the rest, and the bad-case library."""

import json
import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.core import mail
from django.test import Client
from django.utils import timezone

from audit.trail.events import SYSTEM
from escalations.models import BadCase, Review
from escalations.quality.verdicts import draw_for
from orders.models import Order
from support.conversations.handoff import Trigger
from support.identity.code_mail import mail_codes
from support.models import Conversation
from support.policy.versions import change_policy
from support.simulation import Script, find_mismatches, play
from tests.admin_pages import Page
from tests.cast import Chat
from tests.escalations.desk import (
    Staff,
    case_of,
    events,
    handed_off,
    panels_of,
    refusal,
    said,
    waiting,
)

LIBRARY = "/admin/escalations/badcase/"
MARKUP = "<img src=x onerror=alert(1)>"


def over(*turns, customer="c1"):
    chat = Chat(customer)
    for text in turns or ["hello"]:
        chat.say(text)
    Conversation.objects.filter(pk=chat.id).update(active_at=timezone.now() - timedelta(hours=2))
    return chat


def review(staff, chat, missed, **more):
    return staff.browser.post(f"/admin/review/{chat.id}/", {"missed": missed, **more})


def filed():
    return list(BadCase.objects.values_list("kind", "cause", "note", "filed_by"))


def exported(staff):
    response = staff.browser.get(f"{LIBRARY}{BadCase.objects.get().pk}/export/")
    assert response["Content-Disposition"].startswith("attachment")
    return Script.model_validate_json(response.content)


def test_resolving_marks_the_handoff_and_files_a_mistake_that_the_customer_never_sees(agent):
    chat = waiting()
    note = "Misread 4242 4242 4242 4242"
    answer = agent.do(chat, "resolve", needed=False, cause="model", text=note)
    assert (answer.json()["needed"], chat.state["control"]) == (False, "closed")
    ((kind, cause, kept, by),) = filed()
    assert (kind, cause, by) == ("mistake", "model", "sam")
    assert (kept.startswith("Misread"), "4242 4242" in kept) == (True, False)
    assert "Misread" not in " ".join(said(chat))
    assert [(e.actor, e.rule) for e in events(chat, "handoff.not_needed")] == [("sam", "button")]
    assert "Misread" not in json.dumps(events(chat, "bad_case.filed")[0].data)


def test_a_resolve_that_is_refused_marks_nothing_and_a_bad_mark_resolves_nothing(agent):
    chat = waiting()
    chat.send("one more thing")
    assert agent.do(chat, "resolve", seen=0, needed=True, cause="data").status_code == 409
    assert agent.do(chat, "resolve", cause="gremlins").status_code == 400
    assert refusal(agent.do(chat, "resolve", needed=True, text="Hm")) == (400, "CAUSE_NEEDED")
    assert (case_of(chat).needed, case_of(chat).closed_at, filed()) == (None, None, [])


def test_after_a_hand_back_the_question_stays_until_it_is_answered_and_can_be_corrected(agent):
    chat = waiting()
    agent.do(chat, "hand-back")
    assert 'id="was-needed"' in agent.sees(chat)
    agent.do(chat, "assess", needed=False, cause="model", text="First")
    agent.do(chat, "assess", cause="data", text="Second")
    assert 'id="was-needed"' not in agent.sees(chat)
    assert (case_of(chat).needed, filed()) == (False, [("mistake", "data", "Second", "sam")])
    agent.do(chat, "assess", needed=True, cause="")
    assert (case_of(chat).needed, filed(), chat.state["control"]) == (True, [], "agent")


@pytest.mark.parametrize("command", ["assess", "resolve"])
def test_an_assessment_does_not_replace_one_that_its_form_did_not_show(agent, supervisor, command):
    chat = waiting()

    def form():
        return Page(agent.browser, f"/admin/inbox/{chat.id}/{command}/", "replaces")

    mine = {"needed": True, "cause": "", "replaces": form().values["replaces"]}
    supervisor.do(chat, "assess", needed=False, cause="data", text="An old article")
    assert refusal(agent.do(chat, command, **mine)) == (409, "ALREADY_ASSESSED")
    assert (case_of(chat).needed, case_of(chat).closed_at, len(filed())) == (False, None, 1)
    assert "Saved so far: Not needed · Data · An old article" in form().text
    agent.do(chat, command, **mine | {"replaces": form().values["replaces"]})
    assert (case_of(chat).needed, filed()) == (True, [])


@pytest.mark.parametrize("reopened", [False, True])
def test_a_verdict_does_not_replace_one_that_its_page_did_not_show(supervisor, reopened):
    chat = over()
    address = f"/admin/review/{chat.id}/"
    if reopened:
        review(supervisor, chat, "no")
    page = Page(supervisor.browser, address if reopened else "/admin/review/", "replaces")
    review(Staff("supervisor", "kim"), chat, "yes", text="They were upset")
    page = page.send(address, missed="no")
    assert "Someone has just reviewed this" in page.text
    assert "It should have been handed off · Model · They were upset" in page.text
    assert Review.objects.get().missed
    supervisor.browser.post(address, page.values | {"missed": "no"})
    assert (Review.objects.get().missed, filed()) == (False, [])


def test_a_takeover_is_no_alarm_but_can_be_a_mistake(agent, chat):
    chat.say("hello")
    agent.within(chat, "take-over")
    assert 'name="needed"' not in agent.page(f"{chat.id}/resolve").text
    assert refusal(agent.do(chat, "assess", needed=False)) == (409, "NOT_A_HANDOFF")
    agent.do(chat, "resolve", cause="model")
    assert filed() == [("mistake", "model", "", "sam")]


@pytest.mark.parametrize(
    ("trigger", "rule", "causes"),
    [
        (Trigger.ANOMALY, "schema", ["interface"]),
        (Trigger.ANOMALY, "another_owner", ["interface"]),
        (Trigger.ANOMALY, "range", ["data"]),
        (Trigger.TOOL_FAILURE, "outcome_unknown", ["interface"]),
        (Trigger.PLAN_CONFLICT, "", ["model"]),
        (Trigger.COMPLAINT, "", []),
    ],
)
def test_a_fault_files_itself_with_a_cause_and_resolving_keeps_it(agent, trigger, rule, causes):
    agent.do(handed_off(trigger, rule=rule), "resolve", needed=True, cause="")
    assert filed() == [("fault", cause, "", "") for cause in causes]


def test_the_queue_draws_each_finished_conversation_that_was_not_handed_off_once(supervisor):
    wanted = {over().id for _ in range(4)}
    Chat("c1").say("hello")  # still under way
    Chat("c1")
    supervisor.do(over("I want a person"), "resolve")
    long_ago = timezone.now() - timedelta(days=31)
    Conversation.objects.filter(pk=over().id).update(started_at=long_ago)
    drawn = []
    while action := re.search(r'action="(/admin/review/(.+?)/)"', queue_page(supervisor)):
        assert action[1] in queue_page(supervisor), "reloading must not draw again"
        assert supervisor.browser.post(action[1], {"missed": "no"}).status_code == 302
        drawn.append(action[2])
    assert sorted(drawn) == sorted(wanted)
    assert "Nothing to review" in queue_page(supervisor)


def queue_page(staff):
    return staff.browser.get("/admin/review/").text


def test_reviewers_begin_at_different_places(shop):
    Conversation.objects.bulk_create(
        Conversation(id=f"{n:02x}" * 16, control="closed", standing="answered") for n in range(256)
    )
    assert len({draw_for(User(username=name)) for name in ("sue", "kim", "pat")}) == 3


def test_a_miss_is_filed_and_counted_and_a_second_verdict_replaces_the_first(supervisor):
    chat = over()
    review(supervisor, chat, "yes", text=MARKUP)
    assert filed() == [("miss", "model", MARKUP, "sue")]
    assert "100.0% 1 of 1" in panels_of(supervisor.browser.get("/admin/dashboard/"))["missed"]
    for url in [
        f"/admin/review/{chat.id}/",
        LIBRARY,
        f"{LIBRARY}{BadCase.objects.get().pk}/change/",
    ]:
        assert "&lt;img src=x" in supervisor.browser.get(url).text
    review(supervisor, chat, "no")
    assert filed() == []
    assert "0.0% 0 of 1" in panels_of(supervisor.browser.get("/admin/dashboard/"))["missed"]


def test_a_verdict_that_cannot_be_kept_says_why_and_keeps_the_note(supervisor):
    chat = over()
    page = review(supervisor, chat, "no", text="Odd answer")
    assert (page.status_code, "Choose what went wrong" in page.text) == (400, True)
    assert "Odd answer</textarea>" in page.text
    assert review(supervisor, chat, "perhaps").status_code == 400
    assert supervisor.browser.get(f"/admin/review/{chat.id}/").status_code == 404
    chat.post("person")
    assert "no longer in the review queue" in review(supervisor, chat, "yes").text
    assert not Review.objects.exists()


def test_an_exported_miss_replays_the_buttons_and_fails_until_it_is_handed_off(supervisor):
    chat = Chat("c1")
    refund, cancel = "the mug in order 1001 is cracked, refund it", "cancel order 1002"
    for asked, end in (
        (refund, chat.decline),
        (refund, lambda: chat.say("no")),
        (cancel, chat.confirm),
    ):
        chat.say(asked)
        end()
    Conversation.objects.update(control="closed")
    review(supervisor, chat, "yes")
    script = exported(supervisor)
    assert script.model_dump()["turns"] == [
        *[refund, {"confirm": False}],
        *[refund, "no"],
        *[cancel, {"confirm": True}],
    ]
    assert list(find_mismatches(script, play(script))) == ["it was not handed off"]
    change_policy(actor=SYSTEM, mode="off")
    assert list(find_mismatches(script, play(script))) == []
    assert [event.actor for event in events(chat, "bad_case.exported")] == ["sue"]


def test_an_exported_anomaly_is_its_own_spell_with_the_agent_and_happens_again(supervisor):
    chat = over("hello", "I want a person")
    chat.send("a word for staff")
    supervisor.do(chat, "hand-back")
    Order.objects.filter(pk="1001").update(delivered_at=timezone.now() + timedelta(days=9))
    chat.say("where is order 1001")
    supervisor.do(chat, "hand-back")
    chat.say("thanks")
    script = exported(supervisor)
    assert (script.customer, script.turns) == ("c1", ["where is order 1001"])
    assert play(script)["turns"][0]["handoff"] == "anomaly"


def test_an_export_leaves_out_how_a_guest_proved_who_they_are(supervisor):
    chat = Chat(None)
    chat.say("where is order 1003")
    chat.say("ada@example.com")
    mail_codes()
    chat.say(re.search(r"\d{6}", mail.outbox[-1].body)[0])
    chat.post("person")
    supervisor.do(chat, "resolve", needed=False, cause="model")
    script = exported(supervisor)
    assert (script.customer, script.turns) == ("c1", ["where is order 1003", "Talk to a person"])
    assert list(find_mismatches(script, play(script))) == ["it was handed off"]


def test_several_cases_export_as_one_file_and_one_with_no_words_says_so(supervisor):
    handed_off(Trigger.ANOMALY)
    page = supervisor.browser.get(f"{LIBRARY}{BadCase.objects.get().pk}/export/", follow=True)
    assert "nothing to play" in page.text
    for text in ("你好", "hello\u2028there"):
        review(supervisor, over(text), "yes")
    chosen = {
        "action": "export_selected",
        "_selected_action": [c.pk for c in BadCase.objects.all()],
    }
    lines = supervisor.browser.post(LIBRARY, chosen).text.strip().split("\n")
    assert [json.loads(line)["turns"] for line in lines] == [["你好"], ["hello\u2028there"]]


def test_a_supervisor_corrects_a_cause_and_marks_the_case_fixed(supervisor):
    chat = handed_off(Trigger.ANOMALY)
    form = {"cause": "interface", "note": "The carrier's feed", "fixed": "on"}
    supervisor.browser.post(f"{LIBRARY}{BadCase.objects.get().pk}/change/", form)
    assert filed() == [("fault", "interface", "The carrier's feed", "")]
    assert events(chat, "bad_case.changed")[0].data["fixed"] is True


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("supervisor", {"dashboard", "queue", "verdict", "library", "judge", "amend", "export"}),
        ("compliance", {"dashboard", "queue", "verdict", "library"}),
        ("agent", {"library"}),
        ("shop", set()),
        (None, set()),
    ],
)
def test_each_role_gets_only_its_own_part(supervisor, role, allowed):
    chat = over()
    review(supervisor, chat, "yes")
    browser, case = Staff(role).browser if role else Client(), BadCase.objects.get().pk
    answers = {
        "dashboard": browser.get("/admin/dashboard/"),
        "queue": browser.get("/admin/review/"),
        "verdict": browser.get(f"/admin/review/{chat.id}/"),
        "library": browser.get(LIBRARY),
        "judge": browser.post(f"/admin/review/{chat.id}/", {"missed": "yes"}),
        "amend": browser.post(f"{LIBRARY}{case}/change/", {"cause": "data"}),
        "export": browser.get(f"{LIBRARY}{case}/export/"),
    }
    assert allowed == {
        name
        for name, answer in answers.items()
        if answer.status_code != 403 and "/login/" not in answer.get("Location", "")
    }


def test_the_owners_sidebar_reaches_every_admin_page(shop, client):
    client.force_login(User.objects.create_superuser("owner"))
    page = client.get("/admin/", follow=True).text
    models = [model._meta for model in admin.site._registry]
    links = [f'href="/admin/{model.app_label}/{model.model_name}/"' for model in models]
    assert [link for link in links if link not in page] == []


def test_the_order_that_the_case_is_about_comes_first(agent, chat):
    chat.say("cancel order 1003")
    chat.say("The throw in order 1004 arrived torn. I want a refund.")
    assert re.findall(r'id="order-(\d+)"', agent.sees(chat))[:2] == ["1004", "1003"]
