"""Sign-in on the storefront. The theme holds no key: Shopify's app proxy says who is logged in."""

import hmac
import time
from pathlib import Path

import jwt
from django.conf import settings
from django.http import Http404, HttpRequest, JsonResponse, QueryDict
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

SECONDS = 3600
CLOCK_SKEW = 90  # as in Shopify's own library


def write_snippet(script_url: str) -> str:
    return Path(__file__).with_name("snippet.liquid").read_text().replace("__SCRIPT__", script_url)


@require_GET
@never_cache
def shopify_sign_in(request: HttpRequest) -> JsonResponse:
    """Shopify does not say when they logged in, so the identity is never fresh proof."""
    if not settings.SHOPIFY_SHOP or not settings.SHOPIFY_CLIENT_SECRET:
        raise Http404
    if problem := _find_problem(request.GET):
        return JsonResponse({"message": problem}, status=401)
    claims = {"sub": request.GET["logged_in_customer_id"], "exp": int(time.time()) + SECONDS}
    key = jwt.Key.load(settings.IDENTITY_SECRET, "HS256")
    return JsonResponse({"identity": jwt.encode(claims, key, "HS256") if claims["sub"] else None})


def _find_problem(query: QueryDict) -> str | None:
    pairs = (f"{name}={','.join(values)}" for name, values in query.lists() if name != "signature")
    secret, signed = settings.SHOPIFY_CLIENT_SECRET, "".join(sorted(pairs))
    digest = hmac.digest(secret.encode(), signed.encode(), "sha256").hex()
    if not hmac.compare_digest(digest.encode(), query.get("signature", "").encode()):
        return "The signature is missing or wrong."
    # Shopify also signs whatever the visitor put in the address.
    if any(len(query.getlist(name)) != 1 for name in ("logged_in_customer_id", "timestamp")):
        return "The request must name one customer and one time."
    if query.getlist("shop") != [settings.SHOPIFY_SHOP]:
        return "The request is from another shop than SHOPIFY_SHOP."
    sent_at = query.get("timestamp", "")
    if not sent_at.isdecimal() or abs(time.time() - float(sent_at)) > CLOCK_SKEW:
        return "The request is too old, or this server's clock is wrong."
    return None
