"""Claude's bounded loop: it looks things up, calls workflows, and words the reply.

Each round tries its calls on a copy of the turn, so nothing is kept if Claude fails midway.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import ValidationError

from audit.trail.events import AGENT
from orders.errors import Refusal, list_problems
from support.agent import proof
from support.agent.claude import outages, tools
from support.agent.claude.arithmetic import calculate
from support.agent.claude.calls import Calls
from support.agent.claude.checks import Sources, find_fault, numbers_in, require_sourced
from support.agent.claude.client import Unavailable, as_data, prompt
from support.agent.claude.look_ups import LookUps
from support.agent.claude.records import Data
from support.agent.claude.screen import draw_screen
from support.agent.claude.task_calls import (
    Call,
    apply_call,
    describe_outcome,
    doubt_orders,
    read_call,
)
from support.agent.commit import Reading
from support.agent.dialogue import drop_task, hand_over
from support.agent.embedded.resolution import resolver
from support.agent.outcomes import Kind, Outcome
from support.agent.refusals import offer_person
from support.agent.reply import shown_outcomes, use_words
from support.agent.requests import Values
from support.agent.seats import NoSeat
from support.agent.state import Task
from support.agent.tasks import run_tasks
from support.agent.turn import Turn
from support.conversations.changes import note
from support.conversations.handoff import Handoff, Trigger
from support.models import Outage
from support.tools import gate
from support.tools.reads import get_product_detail
from support.workflows import WORKFLOWS, topic_of
from support.workflows.catalogue import SHOWN, show_products
from support.workflows.question import note_unanswered

if TYPE_CHECKING:
    from anthropic.types import Message, ToolUseBlock

MAX_TOOLS_AT_ONCE = 16
MAX_TOKENS = 120_000  # of new input and output, in one turn
CACHED = {"type": "ephemeral"}
KINDS = {"question": Kind.QUESTION, "small_talk": Kind.CHAT, "thanks": Kind.THANKS}

Step = Call | tools.Drop | tools.Escalation


def answer(turn: Turn, calls: Calls, reading: Reading) -> Turn:
    """Return the turn with its outcomes. Raises `Unavailable` if the embedded reader must do it."""
    if not calls.seated:
        raise NoSeat
    run = Run.start(turn, calls)
    try:
        answered = run.loop()
    except Refusal:  # a fault in what it looked up. Staff still see how far it had got.
        run.record(reading)
        raise
    outages.note_success(Outage.ANSWERS)
    run.record(reading)
    return answered


@dataclass
class Run:
    turn: Turn  # as it was before any call
    said: str  # the words that it reads
    calls: Calls
    look_ups: LookUps
    sources: Sources
    messages: list[Any]  # only ever appended to, because thinking is bound to what came before
    steps: dict[str, Step] = field(default_factory=dict)  # by the id of the tool call
    tasks: dict[str, Task] = field(default_factory=dict)  # what each call is for, likewise
    tried: Turn | None = None  # the turn with the steps applied
    draft: tools.Draft | None = None
    rewrites: int = 0

    @classmethod
    def start(cls, turn: Turn, calls: Calls) -> "Run":
        turn = turn.copy()
        said = "\n".join(turn.said or [task.said for task in turn.state.tasks if task.read_blind])
        if not turn.said:  # it reads these requests again, now that it can see the records
            turn.state.tasks = [task for task in turn.state.tasks if not task.read_blind]
        look_ups = LookUps(turn, tools.readable_tools(turn.policy))
        records, now = draw_screen(turn)
        content = [
            {"type": "text", "text": as_data(records), "cache_control": CACHED},
            {"type": "text", "text": as_data(now)},
        ]
        opening = {"role": "user", "content": content}
        return cls(turn, said, calls, look_ups, Sources(records | now), [opening])

    def loop(self) -> Turn:
        tokens = 0
        while tokens < MAX_TOKENS and not self.calls.are_spent:
            response = self.calls.make(
                model=settings.MODEL,
                system=[{"type": "text", "text": prompt("agent"), "cache_control": CACHED}],
                tools=tools.tool_list(self.look_ups.names),
                messages=self.messages,
                output_config={"effort": "low"},
                # Most turns are one call, and would pay for a cache that nothing reads.
                **({"cache_control": CACHED} if self.messages[1:] else {}),
            )
            if finished := self._take(response):
                return finished
            usage = response.usage
            tokens += usage.input_tokens + usage.output_tokens
            tokens += usage.cache_creation_input_tokens or 0
        if self.tried and self._has_templates(self.tried):
            return self.tried
        detail = "The agent ran out of calls, tokens or time."
        self.turn.begin(Kind.CHAT, handoff=Handoff(Trigger.NO_PROGRESS, "loop_limit", detail))
        return self.turn

    def record(self, reading: Reading) -> None:
        """Note what Claude took the customer to want, for the trail."""
        reading.reader, reading.requests = "claude", self._requests()
        reading.topic = topic_of([each["intent"] for each in reading.requests], None)
        if self.draft and reading.topic == "other":
            reading.topic = self.draft.topic

    def _requests(self) -> list[Data]:
        listed: list[Data] = []
        for step in self.steps.values():
            if isinstance(step, Call):
                values = step.values.model_dump(mode="json", exclude_defaults=True)
                listed.append({"intent": step.workflow.name, **values})
            else:
                listed.append({"intent": getattr(step, "reason", "never_mind")})
        return listed or [{"intent": self.draft.kind if self.draft else "other"}]

    def _take(self, response: "Message") -> Turn | None:
        """Act on one response. Return the turn if that ends it, or else tell Claude what happened."""
        uses = [block for block in response.content if block.type == "tool_use"]
        if len(uses) > MAX_TOOLS_AT_ONCE:
            raise Unavailable("it called too many tools at once")
        self.draft = None if uses else _as_draft(response)
        results = {use.id: self._use(use) for use in uses}
        called = [use.id for use in uses if use.id in self.steps]
        if called or self.tried is None:
            self.tried = self._try_steps()
        tried = self.tried
        if tried.handoff or any(map(_goes_to_staff, shown_outcomes(tried))):
            return tried
        news = "Not sent. Look at the results first."
        if not any(results.values()) and all(self._went_as_expected(each) for each in called):
            finished = self._speak(self.draft, called) if self.draft else tried
            if isinstance(finished, Turn):
                return finished
            news = finished
        told = [
            {"type": "tool_result", "tool_use_id": use.id}
            | (results[use.id] or {"content": self._describe(use.id, news)})
            for use in uses
        ]
        self.messages += [
            {"role": "assistant", "content": [block.to_dict() for block in response.content]},
            {"role": "user", "content": told or news},
        ]
        return None

    def _use(self, use: "ToolUseBlock") -> Data | None:
        """Take one tool call. Return its result if it has one that Claude must see."""
        try:
            if workflow := tools.offered_workflows().get(use.name):
                require_sourced(use.input, self.sources)
                call = read_call(self.turn, workflow, use.input)
                self.steps[use.id] = replace(call, round=len(self.messages))
            elif use.name not in tools.OWN:
                return self._found(use, self.look_ups.run(use.name, use.input))
            else:
                return self._use_own(use, tools.OWN[use.name][1].model_validate(use.input))
        except ValidationError as error:
            return _error("; ".join(list_problems(error)[:5]))
        except ValueError as error:
            return _error(str(error))
        except Refusal as refusal:
            if refusal.code == gate.PARTIAL or refusal.code in gate.NEEDS_PROOF:
                # A workflow meets the same refusal, and asks the customer what it needs to.
                order = str(use.input.get("order") or "").strip()[:200] or None
                self.steps[use.id] = Call(WORKFLOWS["order_status"], Values(order=order))
            elif refusal.is_fault:
                raise
            else:
                # It may repeat what Claude passed, which must not become a source for its words.
                tool = use.name if workflow or use.name in self.look_ups.names else "unknown"
                self.sources.results.append({"tool": tool, "refused": refusal.code})
                return _error(f"{refusal.code}: {refusal.message}")
        return None

    def _use_own(self, use: "ToolUseBlock", arguments: object) -> Data | None:
        match arguments:
            case tools.Draft():
                self.draft = arguments
            case tools.Calculation(expression=expression):
                result = calculate(expression, numbers_in(self.sources.everything))
                return self._found(use, result)
            case tools.Drop(task=number) if number not in self._task_ids():
                raise ValueError(f"There is no task {number}.")
            case tools.Drop() | tools.Escalation():
                self.steps[use.id] = arguments
        return None

    def _task_ids(self) -> set[int]:
        return {task.id for task in (*self.turn.state.tasks, *self.tasks.values())}

    def _found(self, use: "ToolUseBlock", result: Data) -> Data:
        self.sources.results.append({"tool": use.name} | result)
        return {"content": as_data(result)}

    def _try_steps(self) -> Turn:
        """Apply every step so far to a copy of the turn, and run the tasks."""
        turn = self.turn.copy()
        state, rounds = turn.state, defaultdict[int, list[int]](list)
        calls = {use_id: step for use_id, step in self.steps.items() if isinstance(step, Call)}
        if (
            state.task
            and state.task.step in proof.STEPS
            and proof.claimed_address(turn, state.task)
        ):
            state.task.mark_changed()
        for use_id, step in self.steps.items():
            if isinstance(step, Call):
                self.tasks[use_id] = apply_call(turn, step, rounds[step.round])
                rounds[step.round].append(self.tasks[use_id].id)
            elif isinstance(step, tools.Drop):
                task = next((each for each in state.tasks if each.id == step.task), None)
                goes_on = any(self.tasks.get(each) is not task for each in calls)
                drop_task(turn, task, quietly=goes_on)
            else:
                hand_over(turn, step.reason, step.detail or self.said)
        doubt_orders(turn, self.said, [*calls.values()], self.look_ups.orders)
        for task in state.tasks:
            task.needs_card |= task.changed_this_turn and self.look_ups.read_strangers
        run_tasks(turn, resolver, ask_again=False)
        return turn

    def _outcome(self, use_id: str) -> Outcome | None:
        task, outcomes = self.tasks.get(use_id), self.tried.outcomes if self.tried else []
        return next((each for each in reversed(outcomes) if task and each.task is task), None)

    def _went_as_expected(self, use_id: str) -> bool:
        step, outcome = self.steps[use_id], self._outcome(use_id)
        code_says_it = bool(outcome and outcome.exact and not self.draft)
        return not isinstance(step, Call) or step.is_met_by(outcome) or code_says_it

    def _describe(self, use_id: str, otherwise: str) -> str:
        if use_id in self.tasks:
            waiting = Outcome(Kind.CARD, self.tasks[use_id], queued=True)
            return as_data(describe_outcome(self._outcome(use_id) or waiting))
        return "Done." if use_id in self.steps else otherwise

    def _speak(self, draft: tools.Draft, just_called: list[str]) -> Turn | str:
        """Return the turn with the draft in it if that passes, or else what is wrong with it."""
        assert self.tried is not None
        turn = self.tried.copy()
        own = self._add_own_outcome(turn, draft)
        seen = [self._outcome(each) for each in self.tasks if each not in just_called]
        for outcome in (each for each in turn.outcomes if each.task and each not in seen):
            # Claude has not seen these words, so its own cannot stand in for them.
            bare_facts = outcome.kind is Kind.FACTS and not any(r.cards for r in outcome.replies)
            outcome.exact |= bare_facts or outcome.kind is Kind.QUESTION
        self.sources.outcomes = [
            describe_outcome(each) for each in turn.outcomes if each.replies or each.plan
        ]
        try:
            fault = find_fault(self.calls, draft.text, self.sources)
        except Unavailable:
            if not self._has_templates(turn):
                raise
            return turn
        if fault is None:
            self._use_draft(turn, draft, own)
            return turn
        facts = {"rule": fault.rule, "personal": {"text": draft.text, "why": fault.detail}}
        note("text.withheld", turn.conversation, AGENT, **facts)
        self.rewrites += 1
        if self.rewrites == 1:
            return f"Not sent: {fault.detail} Write it again."
        if not self._has_templates(turn):
            raise Unavailable("its words failed the checks twice")
        return turn

    def _add_own_outcome(self, turn: Turn, draft: tools.Draft) -> Outcome:
        outcome = turn.begin(Kind.CHAT)
        turn.tools = [get_product_detail.name]
        if products := self.look_ups.products(turn, list(dict.fromkeys(draft.products))[:SHOWN]):
            outcome.kind, turn.state.products = Kind.FACTS, [each.id for each in products]
            show_products(turn, _("Here's what I found."), products)
        return outcome

    def _use_draft(self, turn: Turn, draft: tools.Draft, own: Outcome) -> None:
        if not any(each.task for each in turn.outcomes):
            own.kind = KINDS.get(draft.kind, Kind.FACTS)
        for outcome in turn.outcomes:
            if outcome.shows_card:
                outcome.miss = None  # it showed the card again on purpose
        use_words(turn, draft.text)
        if draft.kind == "cannot_help" and draft.topic == "question":
            note_unanswered(turn, "\n".join(turn.said), on_yes=True)
        elif draft.kind == "cannot_help":
            own.miss = "it could not help"
            offer_person(turn, on_yes=True)

    def _has_templates(self, turn: Turn) -> bool:
        return any(each.replies or each.plan for each in turn.outcomes[len(self.turn.outcomes) :])


def _as_draft(response: "Message") -> tools.Draft:
    """Take prose with no tool call as the reply."""
    if text := "".join(block.text for block in response.content if block.type == "text").strip():
        return tools.Draft(text=text)
    raise Unavailable("it wrote nothing")


def _goes_to_staff(outcome: Outcome) -> bool:
    return bool(outcome.plan and outcome.plan.hold and outcome.plan.hold.at_once)


def _error(message: str) -> Data:
    return {"is_error": True, "content": message}
