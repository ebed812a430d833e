"""The API for what staff can do in any conversation, escalated or not."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from escalations.api import serializers
from escalations.api.access import StaffView, answer
from escalations.api.schemas import (
    ActionView,
    EscalationView,
    Generated,
    NoteView,
    QuoteView,
    StaffTranscript,
)
from escalations.inbox import assist
from escalations.inbox.facts import warnings_of
from escalations.queue import decisions, ownership, replies
from support.channels.chat.serializers import parse
from support.conversations.card_numbers import mask_cards
from support.conversations.changes import note_look, with_context
from support.conversations.transcript import MessageView, read_transcript
from support.models import Action
from support.tools.cards import draw_card


class Detail(StaffView):
    @extend_schema(responses=StaffTranscript)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """The transcript, with the private notes and each action's outcome."""
        conversation = with_context().get(pk=conversation_id)
        note_look(conversation, self.staff)
        return answer(
            StaffTranscript(
                **dict(read_transcript(conversation, staff=True)),
                notes=[NoteView.model_validate(note) for note in conversation.notes.all()],
                actions=[ActionView.of(action) for action in conversation.actions.all()],
            )
        )


class TakeOver(StaffView):
    @extend_schema(request=None, responses=EscalationView)
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Stops the agent, and opens an escalation that the caller owns."""
        case = ownership.take_over(conversation_id=conversation_id, staff=self.staff)
        return answer(EscalationView.of(case))


class Messages(StaffView):
    @extend_schema(request=serializers.StaffReply, responses={201: MessageView})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Replies to the customer. If the agent was in control, this takes over."""
        fields = parse(serializers.StaffReply, request.data)
        message = replies.reply(conversation_id=conversation_id, staff=self.staff, **fields)
        return answer(MessageView.of(message), 201)


class Notes(StaffView):
    @extend_schema(request=serializers.StaffText, responses={201: NoteView})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Adds a note that only staff can read."""
        fields = parse(serializers.StaffText, request.data)
        note = replies.add_note(conversation_id=conversation_id, staff=self.staff, **fields)
        return answer(NoteView.model_validate(note), 201)


class Quotes(StaffView):
    @extend_schema(request=serializers.StaffQuote, responses=QuoteView)
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """What a refund, cancellation or return would do. It changes nothing."""
        fields = parse(serializers.StaffQuote, request.data)
        plan = decisions.preview(conversation_id=conversation_id, staff=self.staff, **fields)
        arguments, quote = plan.write.model_dump(mode="json"), plan.quote.model_dump(mode="json")
        card = draw_card(Action(tool=plan.tool.name, arguments=arguments, quote=quote))
        warnings = warnings_of(plan.quote)
        card.action, card.rows = None, [*card.rows, *warnings]
        return answer(QuoteView(amount=plan.quote.amount, card=card, warnings=warnings))


class Actions(StaffView):
    @extend_schema(request=serializers.StaffAction, responses={202: ActionView})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Refunds, cancels or starts a return, within the caller's limit. This takes over."""
        fields = parse(serializers.StaffAction, request.data)
        action = decisions.act(conversation_id=conversation_id, staff=self.staff, **fields)
        return answer(ActionView.of(action), 202)


class Suggestion(StaffView):
    @extend_schema(request=None, responses=Generated)
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """A reply for staff to edit. Nothing is sent to the customer."""
        return answer(Generated(text=assist.suggest_reply(conversation_id=conversation_id)))


class MessageTranslation(StaffView):
    @extend_schema(request=None, responses=Generated)
    def post(self, request: Request, conversation_id: UUID, seq: int) -> Response:
        """One message in the caller's language."""
        language = request.LANGUAGE_CODE
        text = assist.translate_message(conversation_id=conversation_id, seq=seq, language=language)
        return answer(Generated(text=text))


class DraftTranslation(StaffView):
    @extend_schema(request=serializers.Draft, responses=Generated)
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """A draft in the customer's language. Nothing is sent to the customer."""
        draft = mask_cards(parse(serializers.Draft, request.data)["text"])
        text = assist.translate_draft(conversation_id=conversation_id, text=draft)
        return answer(Generated(text=text))
