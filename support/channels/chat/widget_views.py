"""The rest of what the widget asks for: photos, ratings, read marks and earlier conversations."""

from uuid import UUID

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from support.channels.chat.serializers import (
    ContactSerializer,
    IdentitySerializer,
    PhotoSerializer,
    RatingSerializer,
    ReadSerializer,
    StartedSerializer,
    parse,
)
from support.channels.chat.views import InConversation, WidgetView
from support.channels.chat.widget import history, photos, ratings
from support.channels.chat.widget.pages import serve_photo
from support.channels.email import unread
from support.conversations import customer
from support.conversations.transcript import MessageView
from support.identity.verification import read_jwt


class Contact(InConversation):
    @extend_schema(request=ContactSerializer, responses={204: None})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Where a guest who is waiting for staff can be reached."""
        fields = parse(ContactSerializer, request.data)
        customer.leave_contact(conversation_id=conversation_id, **fields)
        return Response(status=204)


class Read(InConversation):
    @extend_schema(request=ReadSerializer, responses={204: None})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """The messages up to `seen` have been on screen, and need not be e-mailed."""
        unread.mark_shown(conversation=self.conversation, **parse(ReadSerializer, request.data))
        return Response(status=204)


class Rate(InConversation):
    @extend_schema(request=RatingSerializer, responses={204: None})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Once each time that the conversation is resolved."""
        ratings.rate(conversation_id=conversation_id, **parse(RatingSerializer, request.data))
        return Response(status=204)


class Photos(InConversation):
    parser_classes = [MultiPartParser]

    @extend_schema(request=PhotoSerializer, responses={202: MessageView})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """The same `client_id` again stores nothing new."""
        fields = parse(PhotoSerializer, request.data)
        message = photos.post_photo(conversation_id=conversation_id, **fields)
        return Response(MessageView.of(message).model_dump(mode="json"), 202)


class PhotoDetail(InConversation):
    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, conversation_id: UUID, photo_id: UUID) -> FileResponse:
        return serve_photo(photos.find_own_photo(conversation=self.conversation, photo_id=photo_id))


class ListHistory(WidgetView):
    @extend_schema(
        operation_id="history_list", request=IdentitySerializer, responses=history.History, auth=[]
    )
    def post(self, request: Request) -> Response:
        """The customer's latest conversations. A POST keeps the JWT out of URLs and logs."""
        identity = read_jwt(parse(IdentitySerializer, request.data)["identity"])
        return Response(history.list_conversations(identity=identity).model_dump(mode="json"))


class OpenHistory(WidgetView):
    @extend_schema(
        operation_id="history_open",
        request=IdentitySerializer,
        responses={201: StartedSerializer},
        auth=[],
    )
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """A further token for one of the customer's conversations."""
        identity = read_jwt(parse(IdentitySerializer, request.data)["identity"])
        token = history.open_conversation(conversation_id=conversation_id, identity=identity)
        return Response({"id": conversation_id, "token": token}, 201)
