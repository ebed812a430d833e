"""The task state: what the customer is in the middle of. It is stored between turns."""

from uuid import UUID

from pydantic import BaseModel, Field

from support.agent.requests import Intent, Request, Values
from support.agent.utterances import Utterance
from support.models import Conversation, Status, TaskState

REMEMBERED = 12  # utterances, besides the first


class Task(BaseModel):
    id: int
    workflow: str
    said: str  # the words that began it
    values: Values = Values()  # as Claude or a button gave them
    utterances: list[Utterance] = []  # if there are any, the embedded reader resolves them instead
    step: str | None = None  # the value that was last asked for, or "confirm"
    asked: str = ""  # the last question, to notice when it has to be asked again
    summary: dict[str, str] = {}  # what is settled so far, in words, by step
    order: str = ""  # its number, once that is settled
    email: str = ""  # the address that a guest gave, for their code
    action: UUID | None = None
    last_card: UUID | None = None  # the one that a handoff ended
    set_aside: bool = False  # ask before taking it up again
    passed_over: int = 0  # how often a guest asked something else, and gave no e-mail address
    needs_card: bool = False  # at any level, because Claude had read what a stranger wrote
    read_blind: bool = False  # Claude read it before it could see the customer's records
    wants_new_code: bool = Field(False, exclude=True)
    started_this_turn: bool = Field(False, exclude=True)
    changed_this_turn: bool = Field(False, exclude=True)

    def mark_changed(self) -> None:
        self.changed_this_turn, self.set_aside = True, False

    def has_picked(self, step: str) -> bool:
        said = any(each.step == step and each.picks for each in self.utterances)
        return said or step in self.values.choices

    def hear(self, utterance: Utterance) -> None:
        first, *rest = [*self.utterances, utterance]
        self.utterances = [first, *rest[-REMEMBERED:]]
        self.mark_changed()

    def take(self, values: Values) -> None:
        """Add what a button or a form gave."""
        if not self.utterances:
            self.values.choices = self.values.choices | values.choices
            self.values.address = values.address or self.values.address
        else:
            pressed = Utterance(
                intent=Intent.ANSWER, step=self.step, pressed=True, address=values.address
            )
            picks = [{"step": step, "picks": [key]} for step, key in values.choices.items()]
            for pick in picks or [{}]:
                self.hear(pressed.model_copy(update=pick))
        self.mark_changed()


class Refused(BaseModel):
    """The last write that a rule refused, in case the customer asks for an exception."""

    tool: str
    arguments: dict[str, object]
    code: str


class State(BaseModel):
    tasks: list[Task] = []  # the first is under way, and the rest wait their turn
    tasks_started: int = 0
    finished: Task | None = None  # the last that changed nothing: "no, the other one" reopens it
    buttons: dict[str, Request] = {}
    listed: list[str] = []  # the buttons that "the second one" counts
    offered: str | None = None  # the button that a plain yes presses
    focus: str | None = None  # the order that was last talked about
    mentioned: str | None = None  # a reference typed since then, which led to no order
    item: str = ""  # the SKU by which they asked after that order
    products: list[str] = []  # the ones last shown
    last: str = ""  # the workflow that ran last
    last_reply: str = ""  # a hash of it, to notice a repeat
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

    def new_task(self, workflow: str, said: str, values: Values | None = None) -> Task:
        """Make a task with an id of its own. The caller puts it in the queue."""
        self.tasks_started += 1
        given = values.model_copy(deep=True) if values else Values()
        task = Task(id=self.tasks_started, workflow=workflow, said=said, values=given)
        task.started_this_turn = task.changed_this_turn = True
        return task

    @classmethod
    def load(cls, conversation: Conversation) -> "State":
        return cls.model_validate(TaskState.objects.get(pk=conversation.id).data)

    def save(self, conversation: Conversation) -> None:
        data = self.model_dump(mode="json", exclude_defaults=True)
        TaskState.objects.filter(pk=conversation.id).update(data=data)

    def after_handoff(self, conversation: Conversation) -> "State":
        """Reset the counters, and set each task aside, because staff may have dealt with it."""
        decided = set(conversation.actions.exclude(status=Status.VOID).values_list("id", flat=True))
        aside = {"set_aside": True, "action": None, "asked": ""}
        waiting = [
            task.model_copy(update=aside | {"last_card": task.action or task.last_card})
            for task in self.tasks
            if task.action not in decided
        ]
        return State(
            tasks=waiting,
            tasks_started=self.tasks_started,
            focus=self.focus,
            mentioned=self.mentioned,
            products=self.products,
        )
