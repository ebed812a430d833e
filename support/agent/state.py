"""The task state: what the customer is in the middle of. It is stored between turns."""

from uuid import UUID

from pydantic import BaseModel

from support.agent.commands import Command
from support.models import Conversation, Status, TaskState

REMEMBERED = 12


class Heard(Command):
    """A command, with what it was said in answer to."""

    said: str = ""  # the message itself, where `text` may be a model's rewording
    step: str | None = None
    picks: list[str] = []  # the keys of the options that a button chose
    focus: str | None = None  # the order that "it" meant when this was said
    pressed: bool = False
    turn_seq: int = 0  # the last message of the turn in which a model read it
    checked: bool = False  # its order has been checked against their words and their real orders
    earlier: str | None = None  # `State.mentioned` when this was said


class Task(BaseModel):
    """Values are worked out afresh from `heard` on every turn, so a later word corrects an earlier."""

    workflow: str
    heard: list[Heard]
    step: str | None = None
    asked: str = ""  # the last question, to notice when it has to be asked again
    values: dict[str, str] = {}  # what has been worked out so far, for staff to read
    order: str = ""  # its number, once that is settled
    action: UUID | None = None
    last_card: UUID | None = None  # the one that a handoff ended
    set_aside: bool = False  # ask before taking it up again
    stirred: bool = True  # something was heard since it last ran
    planned_by_others: list[str] = []  # while it waited: see support.agent.repeats

    def hear(self, heard: Heard) -> None:
        first, *rest = [*self.heard, heard]
        self.heard = [first, *rest[-REMEMBERED:]]
        self.stirred, self.set_aside = True, False


class Refused(BaseModel):
    """The last write that a rule refused, in case the customer asks for an exception."""

    tool: str
    arguments: dict[str, object]
    code: str


class State(BaseModel):
    tasks: list[Task] = []  # the first is under way, and the rest wait their turn
    finished: Task | None = None  # the last that changed nothing: "no, the other one" reopens it
    buttons: dict[str, Heard] = {}
    listed: list[str] = []  # the buttons that "the second one" counts
    offered: str | None = None  # the button that a plain yes presses
    focus: str | None = None
    mentioned: str | None = None  # a reference typed since then, which led to no order
    item: str = ""  # the SKU by which they asked after that order
    products: list[str] = []  # the ones last shown
    last: str = ""  # the workflow that ran last
    traced: list[str] = []  # the orders that staff have been asked to find
    refused: Refused | None = None
    corrections: int = 0  # in a row
    planned: tuple[str, str] = ("", "")  # the last request that led to a write, and that write
    replans: int = 0
    accepts_partial: bool = False
    misses: list[str] = []  # tries in a row that got nowhere

    @property
    def task(self) -> Task | None:
        return self.tasks[0] if self.tasks else None

    @classmethod
    def load(cls, conversation: Conversation) -> "State":
        return cls.model_validate(TaskState.objects.get(pk=conversation.id).data)

    def save(self, conversation: Conversation) -> None:
        data = self.model_dump(mode="json", exclude_defaults=True)
        TaskState.objects.filter(pk=conversation.id).update(data=data)

    def after_handoff(self, conversation: Conversation) -> "State":
        """Counters start again. Staff may have dealt with a task, so the agent asks before going on."""
        decided = set(conversation.actions.exclude(status=Status.VOID).values_list("id", flat=True))
        aside = {"set_aside": True, "action": None, "asked": ""}
        waiting = [
            task.model_copy(update=aside | {"last_card": task.action or task.last_card})
            for task in self.tasks
            if task.action not in decided
        ]
        return State(
            tasks=waiting, focus=self.focus, mentioned=self.mentioned, products=self.products
        )
