"""A request that was dropped, declined or stopped used to be stored as answered."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

CHATTER = {"thanks", "greeting", "small talk", "are you human"}
WENT_AHEAD = ["action.done", "action.requested"]
CAME_TO_NOTHING = ["action.declined", "action.expired", "action.void", "action.failed"]
NOTHING_TO_DROP = ["No problem.", "好的。"]
BATCH = 500


def recount(apps: Apps, _editor: object) -> None:
    conversations = apps.get_model("support", "Conversation").objects
    messages = apps.get_model("support", "Message").objects
    events = apps.get_model("audit", "Event").objects
    steps = events.filter(name__in=["message.read", *WENT_AHEAD, *CAME_TO_NOTHING])
    helped = conversations.filter(standing__in=["answered", "thanked"]).order_by("pk")
    batch = list(helped.values_list("pk", flat=True)[:BATCH])
    while batch:
        theirs = steps.filter(conversation__in=batch).order_by("conversation", "-id")
        by_conversation = groupby(theirs, lambda event: event.conversation)
        stuck = [pk for pk, latest in by_conversation if came_to_nothing(latest, messages)]
        conversations.filter(pk__in=stuck).update(standing="stuck")
        batch = list(helped.filter(pk__gt=batch[-1]).values_list("pk", flat=True)[:BATCH])
    apps.get_model("escalations", "CountedDays").objects.all().delete()


def came_to_nothing(latest_first: Iterable[Any], messages: Any) -> bool:
    for event in latest_first:
        if event.name != "message.read":
            return event.name in CAME_TO_NOTHING
        meant = set(event.data.get("summary", "").split(", ")) - CHATTER
        if meant == {"never mind"}:
            # Only the reply says whether a request was under way.
            replies = messages.filter(conversation=event.conversation, author="agent")
            reply = replies.filter(at__gte=event.at).order_by("seq").first()
            if reply is None or reply.text not in NOTHING_TO_DROP:
                return True
        elif meant:
            return False
    return False


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
        ("escalations", "0004_conflict_tasks"),
        ("support", "0001_initial"),
    ]

    operations = [migrations.RunPython(recount, migrations.RunPython.noop)]
