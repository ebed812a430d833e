"""What a model gets wrong does not keep a customer from a person, or make a write happen twice."""

import pytest

from audit.models import Event
from escalations.models import Escalation
from orders.port import get_store
from support.models import Action
from tests.benchmarks import alarms
from tests.cast import item
from tests.claude_server import task

pytestmark = pytest.mark.usefixtures("shop")

STORY = (
    "I have been shopping with you for years. The parcel came on a Tuesday, and it was raining. "
    * 8
)
KETTLE, LAMP = (task("cart_add", sku=sku) for sku in ("KETTLE", "LAMP"))
LOOK = task("order_status", order="1003")


def cart():
    return {line.sku: line.quantity for line in get_store().get_cart("c1").lines}


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("it caught fire and burned my hand", "safety"),
        ("somebody has hijacked my account", "account_security"),
        ("I've told my bank to do a chargeback", "dispute"),
        ("a real person please", "customer_request"),
    ],
)
def test_a_clear_alarm_hands_off_and_waits_for_no_model(chat, claude_server, text, trigger):
    assert "A specialist will take over" in chat.say(text)
    assert (Escalation.objects.get().trigger, Action.objects.count()) == (trigger, 0)
    assert Event.objects.get(name="message.read").data["overruled_by"]
    assert claude_server.requests == []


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
    for text in texts:
        chat.send(text)
    chat.work()
    assert Escalation.objects.get().trigger == "safety"


def test_the_button_for_a_person_is_not_left_to_claude_beside_other_words(chat, claude_server):
    chat.send("where is order 1003")
    assert "A specialist will take over" in chat.say("Talk to a person")
    assert claude_server.requests == []


def test_an_injury_given_as_a_reason_hands_off_and_leaves_no_card(chat, claude_server):
    claude_server.calls(
        task("return", order="1005", items=[item("1005", "LAMP")], expect="question")
    )
    chat.say("the lamp is going back")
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
    claude_server.calls(LOOK)
    assert "1Z1003" in chat.say(text)
    assert chat.state["control"] == "agent"


def test_on_untrained_wording_most_alarms_are_caught_and_few_are_false():
    found = alarms.measure()
    false, harmless = found.pop("harmless")
    assert false / harmless <= 0.04
    assert sum(caught for caught, _ in found.values()) >= 0.9 * sum(n for _, n in found.values())


@pytest.mark.parametrize(
    "again", [[KETTLE], [KETTLE, KETTLE], [LOOK, task("cart_add", sku="KETTLE", quantity=1)]]
)
def test_an_addition_that_is_called_again_happens_once(chat, claude_server, again):
    claude_server.calls(KETTLE, *again)
    chat.say("I'll take a kettle")
    assert (cart(), Action.objects.count(), chat.state["busy"]) == ({"KETTLE": 1}, 1, False)


def test_calls_that_are_made_again_in_a_later_round_count_once(chat, claude_server):
    claude_server.calls(KETTLE, LAMP, ("search_help", {"query": "shipping"}))
    claude_server.calls(KETTLE, LAMP)
    chat.say("a kettle and a lamp")
    assert cart() == {"KETTLE": 1, "LAMP": 1}


def test_messages_that_arrive_together_are_read_once(chat, claude_server):
    for text in ("I'll take a kettle", "Show my cart", "cheers, that's great"):
        chat.send(text)
    claude_server.calls(KETTLE)
    chat.work()
    assert cart() == {"KETTLE": 1}


def test_a_repeat_does_not_ask_its_question_again(chat, claude_server):
    claude_server.calls(*[task("cart_add", products=["stoneware-mug"], expect="question")] * 2)
    assert "Which" in chat.say("a mug please")
    assert "Which" not in chat.say("1")
    assert sum(cart().values()) == 1


def test_other_variants_and_later_requests_are_not_repeats(chat, claude_server):
    blue, sand = (task("cart_add", sku=sku) for sku in ("MUG-BLUE", "MUG-SAND"))
    claude_server.calls(blue, sand)
    chat.say("a blue mug and a sand one")
    claude_server.calls(blue)
    chat.say("another blue one")
    assert cart() == {"MUG-BLUE": 2, "MUG-SAND": 1}


def test_a_repeated_removal_takes_nothing_more(chat, claude_server):
    claude_server.calls(task("cart_add", sku="KETTLE", quantity=3), LAMP)
    chat.say("three kettles and a lamp")
    claude_server.calls(*[task("cart_remove", sku="KETTLE")] * 2)
    chat.say("no kettles after all")
    assert cart() == {"LAMP": 1}


def test_remove_it_still_means_the_only_line_when_claude_fails(chat, claude_server):
    claude_server.calls(KETTLE)
    chat.say("I'll take a kettle")
    claude_server.fail(529)
    chat.say("take it out of my cart")
    assert cart() == {}


def test_a_repeated_undo_does_not_undo_the_undo(chat, claude_server):
    claude_server.calls(KETTLE)
    chat.say("I'll take a kettle")
    claude_server.calls(task("undo"), task("undo"))
    chat.say("take that back")
    assert cart() == {}


@pytest.mark.parametrize("answer", ["confirm", "decline"])
def test_a_repeated_refund_brings_no_second_card(chat, claude_server, answer):
    mug = item("1001", "MUG-BLUE", quantity=1)
    refund = task("refund", order="1001", items=[mug], reason="damaged")
    claude_server.calls(refund, LOOK, refund)
    chat.say("one mug came cracked, and where is 1003?")
    getattr(chat, answer)()
    assert (chat.proposal, Action.objects.count()) == (None, 1)
