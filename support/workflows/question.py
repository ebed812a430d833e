"""Questions, answered only from the help articles, the catalogue and the live policy."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.commands import Intent
from support.agent.turn import Turn
from support.tools.reads import get_product_detail, get_return_policy, search_help
from support.workflows.catalogue import CATALOGUE_TOOLS, named_products
from support.workflows.declaration import Workflow
from support.workflows.matching import hits


@Workflow(
    name="question",
    topic="question",
    label=gettext_lazy("Ask a question"),
    about="a question about the shop or a product, not about their own order",
    tools=[search_help, *CATALOGUE_TOOLS],
)
def question(turn: Turn) -> None:
    heard = turn.task.heard[-1]
    if heard.pressed:
        turn.ask("question", _("What would you like to know?"))
    shown = [turn.read(get_product_detail, product=p) for p in turn.state.products[:1]]
    for product in named_products(turn, heard) or shown:
        if facts := [
            f"{k.capitalize()}: {v}." for k, v in product.specs.items() if hits(k, heard.text)
        ]:
            source = _("From the specifications of %(product)s.") % {"product": product.title}
            turn.say(f"{' '.join(facts)}\n{source}")
            return
    if passages := turn.read(search_help, query=heard.text):
        source = _("From our help article “%(title)s”.") % {"title": passages[0].title}
        turn.say(f"{passages[0].text}\n{source}")
        return
    turn.miss = "no answer found"
    turn.say(_("I don't know the answer to that. Would you like me to bring in a person?"))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)


@Workflow(
    name="return_policy",
    topic="question",
    label=gettext_lazy("What is your return policy?"),
    about="the rules for returns and refunds in general",
    tools=[get_return_policy],
)
def return_policy(turn: Turn) -> None:
    answer = _(
        "You can return or exchange an item within %(days)s days of delivery, unless it is marked "
        "final sale. We refund it once it reaches us. If something arrived damaged, defective or "
        "wrong, or was missing, tell me which item and we'll put it right."
    )
    turn.say(answer % {"days": turn.read(get_return_policy).window_days})
