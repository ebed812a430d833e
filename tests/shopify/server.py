"""A stand-in for Shopify on loopback. It executes the published schema over a `Shop`.

It follows Shopify's documentation, and is not Shopify.
"""

import base64
import hmac
import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode
from uuid import uuid4

import graphql
from django.test import override_settings

from orders.stores.shopify.connection import API_VERSION
from tests.cast import store_data
from tests.loopback import Loopback, QuietHandler
from tests.shopify import schema
from tests.shopify.shop import Shop

DOMAIN = "cast.myshopify.com"
PROXY_PATH = "/webhooks/shopify/sign-in/"


@dataclass
class Raw:
    """An answer that is not a 200 with JSON."""

    status: int
    text: str = ""
    headers: tuple = ()


def errors(code, message="It went wrong.", **more):
    return {"errors": [{"message": message, "extensions": {"code": code}, **more}]}


def throttled(seconds):
    bucket = {"maximumAvailable": 2000, "currentlyAvailable": 0, "restoreRate": 100}
    cost = {"requestedQueryCost": seconds * 100, "throttleStatus": bucket}
    return errors("THROTTLED", "Throttled") | {"extensions": {"cost": cost}}


class ShopifyServer(Loopback):
    """`script` spoils an operation's next answers. A fault is an answer, None to hang up, or a
    function that is given the means to run the operation and returns either.
    """

    client_id, secret = "app-id", "shpss_app-secret"

    def __init__(self):
        schema.require_schema()
        schema.schema()  # now, and not against the deadline of the first call
        super().__init__(Handler)
        self.lock = threading.RLock()
        self.reset()

    def reset(self):
        self.shop, self.installed, self.tokens, self.token_seconds = (
            Shop(store_data()),
            True,
            [],
            86399,
        )
        self.faults, self.keyed, self.withheld = {}, {}, set()
        self.received, self.ran = [], []  # operations, and the mutations that changed something

    @property
    def env(self):
        return {
            "SHOPIFY_SHOP": DOMAIN,
            "SHOPIFY_CLIENT_ID": self.client_id,
            "SHOPIFY_CLIENT_SECRET": self.secret,
            "SHOPIFY_BASE_URL": self.url,
        }

    def script(self, operation, *faults):
        self.faults.setdefault(operation, []).extend(faults)

    def webhook(self, topic, payload, secret=None):
        """The body and the headers of a delivery."""
        body = json.dumps(payload).encode()
        digest = hmac.digest((secret or self.secret).encode(), body, "sha256")
        signature = base64.b64encode(digest).decode()
        return body, {"X-Shopify-Topic": topic, "X-Shopify-Hmac-Sha256": signature}

    def proxy(self, customer="", query=(), **instead):
        """Where the app proxy forwards a visit. The visitor's own `query` is signed with the rest."""
        added = {
            "shop": DOMAIN,
            "logged_in_customer_id": customer,
            "path_prefix": "/apps/counterhand",
            "timestamp": int(time.time()),
        }
        pairs, grouped = [*query, *(added | instead).items()], {}
        for name, value in pairs:
            grouped.setdefault(name, []).append(str(value))
        signed = "".join(sorted(f"{name}={','.join(values)}" for name, values in grouped.items()))
        signature = hmac.digest(self.secret.encode(), signed.encode(), "sha256").hex()
        return f"{PROXY_PATH}?{urlencode([*pairs, ('signature', signature)])}"

    def grant(self, form):
        app = {"client_id": self.client_id, "client_secret": self.secret}
        if form != app | {"grant_type": "client_credentials"}:
            return Raw(400, '{"error": "invalid_client"}')
        if not self.installed:
            return Raw(400, '{"error": "app_not_installed"}')
        self.tokens.append(f"shpat_{uuid4().hex}")
        return {"access_token": self.tokens[-1], "expires_in": self.token_seconds}

    def answer(self, request, token):
        if not self.installed or token not in self.tokens:
            return Raw(401, '{"errors": "[API] Invalid API key or access token"}')
        name = request["operationName"]
        self.received.append(name)
        if not self.faults.get(name):
            return self.run(request)
        fault = self.faults[name].pop(0)
        return fault(lambda: self.run(request)) if callable(fault) else fault

    def run(self, request):
        parsed, problems = schema.check(request["query"])
        variables = request["variables"]
        assert not problems, problems
        for each in parsed.definitions[0].variable_definitions or ():
            kind = graphql.type_from_ast(schema.schema(), each.type)
            assert not schema.deprecated_in(variables.get(each.variable.name.value), kind)
        if schema.estimate_cost(parsed, variables) > schema.MAX_COST:
            return errors("MAX_COST_EXCEEDED")
        with self.lock:
            result = graphql.execute_sync(
                schema.schema(), parsed, self.shop, None, variables, field_resolver=self.resolve
            )
        for error in result.errors or ():
            if not error.path:  # a variable does not fit its type
                return errors("INVALID_VARIABLE", error.message)
            if not error.extensions:  # a gap in this stand-in
                raise error
        return json.loads(json.dumps(result.formatted))

    def resolve(self, source, info, **arguments):
        name, kind = info.field_name, graphql.get_named_type(info.return_type).name
        self._require_access(name, (info.parent_type.name, name), (kind, None))
        value = source[name] if isinstance(source, dict) else getattr(source, name)
        if info.parent_type.name == "Mutation":
            return self._mutate(value, info, arguments)
        value = value(**arguments) if callable(value) else value
        return _page(value, **arguments) if kind.endswith("Connection") else value

    def _require_access(self, field, *guards):
        granted = self.shop.scopes | {each.replace("write_", "read_") for each in self.shop.scopes}
        needs = filter(None, map(schema.scopes_needed().get, guards))
        lacking = next((any_of for any_of in needs if not granted & set(any_of)), None)
        if lacking or field in self.withheld:
            why = f"Required access: `{lacking[0]}` access scope." if lacking else "Not approved."
            message = f"Access denied for {field} field. {why}"
            raise graphql.GraphQLError(message, extensions={"code": "ACCESS_DENIED"})

    def _mutate(self, mutation, info, arguments):
        directive = info.schema.get_directive("idempotent")
        keyed = graphql.get_directive_values(directive, info.field_nodes[0], info.variable_values)
        # In this version only a refund takes a key, and it must have one.
        assert bool(keyed) == (info.field_name == "refundCreate")
        key = keyed["key"] if keyed else uuid4()
        if key not in self.keyed:
            self.keyed[key] = payload = mutation(**arguments)
            if not payload.get("userErrors") and not payload.get("orderCancelUserErrors"):
                self.ran.append(info.field_name)
        return self.keyed[key]


