"""Checks bearer tokens for the MCP server, which runs outside Django's middleware."""

from rest_framework.exceptions import AuthenticationFailed
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from escalations.staff.tokens import BearerAuthentication
from orders.stores.mcp.server import in_thread

PERMISSION = "orders.use_shop_api"


def require_shop_token(app: ASGIApp) -> ASGIApp:
    """Every request is checked, so revoking a token takes effect at once."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        admitted = await in_thread(lambda: _admit(Headers(scope=scope)))
        if isinstance(admitted, JSONResponse):
            return await admitted(scope, receive, send)
        return await app({**scope, "user": admitted}, receive, send)

    return guarded


def _admit(headers: Headers) -> str | JSONResponse:
    """The account's name, or the answer that turns it away."""
    if "origin" in headers:  # MCP demands this check, against DNS rebinding
        return JSONResponse({"detail": "This server takes no requests from web pages."}, 403)
    scheme, _, token = headers.get("authorization", "").partition(" ")
    try:
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send a shop token as `Authorization: Bearer TOKEN`.")
        user, _token = BearerAuthentication().authenticate_credentials(token.strip())
    except AuthenticationFailed as failure:
        return JSONResponse({"detail": str(failure)}, 401, {"WWW-Authenticate": "Bearer"})
    if not user.has_perm(PERMISSION):
        return JSONResponse({"detail": "This needs a token with the role shop."}, 403)
    return user.username
