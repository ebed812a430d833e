"""The pages that belong to no app: the health checks, the metrics, and creating the first owner."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core.signing import BadSignature, TimestampSigner
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.generic import FormView
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from unfold.widgets import INPUT_CLASSES

from audit.trail.events import Actor, record
from config.operations.metrics import write_metrics
from config.operations.readiness import find_obstacle
from escalations.staff.signin.owners import owners
from escalations.staff.signin.requirement import needs_two_step
from escalations.staff.signin.views import enrol
from support.models import Policy

SALT = "config.owner"


def health(request: HttpRequest) -> HttpResponse:
    obstacle = find_obstacle()
    return JsonResponse({"status": obstacle or "ok"}, status=503 if obstacle else 200)


def liveness(request: HttpRequest) -> HttpResponse:
    """Asks nothing of other services, because restarting this process would not mend them."""
    return JsonResponse({"status": "ok"})


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    expected = f"Bearer {settings.METRICS_TOKEN}"
    if not constant_time_compare(request.headers.get("Authorization", ""), expected):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(write_metrics(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def owner_link() -> str | None:
    """The link stops working once there is an active owner."""
    if owners().exists():
        return None
    return reverse("create-owner", args=[TimestampSigner(salt=SALT).sign("owner")])


class OwnerForm(UserCreationForm[User]):
    class Meta(UserCreationForm.Meta):
        fields = ("username", "email")  # alerts go to this address


class CreateOwner(FormView[OwnerForm]):
    form_class = OwnerForm
    template_name = "admin/create_owner.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            TimestampSigner(salt=SALT).unsign(kwargs["signed"], max_age=timedelta(days=1))
        except BadSignature as error:
            raise Http404 from error
        with transaction.atomic():
            Policy.lock()  # two people with the link must not both become owners
            if owner_link() is None:
                raise Http404
            return super().dispatch(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        for field in context["form"].fields.values():
            field.widget.attrs["class"] = " ".join(INPUT_CLASSES)
        return admin.site.each_context(self.request) | context

    def form_valid(self, form: OwnerForm) -> HttpResponse:
        form.instance.is_staff = form.instance.is_superuser = True
        owner = form.save()
        record("account.created", actor=Actor.staff(owner), summary=f"{owner.username} (owner)")
        checklist = reverse("admin:support_widgetsettings_changelist")
        if needs_two_step(owner):
            return enrol(self.request, owner, then=checklist)
        login(self.request, owner)
        return redirect(checklist)
