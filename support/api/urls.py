from django.urls import include, path

from support import customer
from support.api import views

in_conversation = [
    path("", views.ConversationDetail.as_view()),
    path("messages/", views.Messages.as_view()),
    path("identity/", views.SignIn.as_view()),
    path("code/", views.Press.as_view(service=customer.request_code)),
    path("person/", views.Press.as_view(service=customer.ask_for_person)),
    path("actions/<uuid:action_id>/confirm/", views.Press.as_view(service=customer.confirm_action)),
    path("actions/<uuid:action_id>/decline/", views.Press.as_view(service=customer.decline_action)),
]

urlpatterns = [
    path("api/v1/conversations/", views.Conversations.as_view()),
    path("api/v1/conversations/<uuid:conversation_id>/", include(in_conversation)),
]
