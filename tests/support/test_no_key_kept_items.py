"""Without a key, an item that is kept or taken off stays out of the request."""

import pytest

from orders.records import Line
from support.agent.embedded.paraphrases import titles_shortened
from tests.pet_shop import card, talk

pytestmark = pytest.mark.usefixtures("pet_shop")

LEASH, BOWL = 1, 2
BOTH = "return the leash and the bowl, I changed my mind"


def lines_on(chat):
    return [item["line"] for item in card(chat)[1]["items"]]


@pytest.mark.parametrize(
    "messages",
    [
        ["I changed my mind and want to return the leash. I'm keeping the bowl."],
        ["I bought a leash and a bowl and want to return one. The bowl I keep", "changed my mind"],
        ["return the leash and the bowl", "changed my mind. But only the leash, not the bowl"],
        [BOTH, "remove the bowl from the return"],
        [BOTH, "please take the bowl off"],
        [BOTH, "actually I'll keep the bowl"],
        [BOTH, "not the bowl"],
        [BOTH, "the bowl is still listed. I want to return only the leash"],
        [BOTH, "Leave the bowl out. Who pays for return shipping?"],
    ],
)
def test_a_kept_item_is_not_on_the_card(messages):
    assert lines_on(talk("kim", *messages)[0]) == [LEASH]


def test_an_item_that_they_do_not_want_to_keep_goes_back():
    chat, _reply = talk("kim", "return the leash, I changed my mind. I don't want to keep the bowl")
    assert BOWL in lines_on(chat)


def test_the_item_can_be_corrected_while_a_variant_is_asked_for():
    _chat, reply = talk(
        "kim", "change the harness in 7103", "oh no, it's the fountain that I want to change"
    )
    assert "Brook Fountain" in reply


def test_cancelling_all_that_is_named_warns_of_no_other_items():
    _chat, reply = talk("kim", "I need to cancel the harness and fountain I ordered yesterday")
    assert reply.startswith("Cancel order 7103")


@pytest.mark.parametrize(("text", "meant"), [("mic is dented", True), ("can it go back", False)])
def test_a_short_form_names_its_title(text, meant):
    line = Line.model_construct(title="Microphone and Candle", sku="SET-1", options={})
    assert bool(titles_shortened([line], text)) is meant
