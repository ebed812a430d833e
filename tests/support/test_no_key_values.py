"""Without a key, a value that the customer did not give is asked for, and is never made up."""

import pytest

from escalations.models import Escalation
from support.models import Action
from tests.pet_shop import buttons, card, talk

pytestmark = pytest.mark.usefixtures("pet_shop")


@pytest.mark.parametrize(
    "text",
    [
        "I need to return the leash, money is so tight",
        "can I send the leash back? this month has been rough",
        "I want to return the leash, my week was a mess",
    ],
)
def test_a_remark_about_their_life_is_no_fault_of_the_item(text):
    chat, _reply = talk("kim", text)
    assert card(chat)[1].get("reason") in (None, "changed_mind", "other")
    assert card(chat)[0] == "initiate_return" or len(buttons(chat)) > 2


@pytest.mark.parametrize("colour", ["Rust please", "rust", "the rust one"])
def test_a_colour_that_sounds_like_a_fault_is_only_a_colour(colour):
    chat, reply = talk("lee", "I want to exchange my harness for another colour", colour)
    assert "Rust, S" in reply
    assert card(chat)[1]["reason"] == "other"


def test_a_reason_that_is_not_listed_is_accepted():
    chat, _reply = talk(
        "kim", "I want to return the leash", "our dog has gone to live with my aunt"
    )
    tool, arguments = card(chat)
    assert (tool, arguments["reason"] in ("other", "changed_mind")) == ("initiate_return", True)


@pytest.mark.parametrize(
    "text", ["No, leave the order alone", "no, let the order stand", "nah keep the order as it is"]
)
@pytest.mark.parametrize("before", ["where is 7103", "cancel 7103"])
def test_telling_it_to_leave_an_order_brings_no_card(before, text):
    chat, _reply = talk("kim", before, text)
    assert chat.proposal is None
    assert not Action.objects.filter(status="done").exists()


@pytest.mark.parametrize(
    ("address", "postcode"),
    [("Kastanienallee 7, 10435 Berlin", "10435"), ("Am Markt 12, 28195 Bremen", "28195")],
)
def test_a_postcode_is_no_order_number(address, postcode):
    _chat, reply = talk("mo", f"please send my order to {address} instead")
    assert f"order {postcode}" not in reply
    assert "can't find" not in reply


@pytest.mark.parametrize("answer", ["Backpack", "the tower", "a harness"])
def test_goods_named_in_answer_to_which_order_are_not_offered_for_sale(answer):
    _chat, reply = talk("kim", "I want to return something", answer)
    assert "Here's what I found" not in reply
    assert "order" in reply.casefold()


@pytest.mark.parametrize(
    "text", ["two tablets", "I want to return two tablets", "do you sell flea tablets for cats"]
)
def test_goods_raise_no_safety_alarm(text):
    talk("kim", text)
    assert not Escalation.objects.exists()


def test_a_real_injury_still_reaches_a_person():
    talk("kim", "my son swallowed two tablets from the parcel and is vomiting")
    assert Escalation.objects.get().trigger == "safety"
