from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.claude import Unavailable
from support.agent.claude.loop import look_around
from support.agent.turn import Switch, Turn
from support.tools.reads import get_account, get_cart, get_product_detail, list_orders
from support.tools.remote import available_tools
from support.workflows.declaration import Workflow
from support.workflows.steps import ORDER_TOOLS


@Workflow(
    name="account_question",
    topic="question",
    label=gettext_lazy("Ask about my orders"),
    about="a question about their own orders or account that no other intent covers",
    tools=[*ORDER_TOOLS, get_account, get_cart, get_product_detail],
)
def account_question(turn: Turn) -> None:
    turn.read(list_orders)  # a guest is asked for proof before any model call is spent
    turn.tools = [*turn.tools, *available_tools()]
    request = {"question": [heard.said for heard in turn.task.heard]}
    try:
        answer = look_around(turn, "account_question", request).text
    except Unavailable as error:
        turn.fall_back(error)
        answer = ""
    if not answer:
        raise Switch("order_status")
    # So that no wording of the model's can leave them believing that something was done.
    turn.say(f"{answer}\n" + _("I've only looked this up, and changed nothing."))
