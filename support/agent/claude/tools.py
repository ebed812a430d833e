"""Claude's tools: the reads, one for each workflow, and four of its own. None of them writes."""

from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, create_model

from orders.port import get_store
from support.agent.claude.client import tool_param
from support.agent.requests import Values
from support.models import Policy
from support.tools import reads
from support.tools.declaration import TOOLS, ReadTool
from support.tools.remote import available_tools
from support.workflows import WORKFLOWS, Workflow

if TYPE_CHECKING:
    from anthropic.types import ToolParam

TASK = "task_"
# The rest of the built-in reads are on its screen.
LOOK_UPS: list[ReadTool[Any, Any]] = [
    reads.search_products,
    reads.get_product_detail,
    reads.search_help,
    reads.get_order,
    reads.list_order_numbers,
]
ON_SCREEN = [tool.name for tool in (reads.list_orders, reads.get_account, reads.get_cart)]

Topic = Literal[
    "order_status",
    "cancel",
    "return",
    "refund",
    "change_order",
    "address",
    "account",
    "cart",
    "checkout",
    "search",
    "question",
    "complaint",
    "other",
]


class TaskCall(BaseModel, extra="forbid"):
    task: int | None = Field(None, description="The open task that this replaces")
    expect: Literal["card", "facts", "question", "refusal"] | None = None


class Draft(BaseModel, str_strip_whitespace=True):
    text: str = Field(min_length=1)
    kind: Literal["answer", "question", "small_talk", "thanks", "cannot_help"] = Field(
        "answer",
        description="cannot_help: you have nothing else to offer, and end by offering the team",
    )
    topic: Topic = "other"
    products: list[str] = Field([], description="The ids of up to three products to show as cards")


class Escalation(BaseModel):
    reason: Literal[
        "human",
        "exception",
        "complaint",
        "safety",
        "account_security",
        "fraud",
        "dispute",
        "no_code",
    ] = Field("human", description="no_code: they cannot get the e-mailed code")
    detail: str = Field("", description="What they need, in a sentence for staff")


class Drop(BaseModel):
    task: int


class Calculation(BaseModel):
    expression: str = Field(max_length=1000, description="Such as 2 * 14.50 + 5.00")


OWN: dict[str, tuple[str, type[BaseModel]]] = {
    "reply": ("Your words to the customer.", Draft),
    "drop_task": ("End an open task, and its card, with nothing done.", Drop),
    "calculate": ("Work out a sum from figures that you have been shown.", Calculation),
    "escalate_to_human": ("Hand over to staff. Code tells the customer.", Escalation),
}


def readable_tools(policy: Policy) -> list[str]:
    names = [*(tool.name for tool in LOOK_UPS), *available_tools()]
    return [
        name for name in names if name not in policy.disabled_tools and get_store().supports(name)
    ]


def offered_workflows() -> dict[str, Workflow]:
    return {f"{TASK}{name}": each for name, each in sorted(WORKFLOWS.items()) if each.about}


def tool_list(readable: list[str]) -> list["ToolParam"]:
    """Return the same list for every turn of a shop, so that it stays cached."""
    return [
        *(_read_param(name) for name in readable),
        *(
            tool_param(name, f"{each.about}.", arguments_of(tuple(each.takes)))
            for name, each in offered_workflows().items()
        ),
        *(tool_param(name, about, arguments) for name, (about, arguments) in OWN.items()),
    ]


@cache
def arguments_of(takes: tuple[str, ...]) -> type[TaskCall]:
    fields: dict[str, Any] = {
        name: (Values.model_fields[name].annotation, Values.model_fields[name]) for name in takes
    }
    if "payment_method" in takes:
        about = "Its number in their payment_methods, only if they named one"
        fields["payment_method"] = (int | None, Field(None, ge=1, description=about))
    if "address" in takes:
        about = '"default", or the number of the order whose address they mean'
        fields["address_on_file"] = (str | None, Field(None, description=about))
    return create_model("Arguments", __base__=TaskCall, **fields)


def _read_param(name: str) -> "ToolParam":
    tool: Any = TOOLS[name]
    param = tool_param(name, f"{tool.use} {tool.avoid}", tool.arguments)
    schema: Any = param["input_schema"]
    page = {"result_page": {"type": "integer", "description": "Of a result that has pages"}}
    return {**param, "input_schema": {**schema, "properties": schema.get("properties", {}) | page}}
