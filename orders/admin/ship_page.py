"""The admin's page for marking one order as shipped."""

from datetime import date, datetime, time
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold.widgets import INPUT_CLASSES, UnfoldAdminTextInputWidget

from audit.trail.events import Actor
from orders.errors import Refusal
from orders.models import Order
from orders.stores.builtin.fulfilment import require_something_to_ship, ship_order
from orders.stores.builtin.shipping_queue import list_cautions
from orders.stores.builtin.store import BuiltinStore, lock_order


class ShipForm(forms.Form):
    carrier = forms.CharField(label=_("Carrier"), max_length=200, widget=UnfoldAdminTextInputWidget)
    tracking = forms.CharField(
        label=_("Tracking"), max_length=200, widget=UnfoldAdminTextInputWidget
    )
    promised_at = forms.DateField(
        label=_("Expected by"),
        help_text=_("Optional. The customer is shown this date."),
        required=False,
        widget=forms.TextInput({"type": "date", "class": " ".join(INPUT_CLASSES)}),
    )

    def clean_promised_at(self) -> datetime | None:
        day: date | None = self.cleaned_data["promised_at"]
        if day and not 0 <= (day - timezone.localdate()).days <= 366:
            raise forms.ValidationError(_("Give a day from today to a year from now."))
        return timezone.make_aware(datetime.combine(day, time(23, 59))) if day else None


def ship_page(request: HttpRequest, order: Order, *, then: str) -> HttpResponse:
    """Ships only once each caution is ticked, also one that arose while the page was open."""
    form = ShipForm(request.POST if request.method == "POST" else None)
    accepted = request.POST.getlist("despite")
    try:
        with transaction.atomic():
            if form.is_bound:
                lock_order(order)
            current = BuiltinStore().get_order(order.customer_id, order.number)
            require_something_to_ship(order, current)
            cautions = list_cautions(order)
            keys = [caution.key for caution in cautions]
            if form.is_valid() and set(keys) <= set(accepted):
                actor = Actor.staff(request.user)
                ship_order(order=order, actor=actor, despite=keys, **form.cleaned_data)
                messages.success(request, _("Order %s is marked as shipped.") % order)
                return redirect(then)
    except Refusal as refusal:
        messages.error(request, f"{order}: {refusal.message}")
        return redirect(then)
    waiting = (box for box in current.parcels if not (box.shipped_at or box.delivered_at))
    context: dict[str, Any] = {
        "title": _("Mark as shipped"),
        "opts": Order._meta,
        "order": order,
        "lines": current.lines_in(next(waiting, None)),
        "address": current.address,
        "form": form,
        "cautions": cautions,
        "accepted": accepted,
        "then": then,
        "draft_key": f"ship {order.pk}",
    }
    return render(request, "admin/ship_order.html", admin.site.each_context(request) | context)
