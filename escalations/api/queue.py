"""The API for escalations and tasks."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from escalations.api import serializers
from escalations.api.access import StaffView, answer
from escalations.api.schemas import (
    EscalationDetail,
    EscalationList,
    EscalationView,
    TaskList,
    TaskView,
)
from escalations.models import Escalation, StaffTask
from escalations.models.cases import QUEUE_ORDER
from escalations.queue import replies, staff_tasks, wait_times
from escalations.staff import team
from support.channels.chat.serializers import parse
from support.channels.chat.views import InConversation
from support.conversations.changes import note_look
from support.conversations.transcript import MessageView

PAGE = 100


class Escalations(StaffView):
    @extend_schema("escalations_list", parameters=[serializers.Filter], responses=EscalationList)
    def get(self, request: Request) -> Response:
        """The open escalations in queue order, a hundred at a time."""
        wanted = parse(serializers.Filter, request.query_params)
        found = Escalation.open().order_by(*QUEUE_ORDER)
        if "conversation" in wanted:
            found = Escalation.objects.filter(conversation=wanted["conversation"]).order_by("-id")
        page = found.select_related("owner")[wanted["offset"] :][:PAGE]
        results = [EscalationView.of(case) for case in page]
        return answer(EscalationList(count=found.count(), results=results))


class OneEscalation(StaffView):
    @extend_schema(responses=EscalationDetail)
    def get(self, request: Request, id: int) -> Response:
        """The handoff package, and each step before the handoff with its raw result."""
        case = Escalation.objects.get(pk=id)
        note_look(case.conversation, self.staff)
        return answer(EscalationDetail.of(case))


def command(service: Callable[..., None], body: type[Serializer[Any]] | None = None) -> Any:
    """A view that hands an escalation and the request's fields to one service."""

    class Command(StaffView):
        @extend_schema(request=body, responses=EscalationView, description=service.__doc__ or "")
        def post(self, request: Request, id: int) -> Response:
            case = Escalation.objects.get(pk=id)
            service(case=case, staff=self.staff, **(parse(body, request.data) if body else {}))
            return answer(EscalationView.of(Escalation.objects.get(pk=id)))

    return Command.as_view()


class Messages(StaffView):
    @extend_schema(request=serializers.StaffReply, responses={201: MessageView})
    def post(self, request: Request, id: int) -> Response:
        """Replies to the customer, and claims the escalation if nobody has."""
        case, fields = Escalation.objects.get(pk=id), parse(serializers.StaffReply, request.data)
        message = replies.reply(
            conversation_id=case.conversation_id, staff=self.staff, within=case, **fields
        )
        return answer(MessageView.of(message), 201)


class Tasks(StaffView):
    @extend_schema("tasks_list", parameters=[serializers.Filter], responses=TaskList)
    def get(self, request: Request) -> Response:
        """The open tasks, oldest first, a hundred at a time."""
        wanted = parse(serializers.Filter, request.query_params)
        found = StaffTask.objects.filter(closed_at=None).order_by("id")
        if "conversation" in wanted:
            found = StaffTask.objects.filter(conversation=wanted["conversation"]).order_by("-id")
        results = [TaskView.model_validate(task) for task in found[wanted["offset"] :][:PAGE]]
        return answer(TaskList(count=found.count(), results=results))


class FinishTask(StaffView):
    @extend_schema(request=serializers.Finish, responses=TaskView)
    def post(self, request: Request, id: int) -> Response:
        """Records that the work is done, and tells the customer."""
        task = StaffTask.objects.get(pk=id)
        staff_tasks.finish_task(
            task=task, staff=self.staff, **parse(serializers.Finish, request.data)
        )
        return answer(TaskView.model_validate(task))


class Availability(StaffView):
    @extend_schema(request=serializers.Availability, responses={204: None})
    def post(self, request: Request) -> Response:
        """Only available staff count towards a customer's wait."""
        team.set_availability(staff=self.staff, **parse(serializers.Availability, request.data))
        return Response(status=204)


class PlaceInQueue(InConversation):
    @extend_schema(responses=wait_times.Place)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """For the customer. The position is null unless they are in the queue."""
        return answer(wait_times.place_of(self.conversation))
