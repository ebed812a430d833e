"""Earlier conversations, ratings, a guest's address and requests that wait for approval."""

from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from support.conversations.changes import changing
from support.conversations.handoff import close
from support.models import CustomerContext
from support.models.widget import Rating
from tests.cast import Chat, identity


def history(path="", customer="c1", **claims):
    body = {"identity": identity(customer, **claims)}
    return APIClient().post(f"/api/v1/widget/history/{path}", body, format="json")


def read_with(token, chat):
    return APIClient().get(chat.url, headers={"Authorization": f"Bearer {token}"})


def resolve(chat):
    with changing(UUID(chat.id)) as conversation:
        close(conversation)


def test_a_customer_lists_only_their_own_conversations_with_what_is_unread(chat):
    chat.say("where is order 1003")
    Chat("c2").say("where is order 2001")
    Chat("c1")  # nothing was said in it
    [entry] = history().json()["results"]
    assert (entry["id"], entry["title"], entry["unread"]) == (chat.id, "where is order 1003", 1)
    chat.post("read", seen=chat.seen)
    assert history().json()["results"][0]["unread"] == 0


def test_a_second_device_gets_a_token_and_the_first_keeps_its_own(chat):
    chat.say("where is order 1003")
    token = history(f"{chat.id}/").json()["token"]
    assert read_with(token, chat).json()["messages"] == chat.state["messages"] != []
    assert read_with(token, Chat("c1")).status_code == 404


def test_signing_in_elsewhere_does_not_unlock_a_browser_that_was_left_behind(chat):
    CustomerContext.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    token = history(f"{chat.id}/").json()["token"]
    assert read_with(token, chat).json()["locked"] is False
    assert read_with(chat.token, chat).status_code == 404


def test_only_the_latest_ten_further_tokens_work(chat):
    tokens = [history(f"{chat.id}/").json()["token"] for _ in range(11)]
    assert [read_with(token, chat).status_code for token in tokens] == [404] + [200] * 10


def test_someone_elses_conversation_and_a_missing_one_get_the_same_answer(chat):
    answers = [history(f"{id}/", "c2") for id in (chat.id, Chat(None).id, uuid4())]
    assert {(answer.status_code, answer.content) for answer in answers} == {
        (404, answers[2].content)
    }


@pytest.mark.parametrize(
    "claims", [{"exp": 1}, {"secret": "not the shop's secret, but as long as it"}]
)
def test_history_needs_a_valid_identity(chat, claims):
    assert [history(path, **claims).status_code for path in ("", f"{chat.id}/")] == [401, 401]


def test_a_conversation_is_rated_once_for_each_resolution(chat):
    assert chat.post("rating", score=5).status_code == 409
    resolve(chat)
    assert chat.state["may_rate"] is True
    assert chat.post("rating", score=6).status_code == 400
    assert chat.post("rating", score=2, comment="card 4242 4242 4242 4242").status_code == 204
    assert (chat.post("rating", score=5).status_code, chat.state["may_rate"]) == (409, False)
    chat.say("hello")
    resolve(chat)
    chat.post("rating", score=4)
    assert list(Rating.objects.order_by("id").values_list("score", "comment")) == [
        (2, "card •••• •••• •••• 4242"),
        (4, ""),
    ]


def test_a_waiting_guest_leaves_an_address_that_proves_nothing(shop):
    guest = Chat(None)
    assert guest.post("contact", email="ada@example.com").status_code == 409
    guest.post("person")
    assert guest.state["needs_contact"] is True
    assert guest.post("contact", email="not an address").status_code == 400
    assert guest.post("contact", email="ada@example.com").status_code == 204
    context = CustomerContext.objects.get()
    assert (context.email, context.customer) == ("ada@example.com", "")
    assert (guest.state["needs_contact"], guest.state["verified"]) == (False, False)


def test_a_customers_address_cannot_be_replaced_in_the_chat(chat):
    chat.post("person")
    assert chat.post("contact", email="thief@example.com").status_code == 409
    assert CustomerContext.objects.get().email == "ada@example.com"


def test_a_request_that_never_had_a_card_is_named_so_that_it_can_be_withdrawn(chat):
    chat.say("the throw in order 1004 arrived damaged, refund it")
    [held] = chat.state["suspended"]
    assert "$80.00" in held["title"]
    chat.post(f"actions/{held['id']}/decline")
    assert (chat.state["suspended"], chat.state["cards"]) == ([], {held["id"]: "withdrawn"})


def test_the_read_mark_never_goes_back_or_past_the_end(chat):
    chat.say("hello")
    chat.post("read", seen=99)
    chat.post("read", seen=1)
    assert chat.state["shown_seq"] == 2
