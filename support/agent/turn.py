"""What a workflow is handed: its values, and the ways to read, say, ask and propose.

Nothing here is stored, said or done until `support.agent.commit` commits the turn under its lease.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NoReturn, TypeVar

from audit.trail.events import AGENT
from orders.errors import Refusal
from support.agent.outcomes import Kind, Outcome
from support.agent.requests import Intent, Request, Values
from support.agent.state import Refused, State, Task
from support.conversations.handoff import Handoff
from support.conversations.lease import Lease
from support.conversations.replies import AddressDraft, Card, Reply
from support.models import Action, Conversation, Policy
from support.tools import gate
from support.tools.declaration import ReadTool, WriteTool

R = TypeVar("R")
T = TypeVar("T", covariant=True)

MUST_ASK = ""  # as a choice: the customer has to pick, even if only one option fits


@dataclass(frozen=True)
class Option(Generic[T]):
    key: str
    label: str
    value: T


@dataclass
class Question(Exception):
    """Ends a workflow's run for want of a value. It starts again from the top once there is one."""

    step: str
    text: str
    options: Sequence[Option[Any]] = ()
    form: Any = None
    draft: AddressDraft | None = None
    # Set if it need not be asked where what was said, or the only fitting option, answers it.
    fits: Callable[[Any], bool] | None = None
    if_no_options: Refusal | None = None
    if_unanswered: Refusal | None = None  # no answer could help, so nobody is asked for one

    def likely(self, among: Sequence[Option[R]]) -> Sequence[Option[R]]:
        return [each for each in among if not self.fits or self.fits(each.value)] or among


@dataclass
class Turn:
    lease: Lease
    policy: Policy
    state: State
    card: Action | None  # the proposal that is waiting for the customer
    said: Sequence[str] = ()  # the new messages
    outcomes: list[Outcome] = field(default_factory=list)
    values: Values = field(default_factory=Values)  # of the task that is running
    tools: Collection[str] = ()  # those that it may call
    _results: dict[str, Any] = field(default_factory=dict)

    @property
    def conversation(self) -> Conversation:
        return self.lease.conversation

    @property
    def outcome(self) -> Outcome:
        """The one that is being worked out."""
        return self.outcomes[-1]

    @property
    def task(self) -> Task:
        assert self.outcome.task is not None
        return self.outcome.task

    @property
    def handoff(self) -> Handoff | None:
        return next((each.handoff for each in self.outcomes if each.handoff), None)

    @property
    def caller(self) -> gate.Caller:
        return gate.Caller(
            self.conversation,
            AGENT,
            self.policy,
            self.tools,
            accepts_partial=self.state.accepts_partial,
            lease=self.lease,
        )

    def begin(self, kind: Kind, task: Task | None = None, **more: Any) -> Outcome:
        """Start the next outcome. What is said or offered from now on belongs to it."""
        self.outcomes.append(Outcome(kind, task, **more))
        return self.outcome

    def copy(self) -> "Turn":
        """A turn to try requests on. It shares only what has been read."""
        return replace(self, state=self.state.model_copy(deep=True), outcomes=[*self.outcomes])

    def read(self, tool: ReadTool[Any, R], **arguments: Any) -> R:
        return self._once(tool.name, arguments, lambda: gate.read(self.caller, tool, arguments))

    def check(self, tool: WriteTool[Any], **arguments: Any) -> gate.Plan:
        """Ask the gate about a write, without proposing it."""
        key = [arguments, self.conversation.degraded]
        try:
            return self._once(tool.name, key, lambda: gate.prepare(self.caller, tool, arguments))
        except Refusal as refusal:
            self.state.refused = Refused(tool=tool.name, arguments=arguments, code=refusal.code)
            raise

    def propose(self, tool: WriteTool[Any], **arguments: Any) -> None:
        self.outcome.plan = replace(self.check(tool, **arguments), needs_card=self.task.needs_card)

    def degrade(self, rule: str) -> None:
        """Lower the agent's authority, starting with this turn's own proposal."""
        self.conversation.degraded = self.conversation.degraded or rule
        self.outcome.degraded_by = rule

    def say(self, lead: str = "", cards: Sequence[Card] = ()) -> None:
        self.outcome.replies.append(Reply(lead=lead, cards=list(cards)))

    def do(self, effect: Callable[[Conversation], object]) -> None:
        """Do something when the turn commits. Only code's own words can then report it."""
        self.outcome.effects.append(effect)
        self.outcome.exact = True

    def offer(
        self, label: str, intent: str, *, on_yes: bool = False, instead: bool = False, **values: Any
    ) -> None:
        """Put a button under the reply."""
        request = Request(intent=intent, said=label, values=Values(**values), instead=instead)
        self.outcome.buttons[label] = request
        if on_yes:
            self.outcome.offered = label

    def offer_pick(self, label: str, step: str, key: str, *, on_yes: bool = False) -> None:
        self.offer(label, Intent.ANSWER, on_yes=on_yes, choices={step: key})

    def picked(self, step: str) -> str | None:
        return self.values.choices.get(step)

    def choose(
        self,
        step: str,
        question: str,
        options: Sequence[Option[R]],
        *,
        given: str | None = None,
        fits: Callable[[R], bool] = lambda _value: True,
    ) -> R:
        """Return the option that was picked or `given`, or else ask. `fits` says which to offer."""
        key = self.values.choices.get(step, given)
        for option in options:
            if option.key == key:
                self.task.summary[step] = option.label
                return option.value
        ask = Question(step, question, options, fits=fits)
        # A value that is none of the options must not give way to the only one that fits.
        raise ask if key is None else replace(ask, options=ask.likely(options), fits=None)

    def settle(self, question: Question, candidates: Sequence[Option[Any]]) -> None:
        """Take the only likely candidate as the answer, or else ask about those that are left."""
        likely = question.likely(candidates)
        if not likely and question.if_no_options:
            raise question.if_no_options
        if len(likely) != 1 and question.if_unanswered:
            self.state.refused = None  # an exception is not for an earlier write
            raise question.if_unanswered
        if len(likely) != 1:
            raise replace(question, options=likely, fits=None)
        self.values.choices[question.step] = likely[0].key

    def ask(
        self, step: str, question: str, options: Sequence[Option[Any]] = (), form: Any = None
    ) -> NoReturn:
        raise Question(step, question, options, form)

    def _once(self, tool: str, arguments: object, call: Callable[[], R]) -> R:
        key = f"{tool}{arguments}"
        if key not in self._results or tool not in self.tools:
            try:
                self._results[key] = call()
            except Refusal as refusal:
                if not refusal.retryable:
                    raise
                self._results[key] = refusal  # the gate has tried again already
        result: R = self._results[key]
        if isinstance(result, Refusal):
            raise result
        return result
