"""The pages that belong to no app: the health check, and creating the first owner."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core.signing import BadSignature, TimestampSigner
from django.db import DatabaseError, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.generic import FormView
from kombu.exceptions import OperationalError
from unfold.widgets import INPUT_CLASSES

from audit.trail import Actor, record
from config.celery import app
from support.models import Policy

SALT = "config.owner"


def health(request: HttpRequest) -> HttpResponse:
    try:
        Policy.current()
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0, timeout=2)
    except (DatabaseError, OperationalError) as error:
        part = "database" if isinstance(error, DatabaseError) else "broker"
        return JsonResponse({"status": f"the {part} cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})


def owner_link() -> str | None:
    """The link stops working once there is an owner."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return reverse("create-owner", args=[TimestampSigner(salt=SALT).sign("owner")])


class CreateOwner(FormView[Any]):
    form_class = UserCreationForm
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

    def form_valid(self, form: "UserCreationForm[User]") -> HttpResponse:
        form.instance.is_staff = form.instance.is_superuser = True
        owner = form.save()
        record("account.created", actor=Actor.staff(owner), summary=f"{owner.username} (owner)")
        login(self.request, owner)
        return redirect("admin:index")
