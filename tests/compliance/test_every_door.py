"""Every role against every URL and socket. A new one fails here until a rule below says who may."""

import json
import re
from fnmatch import fnmatch
from uuid import uuid4

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from audit.models import Event
from audit.webhooks.models import Delivery, Webhook
from config.asgi import sockets
from escalations.models import BadCase, Review, SavedReply, StaffTask
from escalations.staff.roles import ROLES, ensure_account
from escalations.staff.tokens import create_token
from orders.models import Shop
from support.models import Action, WidgetSettings
from support.models.help import UnansweredQuestion
from support.models.widget import Photo, Rating
from support.uploads.models import Upload
from tests.cast import Chat
from tests.escalations.desk import case_of, over_the_limit
from tests.escalations.sockets import sign_in
from tests.gate_driver import GateDriver

# The customer holds the conversation that the URLs name. The outsider holds another.
PEOPLE = ["nobody", "customer", "outsider", "former owner", *ROLES, "owner"]
ANYONE, NO_ONE, OWNER = set(PEOPLE), set(), {"owner"}
SUPERVISORS = {"supervisor", "owner"}
WORKERS = {"agent", *SUPERVISORS}
STAFF = {"compliance", *WORKERS}
AUDITORS = {"compliance", "owner"}
OVERSEERS = AUDITORS | SUPERVISORS

# The first pattern that fits a route says who may GET it, and who may use any other method.
RULES = [
    ("healthz|livez|favicon.ico|widget.js|api/schema/", ANYONE, ANYONE),
    ("admin/login/|api/v1/conversations/", ANYONE, ANYONE),
    # These go by a signature or a secret of their own, and by no role. None is given here.
    ("metrics|setup/*|returns/*|chat/*|webhooks/*|api/v1/widget/history/*", NO_ONE, NO_ONE),
    ("api/v1/conversations/*", {"customer"}, {"customer"}),
    ("api/v1/store/*", {"shop", "owner"}, {"shop", "owner"}),
    ("api/v1/escalations/*|api/v1/inbox/*|api/v1/tasks/*", STAFF, WORKERS),
    ("photos/*|admin/inbox/*", STAFF, STAFF),
    ("admin/|admin/search/|admin/jsi18n/|admin/logout/", STAFF, STAFF),
    ("admin/password_change/*|admin/two-step/", STAFF, STAFF),
    ("admin/autocomplete/|admin/r/*|admin/(?P<url>*", NO_ONE, NO_ONE),
    ("admin/privacy/erase/*", SUPERVISORS, SUPERVISORS),
    ("admin/review/<*", OVERSEERS, SUPERVISORS),
    ("admin/privacy/*|admin/dashboard/|admin/review/", OVERSEERS, OVERSEERS),
    ("admin/replay/*|admin/audit/event/verify/", AUDITORS, AUDITORS),
    ("admin/audit/event/export/*|admin/audit/event/checkpoint/", AUDITORS, AUDITORS),
    ("admin/escalations/badcase/*/export/", SUPERVISORS, SUPERVISORS),
    ("admin/orders/order/to-ship/", STAFF, STAFF),
    ("admin/orders/*/act/|admin/orders/order/*/ship/", WORKERS, WORKERS),
    ("admin/auth/user/<id>/password/", OWNER, OWNER),
]
# The admin's own pages, by model: who may view, add, change and delete.
MODELS = [
    ("audit/event", AUDITORS, NO_ONE, NO_ONE, NO_ONE),
    ("auth/user|config/webhook", OWNER, OWNER, OWNER, OWNER),
    ("config/token", OWNER, NO_ONE, OWNER, OWNER),
    ("config/delivery", OWNER, NO_ONE, NO_ONE, NO_ONE),
    ("uploads/upload", SUPERVISORS, SUPERVISORS, SUPERVISORS, NO_ONE),
    ("escalations/savedreply", STAFF, WORKERS, WORKERS, WORKERS),
    ("orders/coupon|support/article", STAFF, SUPERVISORS, SUPERVISORS, SUPERVISORS),
    ("orders/product", STAFF, NO_ONE, SUPERVISORS, OWNER),
    ("orders/shop|support/policy|support/widgetsettings", STAFF, NO_ONE, SUPERVISORS, NO_ONE),
    ("escalations/hours|escalations/badcase", STAFF, NO_ONE, SUPERVISORS, NO_ONE),
    ("orders/order|orders/return|orders/refund|orders/customer", STAFF, NO_ONE, NO_ONE, NO_ONE),
    ("support/conversation|support/action", STAFF, NO_ONE, NO_ONE, NO_ONE),
    ("support/rating|support/unansweredquestion", STAFF, NO_ONE, NO_ONE, NO_ONE),
]
SOCKETS = {"ws/conversations/<uuid:conversation_id>/": {"customer"}, "ws/inbox/": STAFF}
SAID = "arrived torn"
APPS = {"audit": AUDITORS, "uploads": SUPERVISORS, "auth": OWNER, "config": OWNER}


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(entry, "url_patterns"):
            yield from routes(entry.url_patterns, f"{prefix}{entry.pattern}")
        elif "<app_label>" in str(entry.pattern):
            apps = {model._meta.app_label for model in admin.site._registry}
            yield from (f"admin/{app}/" for app in sorted(apps))
        else:
            yield f"{prefix}{entry.pattern}"


