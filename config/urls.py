from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView

from config.http import errors
from config.operations import views

urlpatterns = [
    path("favicon.ico", RedirectView.as_view(url="/static/icon.svg")),
    path("healthz", views.health),
    path("livez", views.liveness),
    path("metrics", views.metrics),
    path("api/schema/", SpectacularAPIView.as_view(authentication_classes=[])),
    path("", include("orders.urls")),
    path("", include("support.channels.chat.urls")),
    path("", include("escalations.urls")),
    path("admin/", include("escalations.compliance.urls")),
    path("admin/", admin.site.urls),
]
handler400, handler403 = errors.bad_request, errors.forbidden
handler404, handler500 = errors.not_found, errors.server_error
if settings.DEMO:
    urlpatterns.append(path("", include("demo.urls")))
