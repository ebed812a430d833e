import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from time import process_time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from platformdirs import user_cache_path

from orders.records import Address, Reason
from orders.search.encoder import Encoder
from support.agent.embedded.classifier import plain
from support.agent.embedded.intents import HANDOFFS
from support.agent.embedded.reader import EmbeddedReader
from support.agent.embedded.situation import SURE, Situation
from support.agent.embedded.weights import EXAMPLES, read_examples
from support.agent.requests import Intent
from support.agent.utterances import Command
from tests.benchmarks.topics import ENCODER, REQUESTS_FOR_A_PERSON, TOPIC, is_sure_of

CACHE = user_cache_path("counterhand")
IDLE = Situation()


@pytest.fixture(scope="module")
def reader() -> EmbeddedReader:
    return EmbeddedReader(encoder_name=ENCODER, cache_dir=CACHE)


@pytest.fixture
def examples(tmp_path: Path) -> Path:
    """A set small enough to train in a moment."""
    folder = tmp_path / "examples"
    (folder / "reasons").mkdir(parents=True)
    for name in ("cancel", "greeting", "reasons/damaged", "reasons/none"):
        shutil.copy(EXAMPLES / f"{name}.txt", folder / f"{name}.txt")
    return folder


def only(commands: list[Command]) -> Command:
    [command] = commands
    return command


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("hi wher is my ordr", "order_status"),
        ("The courier site says delivered, but I have nothing", "late_parcel"),
        ("I ordered a lamp yesterday. I don't need it anymore. Can you cancel?", "cancel"),
        ("This is annoying. Where is my order? Thanks", "order_status"),
        ("I received the wrong book", "faulty_item"),
        ("return the mug and running shoes", "return"),
        ("I want to change my adress and phone number", "shipping_address"),
        ("cancel my order and refund me", "cancel"),
        ("Is the desk solid wood or veneer", "question"),
        ("are you an actual human being", "are_you_human"),
        ("Are you a bot? If so get me a person", "human"),
        ("You lot are a disgrace and I'm contacting my lawyer", "complaint"),
        ("cancel my dentist appointment", "other"),
        ("I don't need a human, just track it", "order_status"),
        ("Don't send me a replacement, refund me", "refund"),
        ("I don't want to return it, it's fine", "never_mind"),
    ],
)
def test_one_request_is_one_sure_command(reader, text, intent):
    command = only(reader.read(text, IDLE))
    assert (command.intent, command.confidence >= SURE) == (intent, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cancel 1002 and where is 1001", [("cancel", "1002"), ("order_status", "1001")]),
        ("cancel 1002 and 1003", [("cancel", "1002"), ("cancel", "1003")]),
        ("取消1002，另外1001到哪了", [("cancel", "1002"), ("order_status", "1001")]),
        ("where is 1001 and can you cancel it", [("order_status", "1001"), ("cancel", "1001")]),
        (
            "swap the kettle for the red one and return the mug",
            [("exchange", None), ("return", None)],
        ),
        ("Don't cancel 1002, just tell me where it is", [("order_status", "1002")]),
        ("don't cancel 1002 just tell me where it is", [("order_status", "1002")]),
        ("不要取消1002，告诉我到哪了", [("order_status", "1002")]),
        ("cancel 1003 not 1002", [("cancel", "1003")]),
        ("keep 1002, cancel 1003", [("cancel", "1003")]),
        ("cancel 1002, sorry I meant 1003", [("cancel", "1003")]),
    ],
)
def test_each_request_keeps_its_own_order(reader, text, expected):
    assert [(each.intent, each.order) for each in reader.read(text, IDLE)] == expected


def test_orders_share_values_only_when_they_are_listed_together(reader):
    apart = reader.read("refund $20 on 1001 and $30 on order 1002", IDLE)
    assert [(each.order, each.amount) for each in apart] == [("1001", 20), ("1002", 30)]
    listed = reader.read("change the address on 1002 and 1003 to 9 Elm Rd, Reno, NV 89501", IDLE)
    assert [each.address.city for each in listed] == ["Reno", "Reno"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("The mug arrived broken, I want a refund", {"intent": "refund", "reason": Reason.DAMAGED}),
        ("my earbuds keep dropping out, want to send them back", {"reason": Reason.DEFECTIVE}),
        ("I want a refund", {"reason": None, "amount": None}),
        ("右边声音断断续续，我想退货", {"intent": "return", "reason": Reason.DEFECTIVE}),
        ("想买个一百刀以内的机械键盘，别太吵", {"intent": "search", "amount": 100}),
        ("a mechanical keyboard under $100, not too loud", {"intent": "search", "amount": 100}),
        ("refund 80.50 for #W2378156", {"order": "W2378156", "amount": Decimal("80.50")}),
        ("refund eighty bucks to my gift card", {"amount": 80, "wanted": "gift card"}),
        ("refund one hundred and twenty five dollars", {"amount": 125}),
        ("退我一百五十块", {"amount": 150}),
        ("refund $1,250.00", {"amount": 1250, "order": None}),
        ("refund 2000 for order 1002", {"amount": 2000, "order": "1002"}),
        ("I paid $80 for it, refund $20", {"amount": 20}),
        ("I bought two for $45.50 and one is cracked, refund it", {"amount": None}),
        ("return 2 mugs from my last order", {"quantity": 2, "which_order": "latest"}),
        ("change the quantity from 2 to 5", {"quantity": 5}),
        ("add the third one to my cart", {"position": 3, "quantity": None}),
        ("also cancel a1001", {"additional": True, "order": "A1001"}),
        ("it's too small, return it", {"additional": False, "reason": Reason.POOR_FIT}),
        ("return all of it", {"everything": True}),
        ("return everything except the mug", {"everything": False, "item": "return everything"}),
        ("return it all but not the mug", {"everything": False, "item": "return it all"}),
        (
            "swap the red mug for the sand one",
            {"item": "swap the red mug", "wanted": "the sand one"},
        ),
        ("change my name to Ana de la Cruz please", {"field": "name", "name": "Ana de la Cruz"}),
        ("my new phone number is 415-555-0199", {"phone": "415-555-0199", "order": None}),
        ("apply autumn15 to 1002", {"coupon": "AUTUMN15", "order": "1002"}),
    ],
)
def test_values_are_picked_out(reader, text, values):
    assert only(reader.read(text, IDLE)).model_dump(include=set(values)) == values


