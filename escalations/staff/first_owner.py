"""The one-time page that creates the first owner's account."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core.signing import BadSignature, TimestampSigner
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.generic import FormView
from unfold.widgets import INPUT_CLASSES

from audit.trail.events import Actor, record
from escalations.staff.signin.owners import owners
from escalations.staff.signin.requirement import needs_two_step
from escalations.staff.signin.views import enrol
from support.models import Policy

SALT = "config.owner"


def owner_link() -> str | None:
    """Return the page's signed path, or None once there is an active owner."""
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
