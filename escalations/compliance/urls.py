from django.contrib import admin
from django.urls import path

from escalations.compliance import privacy, replay

for_staff = admin.site.admin_view

urlpatterns = [
    path("privacy/", for_staff(privacy.overview), name="privacy"),
    path("privacy/export/", for_staff(privacy.export), name="export-customer"),
    path("privacy/erase/", for_staff(privacy.erase), name="erase-customer"),
    path(
        "privacy/erase/conversation/",
        for_staff(privacy.erase_conversation),
        name="erase-conversation",
    ),
    path("privacy/erase/cancel/", for_staff(privacy.cancel), name="cancel-erasure"),
    path("replay/<uuid:conversation_id>/", for_staff(replay.replay), name="replay"),
]
