"""Scripted customers over real HTTP. Like the widget, they repeat a request until it is accepted."""

import time
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import httpx2

from tests.cast import HOME, identity, order, store_data

CENTS = 3000  # every order is one kettle
PATIENCE = 240  # seconds, for one request or one reply
# The order's status, and what the customer writes.
SCRIPTS = {
    "refund": ("delivered", "the kettle in order {} arrived broken, refund it"),
    "cancel": ("paid", "cancel order {}"),
    "cancel by typing": ("paid", "please cancel order {}"),
    "checkout": ("shipped", "add the steel kettle to my cart"),
    "status": ("shipped", "where is order {}"),
}


@dataclass
class Visit:
    """One customer with one order and one conversation, and what the server told them it took."""

    script: str
    order: str
    conversation: UUID | None = None
    accepted: list[UUID] = field(default_factory=list)
    confirmed: bool = False
    complaint: str = ""

    @property
    def customer(self):
        return f"c{self.order}"

    @property
    def intent(self):
        return f"pi_{self.order}"


def plan_visits(count):
    scripts = list(SCRIPTS)
    return [Visit(scripts[n % len(scripts)], str(10_001 + n)) for n in range(count)]


def store_for(visits):
    card = {"id": "pm_amex", "provider": "stripe", "label": "Amex"}
    payment = {"provider": "stripe", "method": "pm_amex", "amount": CENTS // 100}
    customers = [
        {"id": id, "address": HOME, "payment_methods": [card | {"stripe_customer": id}]}
        for id in (visit.customer for visit in visits)
    ]
    orders = [
        order(
            visit.order,
            SCRIPTS[visit.script][0],
            {"KETTLE": 1},
            customer=visit.customer,
            address=HOME | {"line1": f"{visit.order} Elm Street"},  # an address has a refund limit
            payments=[payment | {"reference": visit.intent}],
        )
        for visit in visits
    ]
    store = store_data() | {"customers": customers, "orders": orders, "checkout": {}}
    for product in store["products"]:
        product["variants"][0]["stock"] = len(visits)
    return store


class GaveUp(Exception):
    pass


class Customer:
    def __init__(self, http, visit):
        self.http, self.visit = http, visit
        self.url, self.headers = "/api/v1/conversations/", {}

    def play(self):
        try:
            self._follow_script()
        except GaveUp as reason:
            self.visit.complaint = str(reason)

    def _follow_script(self):
        visit = self.visit
        started = self._request("POST", "", {"identity": identity(visit.customer)})
        visit.conversation = UUID(started["id"])
        self.url += f"{started['id']}/"
        self.headers = {"Authorization": f"Bearer {started['token']}"}
        self._send(SCRIPTS[visit.script][1].format(visit.order), seen=0)
        state = self._wait_for_reply()
        if visit.script == "checkout" and state["control"] == "agent":
            self._send("check out", seen=state["messages"][-1]["seq"])
            state = self._wait_for_reply()
        if not state["proposal"]:
            return
        if visit.script == "cancel by typing":
            self._send("yes", seen=state["messages"][-1]["seq"])
        else:
            self._request("POST", f"actions/{state['proposal']['id']}/confirm/")
        visit.confirmed = True
        self._wait_for_reply()

    def _send(self, text, seen):
        client_id = uuid4()
        self._request(
            "POST", "messages/", {"client_id": str(client_id), "text": text, "seen": seen}
        )
        self.visit.accepted.append(client_id)

    def _wait_for_reply(self):
        for _ in _tries("a reply"):
            if not (state := self._request("GET", ""))["busy"]:
                break
        return state

    def _request(self, method, path, body=None):
        for _ in _tries(f"an answer to {method} {path}"):
            try:
                response = self.http.request(
                    method, self.url + path, json=body, headers=self.headers
                )
            except httpx2.TransportError:
                continue
            if response.status_code < 500:
                break
        if not response.is_success:
            raise GaveUp(f"{method} {path} was refused: {response.text}")
        return response.json()


def _tries(waiting_for):
    give_up_at, pause = time.monotonic() + PATIENCE, 0.4
    while time.monotonic() < give_up_at:
        yield
        time.sleep(pause)
        pause = min(pause * 1.5, 3)
    raise GaveUp(f"waited {PATIENCE} s for {waiting_for}")
