"""The rules for returns and refunds come from the live policy, never from an article."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.models import Shop
from orders.money import write_money
from support.agent.turn import Turn
from support.knowledge.answers import CLEAR
from support.models import Mode
from support.tools.reads import get_return_policy, search_help
from support.workflows.cards import quoted
from support.workflows.declaration import Workflow

REFUND_LIMIT = "refund_limit"


@Workflow(
    name="return_policy",
    topic="question",
    label=gettext_lazy("What is your return policy?"),
    tools=[get_return_policy, search_help],
)
def return_policy(turn: Turn) -> None:
    answer = _(
        "You can return or exchange an item within %(days)s days of delivery, unless it is marked "
        "final sale. We refund it once it reaches us. If something arrived damaged, defective or "
        "wrong, or was missing, tell me which item and we'll put it right."
    )
    rule = answer % {"days": turn.read(get_return_policy).window_days}
    query, found = turn.values.query, []
    if query and search_help.name not in turn.policy.disabled_tools:
        # The articles have what the policy does not, such as who pays the postage.
        found = turn.read(search_help, query=query, best_only=True)
    if not (found and (found[0].score >= CLEAR or turn.state.last == "return_policy")):
        turn.say(rule)
    for passage in found:
        turn.say(quoted(passage))
    if turn.picked("about") == REFUND_LIMIT:
        turn.say(_refund_limit(turn))
    turn.offer(_("Return an item"), "return", on_yes=True)


def _refund_limit(turn: Turn) -> str:
    if turn.policy.mode != Mode.FULL:
        return _("A person on our team looks at every refund, which is at most what you paid.")
    limit = write_money(turn.policy.refund_per_order, Shop.load().currency)
    return _(
        "For such an item I can usually refund up to %(limit)s on an order myself. "
        "A person on our team looks at anything more."
    ) % {"limit": limit}