def _page(nodes, first, after=None, reverse=False, **_):
    assert 0 < first <= 250
    nodes, end = nodes[::-1] if reverse else nodes, int(after or 0) + first
    return {
        "nodes": nodes[end - first : end],
        "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end) if nodes else None},
    }


class Handler(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        answer = Raw(404)
        if self.path == "/admin/oauth/access_token":
            answer = self.server.grant(dict(parse_qsl(body)))
        elif self.path == f"/admin/api/{API_VERSION}/graphql.json":
            answer = self.server.answer(json.loads(body), self.headers["X-Shopify-Access-Token"])
        if answer is None:
            return
        answer = answer if isinstance(answer, Raw) else Raw(200, json.dumps(answer))
        with suppress(ConnectionError):  # the client has given up
            self.send_response(answer.status)
            for header in [("Content-Length", len(answer.text.encode())), *answer.headers]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.text.encode())


@contextmanager
def store_on(server):
    """Makes the stand-in this process's store."""
    with override_settings(
        STORE="orders.stores.shopify.store.ShopifyStore",
        SHOPIFY_SHOP=DOMAIN,
        SHOPIFY_CLIENT_ID=server.client_id,
        SHOPIFY_CLIENT_SECRET=server.secret,
        SHOPIFY_URL=server.url,
    ):
        yield server
