import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from audit.webhooks.deliveries import MAX_TRIES
from audit.webhooks.models import Delivery, Webhook
from config.tasks import send_webhooks
from tests.loopback import Loopback, QuietHandler
from tests.servers import free_port


class Receiver(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.got.append((body, dict(self.headers)))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.end_headers()


@pytest.fixture
def receiver(shop):
    with Loopback(Receiver) as server:
        server.got, server.statuses = [], []
        server.webhook = Webhook.objects.create(url=f"{server.url}/hook")
        yield server


def when_due():
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
    send_webhooks()


def test_the_shop_is_told_of_actions_and_escalations_under_its_signature(receiver, chat):
    chat.say("cancel order 1002")
    chat.confirm()
    chat.say("I want a person, I am Ada")
    send_webhooks()
    done, handoff = (Verifier(receiver.webhook.secret).verify(*request) for request in receiver.got)
    assert (done["type"], done["data"]["order"], done["data"]["amount"]) == (
        "action.done",
        "1002",
        "44.50",
    )
    assert (handoff["data"]["trigger"], handoff["data"]["conversation"]) == (
        "customer_request",
        chat.id,
    )
    assert "Ada" not in str(receiver.got)


def test_a_failed_delivery_waits_and_is_sent_again_under_the_same_id(receiver, chat):
    receiver.statuses = [500]
    chat.post("person")
    send_webhooks()
    send_webhooks()
    assert Delivery.objects.values_list("tries", "answer", "delivered_at").get() == (1, "500", None)
    when_due()
    when_due()
    first, second = (headers["webhook-id"] for _, headers in receiver.got)
    assert first == second
    assert first.startswith(f"evt_{Delivery.objects.get().event_id}_")


def test_an_endpoint_that_never_answers_is_given_up_on_and_logged(chat):
    Webhook.objects.create(url=f"http://127.0.0.1:{free_port()}/")
    chat.post("person")
    for _ in range(MAX_TRIES + 1):
        when_due()
    assert Delivery.objects.values_list("tries", "answer", "due_at").get() == (
        MAX_TRIES,
        "ConnectError",
        None,
    )
