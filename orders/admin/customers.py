"""Customers in the admin."""

from django.contrib import admin
from django.db.models.functions import Lower

from audit.admin.lists import LongList
from audit.admin.read_only import ReadOnly
from orders import models
from orders.admin.columns import address_line, inline_of


@admin.register(models.Customer)
class CustomerAdmin(ReadOnly, LongList):
    list_display = ["id", "name", "email", "tier", "guest"]
    ordering = ["id"]
    search_keys = ["id", Lower("email")]
    search_fields = ["email", "name"]
    readonly_fields = ["lives_at"]
    fields = [("id", "tier"), ("name", "phone"), "email", "lives_at"]
    inlines = [
        inline_of(models.PaymentMethod, "label", "provider", "balance"),
        inline_of(models.Order, "number", "status", "placed_at"),
    ]
    lives_at = staticmethod(address_line)
