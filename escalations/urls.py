from django.contrib import admin
from django.urls import include, path

from escalations.inbox import views
from escalations.quality import views as quality
from escalations.staff.first_owner import CreateOwner
from escalations.staff.signin.views import sign_in, two_step

for_staff = admin.site.admin_view

urlpatterns = [
    path("api/v1/", include("escalations.api.urls")),
    path("setup/<str:signed>/", CreateOwner.as_view(), name="create-owner"),
    path("admin/login/", sign_in),
    path("admin/two-step/", two_step, name="two-step"),
    path("admin/", for_staff(views.landing)),
    path("admin/dashboard/", for_staff(quality.dashboard), name="dashboard"),
    path("admin/review/", for_staff(quality.review_queue), name="review"),
    path("admin/review/<uuid:conversation_id>/", for_staff(quality.review), name="review"),
    path("admin/inbox/", for_staff(views.inbox), name="inbox"),
    path("admin/inbox/queue/", for_staff(views.queue)),
    path("admin/inbox/replies/", for_staff(views.saved_replies)),
    path("admin/inbox/<uuid:conversation_id>/", for_staff(views.conversation)),
    path("admin/inbox/<uuid:conversation_id>/<slug:name>/", for_staff(views.dialog)),
]