def who_may(route):
    for patterns, *allowed in RULES:
        if any(fnmatch(route, pattern) for pattern in patterns.split("|")):
            return allowed
    if found := re.fullmatch(
        r"admin/(orders|support|escalations|audit|uploads|auth|config)/", route
    ):
        return [APPS.get(found[1], STAFF)] * 2
    for models, view, add, change, delete in MODELS:
        if found := re.fullmatch(rf"admin/(?:{models})/(.*)", route):
            return {
                "": (view, view),
                "add/": (add, add),
                "<path:object_id>/": (STAFF, STAFF),  # only a redirect
                "<path:object_id>/history/": (view, view),
                "<path:object_id>/change/": (view, change),
                "<path:object_id>/delete/": (delete, delete),
            }[found[1]]
    raise AssertionError(f"No rule says who may use {route}")


class World:
    """One row of everything that a URL can name."""

    def __init__(self):
        Webhook.objects.create(url="http://127.0.0.1:9/")
        lamp = {"order": "1005", "items": [{"line": 1}], "reason": "damaged"}
        GateDriver("c1").attempt("initiate_return", lamp)
        GateDriver("c1").attempt("cancel_order", {"order": "1002"})
        self.chat = over_the_limit()
        here = {"conversation_id": self.chat.id}
        Review.objects.create(**here, missed=False)
        BadCase.objects.create(**here, escalation=case_of(self.chat))
        Rating.objects.create(**here, resolution=1, score=3)
        UnansweredQuestion.objects.create(**here, text="Why?")
        SavedReply.objects.create(title="Hello", text="Hello")
        Upload.objects.create(name="a.csv", state="done")
        Shop.load(), WidgetSettings.load()
        assert Delivery.objects.exists()
        self.photo = Photo.objects.create(**here, file=ContentFile(b"photo", "a.jpg"))
        self.task = StaffTask.objects.create(**here, kind="find_parcel")
        self.spare = ensure_account("spare", "agent")
        create_token(self.spare)

    def browser_of(self, person):
        """With every credential that they have: a session and a token."""
        if person in ("nobody", "customer", "outsider"):
            token = {"nobody": "", "customer": self.chat.token, "outsider": Chat("c2").token}[
                person
            ]
            return Client(headers={"Authorization": f"Bearer {token}"} if token else {})
        user = (
            ensure_account(person, person)
            if person in ROLES
            else User.objects.create_superuser(person)
        )
        browser = Client(headers={"Authorization": f"Bearer {create_token(user)}"})
        browser.force_login(user)
        User.objects.filter(username="former owner").update(is_active=False)
        return browser

    def url_for(self, route):
        values = {
            "conversation_id": self.chat.id,
            "action_id": Action.objects.get(conversation=self.chat.id).pk,
            "photo_id": self.photo.pk,
            "id": self.task.pk if "tasks" in route else case_of(self.chat).pk,
            **{"number": "1003", "tracking": "1Z", "seq": 1, "signed": "x"},
            **{"name": "assign", "form": "csv", "content_type_id": 0, "object_id": 0},
        }
        for model in admin.site._registry:
            if route.startswith(f"admin/{model._meta.app_label}/{model._meta.model_name}/"):
                rows = model.objects.order_by("pk")
                mine = rows.filter(pk=self.chat.id) if model.__name__ == "Conversation" else rows
                row = model.load() if hasattr(model, "load") else mine.last()
                values["object_id"] = values["id"] = self.spare.pk if model is User else row.pk
        route = route.replace("(?P<url>.*)$", "nothing/")
        return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(values[found[1]]), route)


