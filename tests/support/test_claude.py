"""Claude's loop, through the real SDK against the strict stand-in. No result here is Claude's."""

import json
from datetime import timedelta
from decimal import Decimal

import pytest

from audit.models import Event
from audit.trail.events import SYSTEM
from escalations.models import Escalation
from support.agent.claude import calls
from support.models import Action, ConversationUsage
from support.models.help import UnansweredQuestion
from support.policy.versions import change_policy
from tests.cast import Chat, stored_order
from tests.claude_server import escalate, is_check, reply, results_of, screen_of, task

pytestmark = pytest.mark.usefixtures("shop")

STATUS, CANCEL = task("order_status", order="1003"), task("cancel", order="1002")
SEARCH = ("search_products", {"query": "kettle"})


def readers():
    events = Event.objects.filter(name="message.read").order_by("id")
    return [event.data.get("reader") for event in events]


def test_one_call_is_enough_where_a_card_says_it_all(chat, claude_server):
    claude_server.calls(STATUS)
    assert "1Z1003" in chat.say("¿dónde está mi teclado?")
    [request] = claude_server.requests
    assert (request["model"], request["output_config"]) == ("claude-sonnet-5-6", {"effort": "low"})
    read = Event.objects.get(name="message.read").data
    assert (read["reader"], read["topic"], read["model_calls"]) == ("claude", "order_status", 1)


@pytest.mark.parametrize("as_prose", [False, True])
def test_an_answer_takes_one_call_and_its_check(chat, claude_server, as_prose):
    text = "It takes 3 to 5 business days."
    claude_server.text(text) if as_prose else claude_server.calls(reply(text))
    claude_server.verdict()
    assert chat.say("how long does shipping take?") == text
    assert [is_check(each) for each in claude_server.requests] == [False, True]


def test_words_that_come_with_a_call_go_out_above_its_card(chat, claude_server):
    claude_server.calls(CANCEL, reply("Sorry that it no longer suits."))
    claude_server.verdict()
    said = chat.say("scrap my last order")
    assert said.startswith("Sorry that it no longer suits.\nCancel order 1002")
    assert (len(claude_server.requests), stored_order("1002").status) == (2, "paid")
    assert "Order 1002 is cancelled" in chat.say("yes")


def test_buttons_and_a_plain_yes_need_no_call(chat, claude_server):
    claude_server.calls(CANCEL)
    chat.say("scrap my last order")
    assert "Order 1002 is cancelled" in chat.say("Yes, go ahead.")
    chat.say("Track an order")
    assert len(claude_server.requests) == 1


def test_an_outcome_that_claude_did_not_expect_goes_back_to_it(chat, claude_server):
    claude_server.calls(task("cancel", order="1003"), reply("Here you are."))
    claude_server.says("Your keyboard has left us, so it is too late for that.")
    said = chat.say("cancel the keyboard")
    assert (said, chat.proposal) == ("Your keyboard has left us, so it is too late for that.", None)
    outcome, unsent = results_of(claude_server.requests[1])
    assert (json.loads(outcome)["outcome"], "Not sent" in unsent) == ("refusal", True)
    assert Event.objects.filter(name="tool.refused").count() == 1


def test_an_expected_question_with_no_words_gets_its_template_and_buttons(chat, claude_server):
    claude_server.calls(task("return", expect="question"))
    assert "Which order" in chat.say("I want to send something back")
    assert "What's the reason?" in chat.say("2")
    assert len(claude_server.requests) == 1


def test_a_plain_yes_to_claudes_own_question_is_claudes_to_read(chat, claude_server):
    claude_server.calls(CANCEL)
    chat.say("scrap my last order")
    claude_server.says("Do you mean the keyboard?", kind="question")
    chat.say("and where is my other thing?")
    claude_server.calls(STATUS)
    assert "1Z1003" in chat.say("yes")
    assert screen_of(claude_server.requests[-1])["new_messages"] == ["yes"]
    assert stored_order("1002").status == "paid"


def test_a_yes_to_a_reworded_offer_does_not_press_the_templates_button(chat, claude_server):
    claude_server.calls(
        task("return", order="1006", expect="refusal"), reply("Too late. Track it?")
    )
    claude_server.verdict()
    chat.say("the headphones are going back")
    claude_server.calls(task("order_status", order="1006"))
    chat.say("yes")
    assert chat.state["control"] == "agent"


def test_a_number_that_answers_claudes_own_question_picks_no_older_option(chat, claude_server):
    claude_server.calls(task("return", expect="question"))
    chat.say("I want to send something back")
    claude_server.says("How many kettles?", kind="question")
    chat.say("first I need some kettles")
    claude_server.calls(task("cart_add", sku="KETTLE", quantity=2))
    assert "2 × Steel Kettle" in chat.say("2")


def test_the_cached_prefix_is_the_same_for_every_customer_and_turn(claude_server):
    ada, guest = Chat(), Chat(None)
    for chat in (ada, ada, guest):
        claude_server.calls(task("cart_view"))
        chat.say("what have I picked so far")
    first, second, third = claude_server.requests
    for other in (second, third):
        assert json.dumps([first["tools"], first["system"]]) == json.dumps(
            [other["tools"], other["system"]]
        )
    records = first["messages"][0]["content"][0]
    assert records == second["messages"][0]["content"][0]
    assert first["system"][0]["cache_control"] == records["cache_control"] == {"type": "ephemeral"}


