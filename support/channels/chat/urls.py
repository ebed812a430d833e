from django.urls import include, path

from support.channels.chat import views, widget_views
from support.channels.chat.slip import return_slip
from support.channels.chat.widget import pages
from support.conversations import customer

in_conversation = [
    path("", views.ConversationDetail.as_view()),
    path("messages/", views.Messages.as_view()),
    path("identity/", views.SignIn.as_view()),
    path("code/", views.Press.as_view(service=customer.request_code)),
    path("person/", views.Press.as_view(service=customer.ask_for_person)),
    path("contact/", widget_views.Contact.as_view()),
    path("read/", widget_views.Read.as_view()),
    path("rating/", widget_views.Rate.as_view()),
    path("photos/", widget_views.Photos.as_view()),
    path("photos/<uuid:photo_id>/", widget_views.PhotoDetail.as_view()),
    path("actions/<uuid:action_id>/confirm/", views.Press.as_view(service=customer.confirm_action)),
    path("actions/<uuid:action_id>/decline/", views.Press.as_view(service=customer.decline_action)),
]

urlpatterns = [
    path("returns/<path:signed>/", return_slip, name="return-slip"),
    path("api/v1/conversations/", views.Conversations.as_view()),
    path("api/v1/conversations/<uuid:conversation_id>/", include(in_conversation)),
    path("api/v1/widget/history/", widget_views.ListHistory.as_view()),
    path("api/v1/widget/history/<uuid:conversation_id>/", widget_views.OpenHistory.as_view()),
    path("widget.js", pages.script, name="widget-script"),
    path("chat/<str:signed>/", pages.resume_chat, name="resume-chat"),
    path("photos/<uuid:photo_id>/", pages.photo_for_staff, name="photo"),
]
