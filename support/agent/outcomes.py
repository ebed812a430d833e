"""What became of one request. A turn is a list of these, and its reply is made from them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from support.agent.requests import Request
from support.agent.state import Task
from support.conversations.handoff import Handoff
from support.conversations.replies import Reply
from support.models import Conversation
from support.tools.gate import Plan


class Kind(StrEnum):
    CARD = "card"  # a write is proposed, or runs at once
    FACTS = "facts"
    QUESTION = "question"  # a value is missing
    REFUSAL = "refusal"
    DROPPED = "dropped"  # the customer took the request back
    CHAT = "chat"  # nothing was asked for
    THANKS = "thanks"


@dataclass
class Outcome:
    kind: Kind = Kind.CHAT
    task: Task | None = None
    queued: bool = False  # it is what would happen, but another task comes first

    # What the customer is shown.
    replies: list[Reply] = field(default_factory=list)
    exact: bool = False  # these words are code's, and Claude's cannot take their place
    buttons: dict[str, Request] = field(default_factory=dict)
    offered: str | None = None  # the button that a plain yes presses
    shows_card: bool = False  # the card that was already waiting, again
    keeps_buttons: bool = False  # those of the reply before can still be pressed

    # What is stored or done when the turn commits.
    plan: Plan | None = None
    handoff: Handoff | None = None
    effects: list[Callable[[Conversation], object]] = field(default_factory=list)
    degraded_by: str = ""
    miss: str | None = None  # why it got nowhere

    @property
    def waits(self) -> bool:
        return self.kind in (Kind.CARD, Kind.QUESTION)
