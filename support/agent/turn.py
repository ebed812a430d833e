"""One turn's scratch pad: what a workflow can read, say, ask and propose.

Nothing here is stored, said or done until `support.agent.worker` commits the turn under its lease.
"""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from django.conf import settings
from django.utils import timezone

from audit.trail.events import AGENT
from orders.deadlines import within
from orders.errors import Refusal
from orders.search.words import terms
from support.agent.claude import client, outages
from support.agent.claude.client import Cause, Unavailable
from support.agent.claude.grounding import find_fault
from support.agent.commands import Intent
from support.agent.seats import NoSeat
from support.agent.state import Heard, Refused, State, Task
from support.conversations.changes import note
from support.conversations.handoff import Handoff
from support.conversations.lease import Lease
from support.conversations.replies import AddressDraft, Card, Reply
from support.models import Action, Conversation, Policy, Standing
from support.tools import gate
from support.tools.declaration import ReadTool, WriteTool

if TYPE_CHECKING:
    from anthropic.types import Message

R = TypeVar("R")
T = TypeVar("T", covariant=True)

log = logging.getLogger(__name__)

# From when the customer began to wait. The rest of their minute is for the embedded reader.
TIME_FOR_CLAUDE = timedelta(seconds=45)
SHORTEST_CALL = 3  # seconds. With less left, none is begun.
AFTER_A_CALL = 5  # seconds that the lease must still last, to make do without an answer


@dataclass(frozen=True)
class Option(Generic[T]):
    key: str
    label: str
    value: T


@dataclass
class Ask(Exception):
    """The workflow needs something from the customer. It starts again from the top once they answer."""

    step: str
    question: str
    options: Sequence[Option[Any]] = ()
    form: Any = None
    draft: AddressDraft | None = None


@dataclass
class Switch(Exception):
    """What the customer wants is another workflow's job."""

    workflow: str


