from django.urls import include, path

from escalations.api import conversations, queue, serializers
from escalations.api.queue import command
from escalations.quality import verdicts
from escalations.queue import decisions, ownership

on_escalation = [
    path("", queue.OneEscalation.as_view()),
    path("messages/", queue.Messages.as_view()),
    path("claim/", command(ownership.claim)),
    path("assign/", command(ownership.assign, serializers.Assign)),
    path("snooze/", command(ownership.snooze, serializers.Snooze)),
    path("hand-back/", command(ownership.hand_back, serializers.Seen)),
    path("resolve/", command(ownership.resolve, serializers.Resolve)),
    path("assess/", command(verdicts.assess, serializers.Assess)),
    path("approve/", command(decisions.approve, serializers.Approve)),
    path("reject/", command(decisions.reject, serializers.Reject)),
    path("settle/", command(decisions.settle, serializers.Settle)),
]
in_conversation = [
    path("", conversations.Detail.as_view()),
    path("take-over/", conversations.TakeOver.as_view()),
    path("messages/", conversations.Messages.as_view()),
    path("messages/<int:seq>/translation/", conversations.MessageTranslation.as_view()),
    path("notes/", conversations.Notes.as_view()),
    path("quotes/", conversations.Quotes.as_view()),
    path("actions/", conversations.Actions.as_view()),
    path("suggestion/", conversations.Suggestion.as_view()),
    path("translation/", conversations.DraftTranslation.as_view()),
]

urlpatterns = [
    path("escalations/", queue.Escalations.as_view()),
    path("escalations/<int:id>/", include(on_escalation)),
    path("inbox/availability/", queue.Availability.as_view()),
    path("inbox/conversations/<uuid:conversation_id>/", include(in_conversation)),
    path("tasks/", queue.Tasks.as_view()),
    path("tasks/<int:id>/finish/", queue.FinishTask.as_view()),
    path("conversations/<uuid:conversation_id>/queue/", queue.PlaceInQueue.as_view()),
]
