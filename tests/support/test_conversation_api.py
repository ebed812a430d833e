from uuid import uuid4

import jwt
import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from audit.models import Content
from support.conversations.card_numbers import mask_cards
from support.models import Conversation, CustomerContext, Message
from tests.cast import Chat, identity

pytestmark = pytest.mark.usefixtures("shop")


def start(body):
    return APIClient().post("/api/v1/conversations/", body, format="json")


def test_busy_lasts_from_the_message_until_its_reply(chat):
    chat.send("hello")
    assert chat.state["busy"] is True
    chat.work()
    state = chat.state
    assert (state["busy"], state["control"], state["proposal"]) == (False, "agent", None)
    assert [(m["seq"], m["author"]) for m in state["messages"]] == [(1, "customer"), (2, "agent")]


def test_a_message_or_a_task_delivered_twice_gets_one_reply(chat):
    """Field fault 18."""
    client_id = uuid4()
    for _ in range(2):
        assert chat.send("where is order 1003", client_id=client_id).status_code == 202
        chat.work()
        chat.work()
    assert [message["author"] for message in chat.state["messages"]] == ["customer", "agent"]


def test_messages_that_arrive_together_are_read_together(chat):
    """Field fault 17."""
    for text in ["hi", "I want a refund", "the lamp arrived smashed"]:
        chat.send(text)
    chat.work()
    replies = [m["text"] for m in chat.state["messages"] if m["author"] == "agent"]
    assert len(replies) == 1
    assert "Refund $30.00 on order 1005?" in replies[0]


def test_a_client_catches_up_from_the_last_message_it_saw(chat):
    chat.say("hello")
    chat.say("thanks")
    assert [m["seq"] for m in chat.api.get(chat.url, {"after": 2}).json()["messages"]] == [3, 4]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": ""}, "text: This field may not be blank"),
        ({"text": " \n "}, "text: This field may not be blank"),
        ({"text": "x" * 4001}, "no more than 4000 characters"),
        ({"text": "a\x00b"}, "Null characters"),
        ({"text": ["hi"]}, "text: Not a valid string"),
        ({"client_id": "seven"}, "client_id: Must be a valid UUID"),
        ({"seen": -1}, "seen: Ensure this value is greater than"),
        ({"address": {"city": "Austin"}}, "line1: Field required"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(chat, fields, cause):
    response = chat.post("messages", **{"client_id": uuid4(), "text": "hi"} | fields)
    assert (response.status_code, response.json()["category"]) == (400, "validation")
    assert cause in response.json()["message"]
    assert chat.state["messages"] == []


@pytest.mark.parametrize("body", ["{not json", "[1]", '"text"', "[" * 50_000], ids=range(4))
def test_a_malformed_body_is_refused(chat, body):
    response = chat.api.post(f"{chat.url}messages/", body, content_type="application/json")
    assert response.status_code == 400
    assert response.json()["message"]


@pytest.mark.parametrize(
    ("token", "cause"),
    [
        (lambda: identity(secret="another shop's secret, of a decent length"), "Signature"),
        (lambda: identity(exp=1), "expired"),
        (lambda: identity(exp=None), '"exp"'),
        (lambda: identity(sub=None), '"sub"'),
        (lambda: identity("nobody"), "does not have"),
        (lambda: identity(auth_time="today"), "not valid"),
        (lambda: jwt.encode({"sub": "c1", "exp": 2**33}, None, "none"), "alg"),
        (lambda: "a.b", "not valid"),
    ],
)
def test_a_bad_identity_starts_no_conversation(token, cause):
    response = start({"identity": token()})
    assert response.status_code == 401
    assert cause in response.json()["message"]
    assert not Conversation.objects.exists()


def test_a_token_opens_only_its_own_conversation(chat):
    outsider = Chat("c2")
    assert APIClient().get(chat.url).status_code == 401
    assert outsider.api.get(chat.url).status_code == 404
    assert (
        outsider.api.get(chat.url).json()
        == outsider.api.get(f"/api/v1/conversations/{uuid4()}/").json()
    )


def test_an_action_is_confirmed_only_in_its_own_conversation(chat):
    chat.say("cancel order 1002")
    assert Chat("c2").post(f"actions/{chat.proposal['id']}/confirm").status_code == 404
    assert chat.proposal is not None


def test_another_customers_order_reads_like_a_missing_one():
    theirs, missing = (Chat().say(f"where is order {number}") for number in (2003, 9003))
    assert theirs == missing.replace("9003", "2003")
    assert theirs.startswith("I can't find order 2003 on your account.")


def test_a_strange_origin_is_refused(chat):
    assert chat.api.get(chat.url, HTTP_ORIGIN="https://elsewhere.example").status_code == 403


def test_messages_past_the_rate_limit_are_refused_but_a_repeat_is_not(chat, settings):
    settings.MESSAGES_PER_MINUTE, first = 2, uuid4()
    statuses = [
        chat.send("hi", client_id=each).status_code for each in (first, uuid4(), uuid4(), first)
    ]
    assert statuses == [202, 202, 429, 202]


def test_new_conversations_are_limited_by_address(settings):
    settings.CONVERSATIONS_PER_MINUTE = 2
    assert [start({}).status_code for _ in range(3)] == [201, 201, 429]
    assert APIClient(REMOTE_ADDR="127.0.0.2").post("/api/v1/conversations/").status_code == 201


def test_a_card_number_is_stored_nowhere(chat):
    reply = chat.say("use my card 4111 1111 1111 1111 12/29 cvv 123")
    stored = [*Message.objects.values_list("text"), *Content.objects.values_list("body")]
    assert "4111" not in str(stored)
    assert "cvv 123" not in str(stored)
    assert "never take card details" in reply


@pytest.mark.parametrize("card", ["4242424242424242", "3782-822463-10005", "卡号5555555555554444"])
def test_cards_are_masked_however_they_are_spaced(card):
    assert sum(map(str.isdigit, mask_cards(card))) == 4


@pytest.mark.parametrize(
    "text", ["1001 1002 1003 1004", "9400100000000000001008", "+1 503 555 0101"]
)
def test_other_long_numbers_are_left_alone(text):
    assert mask_cards(text) == text


def test_when_the_identity_ends_history_and_writes_need_proof_again(chat):
    chat.say("cancel order 1002")
    card = chat.proposal["id"]
    CustomerContext.objects.update(expires_at=timezone.now())
    assert (chat.state["locked"], chat.state["messages"], chat.proposal) == (True, [], None)
    assert chat.post(f"actions/{card}/confirm").status_code == 403
    assert "1Z1003" not in chat.say("where is order 1003")
    assert chat.post("identity", identity=identity("c1")).status_code == 204
    assert chat.state["messages"][0]["text"] == "cancel order 1002"


def test_a_conversation_never_changes_customer(chat):
    response = chat.post("identity", identity=identity("c2"))
    assert (response.status_code, response.json()["code"]) == (401, "IDENTITY_MISMATCH")
    assert CustomerContext.objects.get().customer == "c1"


def test_the_schema_describes_the_public_interface(client):
    paths = client.get("/api/schema/", {"format": "json"}).json()["paths"]
    assert "/api/v1/conversations/{conversation_id}/actions/{action_id}/confirm/" in paths
    assert "/api/v1/store/orders/{number}/" in paths
