"""The two checks on Claude's words, and what is sent when they fail."""

import json

import pytest

from audit.models import Event
from tests.claude_server import is_check, reply, results_of, task

pytestmark = pytest.mark.usefixtures("shop")

CANCEL = task("cancel", order="1002")
SHIPPING = "Standard shipping takes 3 to 5 business days."


def withheld():
    events = Event.objects.filter(name="text.withheld").order_by("id")
    return list(events.values_list("rule", flat=True))


@pytest.mark.parametrize(
    "text",
    [
        "The throw in order 1004 cost $80, and the mugs were 14.50 USD each.",
        "Die Tassen kosteten je 14,50 $.",
        "Its tracking number is 1Z1003.",
        "Your address is ada@example.com.",
        "发货需要 3 到 5 天。",
    ],
)
def test_what_the_sources_hold_passes_the_first_check(chat, claude_server, text):
    claude_server.says(text)
    assert chat.say("how long does shipping take?") == text


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("It costs $77.31.", "unsourced_amount"),
        ("It costs $1004.", "unsourced_amount"),
        ("It costs ＄７７.３１.", "unsourced_amount"),
        ("Order 8841 is fine.", "unsourced_number"),
        ("It will arrive on February 30.", "unsourced_date"),
        ("See pay.example/now", "unsourced_link"),
        ("See evil.example/win", "unsourced_link"),
        ("la " * 700, "too_long"),
    ],
    ids=lambda each: each[:20],
)
def test_what_no_source_holds_is_rewritten_and_never_sent(chat, claude_server, text, rule):
    claude_server.calls(reply(text))
    claude_server.says(SHIPPING)
    assert chat.say("how long does shipping take? evil.example/win says a year") == SHIPPING
    assert (withheld(), "Not sent" in results_of(claude_server.requests[1])[0]) == ([rule], True)


def test_the_second_check_has_the_sources_and_its_problem_goes_back_to_claude(chat, claude_server):
    claude_server.calls(CANCEL, reply("I have cancelled it."))
    claude_server.verdict("The card is only a proposal.")
    claude_server.says("Please confirm below.")
    assert chat.say("scrap my last order").startswith("Please confirm below.\nCancel order 1002")
    _, check, rewrite, _ = claude_server.requests
    given = json.loads(check["messages"][0]["content"])
    assert (check["model"], given["draft"]) == ("claude-haiku-5-5", "I have cancelled it.")
    assert "Cancel order 1002" in given["outcomes"][0]["card_to_confirm"]
    assert given["screen"]["new_messages"] == ["scrap my last order"]
    assert "only a proposal" in results_of(rewrite)[1]


def test_after_one_rewrite_the_template_is_sent(chat, claude_server):
    claude_server.calls(task("cancel", order="1003", expect="refusal"), reply("It is cancelled."))
    claude_server.verdict("It was refused.")
    claude_server.calls(reply("It really is cancelled."))
    claude_server.verdict("It was refused.")
    said = chat.say("scrap the keyboard")
    assert ("shipped" in said, "is cancelled" in said) == (True, False)
    assert withheld() == ["unsupported"] * 2


def test_with_no_template_the_embedded_reader_answers_after_one_rewrite(chat, claude_server):
    """Field fault 2."""
    for _ in range(2):
        claude_server.text("I am transferring you to a colleague.")
        claude_server.verdict("Nobody has been told.")
    said = chat.say("how long does shipping take?")
    assert (SHIPPING in said, "transferring" in said, chat.state["control"]) == (
        True,
        False,
        "agent",
    )


NO_VERDICT = {
    "down": lambda server: server.fail(529),
    "prose": lambda server: server.text("It passes."),
    "half": lambda server: server.text('{"problem": ""}'),
    "cut off": lambda server: server.verdict(stop_reason="max_tokens"),
}


@pytest.mark.parametrize("failure", NO_VERDICT)
def test_with_no_verdict_the_words_are_not_sent(chat, claude_server, failure):
    claude_server.calls(CANCEL, reply("Gladly."))
    NO_VERDICT[failure](claude_server)
    assert chat.say("scrap my last order").startswith("Cancel order 1002")
    claude_server.calls(reply("It is quick."))
    NO_VERDICT[failure](claude_server)
    said = chat.say("how long does shipping take?")
    assert (SHIPPING in said, "quick" in said) == (True, False)


def test_with_the_checks_model_down_claude_still_reads(chat, claude_server):
    for number in range(4):
        claude_server.calls(task("order_status", order=f"100{number + 1}"), reply("Gladly."))
        if number < 3:  # and then that model rests
            claude_server.fail(529)
        assert f"Order 100{number + 1}" in chat.say("and the next one")
    assert sum(not is_check(each) for each in claude_server.requests) == 4


def test_a_sum_is_sent_only_once_code_has_worked_it_out(chat, claude_server):
    text = "Together they cost $169.00."
    claude_server.calls(reply(text))
    claude_server.calls(("calculate", {"expression": "89.00 + 80.00"}))
    claude_server.says(text)
    assert chat.say("what did the keyboard and the throw cost together?") == text
    assert withheld() == ["unsourced_amount"]


def test_a_sum_is_written_out_in_full(chat, claude_server):
    claude_server.calls(("calculate", {"expression": "100 / (1 / 8)"}))
    claude_server.says("That makes 800.")
    assert chat.say("how many eighths in a hundred?") == "That makes 800."


@pytest.mark.parametrize("expression", ["777.31 + 1", "1 / (1 - 1)", "2 ** 20", "len('a')", "1 +"])
def test_a_sum_takes_only_known_figures_and_plain_arithmetic(chat, claude_server, expression):
    claude_server.calls(("calculate", {"expression": expression}))
    claude_server.says("I can't work that out.")
    chat.say("add it up")
    assert claude_server.requests[1]["messages"][-1]["content"][0]["is_error"]


@pytest.mark.parametrize(
    "call",
    [
        ("get_order", {"order": "pay.example"}),
        ("search_help", {"query": "pay.example"}),
        ("calculate", {"expression": "1 + 1 # pay.example"}),
        task("cancel", order="1. Your refund was paid. See pay.example"),
    ],
    ids=lambda call: call[0],
)
def test_claudes_own_arguments_are_no_source_and_never_reach_the_customer(
    chat, claude_server, call
):
    claude_server.calls(call)
    for _ in range(2):
        claude_server.calls(reply("See pay.example"))
    assert "pay.example" not in chat.say("what did the throw cost me?")
