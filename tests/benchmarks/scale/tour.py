"""One visit to every endpoint, periodic job and page of the inbox, by new customers."""

import base64
import hmac
import io
import json
import time
from unittest.mock import patch
from uuid import uuid4

from django.conf import settings
from django.test import Client, override_settings
from PIL import Image

from config.celery import app
from escalations.inbox.queues import QUEUES
from escalations.models import StaffTask
from orders.models import Return
from orders.search import vectors
from orders.slips import slip_url
from orders.stores.builtin.search import rank_products
from orders.stores.builtin.store import BuiltinStore
from support.channels.chat.widget.resume import resume_link
from support.conversations.changes import with_context
from tests.benchmarks.scale.seed import Shopper
from tests.cast import Chat, api_for, identity
from tests.claude_server import ClaudeServer
from tests.escalations.desk import Staff, case_of

SEARCHES = ["mug", "a quiet mechanical keyboard for coding", "wirless hedphones", "cat food"]
SECRET = "a webhook's secret"


class Tour:
    def __init__(self, watch, owner):
        self.time, self.owner = watch.time, owner
        self.staff, self.shop = Staff("supervisor"), api_for("shop")
        for _ in range(20):  # a queue is as long as staff let it get, however old the shop is
            Shopper().post("person")
        app.loader.import_default_modules()
        self.parts = [self.turns, self.chat_api, self.links, self.inbox, self.decisions]
        self.parts += [self.claude_for_staff, self.shop_api, self.webhooks, self.jobs]

    def turns(self):
        vectors._embed_query.cache_clear()
        for words in SEARCHES:
            self.time(f"search: {words}", rank_products, words, None, 12)
        self.time("search: keyboard, under 100", rank_products, "keyboard", 100, 12)
        chat = Shopper()
        for kind, text, shows in [
            ("order status", f"Where is order {chat.shipped}?", "has shipped"),
            ("question", "How long does shipping take?", "business days"),
            ("product search", "Do you have a mechanical keyboard?", "Keyboard"),
            ("refund", f"The mug in order {chat.delivered} is broken, refund please", "14.50"),
        ]:
            self.time("api: send a message", chat.api.post, *_message(chat, text))
            self.time(f"turn: {kind}", chat.work)
            assert shows in chat.state["messages"][-1]["text"], chat.state["messages"][-1]
        self.time("api: confirm", chat.post, f"actions/{chat.proposal['id']}/confirm")
        self.time("turn: confirmed refund", chat.work)
        assert "done" in chat.state["cards"].values()

    def chat_api(self):
        chat = Shopper()
        self.time("api: start", self.owner.post, "/api/v1/conversations/", {}, "application/json")
        chat.say(f"Please cancel order {chat.paid}")
        self.time("api: decline", chat.post, f"actions/{chat.proposal['id']}/decline")
        self.time("api: transcript", chat.api.get, chat.url)
        self.time("api: identity", chat.post, "identity", identity=identity(chat.name))
        self.time("api: read marker", chat.post, "read", seen=1)
        self.time("api: ask for a person", chat.post, "person")
        self.time("api: place in the queue", chat.api.get, f"{chat.url}queue/")
        photo = {"client_id": uuid4(), "photo": _photo()}
        self.time("api: send a photo", chat.api.post, f"{chat.url}photos/", photo)
        seen = chat.state["messages"][-1]["extra"]["photo"]
        self.time("api: get a photo", chat.api.get, f"{chat.url}photos/{seen}/")
        self.time("inbox: photo", self.owner.get, f"/photos/{seen}/")
        self.staff.do(chat, "resolve")
        guest = Chat(None)
        guest.post("person")
        self.time("api: leave an address", guest.post, "contact", email="guest@example.com")
        self.time(
            "staff api: reply", self.staff.do, guest, "messages", text="Hi", client_id=uuid4()
        )
        self.staff.do(guest, "resolve")
        self.time("api: rate", chat.post, "rating", score=5)
        self.time(
            "api: /metrics", self.owner.get, "/metrics", headers={"Authorization": "Bearer m"}
        )
        for path in ("/widget.js", "/livez", "/favicon.ico", "/api/schema/"):
            self.time(f"api: {path}", self.owner.get, path)

    def links(self):
        chat, visitor = Shopper(), Client()
        chat.say("Thanks")
        signed_in = ({"identity": identity(chat.name)}, "application/json")
        self.time("api: history", visitor.post, "/api/v1/widget/history/", *signed_in)
        self.time("api: reopen", visitor.post, f"/api/v1/widget/history/{chat.id}/", *signed_in)
        self.time("api: ask for a code", chat.post, "code")
        self.time("link: resume a chat", visitor.get, resume_link(with_context().get(pk=chat.id)))
        self.time(
            "link: return slip", visitor.get, slip_url(Return.objects.get(order="41003").code)
        )

    def inbox(self):
        staff, chat = self.staff, _over_the_limit()
        case = f"/api/v1/escalations/{case_of(chat).id}/"
        self.time("inbox: page", self.owner.get, "/admin/inbox/")
        for queue in QUEUES:
            self.time(f"inbox: queue {queue}", staff.page, "queue", queue=queue)
        for words in ("keyboard", "zeppelin"):
            self.time(f"inbox: search {words}", staff.page, "queue", q=words)
        self.time("inbox: conversation", staff.page, chat.id)
        self.time("admin: replay", self.owner.get, f"/admin/replay/{chat.id}/")
        self.time("inbox: dialog", staff.page, f"{chat.id}/resolve")
        here = {"available": True}
        self.time(
            "staff api: availability", staff.api.post, "/api/v1/inbox/availability/", here, "json"
        )
        for label, path in {
            "escalations": "/api/v1/escalations/",
            "one escalation": case,
            "conversation": f"/api/v1/inbox/conversations/{chat.id}/",
            "tasks": "/api/v1/tasks/",
        }.items():
            self.time(f"staff api: {label}", staff.api.get, path)
        body = {"seen": chat.seen, "to": "supervisor", "cause": "", "needed": True}
        for command in ("claim", "assign", "approve", "assess", "snooze", "hand-back"):
            self.time(f"staff api: {command}", staff.api.post, f"{case}{command}/", body, "json")
            chat.work()
        cancel = {"tool": "cancel_order", "arguments": {"order": chat.paid}}
        for command in ("take-over", "messages", "notes", "quotes", "actions"):
            path = f"/api/v1/inbox/conversations/{chat.id}/{command}/"
            fields = body | cancel | {"client_id": uuid4(), "text": "One moment, please."}
            self.time(f"staff api: {command}", staff.api.post, path, fields, "json")
        chat.work()
        self.time("staff api: resolve", staff.do, chat, "resolve")

    def decisions(self):
        staff, chat = self.staff, _over_the_limit()
        self.time("staff api: reject", staff.do, chat, "reject")
        staff.do(chat, "resolve")
        task = StaffTask.objects.create(conversation_id=chat.id, kind="find_parcel", key=chat.id)
        self.time("staff api: finish a task", staff.api.post, f"/api/v1/tasks/{task.pk}/finish/")
        chat = _over_the_limit()
        staff.do(chat, "approve")
        with patch.object(BuiltinStore, "perform", side_effect=TimeoutError):
            chat.work()
        self.time("staff api: settle", staff.do, chat, "settle", happened=False)
        staff.do(chat, "resolve")

    def claude_for_staff(self):
        """The stand-in answers at once."""
        chat = Shopper()
        chat.say("Thanks")
        commands = {
            "suggest a reply": "suggestion",
            "translate a draft": "translation",
            "translate a message": f"messages/{chat.seen}/translation",
        }
        with (
            ClaudeServer() as claude,
            override_settings(ANTHROPIC_API_KEY=claude.key, ANTHROPIC_BASE_URL=claude.url),
        ):
            for label, command in commands.items():
                claude.text("Gern.")
                self.time(f"staff api: {label}", self.staff.within, chat, command, text="Gladly.")

    def shop_api(self):
        chat = Shopper()
        product = {"title": f"Jug {chat.name}", "variants": [{"sku": chat.name, "price": "9.00"}]}
        for label, path, body in [
            ("product", f"products/{chat.name}", product),
            ("customer", f"customers/{chat.name}", chat.file["customers"][0]),
            ("order", f"orders/{chat.paid}", chat.file["orders"][1]),
            ("shipment", f"orders/{chat.paid}/shipments/1Z", {"carrier": "UPS"}),
        ]:
            self.time(
                f"shop api: put {label}", self.shop.put, f"/api/v1/store/{path}/", body, "json"
            )
        self.time("shop api: get order", self.shop.get, f"/api/v1/store/orders/{chat.paid}/")

    def webhooks(self):
        """Stripe's is about a refund that Counterhand did not make, so Stripe is never called."""
        refund = {"object": "refund", "id": "re_1", "metadata": {"counterhand_key": "unknown"}}
        body = json.dumps({"object": "event", "type": "refund.updated", "data": {"object": refund}})
        now = int(time.time())
        signed = {"Stripe-Signature": f"t={now},v1={_sign(f'{now}.{body}').hex()}"}
        with override_settings(STRIPE_KEY="sk_test_none", STRIPE_WEBHOOK_SECRET=SECRET):
            self._post_webhook("stripe", body, signed)
        body = json.dumps({"id": 1})
        signed = {"X-Shopify-Hmac-Sha256": base64.b64encode(_sign(body)).decode()}
        with override_settings(SHOPIFY_SHOP="shop.invalid", SHOPIFY_CLIENT_SECRET=SECRET):
            self._post_webhook("shopify", body, signed | {"X-Shopify-Topic": "products/update"})
            query = {"logged_in_customer_id": 1, "shop": "shop.invalid", "timestamp": now}
            query["signature"] = _sign("".join(f"{k}={v}" for k, v in query.items())).hex()
            self.time("shopify: sign in", self.owner.get, "/webhooks/shopify/sign-in/", query)

    def _post_webhook(self, sender, body, headers):
        request = (f"/webhooks/{sender}/", body, "application/json")
        self.time(f"webhook: {sender}", self.owner.post, *request, headers=headers)

    def jobs(self):
        for name in settings.PERIODIC_JOBS:
            self.time(f"job: {name}", app.tasks[name])


def _over_the_limit():
    chat = Shopper()
    chat.say(f"The throw in order {chat.delivered} arrived torn. I want a refund.")
    return chat


def _sign(text):
    return hmac.digest(SECRET.encode(), text.encode(), "sha256")


def _message(chat, text):
    return f"{chat.url}messages/", {"client_id": uuid4(), "text": text}, "json"


def _photo():
    file = io.BytesIO()
    Image.linear_gradient("L").resize((1600, 1200)).save(file, "JPEG")
    file.name = "photo.jpg"
    file.seek(0)
    return file
