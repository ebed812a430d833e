from django.urls import path

from orders.stores.shopify.signin import shopify_sign_in
from orders.stores.shopify.webhook import shopify_webhook

urlpatterns = [
    path("webhooks/shopify/", shopify_webhook),
    path("webhooks/shopify/sign-in/", shopify_sign_in),
]
