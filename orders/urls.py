"""The shop API, Stripe's webhook, and the URLs of each store that has some."""

from importlib.util import find_spec

from django.urls import include, path

from orders.payments.webhook import stripe_webhook
from orders.stores import PACKAGES

urlpatterns = [
    path("api/v1/store/", include("orders.api.views")),
    path("webhooks/stripe/", stripe_webhook),
    *(path("", include(f"{store}.urls")) for store in PACKAGES if find_spec(f"{store}.urls")),
]
