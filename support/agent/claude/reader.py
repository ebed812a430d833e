"""Claude as a reader: one call turns the new messages into commands, and answers any question."""

import re
from collections.abc import Sequence

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from orders.order_numbers import runs_of
from orders.records import Order
from support.agent.claude.client import Unavailable, as_data, prompt, tool_param
from support.agent.commands import Command, Intent
from support.agent.turn import Turn
from support.knowledge.passages import Passage
from support.models import Message
from support.workflows import WORKFLOWS

HISTORY = 6
ORDERS = 6
ORDER_NUMBER = re.compile(r"#?[\w-]{1,40}")
ODD_NUMBER = re.compile(r"\S{1,60}|(?=.*\d)\S{1,20}(?: \S{1,20}){1,4}")
MEANINGS = {
    Intent.ANSWER: "gives or corrects a value for the current task",
    Intent.NEVER_MIND: "drops the current task",
    Intent.GREETING: "hello",
    Intent.THANKS: "thanks or goodbye",
    Intent.SMALL_TALK: "chat",
    Intent.ARE_YOU_HUMAN: "asks what you are, which is not a request for a person",
    Intent.ANNOYED: "mild annoyance and no request",
    Intent.NO_CODE: "cannot get the e-mailed code",
    Intent.HUMAN: "wants a person",
    Intent.EXCEPTION: "wants an exception to a rule that refused them",
    Intent.COMPLAINT: "a strong complaint or a legal threat",
    Intent.ACCOUNT_SECURITY: "a hijacked account",
    Intent.FRAUD: "suspected fraud",
    Intent.DISPUTE: "a chargeback or a disputed refund",
    Intent.SAFETY: "injury or self-harm",
    Intent.OTHER: "nothing to do with the shop",
}


class Reported(Command):
    source: int | None = Field(None, description="The number of the passage that `answer` rests on")


class Report(BaseModel):
    commands: list[Reported] = Field(min_length=1, max_length=8)


def read(
    turn: Turn, messages: Sequence[Message], orders: Sequence[Order], passages: Sequence[Passage]
) -> list[Command]:
    meanings = _meanings()
    intents = "\n".join(f"- {name}: {meaning}" for name, meaning in meanings.items())
    system = prompt("reader").format(intents=intents, **vars(turn.policy))
    brief = _brief(turn, messages, orders, passages)
    response = turn.ask_claude(
        model=settings.FAST_MODEL,
        system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        tools=[tool_param("report", "Report what the customer wants.", Report)],
        messages=[{"role": "user", "content": brief}],
    )
    calls = [
        block for block in response.content if block.type == "tool_use" and block.name == "report"
    ]
    try:
        reported = [each for call in calls for each in Report.model_validate(call.input).commands]
    except ValidationError as error:
        raise Unavailable("its report does not fit the schema") from error
    if not reported or any(command.intent not in meanings for command in reported):
        raise Unavailable("it reported no known intent")
    if any(command.order and not _is_reference(command.order, brief) for command in reported):
        raise Unavailable("it reported prose as an order number")  # which a refusal would repeat
    return [
        Command(
            **command.model_dump(exclude={"source", "answer"}),
            answer=_checked(turn, command, passages),
        )
        for command in reported
    ]


def _is_reference(order: str, brief: str) -> bool:
    """One with spaces or other marks has to come from the customer's words or their orders."""
    given = "".join(runs_of(order)) in "".join(runs_of(brief))
    return bool(ORDER_NUMBER.fullmatch(order) or (given and ODD_NUMBER.fullmatch(order)))


def _checked(turn: Turn, command: Reported, passages: Sequence[Passage]) -> str:
    """Without an answer that stands up, the workflow quotes a passage instead."""
    if not command.answer or command.source not in range(1, len(passages) + 1):
        return ""
    passage = passages[(command.source or 0) - 1]
    if not turn.may_say(command.answer, [passage.title, passage.text]):
        return ""
    return f"{command.answer}\n" + _("Source: %(title)s") % {"title": passage.title}


def _meanings() -> dict[str, str]:
    meanings = {name: workflow.about for name, workflow in WORKFLOWS.items()}
    for workflow in WORKFLOWS.values():
        meanings |= workflow.hints
    return meanings | {str(intent): meaning for intent, meaning in MEANINGS.items()}


def _brief(
    turn: Turn, messages: Sequence[Message], orders: Sequence[Order], passages: Sequence[Passage]
) -> str:
    """History is cut short, but the task's facts are sent whole, however long ago they were said."""
    public = {} if turn.conversation.context.verified else {"private": False}
    before = turn.conversation.messages.filter(seq__lt=messages[0].seq, **public)
    earlier = list(before.order_by("-seq").values_list("author", "text")[:HISTORY])
    task = turn.state.task if not turn.conversation.context.lapsed else None
    brief = {
        "orders": [
            f"{o.number}, {o.status}, {o.placed_at:%F}: {'; '.join(i.label for i in o.lines[:10])}"
            for o in orders[:ORDERS]
        ],
        "passages": {n: f"{p.title}: {p.text[:800]}" for n, p in enumerate(passages, 1)},
        "earlier": [{author: text[:400]} for author, text in reversed(earlier)],
        "current_task": task and task.model_dump(include={"workflow", "step", "values"}),
        "answer_in": turn.language,
        "new_messages": [message.text for message in messages],
    }
    return as_data({key: value for key, value in brief.items() if value})