def methods_of(url):
    view = getattr(resolve(url).func, "view_class", None)
    known = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return [method for method in known if hasattr(view, method.lower())] if view else known[:2]


def knock(browser, method, url):
    """Returns the response, and the events that it left. Nothing else of it stays."""
    cookies, before = browser.cookies.copy(), Event.objects.latest("id").id
    with transaction.atomic():
        if url.startswith("/api/"):
            response = browser.generic(method, url, "{}", "application/json")
        else:
            form = "q=c1" if "privacy" in url else "_save=1"
            response = browser.generic(method, url, form, "application/x-www-form-urlencoded")
        left = set(Event.objects.filter(id__gt=before).values_list("name", flat=True))
        transaction.set_rollback(True)
    browser.cookies.update(cookies)
    return response, left


def is_refusal(url, response, allowed):
    if response.status_code == 302:
        return "/login/" in response.url or url == "/admin/logout/"
    # A conversation that is not theirs, and a section with nothing for them, look missing.
    hidden = (404,) if allowed <= {"customer"} or re.fullmatch(r"/admin/\w+/", url) else ()
    return response.status_code in (401, 403, *hidden, *([400] if allowed == NO_ONE else []))


@pytest.mark.parametrize("person", PEOPLE)
def test_each_url_admits_the_roles_that_it_should_and_no_others(shop, person):
    world, wrong = World(), []
    browser = world.browser_of(person)
    for route in dict.fromkeys(routes()):
        url, (readers, writers) = world.url_for(route), who_may(route)
        for method in methods_of(url):
            allowed = readers if method == "GET" else writers
            response, left = knock(browser, method, url)
            page = "" if response.streaming else response.text
            if response.status_code == 405:
                continue
            if is_refusal(url, response, allowed) == (person in allowed):
                wrong.append(f"{method} {route}: {response.status_code}")
            if person not in allowed and (left or SAID in page):
                wrong.append(f"{method} {route}: refused, but left {left} or showed the chat")
            opened = response.status_code == 200 and "<" in route and SAID in page
            if (
                opened
                and person in STAFF
                and not left & {"conversation.viewed", "bad_case.exported"}
            ):
                wrong.append(f"{method} {route}: shows the conversation unrecorded")
            scripts = re.search("script-src[^;]*", response["Content-Security-Policy"])[0]
            may_evaluate = {"'unsafe-eval'"} if url.startswith(("/admin/", "/setup/")) else set()
            if set(scripts.split()) != {"script-src", "'self'", *may_evaluate}:
                wrong.append(f"{method} {route}: {scripts}")
            if person in readers & writers:
                break  # the other methods could only show again that they are let in
    assert not wrong, "\n".join(wrong)


def test_each_socket_admits_the_roles_that_it_should_and_no_others(server):
    server.shell("""
from django.contrib.auth.models import User
from escalations.staff.roles import ensure_account
ensure_account("shop", "shop")
User.objects.create_superuser("former owner")
User.objects.update(password=User.objects.get(username="owner").password, is_staff=True)
""")
    chat = server.chat()
    sessions = {name: sign_in(server, name).cookies["sessionid"] for name in PEOPLE[3:]}
    made = server.shell("""
import json
from django.contrib.auth.models import User
from escalations.staff.tokens import create_token
print(json.dumps({user.username: create_token(user) for user in User.objects.all()}))
User.objects.filter(username="former owner").update(is_active=False)
User.objects.filter(username="shop").update(is_staff=False)
""")
    tokens = json.loads(made) | {"customer": chat.token, "outsider": server.chat("c2").token}

    def admits(route, person):
        url = f"ws://127.0.0.1:{server.port}/{re.sub('<.*>', chat.id, route)}"
        cookie = {"Cookie": f"sessionid={sessions.get(person, uuid4().hex)}"}
        try:
            with connect(url, origin=server.url, additional_headers=cookie) as socket:
                if "<" in route:
                    socket.send(json.dumps({"token": tokens.get(person, ""), "after": 0}))
                return bool(socket.recv(20))
        except (InvalidStatus, ConnectionClosed):
            return False

    admitted = {
        str(entry.pattern): {person for person in PEOPLE if admits(str(entry.pattern), person)}
        for entry in sockets
    }
    assert admitted == SOCKETS
