"""One visit to every page and endpoint, by new customers. Each request must succeed."""

import io
import re
import time
from uuid import uuid4

from django.contrib import admin
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver, reverse
from PIL import Image

from escalations.pages.queues import QUEUES
from orders.builtin.search import rank_products
from orders.search import vectors
from tests.benchmarks.scale.seed import Shopper
from tests.cast import Chat, api_for, identity
from tests.escalations.desk import Staff, case_of

SEARCHES = ["mug", "a quiet mechanical keyboard for coding", "wirless hedphones", "cat food"]
LOOK_FOR = {
    "order": "11001",
    "refund": "11002",
    "return": "41003",
    "product": "MUG-BLUE",
    "customer": "shopper1@example.com",
}
BY_WORDS = {"order": "Nobody", "customer": "Nobody", "product": "kettle", "conversation": "Nobody"}


class Tour:
    def __init__(self):
        self.staff, self.shop = Staff("supervisor"), api_for("shop")
        self.owner = Staff("supervisor", "boss").browser
        User.objects.filter(username="boss").update(is_superuser=True)
        self.routes = set()
        for _ in range(20):  # a queue is as long as staff let it get, however old the shop is
            Shopper().post("person")

    def take(self):
        self.times = {}
        for part in (self.turns, self.chat_api, self.inbox, self.shop_api, self.admin_pages):
            part()
        return self.times

    def time(self, label, function, /, *arguments, **options):
        started = time.perf_counter()
        result = function(*arguments, **options)
        self.times[label] = (time.perf_counter() - started) * 1000
        if hasattr(result, "status_code"):
            assert result.status_code < 400, (label, result.status_code, result.content[:300])
            self.routes.add(result.resolver_match.route)
        return result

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
        for path in ("/widget.js", "/livez", "/api/schema/"):
            self.time(f"api: {path}", self.owner.get, path)

    def inbox(self):
        staff, chat = self.staff, Shopper()
        chat.say(f"The throw in order {chat.delivered} arrived torn. I want a refund.")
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

    def admin_pages(self):
        for days in (7, 30):
            self.time(
                f"dashboard: {days} days", self.owner.get, "/admin/dashboard/", {"days": days}
            )
        for path in ("review/", "privacy/", "jsi18n/", "password_change/", "search/?s=order"):
            self.time(f"admin: {path}", self.owner.get, f"/admin/{path}")
        self.time("admin: login/", Client().get, "/admin/login/")
        for model, pages in admin.site._registry.items():
            name = model._meta.model_name
            path = reverse(f"admin:{model._meta.app_label}_{name}_changelist")
            listed = self.time(f"admin list: {name}", self.owner.get, path, follow=True)
            if pages.search_fields:
                words = {"q": LOOK_FOR.get(name, "shopper1")}
                self.time(f"admin search: {name}", self.owner.get, path, words)
            if name in BY_WORDS:
                self.time(
                    f"admin search by name: {name}", self.owner.get, path, {"q": BY_WORDS[name]}
                )
            if link := re.search(rf'href="({path}[^/"]+/change/)', listed.text):
                self.time(f"admin row: {name}", self.owner.get, link[1])

    def missed_routes(self):
        """Apart from the admin's own forms."""
        routes = set(_routes(get_resolver().url_patterns)) - self.routes
        return sorted(
            route for route in routes if not re.match(r"admin/\w+/\w+/.|admin/.*\(", route)
        )


def _message(chat, text):
    return f"{chat.url}messages/", {"client_id": uuid4(), "text": text}, "json"


def _photo():
    file = io.BytesIO()
    Image.linear_gradient("L").resize((1600, 1200)).save(file, "JPEG")
    file.name = "photo.jpg"
    file.seek(0)
    return file


def _routes(patterns, prefix=""):
    for each in patterns:
        route = f"{prefix}{each.pattern}"
        yield from _routes(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]
