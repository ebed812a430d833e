"""The customer's side of the HTTP API."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import NotAuthenticated, NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from support.channels.chat.origins import may_show_chat
from support.channels.chat.serializers import (
    AfterSerializer,
    IdentitySerializer,
    MessageSerializer,
    StartedSerializer,
    StartSerializer,
    parse,
)
from support.conversations import customer
from support.conversations.transcript import MessageView, Transcript, read_transcript
from support.identity.verification import read_jwt


class ConversationToken(TokenAuthentication):
    """Only reads the header: the token means something together with the conversation's id."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[AnonymousUser, str]:
        return AnonymousUser(), key


class ConversationTokenScheme(OpenApiAuthenticationExtension):
    target_class = ConversationToken
    name = "conversationToken"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class WidgetView(APIView):
    authentication_classes = [ConversationToken]
    permission_classes = []

    def check_permissions(self, request: Request) -> None:
        if not may_show_chat(request.headers.get("Origin"), request.get_host()):
            raise PermissionDenied(_("This site is not among the chat widget's allowed origins."))


class InConversation(WidgetView):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not isinstance(request.auth, str):
            raise NotAuthenticated
        conversation = customer.find_conversation(self.kwargs["conversation_id"], request.auth)
        if conversation is None:
            raise NotFound(_("There is no conversation with that id and token."))
        self.conversation, self.token = conversation, request.auth


class Conversations(WidgetView):
    @extend_schema(request=StartSerializer, responses={201: StartedSerializer}, auth=[])
    def post(self, request: Request) -> Response:
        jwt = parse(StartSerializer, request.data).get("identity")
        conversation, token = customer.start_conversation(
            identity=read_jwt(jwt) if jwt else None,
            client_address=request.META.get("REMOTE_ADDR", ""),
            language=request.LANGUAGE_CODE,
        )
        return Response({"id": conversation.id, "token": token}, 201)


class ConversationDetail(InConversation):
    @extend_schema(parameters=[AfterSerializer], responses=Transcript)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        transcript = read_transcript(
            self.conversation, **parse(AfterSerializer, request.query_params)
        )
        return Response(transcript.model_dump(mode="json"), headers={"Cache-Control": "no-store"})


class Messages(InConversation):
    @extend_schema(request=MessageSerializer, responses={202: MessageView})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """The same `client_id` again stores nothing new."""
        fields = parse(MessageSerializer, request.data)
        message = customer.post_message(conversation_id=conversation_id, token=self.token, **fields)
        return Response(MessageView.of(message).model_dump(mode="json"), 202)


class SignIn(InConversation):
    @extend_schema(request=IdentitySerializer, responses={204: None})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Identifies a guest, or renews the same customer's identity."""
        identity = read_jwt(parse(IdentitySerializer, request.data)["identity"])
        customer.sign_in(conversation_id=conversation_id, identity=identity, token=self.token)
        return Response(status=204)


class Press(InConversation):
    """A button: it has no body, and calls one service with the ids in its path."""

    service: Any = None

    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, **ids: UUID) -> Response:
        self.service(**ids)
        return Response({}, 202)