@pytest.mark.parametrize(
    "text",
    [
        "where is my order, postcode 560034",
        "please ship to 1600 Pennsylvania Avenue",
        "ship it to 12 Rue de Rivoli, Paris 75001",
        "refund my card ending in 4242",
        "I want to return the 1000ml bottle I bought in 2025",
        "call me on 415 555 0199",
    ],
)
def test_other_numbers_are_not_orders(reader, text):
    assert only(reader.read(text, IDLE)).order is None


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("5 Oak Ave, Apt 4, San Jose, CA 95112", "5 Oak Ave, Apt 4, San Jose, CA 95112"),
        ("send 1002 to 123 Main St Salem Oregon 97301", "123 Main St, Salem, OR 97301"),
        ("Flat 3, 10 Mill Lane, York YO1 7HH, UK", "10 Mill Lane, Flat 3, York, YO1 7HH, UK"),
        ("1200 Elm Street, Austin", "1200 Elm Street, Austin"),
        ("1200 Elm Street, Thanks", None),
        ("1200 Elm Street", None),
    ],
)
def test_an_address_is_parsed_if_it_has_a_street_and_a_town(reader, text, address):
    found = only(reader.read(text, Situation("shipping_address", "address"))).address
    assert (str(found) if isinstance(found, Address) else None) == address


@pytest.mark.parametrize(
    ("step", "text", "values"),
    [
        ("order", "my last order", {"which_order": "latest"}),
        ("order", "it's the one with the lamp", {"which_order": None}),
        ("order", "not 1002", {"order": None, "which_order": "other"}),
        ("item", "not the mug, the throw", {"item": "the throw"}),
        ("item", "not the mug", {"item": ""}),
        ("item", "pillows", {"item": "pillows"}),
        ("item", "2", {"position": 2, "order": None}),
        ("item", "the first and third", {"position": None}),
        ("quantity", "2", {"quantity": 2, "order": None}),
        ("reason", "the right side keeps cutting out", {"reason": Reason.DEFECTIVE}),
        ("reason", "I changed my mind", {"reason": Reason.CHANGED_MIND}),
        ("variant", "do you have it in blue", {"item": "do you have it in blue"}),
        ("payment", "card ending 4242", {"wanted": "card ending 4242", "order": None}),
        ("name", "Bill Price", {"name": "Bill Price"}),
        ("name", "I don't know", {"name": None}),
        ("phone", "07700 900123", {"phone": "07700 900123", "order": None}),
        ("coupon", "freeship", {"coupon": "FREESHIP"}),
        ("confirm", "make it 2", {"quantity": 2}),
    ],
)
def test_a_reply_to_the_open_question_is_an_answer(reader, step, text, values):
    command = only(reader.read(text, Situation("return", step, ("1001", "1002"))))
    assert (command.intent, command.confidence) == (Intent.ANSWER, 1)
    assert command.model_dump(include=set(values)) == values


@pytest.mark.parametrize(
    ("step", "text", "intents"),
    [
        ("item", "what's your return policy?", ["return_policy"]),
        ("item", "the blue one. also where is 1001", ["answer", "order_status"]),
        ("order", "where is 1001", ["order_status"]),
        ("reason", "it burned my hand", ["safety"]),
        ("reason", "I changed my mind, I'll keep it", ["never_mind"]),
        ("name", "talk to a human", ["human"]),
        ("confirm", "cancel 1002", ["cancel"]),
    ],
)
def test_a_new_request_gets_past_the_open_question(reader, step, text, intents):
    assert [each.intent for each in reader.read(text, Situation("return", step))] == intents


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("oops, suite 12", "9 Elm Rd, suite 12, Reno, NV 89501"),
        ("sorry its 19 Elm Rd", "19 Elm Rd, Suite 210, Reno, NV 89501"),
        ("the zip is 89502", "9 Elm Rd, Suite 210, Reno, NV 89502"),
        ("sorry #1002", "None"),
        ("no it's 1007", "None"),
    ],
)
def test_one_part_of_the_address_on_a_card_can_be_corrected(reader, text, address):
    old = Address(line1="9 Elm Rd", line2="Suite 210", city="Reno", region="NV", postcode="89501")
    situation = Situation("shipping_address", "confirm", ("1001", "1002"), address=old)
    assert str(only(reader.read(text, situation)).address) == address


