from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView

from config import views
from config.http import errors
from escalations.staff.signin.views import sign_in, two_step
from orders.payments.webhook import stripe_webhook
from orders.stores.shopify.signin import shopify_sign_in
from orders.stores.shopify.webhook import shopify_webhook
from support.channels.chat.slip import return_slip

urlpatterns = [
    path("favicon.ico", RedirectView.as_view(url="/static/icon.svg")),
    path("healthz", views.health),
    path("livez", views.liveness),
    path("metrics", views.metrics),
    path("setup/<str:signed>/", views.CreateOwner.as_view(), name="create-owner"),
    path("returns/<path:signed>/", return_slip, name="return-slip"),
    path("webhooks/stripe/", stripe_webhook),
    path("webhooks/shopify/", shopify_webhook),
    path("webhooks/shopify/sign-in/", shopify_sign_in),
    path("api/schema/", SpectacularAPIView.as_view(authentication_classes=[])),
    path("api/v1/store/", include("orders.api")),
    path("", include("support.channels.chat.urls")),
    path("", include("escalations.urls")),
    path("admin/", include("escalations.compliance.urls")),
    path("admin/login/", sign_in),
    path("admin/two-step/", two_step, name="two-step"),
    path("admin/", admin.site.urls),
]
handler400, handler403 = errors.bad_request, errors.forbidden
handler404, handler500 = errors.not_found, errors.server_error
if settings.DEMO:
    urlpatterns.append(path("", include("demo.urls")))
