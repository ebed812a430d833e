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


@pytest.mark.parametrize(
    "text",
    [
        "Bonjour, je voudrais rendre mon harness, il est trop petit. Comment faire ?",
        "Guten Tag, mein Fountain funktioniert leider nicht mehr richtig",
    ],
)
def test_a_title_in_a_foreign_message_is_not_taken_for_the_message(text):
    chat, reply = talk("kim", text)
    assert "I can only read" in reply
    assert PERSON in buttons(chat)


@pytest.mark.parametrize("text", ["yes please, get that invoice sent", "yeah I need the invoice"])
def test_a_yes_that_repeats_the_request_takes_up_the_offer_of_a_person(text):
    talk("kim", "I need a VAT invoice", text)
    assert Escalation.objects.get().trigger == "customer_request"


@pytest.mark.parametrize("text", ["where do I get the label?", "what box should I use?"])
def test_a_question_under_a_card_is_not_answered_with_the_card(text):
    chat, _reply = talk("kim", "return the leash, I changed my mind")
    waiting = chat.proposal
    assert "Nothing has changed" not in chat.say(text)
    assert chat.proposal == waiting
    chat.say("yes")  # to the offer of a person
    assert not Action.objects.filter(status="done").exists()


def test_turning_down_a_refund_does_not_end_the_search_for_a_parcel():
    chat, _reply = talk("kim", "7102 says delivered but it never came")
    # Nor does it say whether the address was right.
    assert "Is that right?" in chat.say("I don't want a refund, I want my bed")
    assert "trace order 7102" in chat.say("yes")


@pytest.mark.parametrize("text", ["just send me the ball please", "can you ship another one?"])
def test_asking_for_a_missing_item_to_be_sent_is_offered_to_a_person(text):
    chat, reply = talk("kim", "the ball was missing from my parcel", text)
    assert "can't send it again" in reply
    assert PERSON in buttons(chat)


@pytest.mark.parametrize(
    "text", ["another shop has this fountain for less, would you beat their price?"]
)
def test_one_shared_word_does_not_make_a_specification_the_answer(text):
    chat, reply = talk(None, text)
    assert "Source: Specifications" not in reply
    assert PERSON in buttons(chat)


def test_a_discount_code_that_an_article_explains_is_no_order_number():
    _chat, reply = talk(None, "PUPPY10 isnt working at checkout")
    assert "first orders only" in reply


def test_a_question_in_a_letter_is_answered_beside_its_request():
    _chat, reply = talk(
        "kim",
        "Hello, I wanted to check where order 7103 is, and also whether you take PayPal. "
        "Many thanks, Kim. Sent from my phone",
    )
    assert "Order 7103" in reply
    assert "We take Visa, Mastercard and PayPal" in reply


ELM = "12 Elm Street, Reno, NV 89501"


@pytest.mark.parametrize(
    "messages",
    [
        [f"The fountain should go to my new home: {ELM}. What is the balance on my gift card?"],
        [f"update my account address to {ELM}", "no, not my account. just the fountain order"],
        [f"update my account address to {ELM}", "I meant the delivery address of order 7103"],
    ],
)
def test_an_address_for_an_order_is_not_for_the_account(messages):
    chat, _reply = talk("kim", *messages)
    tool, arguments = card(chat)
    assert (tool, arguments["order"]) == ("change_shipping_address", "7103")
    assert "carry on" not in chat.say("no")


def test_an_address_for_goods_that_have_left_is_refused():
    chat, reply = talk("lee", f"need the harness I ordered sent to my work instead. {ELM}")
    assert "7201" in reply
    assert not chat.proposal


def test_a_parcel_that_never_came_ends_the_question_about_a_reason():
    chat, reply = talk(
        "kim", "I want a refund for the bed", "none of those, the parcel never showed up", "yes"
    )
    assert ("trace order 7102" in reply, "reason" in reply) == (True, False)
    assert "already tracing" in chat.say("I told you, it never came")


def test_a_guest_who_asks_something_else_is_not_pressed_to_sign_in():
    chat, reply = talk(None, "where is my order?", "do you take PayPal?")
    assert "mail" not in reply
    assert "6-digit code" in chat.say("kim@example.com")


def test_a_remedy_that_is_ruled_out_is_not_the_request():
    chat, _reply = talk("kim", "The bowl arrived cracked. I want a full refund, not a repair.")
    assert card(chat)[0] == "issue_refund"


def test_a_swap_of_their_own_goods_is_not_answered_from_the_catalogue():
    chat, _reply = talk("lee", "got a small harness, can i switch it for a large? I'll pay by visa")
    assert card(chat)[0] == "exchange_items"


def test_a_missing_item_is_wanted_even_if_a_refund_would_do():
    missing = "the ball was missing from my parcel"
    assert (
        "can't send it" in talk("kim", missing, "Can you send it? If not I'll take the refund")[1]
    )


def test_a_question_on_the_side_is_not_swallowed_by_the_request():
    chat, reply = talk(
        "lee", "swap my harness for a rust one and also while I'm here what do puppies chew on"
    )
    assert card(chat)[0] == "exchange_items"
    assert not reply.startswith("Exchange")


def test_clipped_english_is_not_another_language():
    _chat, reply = talk("kim", "wanna buy 2 nylon climbing ropes n a brass whistle, usual adress")
    assert "I can only read" not in reply