@pytest.mark.parametrize(
    ("after", "intent"),
    [("", "question"), ("order_status", "order_status"), ("refund", "refund_status")],
)
def test_how_long_is_about_what_came_before(reader, after, intent):
    assert only(reader.read("and how long will that take", Situation(after=after))).intent == intent


def test_what_came_before_never_makes_a_risk_less_likely(reader):
    text = "it sparked and gave me a shock"
    assert only(reader.read(text, Situation(after="search"))) == only(reader.read(text, IDLE))


def test_requests_for_a_person_that_were_not_trained_on_are_caught(reader):
    lines = REQUESTS_FOR_A_PERSON.read_text(encoding="utf-8").splitlines()
    assert not {*map(plain, lines)} & {text for text, _ in read_examples(EXAMPLES)}
    caught = [is_sure_of(reader.read(line, IDLE), HANDOFFS) for line in lines]
    assert sum(caught) / len(caught) >= 0.97


def test_a_request_at_the_end_of_a_long_story_is_found(reader):
    story = "We drove up to the lakes on Sunday, and the weather held all afternoon. " * 54
    assert only(reader.read(f"{story}Please cancel order 1002.", IDLE)).intent == "cancel"


@pytest.mark.parametrize(
    "unit", ["a", "1", "1 ", "1 a ", "no, ", "swap ", "$1 ", "一", "get ", ". ", "北京市", "no "]
)
def test_the_longest_message_is_read_quickly_whatever_it_holds(reader, unit):
    start = process_time()
    reader.read((unit * 4000)[:4000], Situation("account", "name"))
    assert process_time() - start < 0.5


WORDS = [
    "refund",
    "$",
    "#",
    "not",
    "the",
    "and",
    ",",
    "9" * 12,
    "1002",
    "2.5",
    "万",
    "to",
    "x",
    "\n",
]


@settings(deadline=None, max_examples=150)
@given(
    text=st.text(st.characters()) | st.lists(st.sampled_from(WORDS)).map(" ".join),
    step=st.sampled_from([None, "order", "quantity", "name", "coupon", "phone"]),
)
def test_any_text_gives_valid_commands(reader, text, step):
    commands = reader.read(text, Situation("account", step))
    assert commands
    assert [Command.model_validate(each.model_dump()) for each in commands] == commands


def test_threads_read_alike(reader):
    texts = [f"cancel {1000 + n} and where is my refund" for n in range(24)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: reader.read(text, IDLE), texts))
    assert together == [reader.read(text, IDLE) for text in texts]


def test_the_encoder_gives_unit_vectors_in_order_from_a_folder_too(reader):
    encoder = Encoder(str(reader.encoder.files[1].parent))
    mug, parcel, cup = vectors = encoder.encode(["a mug", "where has my parcel got to", "a cup"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert mug @ cup > mug @ parcel + 0.3


def test_every_intent_has_examples_and_no_example_has_two_intents():
    examples = read_examples(EXAMPLES)
    read_by_code = {Intent.CONFIRM, Intent.STRAY_YES, Intent.NO_THANKS, Intent.NEW_CODE}
    assert {label for _, label in examples} >= {*Intent, *TOPIC} - read_by_code
    assert len(dict(examples)) == len(examples)


def test_a_new_file_of_examples_is_a_new_intent(examples, tmp_path):
    def read() -> str:
        reader = EmbeddedReader(encoder_name=ENCODER, cache_dir=tmp_path, examples=examples)
        return only(reader.read("can you engrave my initials on it", IDLE)).intent

    assert read() != "engraving"
    (examples / "engraving.txt").write_text("engrave a name\nadd an engraving\netch my initials\n")
    assert read() == "engraving"


def test_damaged_weights_are_trained_again(examples, tmp_path):
    EmbeddedReader(encoder_name=ENCODER, cache_dir=tmp_path, examples=examples)
    first, second = tmp_path.glob("*.npz")
    first.write_bytes(first.read_bytes()[:500])
    second.write_bytes(b"")
    reader = EmbeddedReader(encoder_name=ENCODER, cache_dir=tmp_path, examples=examples)
    assert only(reader.read("please cancel that order", IDLE)).intent == "cancel"


@pytest.mark.usefixtures("reader")
def test_a_warm_start_does_not_import_the_training_libraries():
    script = (
        "import pathlib, sys\n"
        "from support.agent.embedded.reader import EmbeddedReader\n"
        f"EmbeddedReader(encoder_name={ENCODER!r}, cache_dir=pathlib.Path({str(CACHE)!r}))\n"
        "print(sorted({'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
