from django.contrib import admin
from unfold.admin import ModelAdmin

from orders.admin import SingleRow
from support.models import WidgetSettings


@admin.register(WidgetSettings)
class WidgetSettingsAdmin(SingleRow, ModelAdmin):
    pass
