"""HTTP to the shop, with the app's access token."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings

from audit.database.storable import clean
from orders.deadlines import finish, seconds_left
from orders.errors import Category, Refusal
from orders.faults import anomaly, capped

if TYPE_CHECKING:
    from httpx2 import AsyncClient

API_VERSION = "2026-10"
MAX_ANSWER = 20_000_000
RENEW_EARLY = 300  # seconds

_tokens: dict[tuple[str, str, str], tuple[str, float]] = {}


@dataclass(frozen=True)
class Response:
    status: int
    body: Any  # None if it is not JSON
    retry_after: str


def failure(code: str, message: str, *, changed_nothing: bool = True) -> Refusal:
    """For staff and `doctor`. The agent hands off, and tells the customer none of it."""
    refusal = Refusal(code, message, Category.TRANSIENT)
    refusal.changed_nothing = changed_nothing
    return refusal


def shop_url() -> str:
    """The secret is sent here, so a mistyped domain is refused and not tried."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]*\.myshopify\.com", settings.SHOPIFY_SHOP):
        message = f"SHOPIFY_SHOP is {settings.SHOPIFY_SHOP!r}, and must be like name.myshopify.com."
        raise failure("SHOPIFY_NOT_SET_UP", message)
    return settings.SHOPIFY_URL or f"https://{settings.SHOPIFY_SHOP}"


def post_graphql(request: dict[str, Any]) -> Response:
    """It sends again only after a 401, which Shopify gives before it runs anything."""
    url = f"{shop_url()}/admin/api/{API_VERSION}/graphql.json"
    response = _post(url, json=request, headers={"X-Shopify-Access-Token": _token()})
    if response.status == 401 and not settings.SHOPIFY_ACCESS_TOKEN:
        _tokens.pop(_app(), None)
        response = _post(url, json=request, headers={"X-Shopify-Access-Token": _token()})
    return response


def _app() -> tuple[str, str, str]:
    return shop_url(), settings.SHOPIFY_CLIENT_ID, settings.SHOPIFY_CLIENT_SECRET


def _token() -> str:
    """By the client credentials grant, whose tokens last a day."""
    if settings.SHOPIFY_ACCESS_TOKEN:
        return str(settings.SHOPIFY_ACCESS_TOKEN)
    url, client, secret = app = _app()
    if not client or not secret:
        raise failure("SHOPIFY_NOT_SET_UP", "Set SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET.")
    token, renew_at = _tokens.get(app, ("", 0))
    if token and time.monotonic() < renew_at:
        return token
    form = {"grant_type": "client_credentials", "client_id": client, "client_secret": secret}
    try:
        response = _post(f"{url}/admin/oauth/access_token", data=form)
    except Refusal as refusal:
        refusal.changed_nothing = True
        raise
    match response.body:
        case {"access_token": str(token), "expires_in": int(seconds)} if response.status == 200:
            _tokens[app] = token, time.monotonic() + seconds - RENEW_EARLY
            return token
        case {"error": why}:
            said = f"HTTP {response.status}, {capped(str(why))}"
        case _:
            said = f"HTTP {response.status}"
    code = "SHOPIFY_UNAUTHORISED" if response.status in (400, 401, 403) else "STORE_UNAVAILABLE"
    raise failure(code, f"Shopify gave no token for the app's client ID and secret ({said}).")


def _post(url: str, **request: Any) -> Response:
    import httpx2  # slow to import, and every command loads this file

    client = _client()
    if (seconds := seconds_left()) <= 0:
        raise failure("STORE_UNAVAILABLE", "The time ran out before Shopify was asked.")
    try:
        return finish(_exchange(client, url, request, seconds), seconds)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, TimeoutError) as error:
        unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout)
        message = f"Shopify did not answer ({type(error).__name__})."
        raise failure("STORE_UNAVAILABLE", message, changed_nothing=unsent) from None


async def _exchange(
    client: "AsyncClient", url: str, request: dict[str, Any], seconds: float
) -> Response:
    # Connecting gives up before the deadline does, because only its error says that nothing was sent.
    timeout = (seconds * 0.9, None, None, seconds * 0.9)  # connect, read, write, pool
    content = bytearray()
    async with client.stream("POST", url, timeout=timeout, **request) as response:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_ANSWER:
                raise anomaly("range", "Shopify's answer is too large.")
    body = None
    with suppress(ValueError, RecursionError):
        body = clean(json.loads(content))
    return Response(response.status_code, body, response.headers.get("Retry-After", ""))


@cache
def _client() -> "AsyncClient":
    import httpx2

    return httpx2.AsyncClient(headers={"Accept": "application/json"})
