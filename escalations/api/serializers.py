"""What staff may send."""

from datetime import datetime
from decimal import Decimal
from typing import Any
from unicodedata import category

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.serializers import Serializer

from audit.database.storable import require_plausible
from escalations.models import Cause
from escalations.queue.decisions import STAFF_TOOLS
from escalations.staff import team
from orders.money import MOST_DECIMALS
from support.conversations.customer import MAX_MESSAGE_LENGTH

SEEN = "The last `seq` shown. It is refused if the customer has written since."
STILL_WAITING = "The last `seq` shown. A customer who has written since is still waiting."
ACTION = "Needed only when more than one action is waiting."
WAIVER = "A supervisor's reason for waiving the return window."


def seq(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**31 - 1, **options)


def money(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(10 + MOST_DECIMALS, MOST_DECIMALS, required=False, **options)


class Words(serializers.CharField):
    """Text in which nothing can be seen, such as a zero-width space, is blank."""

    def run_validation(self, data: Any = empty) -> Any:
        if isinstance(data, str) and all(c.isspace() or category(c) == "Cf" for c in data):
            data = ""
        return super().run_validation(data)


def optional_text(help_text: str) -> Words:
    return Words(
        max_length=MAX_MESSAGE_LENGTH, required=False, allow_blank=True, help_text=help_text
    )


class Filter(Serializer[Any]):
    conversation = serializers.UUIDField(
        required=False, help_text="All of one conversation's, newest first, closed ones too."
    )
    offset = seq(default=0)


class Seen(Serializer[Any]):
    seen = seq(default=None, allow_null=True, help_text=SEEN)


class Assess(Serializer[Any]):
    needed = serializers.BooleanField(
        required=False, allow_null=True, help_text="Whether the handoff was needed."
    )
    cause = serializers.ChoiceField(
        Cause.choices,
        required=False,
        allow_blank=True,
        help_text="Files a bad case. An empty one withdraws what staff filed.",
    )
    text = serializers.CharField(
        max_length=2000, required=False, allow_blank=True, help_text="The bad case's note."
    )
    replaces = serializers.CharField(
        required=False, help_text="Sent by the inbox: the assessment that its form showed."
    )


class Resolve(Seen, Assess):
    pass


class Assign(Serializer[Any]):
    to = serializers.CharField(
        allow_null=True, allow_blank=True, help_text="A username. Null returns it to the queue."
    )

    def validate_to(self, username: str | None) -> User | None:
        colleague = team.holders_of(team.WORK).filter(username=username or "").first()
        if username and colleague is None:
            raise serializers.ValidationError(_("Nobody of that name works in the inbox."))
        return colleague


class Snooze(Seen):
    until = serializers.DateTimeField(
        default=None,
        allow_null=True,
        help_text="Null: until the customer writes, or the next working day if an action waits.",
    )

    def validate_until(self, until: datetime | None) -> datetime | None:
        if until and until <= timezone.now():
            raise serializers.ValidationError(_("Choose a time in the future."))
        try:
            return until and require_plausible(until)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error


class Approve(Serializer[Any]):
    seen = seq(help_text=SEEN)
    action = serializers.UUIDField(required=False, help_text=ACTION)
    amount = money(min_value=Decimal("0.001"), help_text="A lower amount for a refund.")
    waiver = optional_text(WAIVER)
    hand_back = serializers.BooleanField(
        default=False, help_text="Hand back once the action has succeeded."
    )


class Reject(Seen):
    action = serializers.UUIDField(required=False, help_text=ACTION)
    text = optional_text("An explanation for the customer.")


class Settle(Serializer[Any]):
    seen = seq(default=None, allow_null=True, help_text=STILL_WAITING)
    action = serializers.UUIDField(required=False, help_text=ACTION)
    happened = serializers.BooleanField()


class Draft(Serializer[Any]):
    text = Words(max_length=MAX_MESSAGE_LENGTH)


class StaffText(Draft):
    client_id = serializers.UUIDField(help_text="The same one again stores nothing new.")


class StaffReply(StaffText):
    seen = seq(default=None, allow_null=True, help_text=STILL_WAITING)


class StaffQuote(Serializer[Any]):
    tool = serializers.ChoiceField(STAFF_TOOLS)
    arguments = serializers.DictField()
    waiver = optional_text(WAIVER)


class StaffAction(StaffQuote):
    client_id = serializers.UUIDField(help_text="Becomes the action's id, so it runs once.")
    seen = seq(help_text=SEEN)
    amount = money(help_text="The quoted amount. It is refused if that has changed.")


class Finish(Serializer[Any]):
    text = optional_text("What to tell the customer, after the standard sentence.")
    done = serializers.BooleanField(default=True, help_text="False turns a request down.")
    details = serializers.CharField(required=False, help_text="The task's details as you saw them.")


class Availability(Serializer[Any]):
    available = serializers.BooleanField()
