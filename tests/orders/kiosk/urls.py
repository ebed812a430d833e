from django.http import JsonResponse
from django.urls import path

from tests.orders.kiosk.models import Count

urlpatterns = [path("kiosk/", lambda request: JsonResponse({"counts": Count.objects.count()}))]
