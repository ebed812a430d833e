"""Staff at the API and the inbox's pages, and the handoffs that the tests start from."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from audit.models import Event
from escalations.models import Escalation
from support.conversations.changes import changing
from support.conversations.handoff import Handoff, hand_off
from tests.cast import Chat, api_for


class Staff:
    def __init__(self, role="agent", name=None):
        self.api = api_for(role, name)
        self.user = User.objects.get(username=name or role)
        self.browser = Client()
        self.browser.force_login(self.user)

    def do(self, chat, command, **body):
        """A command on the chat's latest escalation."""
        url = f"/api/v1/escalations/{case_of(chat).id}/{command}/"
        return self.api.post(url, {"seen": chat.seen} | body, format="json")

    def within(self, chat, command, **body):
        url = f"/api/v1/inbox/conversations/{chat.id}/{command}/"
        return self.api.post(url, {"client_id": uuid4(), "seen": chat.seen} | body, format="json")

    def page(self, path, **query):
        response = self.browser.get(f"/admin/inbox/{path}/", query)
        assert response.status_code == 200
        return response

    def sees(self, chat):
        return self.page(chat.id).text

    def queue(self, name="all", **query):
        """The conversations in a queue, in order."""
        rows = self.page("queue", queue=name, **query).context["rows"]
        return [str(row.context.pk) for row in rows]


def case_of(chat):
    return Escalation.objects.filter(conversation=chat.id).latest("id")


def waiting(customer="c1"):
    chat = Chat(customer)
    chat.post("person")
    return chat


def handed_off(trigger, customer="c1", **why):
    chat = Chat(customer)
    with changing(UUID(chat.id)) as conversation:
        hand_off(conversation, Handoff(trigger, **why))
    return chat


def over_the_limit():
    """Ada's refund of 80.00 on order 1004 waits for approval."""
    chat = Chat("c1")
    chat.say("The throw in order 1004 arrived torn. I want a refund.")
    assert case_of(chat).trigger == "policy_limit"
    return chat


def said(chat):
    return [message["text"] for message in chat.state["messages"]]


def events(chat, name):
    return list(Event.objects.filter(conversation=chat.id, name=name).order_by("id"))


def refusal(response):
    return response.status_code, response.json().get("code")


def at_once(*requests):
    start = threading.Barrier(len(requests))

    def send(request):
        try:
            start.wait()
            return request()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


def panels_of(page):
    """The words in each of a report's panels, by its id."""
    assert page.status_code == 200
    panels = re.findall(r'<section id="([\w-]+)"[^>]*>(.*?)</section>', page.text, re.S)
    return {name: " ".join(unescape(re.sub("<.*?>", " ", html)).split()) for name, html in panels}