@dataclass
class Turn:
    lease: Lease
    policy: Policy
    state: State
    language: str
    seated: bool = True  # may wait for Claude
    tools: Collection[str] = ()
    replies: list[Reply] = field(default_factory=list)
    buttons: dict[str, Heard] = field(default_factory=dict)
    offered: str | None = None
    plan: gate.Plan | None = None
    handoff: Handoff | None = None
    effects: list[Callable[[Conversation], object]] = field(default_factory=list)
    card: Action | None = None  # the proposal that was waiting when the turn began
    show_card_again: bool = False
    degraded_by: str = ""
    miss: str | None = None
    progressed: bool = False
    helped: bool = False  # a workflow ran
    carried_out: bool = False  # a task ended because its action went ahead
    thanked: bool = False
    reading: dict[str, Any] = field(default_factory=dict)  # how it was read, for the trail
    model_calls: int = 0
    read_by_claude: bool = False  # at least one of its messages was
    fallback: Cause | None = None
    _cleared_for: int | None = None
    _results: dict[str, Any] = field(default_factory=dict)

    @property
    def conversation(self) -> Conversation:
        return self.lease.conversation

    @property
    def task(self) -> Task:
        return self.state.tasks[0]

    @property
    def standing(self) -> Standing:
        """Only help ends being stuck: "no, thanks" after "I don't know" confirms nothing."""
        before = Standing(self.conversation.standing or Standing.GREETED)
        if self.miss:
            return Standing.STUCK
        if self.state.tasks:
            return Standing.ASKING
        if self.helped or self.carried_out:
            return Standing.ANSWERED
        if before is Standing.ASKING:  # the request was dropped, declined or stopped
            return Standing.STUCK
        return Standing.THANKED if self.thanked and before is Standing.ANSWERED else before

    @property
    def caller(self) -> gate.Caller:
        partial = self.state.accepts_partial
        return gate.Caller(
            self.conversation,
            AGENT,
            self.policy,
            self.tools,
            accepts_partial=partial,
            lease=self.lease,
        )

    def latest(self, value: str) -> Any:
        """The last thing that the customer gave for one of a command's fields."""
        given = (getattr(heard, value) for heard in reversed(self.task.heard))
        return next((each for each in given if each not in (None, "")), None)

    def picked(self, step: str) -> str | None:
        pressed = [heard for heard in self.task.heard if heard.step == step and heard.picks]
        return pressed[-1].picks[0] if pressed else None

    def read(self, tool: ReadTool[Any, R], **arguments: Any) -> R:
        key = f"{tool.name}{arguments}"
        if key not in self._results or tool.name not in self.tools:
            self._results[key] = gate.read(self.caller, tool, arguments)
        result: R = self._results[key]
        return result

    def check(self, tool: WriteTool[Any], **arguments: Any) -> gate.Plan:
        """Asks the gate about a write, without proposing it."""
        try:
            return gate.prepare(self.caller, tool, arguments)
        except Refusal as refusal:
            self.state.refused = Refused(tool=tool.name, arguments=arguments, code=refusal.code)
            raise

    def propose(self, tool: WriteTool[Any], **arguments: Any) -> None:
        self.plan = self.check(tool, **arguments)

    def degrade(self, rule: str) -> None:
        """It binds this turn's own proposal already, and is stored when the turn commits."""
        self.conversation.degraded = self.conversation.degraded or rule
        self.degraded_by = rule

    @property
    def seconds_for_claude(self) -> float:
        """How long a call may take if it begins now. It is 0 when the time is up."""
        now = timezone.now()
        left = (min(self.conversation.due_at or now, now) + TIME_FOR_CLAUDE - now).total_seconds()
        return min(left, settings.MODEL_TIMEOUT) if left >= SHORTEST_CALL else 0

    def require_claude(self) -> None:
        """Raises `Unavailable` if Claude cannot be called now. It looks once before each call."""
        if self._cleared_for != self.model_calls:
            client.require_available(self.conversation)
            self._cleared_for = self.model_calls
        if not self.seconds_for_claude:
            raise Unavailable("the customer has waited too long", Cause.LATE)

    def ask_claude(self, **request: Any) -> "Message":
        self.require_claude()
        if not self.seated:
            raise NoSeat
        seconds = self.seconds_for_claude or SHORTEST_CALL
        self.lease.extend(seconds + AFTER_A_CALL)
        self.model_calls += 1
        with within(seconds):
            return client.create(self.conversation, **request)

    def fall_back(self, error: Unavailable) -> None:
        """Logs and counts that this turn goes on without Claude. A turn counts once."""
        if error.cause is not Cause.OFF and self.fallback is None:
            log.warning("A turn goes on without Claude, because %s", error)
            self.fallback = error.cause
            self.effects.append(lambda _conversation: outages.count_fallback(error.cause))

    def may_say(self, text: str, sources: Sequence[str]) -> bool:
        """Whether a model's text stands up to its sources. The trail keeps any that does not."""
        if rule := find_fault(text, sources):
            note("text.withheld", self.conversation, AGENT, rule=rule, personal={"text": text})
        return rule is None

    def say(self, lead: str = "", cards: Sequence[Card] = ()) -> None:
        self.replies.append(Reply(lead=lead, cards=list(cards)))

    def offer(self, label: str, intent: str, *, on_yes: bool = False, **values: Any) -> None:
        """A button under this turn's last message."""
        self.buttons[label] = Heard(intent=intent, text=label, pressed=True, **values)
        if on_yes:
            self.offered = label

    def offer_pick(self, label: str, step: str, key: str, *, on_yes: bool = False) -> None:
        self.offer(label, Intent.ANSWER, on_yes=on_yes, step=step, picks=[key])

    def choose(
        self,
        step: str,
        question: str,
        options: Sequence[Option[R]],
        *,
        named: Callable[[Heard], Sequence[Option[R]]] | None = None,
        likely: Sequence[Option[R]] = (),
    ) -> R:
        """Each thing heard narrows the options, or corrects them if it cannot. One left is the answer.

        `named` says which options a message means. Without it, the message has to hold a label.
        """
        candidates: Sequence[Option[R]] = ()
        for heard in self.task.heard:
            pressed = [o for o in options if heard.step == step and o.key in heard.picks]
            if meant := pressed or (named(heard) if named else _said(options, heard)):
                candidates = [option for option in candidates if option in meant] or meant
        candidates = candidates or options
        candidates = [option for option in candidates if option in likely] or candidates
        if len(candidates) != 1:
            self.ask(step, question, candidates)
        self.task.values[step] = candidates[0].label
        return candidates[0].value

    def ask(
        self, step: str, question: str, options: Sequence[Option[Any]] = (), form: Any = None
    ) -> NoReturn:
        raise Ask(step, question, options, form)


def _said(options: Sequence[Option[R]], heard: Heard) -> list[Option[R]]:
    said = set(terms(heard.text))
    return [option for option in options if set() < set(terms(option.label)) <= said]
