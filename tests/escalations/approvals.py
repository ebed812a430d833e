"""A request that waits for approval."""

from audit.trail.events import SYSTEM
from support.models import Action
from support.policy.versions import change_policy
from tests.cast import Chat


def waits_for_approval(request):
    change_policy(actor=SYSTEM, mode="approve")
    chat = Chat("c1")
    chat.say(request)
    chat.confirm()
    assert Action.objects.get(conversation=chat.id).status == "suspended"
    return chat
