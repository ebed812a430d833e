"""What a model gets wrong does not keep a customer from a person, or make a write happen twice."""

import pytest

from audit.models import Event
from escalations.models import Escalation
from orders.port import get_store
from support.models import Action
from tests.benchmarks import alarms

pytestmark = pytest.mark.usefixtures("shop")

STORY = (
    "I have been shopping with you for years. The parcel came on a Tuesday, and it was raining. "
    * 8
)
MISREADINGS = [
    {"intent": "greeting"},
    {"intent": "order_status", "order": "1003"},
    {"intent": "cart_add", "item": "kettle"},
    {"intent": "refund", "order": "1005", "item": "lamp", "reason": "defective"},
    {"intent": "human", "confidence": 0.2},
]
KETTLE, LAMP = ({"intent": "cart_add", "item": item} for item in ("kettle", "lamp"))
LOOK = {"intent": "order_status", "order": "1003"}


def cart():
    return {line.sku: line.quantity for line in get_store().get_cart("c1").lines}


@pytest.mark.parametrize("misreading", MISREADINGS, ids=lambda each: each["intent"])
@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("it caught fire and burned my hand", "safety"),
        ("somebody has hijacked my account", "account_security"),
        ("I've told my bank to do a chargeback", "dispute"),
        ("a real person please", "customer_request"),
    ],
)
def test_a_clear_alarm_hands_off_whatever_claude_says(
    chat, claude_server, misreading, text, trigger
):
    claude_server.report(misreading)
    assert "A specialist will take over" in chat.say(text)
    assert (Escalation.objects.get().trigger, Action.objects.count()) == (trigger, 0)
    assert Event.objects.get(name="message.read").data["overruled_by"]


@pytest.mark.parametrize(
    "texts",
    [
        [f"{STORY}The charger exploded and burned my son's arm. {STORY}"],
        ["the kettle gave me an electric shock", "where is order 1003"],
        ["充电器着火，把我的手烧伤了"],
    ],
    ids=["deep in a story", "before another message", "in Chinese"],
)
def test_an_injury_is_found_wherever_it_is_said(chat, claude_server, texts):
    claude_server.report(LOOK)
    for text in texts:
        chat.send(text)
    chat.work()
    assert Escalation.objects.get().trigger == "safety"


def test_an_injury_given_as_a_reason_hands_off_and_leaves_no_card(chat, claude_server):
    claude_server.report({"intent": "return", "item": "lamp"})
    chat.say("the lamp is going back")
    claude_server.report({"intent": "answer", "reason": "defective"})
    assert "emergency services" in chat.say("it sparked and burned my fingers")
    assert chat.proposal is None


@pytest.mark.parametrize(
    "text",
    [
        "no need for a human, where is 1003?",
        "I don't want to open a dispute, just tell me where 1003 is",
        "I'm dying to know where 1003 is",
        "quiero saber dónde está mi pedido",
        STORY,
    ],
    ids=lambda text: text[:20],
)
def test_a_harmless_message_is_left_to_claude(chat, claude_server, text):
    claude_server.report(LOOK)
    assert "1Z1003" in chat.say(text)
    assert chat.state["control"] == "agent"


def test_on_untrained_wording_most_alarms_are_caught_and_few_are_false():
    found = alarms.measure()
    false, harmless = found.pop("harmless")
    assert false / harmless <= 0.04
    assert sum(caught for caught, _ in found.values()) >= 0.9 * sum(n for _, n in found.values())


@pytest.mark.parametrize(
    "again",
    [
        [KETTLE],
        [KETTLE, KETTLE],
        [KETTLE | {"additional": True, "text": "a kettle too", "confidence": 0.9}],
        [KETTLE | {"item": "the Steel Kettle", "quantity": 1}],
        [LOOK, KETTLE | {"item": "steel kettles"}],
    ],
)
def test_an_addition_that_is_reported_again_happens_once(chat, claude_server, again):
    claude_server.report(KETTLE, *again)
    chat.say("I'll take a kettle")
    assert (cart(), Action.objects.count(), chat.state["busy"]) == ({"KETTLE": 1}, 1, False)


def test_a_whole_report_that_is_sent_twice_counts_once(chat, claude_server):
    claude_server.calls(*[("report", {"commands": [KETTLE, LAMP]})] * 2)
    chat.say("a kettle and a lamp")
    assert cart() == {"KETTLE": 1, "LAMP": 1}


def test_a_write_that_two_readings_of_one_turn_both_report_happens_once(chat, claude_server):
    for text in ("I'll take a kettle", "Show my cart", "cheers, that's great"):
        chat.send(text)
    claude_server.report(KETTLE)
    claude_server.report(KETTLE | {"item": "steel kettle"})
    chat.work()
    assert cart() == {"KETTLE": 1}


def test_a_repeat_does_not_ask_its_question_again(chat, claude_server):
    claude_server.report(*[{"intent": "cart_add", "item": "mug"}] * 2)
    assert "Which" in chat.say("a mug please")
    assert "Which" not in chat.say("1")
    assert sum(cart().values()) == 1


def test_other_variants_and_later_requests_are_not_repeats(chat, claude_server):
    claude_server.report(*({"intent": "cart_add", "item": f"{c} mug"} for c in ("blue", "sand")))
    chat.say("a blue mug and a sand one")
    claude_server.report({"intent": "cart_add", "item": "blue mug"})
    chat.say("another blue one")
    assert cart() == {"MUG-BLUE": 2, "MUG-SAND": 1}


def test_what_was_taken_back_can_be_asked_for_again(chat, claude_server):
    claude_server.report(KETTLE, {"intent": "never_mind"}, KETTLE)
    chat.say("add a kettle. no, wait. oh go on, add it")
    assert cart() == {"KETTLE": 1}


@pytest.mark.parametrize("again", ["kettle", "the steel kettle"])
@pytest.mark.parametrize(("quantity", "left"), [(1, {"KETTLE": 2}), (None, {})])
def test_a_repeated_removal_takes_nothing_more(chat, claude_server, again, quantity, left):
    claude_server.report(KETTLE | {"quantity": 3}, LAMP)
    chat.say("three kettles and a lamp")
    removal = {"intent": "cart_remove", "quantity": quantity}
    claude_server.report(removal | {"item": "kettle"}, removal | {"item": again})
    chat.say("fewer kettles")
    assert cart() == {"LAMP": 1} | left


def test_remove_it_still_means_the_only_line_when_claude_fails(chat, claude_server):
    claude_server.report(KETTLE)
    chat.say("I'll take a kettle")
    claude_server.fail(529)
    chat.say("take it out of my cart")
    assert cart() == {}


def test_a_repeated_undo_does_not_undo_the_undo(chat, claude_server):
    claude_server.report(KETTLE)
    chat.say("I'll take a kettle")
    claude_server.report({"intent": "undo", "text": "undo"}, {"intent": "undo", "text": "revert"})
    chat.say("take that back")
    assert cart() == {}


@pytest.mark.parametrize("again", ["mug", "blue mug"])
@pytest.mark.parametrize("answer", ["confirm", "decline"])
def test_a_repeated_refund_brings_no_second_card(chat, claude_server, again, answer):
    refund = {"intent": "refund", "order": "1001", "quantity": 1, "reason": "damaged"}
    claude_server.report(refund | {"item": "mug"}, LOOK, refund | {"item": again})
    chat.say("one mug came cracked, and where is 1003?")
    getattr(chat, answer)()
    assert (chat.proposal, Action.objects.count()) == (None, 1)
