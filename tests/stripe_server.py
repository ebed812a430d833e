"""A stateful stand-in for Stripe on loopback, after its documented behaviour. It is not Stripe."""

import hashlib
import hmac
import json
import threading
import time
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from tests.loopback import Loopback, QuietHandler


def error(status, kind, message="", code=None):
    return status, {"error": {"type": kind, "message": message, "code": code}}


def metadata_in(form):
    return {k[len("metadata[") : -1]: v for k, v in form.items() if k.startswith("metadata[")}


class StripeServer(Loopback):
    """Each entry of `faults` spoils one POST:

    "refuse" answers 400, "drop" hangs up before acting, "lose" after acting, and "500" acts and
    then answers 500, which its key replays. A number is a status that comes before the request is
    looked at, and which its key forgets. A function runs after acting, before the answer.
    """

    key, secret = "sk_test_key", "whsec_test"

    def __init__(self):
        super().__init__(Handler)
        self.intents, self.refunds, self.answers, self.faults = {}, {}, {}, []
        self.refund_status = "succeeded"
        self.lock = threading.Lock()

    def paid(self, id, amount, status="succeeded"):
        self.intents[id] = {
            "id": id,
            "object": "payment_intent",
            "amount": amount,
            "status": status,
        }
        return self.intents[id]

    def event(self, refund, secret=None):
        """A signed webhook about a refund as it is now: its body and its signature header."""
        body = json.dumps(
            {"id": "evt_1", "object": "event", "type": "refund.updated", "data": {"object": refund}}
        )
        now = int(time.time())
        digest = hmac.new(
            (secret or self.secret).encode(), f"{now}.{body}".encode(), hashlib.sha256
        )
        return body, f"t={now},v1={digest.hexdigest()}"

    def get(self, path, query):
        match path:
            case ["refunds"]:
                newest_first = reversed(list(self.refunds.values()))
                found = [r for r in newest_first if r["payment_intent"] == query["payment_intent"]]
                ids, after = [r["id"] for r in found], query.get("starting_after")
                found, limit = found[ids.index(after) + 1 if after else 0 :], query.get("limit", 10)
                page = {"data": found[: int(limit)], "has_more": len(found) > int(limit)}
                return 200, {"object": "list", "url": "/v1/refunds", **page}
            case ["payment_intents", id] if (
                "latest_charge" in query.values() and id in self.intents
            ):
                charge = {"object": "charge", "disputed": bool(self.intents[id].get("disputed"))}
                return 200, self.intents[id] | {"latest_charge": charge}
            case ["payment_intents"]:
                found = [i for i in self.intents.values() if i.get("customer") == query["customer"]]
                return 200, {"object": "list", "data": found, "has_more": False}
            case ["disputes"]:  # an intent's `disputed` is True, or the dispute's status
                status = self.intents[query["payment_intent"]].get("disputed")
                found = [{"status": "needs_response" if status is True else status}]
                return 200, {"object": "list", "data": found if status else [], "has_more": False}
            case ["refunds", id] | ["payment_intents", id] if id in self.refunds | self.intents:
                return 200, (self.refunds | self.intents)[id]
        return error(404, "invalid_request_error")

    def post(self, path, form, key):
        with self.lock:
            fault = self.faults.pop(0) if self.faults else None
            if fault == "drop":
                return None
            if isinstance(fault, int):
                return error(fault, "invalid_request_error")
            if key in self.answers:
                asked, answer = self.answers[key]
                return answer if asked == (path, form) else error(400, "idempotency_error")
            answer = (
                error(400, "invalid_request_error") if fault == "refuse" else self.act(path, form)
            )
            answer = error(500, "api_error") if fault == "500" else json.loads(json.dumps(answer))
            self.answers[key] = ((path, form), answer)
        if callable(fault):
            fault()
        return None if fault == "lose" else answer

    def act(self, path, form):
        match path:
            case ["refunds"]:
                return self.refund(form)
            case ["payment_intents"] if form["payment_method"] == "pm_declined":
                return error(402, "card_error", "Your card was declined.")
            case ["payment_intents"] if form["customer"] and form["confirm"].lower() == "true":
                if form.get("off_session", "").lower() != "true" and "return_url" not in form:
                    return error(400, "invalid_request_error", "You must provide a return_url.")
                status = (
                    "requires_capture" if form.get("capture_method") == "manual" else "succeeded"
                )
                intent = self.paid(f"pi_{uuid4().hex}", int(form["amount"]), status)
                intent.update(customer=form["customer"], metadata=metadata_in(form))
                return 200, intent
            case ["payment_intents", id, verb] if self.intents[id]["status"] == "requires_capture":
                self.intents[id]["status"] = {"capture": "succeeded", "cancel": "canceled"}[verb]
                return 200, self.intents[id]
        return error(400, "invalid_request_error")

    def refund(self, form):
        assert "reason" not in form  # "fraudulent" would block the customer's card
        intent = self.intents.get(form["payment_intent"])
        earlier = (
            r for r in self.refunds.values() if r["payment_intent"] == form["payment_intent"]
        )
        total = sum(r["amount"] for r in earlier if r["status"] not in ("failed", "canceled"))
        if intent is None or intent["status"] != "succeeded":
            return error(400, "invalid_request_error")
        if intent.get("disputed") not in (None, False, "won"):
            return error(400, "invalid_request_error", code="charge_disputed")
        if total == intent["amount"]:
            return error(400, "invalid_request_error", code="charge_already_refunded")
        if total + int(form["amount"]) > intent["amount"]:
            return error(400, "invalid_request_error", code="amount_too_large")
        id = f"re_{uuid4().hex}"
        self.refunds[id] = {
            "id": id,
            "object": "refund",
            "created": time.time(),  # Stripe gives whole seconds, and tests are quicker than that
            "amount": int(form["amount"]),
            "payment_intent": intent["id"],
            "status": self.refund_status,
            "metadata": metadata_in(form),
        }
        return 200, self.refunds[id]


class Handler(QuietHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.answer(lambda: self.server.get(url.path.split("/")[2:], dict(parse_qsl(url.query))))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
        key = self.headers["Idempotency-Key"] or uuid4()
        self.answer(lambda: self.server.post(self.path.split("/")[2:], form, key))

    def answer(self, act):
        allowed = self.headers["Authorization"] == f"Bearer {self.server.key}"
        if answer := act() if allowed else error(401, "invalid_request_error"):
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer[1]).encode())