FAILURES = {
    **{
        f"status {status}": lambda s, status=status: s.fail(status)
        for status in (0, 400, 401, 429, 500, 529)
    },
    **{
        reason: lambda s, reason=reason: s.calls(escalate(), stop_reason=reason)
        for reason in ("max_tokens", "refusal", "pause_turn", "model_context_window_exceeded")
    },
    "cut off": lambda s: s.calls(escalate(), stop_reason=None),
    "nothing": lambda s: s.calls(stop_reason="end_turn"),
    "too many tools": lambda s: s.calls(*[SEARCH] * 17),
    "midway": lambda s: (s.calls(task("cart_add", sku="KETTLE"), SEARCH), s.fail(529)),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_when_claude_fails_the_embedded_reader_answers_the_same_turn(chat, claude_server, failure):
    FAILURES[failure](claude_server)
    assert "1Z1003" in chat.say("where is order 1003")
    assert (readers(), chat.state["control"], Action.objects.count()) == (["embedded"], "agent", 0)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (task("delete_account"), "TOOL_NOT_ALLOWED"),
        (task("refund", amount=-5), "amount"),
        (task("cancel", order="1002", customer="c2"), "customer"),
        (reply(" "), "text"),
        (("drop_task", {"task": 7}), "no task 7"),
    ],
    ids=["unknown tool", "bad value", "unknown value", "blank words", "unknown task"],
)
def test_a_bad_call_is_explained_to_claude_which_tries_again(chat, claude_server, call, told):
    claude_server.calls(call)
    claude_server.calls(STATUS)
    assert "1Z1003" in chat.say("where is my keyboard")
    [result] = claude_server.requests[1]["messages"][-1]["content"]
    assert (result["is_error"], told in result["content"]) == (True, True)


def test_a_turn_never_ends_in_silence(chat, claude_server):
    claude_server.calls(task("return"))
    claude_server.calls(("drop_task", {"task": 1}))
    assert "haven't changed anything" in chat.say("hm, about sending things back")


def test_a_handoff_with_the_model_down_still_tells_the_customer(chat, claude_server):
    """Field fault 3."""
    claude_server.fail(500)
    assert "specialist" in chat.say("this is outrageous, I will sue you")
    assert chat.state["control"] == "waiting"


def test_claude_can_always_ask_for_a_person_and_only_code_announces_it(chat, claude_server):
    claude_server.calls(escalate(detail="Needs a VAT invoice."), reply("Sam is on the way."))
    said = chat.say("I need a VAT invoice")
    assert ("specialist" in said, "Sam" in said) == (True, False)
    assert "Needs a VAT invoice." in json.dumps(Escalation.objects.get().package)


@pytest.mark.parametrize(("tokens", "made"), [(1000, 10), (70_000, 2)])
def test_a_loop_that_runs_out_of_calls_or_tokens_hands_off(chat, claude_server, tokens, made):
    for _ in range(made):
        claude_server.calls(SEARCH, tokens=tokens)
    assert "specialist" in chat.say("a kettle under $50")
    assert Event.objects.get(name="conversation.handed_off").rule == "loop_limit"


def test_a_loop_that_runs_out_of_time_hands_off(chat, claude_server, monkeypatch):
    claude_server.calls(
        SEARCH, before=lambda: monkeypatch.setattr(calls, "TIME_FOR_CLAUDE", timedelta())
    )
    assert "specialist" in chat.say("a kettle under $50")
    assert Event.objects.get(name="conversation.handed_off").rule == "loop_limit"


def test_the_check_counts_as_a_call_and_the_template_is_left(chat, claude_server):
    for _ in range(9):
        claude_server.calls(SEARCH)
    claude_server.calls(CANCEL, reply("Gladly."))
    assert chat.say("scrap my last order").startswith("Cancel order 1002")


def test_tokens_and_cost_are_recorded_and_a_spent_budget_stops_the_calls(chat, claude_server):
    change_policy(actor=SYSTEM, spend_per_conversation=Decimal("0.01"))
    claude_server.calls(STATUS, tokens=100_000)
    chat.say("where is order 1003")
    assert "delivered" in chat.say("where is order 1001")
    assert readers() == ["claude", "embedded"]
    usage = ConversationUsage.objects.values_list("calls", "tokens", "microdollars").get()
    assert usage == (1, 100_100, 201_000)


def test_guests_cannot_spend_the_customers_budget(claude_server):
    change_policy(actor=SYSTEM, guest_spend_per_day=Decimal("0.01"))
    claude_server.calls(task("cart_view"), tokens=100_000)
    claude_server.calls(task("cart_view"))
    for customer in (None, None, "c1"):
        Chat(customer).say("what have I picked so far")
    assert readers() == ["claude", "embedded", "claude"]


@pytest.mark.parametrize("topic", ["question", "other"])
def test_what_claude_cannot_do_is_offered_to_the_team_and_the_third_time_goes_there(
    chat, claude_server, topic
):
    for number, words in enumerate(["I can't do that.", "Nor that, sorry.", "No, still not."]):
        assert chat.state["control"] == "agent"
        claude_server.says(words, kind="cannot_help", topic=topic)
        said = chat.say(f"do you do gift wrapping{'?' * number}")
        assert number == 2 or "Talk to a person" in json.dumps(chat.state["messages"][-1])
    assert ("specialist" in said, Escalation.objects.get().trigger) == (True, "no_progress")
    assert UnansweredQuestion.objects.exists() == (topic == "question")


def test_an_answer_that_did_not_help_is_not_sent_again(chat, claude_server):
    claude_server.says("Please contact us with your order number.")
    chat.say("I need a VAT invoice")
    claude_server.says("Please contact us with your order number.")
    said = chat.say("and how do I get that invoice?")
    assert ("contact us" in said, "bring in a person" in said) == (False, True)
    assert "specialist" in chat.say("yes")


def test_small_talk_is_never_a_failed_try(chat, claude_server):
    for _ in range(4):
        claude_server.says("Hello!", kind="small_talk")
        assert chat.say("hey there") == "Hello!"
