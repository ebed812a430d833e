"""One visit to every page of the admin, apart from the inbox."""

from contextlib import contextmanager
from datetime import timedelta

from asgiref.sync import async_to_sync
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from audit.models import Event
from audit.webhooks.models import Webhook
from escalations.models import BadCase, SavedReply
from escalations.quality.periods import LABELS
from escalations.quality.verdicts import unreviewed
from escalations.staff.first_owner import owner_link
from orders.models import Order
from support.uploads.models import Upload
from tests.benchmarks.scale.seed import Shopper
from tests.escalations.desk import Staff

LOOK_FOR = {
    "order": "11001",
    "refund": "11002",
    "return": "41003",
    "product": "MUG-BLUE",
    "customer": "shopper1@example.com",
}
FORMS = ("add", "change", "history", "delete")


class AdminTour:
    def __init__(self, watch):
        self.watch, self.time = watch, watch.time
        self.owner = Staff("supervisor", "boss").browser
        self.boss = User.objects.filter(username="boss")
        self.boss.update(is_superuser=True)
        SavedReply.objects.create(title="Hello", text="Hello")
        Upload.objects.create(name="orders.csv", state="done")
        self.parts = [self.quality, self.privacy, self.trail, self.accounts, self.models]

    def quality(self):
        """The verdict makes the dashboard count an earlier day again, as well as today."""
        self.time("admin: review queue", self.owner.get, "/admin/review/")
        earlier = unreviewed().filter(started_at__lt=timezone.now() - timedelta(days=3))
        path = f"/admin/review/{earlier.latest('started_at').pk}/"
        self.time("admin: give a verdict", self.owner.post, path, {"missed": "yes"})
        self.time("admin: a verdict", self.owner.get, path)
        path = f"/admin/escalations/badcase/{BadCase.objects.first().pk}/export/"
        self.time("admin: export a bad case", self.owner.get, path)
        for days in LABELS:
            self.time(f"dashboard: {days} days", self.owner.get, f"/admin/dashboard/?days={days}")

    def privacy(self):
        chat = Shopper()
        chat.say("How long does shipping take?")
        Order.objects.filter(customer=chat.name).delete()  # or the erasure would wait for them
        self.time("admin: privacy", self.owner.get, "/admin/privacy/")
        person = {"q": f"{chat.name}@example.com", "sure": "yes"}
        self.time("admin: find a person", self.owner.get, "/admin/privacy/", person)
        self.time("admin: export a person", self.owner.post, "/admin/privacy/export/", person)
        self.time("admin: erase a person", self.owner.post, "/admin/privacy/erase/", person)

    def trail(self):
        def download(path):
            response = self.owner.post(path)
            assert async_to_sync(_read)(response)
            return response

        path = "/admin/audit/event/"
        self.time("admin: export a customer's events", download, f"{path}export/csv/?q=shopper3")
        self.time("admin: export a checkpoint", self.owner.post, f"{path}checkpoint/")

    def verify(self):
        """It reads the whole database, so it is no part of a tour."""
        self.time("admin: verify the whole trail", self.owner.post, "/admin/audit/event/verify/")
        assert Event.objects.latest("pk").name == "trail.verified"

    def accounts(self):
        for path in ("", "jsi18n/", "password_change/", "password_change/done/", "two-step/"):
            self.time(f"admin: /{path}", self.owner.get, f"/admin/{path}")
        self.time("admin: search", self.owner.get, "/admin/search/?s=order")
        self.time("admin: an app's index", self.owner.get, "/admin/orders/")
        path = f"/admin/auth/user/{self.boss.get().pk}/password/"
        self.time("admin: set a password", self.owner.get, path)
        field = {"app_label": "orders", "model_name": "order", "field_name": "customer"}
        self.time("admin: autocomplete", self.owner.get, "/admin/autocomplete/", field)
        for path in ("nothing/", f"r/{ContentType.objects.get_for_model(Order).pk}/11001/"):
            self.watch.time("admin: not found", self._expect, 404, f"/admin/{path}")
        visitor = Client()
        self.time("admin: login", visitor.get, "/admin/login/")
        visitor.force_login(self.boss.get())
        self.time("admin: logout", visitor.post, "/admin/logout/")
        with self._no_owner():
            self.time("admin: create the owner", visitor.get, owner_link())

    def models(self):
        hook = Webhook.objects.create(url="https://shop.invalid/hook")
        try:
            Shopper().post("person")  # for a delivery. No job runs before it is deleted.
            for model, pages in admin.site._registry.items():
                with self.watch.part(f"the admin's pages for {model.__name__}"):
                    self._pages_of(model, pages)
        finally:
            hook.delete()

    def _pages_of(self, model, pages):
        name = model._meta.model_name
        prefix = f"admin:{model._meta.app_label}_{name}"
        path = reverse(f"{prefix}_changelist")
        self.time(f"admin list: {name}", self.owner.get, path)
        if pages.search_fields:
            words = {"q": LOOK_FOR.get(name, "shopper1")}
            self.time(f"admin search: {name}", self.owner.get, path, words)
            self.time(f"admin search, no match: {name}", self.owner.get, path, {"q": "Nobody"})
        if name == "product":
            self.time("admin search, a common word: product", self.owner.get, path, {"q": "kettle"})
        key = quote(model.objects.order_by("pk").first().pk)
        self.time("admin: redirect to a row", self.owner.get, f"{path}{key}/")
        for form in FORMS:
            page = reverse(f"{prefix}_{form}", args=[] if form == "add" else [key])
            request = self.owner.get("/livez").wsgi_request
            if form in ("add", "delete") and not getattr(pages, f"has_{form}_permission")(request):
                self.time("admin: a form that nobody may use", self._expect, 403, page)
            else:
                self.time(f"admin {form}: {name}", self.owner.get, page)

    def _expect(self, status, path):
        response = self.owner.get(path)
        assert response.status_code == status, (path, response.status_code)
        self.watch.routes.add(response.resolver_match.route)

    @contextmanager
    def _no_owner(self):
        self.boss.update(is_superuser=False)
        try:
            yield
        finally:
            self.boss.update(is_superuser=True)


async def _read(response):
    return [chunk async for chunk in response.streaming_content]
