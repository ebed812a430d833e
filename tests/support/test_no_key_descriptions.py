"""Without a key, customers can point at orders, goods and addresses by describing them."""

import pytest

from tests.cast import stored_order
from tests.pet_shop import buttons, card, talk

pytestmark = pytest.mark.usefixtures("pet_shop")


def returned(chat):
    tool, arguments = card(chat)
    assert tool == "initiate_return"
    skus = {line.id: line.sku for line in stored_order(arguments["order"], "kim").lines}
    return {skus[each["line"]] for each in arguments["items"]}


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("return all except the ball from 7101, I changed my mind", {"BALL"}),
        ("I changed my mind, return everything but the leash and the bowl", {"LEASH", "BOWL"}),
        ("send back everything in 7101 apart from the brush, I don't need them", {"RAKE"}),
    ],
)
def test_all_except_leaves_out_what_they_keep(text, kept):
    chat, _reply = talk("kim", text)
    assert returned(chat) == {"LEASH", "BOWL", "RAKE", "BALL", "BITES"} - kept


def test_an_exception_that_is_not_in_the_order_is_asked_about():
    chat, _reply = talk("kim", "return all of 7101 except the umbrella, I changed my mind")
    assert chat.proposal is None
    assert any("Leash" in label for label in buttons(chat))


@pytest.mark.parametrize(
    ("answer", "order"),
    [
        ("the one with five items", "7101"),
        ("the order that had 5 things in it", "7101"),
        ("the one sent to Texas", "7101"),
        ("the one that went to Denver", "7102"),
        ("the cheapest", "7102"),
        ("the more expensive one", "7101"),
    ],
)
def test_an_order_is_picked_by_its_description(answer, order):
    _chat, reply = talk("kim", "I want to return something", answer)
    assert ("Cloud Nest" in reply) == (order == "7102")
    assert ("7101" in reply) == (order == "7101")


@pytest.mark.parametrize("answer", ["the one with nine items", "the one sent to Florida"])
def test_a_description_that_fits_no_order_brings_buttons(answer):
    chat, _reply = talk("kim", "I want to return something", answer)
    assert chat.proposal is None
    assert all(number in str(buttons(chat)) for number in ("7101", "7102"))


@pytest.mark.parametrize(
    ("words", "sku"),
    [
        ("the cheapest item in 7101", "BALL"),
        ("the most expensive thing from order 7101", "LEASH"),
        ("the brush", "RAKE"),
        ("the dog bed", "NEST-M"),
        ("the treats", "BITES"),
        ("the dish", "BOWL"),
    ],
)
def test_an_item_is_found_without_its_title(words, sku):
    chat, _reply = talk("kim", f"I want to return {words}, I changed my mind")
    assert returned(chat) == {sku}


@pytest.mark.parametrize(
    ("messages", "city"),
    [
        (["send 7103 to my default address instead"], "Boise"),
        (["change the address on 7103", "use the one you have on file"], "Boise"),
        (["ship 7103 to the same address as 7101"], "Austin"),
        (["can you redirect order 7103 to my Texas address"], "Austin"),
    ],
)
def test_an_address_on_file_needs_no_typing(messages, city):
    chat, _reply = talk("kim", *messages)
    tool, arguments = card(chat)
    assert (tool, arguments["order"]) == ("change_shipping_address", "7103")
    assert arguments["address"]["city"] == city


def test_addresses_on_file_are_offered_as_buttons():
    chat, _reply = talk("kim", "change the address on 7103")
    chat.say(next(label for label in buttons(chat) if "Austin" in label))
    assert card(chat)[1]["address"]["city"] == "Austin"


@pytest.mark.parametrize(
    "budget", ["80 tops", "can't go over 80", "I have 80 to spend", "nothing above $80", "80 max"]
)
def test_a_budget_is_kept_however_it_is_said(budget):
    _chat, reply = talk("kim", f"I'm looking for something for my cat, {budget}")
    assert "Brook Fountain" in reply or "Window Backpack" in reply
    assert "Sisal Tower" not in reply


@pytest.mark.parametrize("text", ["gift ideas under $20", "need a present for my sister, 20 tops"])
def test_gift_ideas_are_whatever_fits_the_budget(text):
    _chat, reply = talk("kim", text)
    assert any(title in reply for title in ("Bounce Ball", "Salmon Bites", "Slow Feeder Bowl"))
    assert not any(title in reply for title in ("Leash", "Harness", "Nest", "Tower"))
