"""Shopify's webhooks: changes to products, and its three requests under privacy law."""

import base64
import hmac

from django.conf import settings
from django.db import transaction
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from audit.trail.events import SYSTEM, record
from orders.errors import list_problems
from orders.privacy_requests import request_privacy
from orders.stores.shopify.catalogue import note_change


class Changed(BaseModel):
    id: int = Field(gt=0, lt=2**63)


class Subject(BaseModel):
    id: int | None = None  # Shopify may know only the address
    email: str | None = Field(None, max_length=254, pattern=r"^[^\x00]*$")


class ShopRequest(BaseModel):
    shop_domain: str


class CustomerRequest(ShopRequest):
    customer: Subject


@csrf_exempt
@require_POST
def shopify_webhook(request: HttpRequest) -> JsonResponse:
    if not settings.SHOPIFY_SHOP or not settings.SHOPIFY_CLIENT_SECRET:
        raise Http404
    digest = hmac.digest(settings.SHOPIFY_CLIENT_SECRET.encode(), request.body, "sha256")
    signature = request.headers.get("X-Shopify-Hmac-Sha256", "").encode()
    if not hmac.compare_digest(base64.b64encode(digest), signature):
        return JsonResponse({"message": "The signature is missing or wrong."}, status=401)
    try:
        _take(request.headers.get("X-Shopify-Topic", ""), request.body)
    except ValidationError as error:
        return JsonResponse({"message": "; ".join(list_problems(error))}, status=400)
    return JsonResponse({})


def _take(topic: str, body: bytes) -> None:
    """One app can be installed in several shops, and only the body's word on which is signed."""
    if topic.startswith("products/"):
        note_change(Changed.model_validate_json(body).id)
    elif topic in ("customers/redact", "customers/data_request", "shop/redact"):
        shape = ShopRequest if topic == "shop/redact" else CustomerRequest
        asked = shape.model_validate_json(body)
        if asked.shop_domain == settings.SHOPIFY_SHOP:
            _pass_on(topic, getattr(asked, "customer", None))


@transaction.atomic
def _pass_on(topic: str, subject: Subject | None) -> None:
    """Pass a privacy request on. The trail says that it came, even if nothing is held about them."""
    customer = str(subject.id or "") if subject else ""
    if subject:
        request_privacy(
            store="Shopify",
            kind="erase" if topic == "customers/redact" else "export",
            customer=customer,
            email=subject.email or "",
        )
    record("shopify.privacy_requested", actor=SYSTEM, customer=customer, summary=topic)
