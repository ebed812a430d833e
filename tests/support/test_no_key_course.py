"""Without a key, a customer can change course, and never meets a dead end."""

import pytest

from escalations.models import Escalation
from orders.port import get_store
from support.models import Action
from tests.pet_shop import buttons, card, talk

pytestmark = pytest.mark.usefixtures("pet_shop")

PERSON = "Talk to a person"


@pytest.mark.parametrize(
    "text", ["actually add a ball too", "oh and put a ball in my cart as well"]
)
def test_adding_an_item_at_checkout_redraws_the_card(text):
    chat, _reply = talk("kim", "add a leash to my cart", "check out")
    first = chat.proposal["id"]
    reply = chat.say(text)
    assert {line.sku for line in get_store().get_cart("kim").lines} == {"LEASH", "BALL"}
    assert chat.proposal["id"] != first
    assert "Place your order for $31.00?" in reply


@pytest.mark.parametrize("text", ["and the bowl too", "oh, also return the bowl"])
def test_one_more_item_joins_the_open_return(text):
    chat, _reply = talk("kim", "return the leash, I changed my mind", text)
    assert len(card(chat)[1]["items"]) == 2


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("never mind, I need a scratching post", "Sisal Tower"),
        ("forget it. do you sell water fountains?", "Brook Fountain"),
        ("scrap that, I'm looking for a cat carrier", "Window Backpack"),
    ],
)
def test_never_mind_with_a_new_wish_drops_the_task_and_searches(text, title):
    chat, reply = talk("kim", "change the address on 7103", text)
    assert title in reply
    assert "address" not in (reply + chat.say("thanks")).casefold()
    assert not Action.objects.exists()


@pytest.mark.parametrize(
    "text",
    [
        "I need a VAT invoice for order 7101",
        "can you send me a receipt with my company name on it",
        "can you repair my fountain",
        "Hola, quiero devolver mi pedido porque llegó roto",
    ],
)
def test_what_it_cannot_do_is_offered_to_a_person(text):
    chat, _reply = talk("kim", text)
    assert PERSON in buttons(chat)
    chat.say(PERSON)
    assert Escalation.objects.count() == 1


def test_asking_three_times_in_vain_reaches_a_person():
    talk(
        "kim", "I need a VAT invoice", "my order is 7101, I need the invoice", "the invoice please"
    )
    assert Escalation.objects.count() == 1


@pytest.mark.parametrize("text", ["Can I collect it myself?", "is pickup in person possible?"])
def test_a_guest_is_not_asked_to_sign_in_over_a_general_question(text):
    chat, reply = talk(None, text)
    assert "mail" not in reply
    assert "Denver warehouse" in reply or PERSON in buttons(chat)
