"""Without a key, a question gets a clear answer, buttons for the likely ones, or an honest no."""

import pytest

from support.knowledge import answers
from support.models.help import UnansweredQuestion
from tests.pet_shop import buttons, talk

pytestmark = pytest.mark.usefixtures("pet_shop")

PROOF = "once I know it's you"


def test_a_passage_that_may_answer_is_offered_and_quoted_when_pressed(monkeypatch):
    monkeypatch.setattr(answers, "CLEAR", 2)  # which no chance reaches
    chat, reply = talk(None, "do you take paypal?")
    assert ("One of these may help" in reply, "PayPal" in reply) == (True, False)
    assert (buttons(chat)[-1], UnansweredQuestion.objects.count()) == ("Talk to a person", 1)
    assert "We take Visa, Mastercard and PayPal." in chat.say(buttons(chat)[0])


@pytest.mark.parametrize("text", ["are you hiring", "do you sponsor agility competitions"])
def test_a_question_that_nothing_answers_is_not_called_unclear(text):
    chat, reply = talk(None, text)
    assert ("I don't know" in reply, buttons(chat)) == (True, ["Talk to a person"])


def test_a_guest_is_asked_for_proof_only_over_an_order_of_theirs():
    assert PROOF not in talk(None, "Can I do it myself?")[1]
    assert talk(None, "where is my order?")[1].startswith(f"I can help {PROOF}")


def test_a_guest_hears_what_the_article_says_before_being_asked_for_proof():
    reply = talk(None, "I live in Spain, so when is my parcel going to get here?")[1]
    assert reply.index("Parcels to the EU take 10 days") < reply.index(PROOF)


def test_english_with_short_words_is_not_taken_for_another_language():
    assert "only read English" not in talk(None, "am i locked in if i subscribe")[1]
    assert "only read English" in talk(None, "¿Dónde está el pedido que hice ayer?")[1]
