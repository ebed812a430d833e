"""Questions, answered only from the help articles, the catalogue and the live policy."""

from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.errors import Refusal
from orders.models import Shop
from orders.money import write_money
from orders.records import Product
from orders.search.words import terms
from support.agent.commands import Intent
from support.agent.turn import Switch, Turn
from support.help import Passage, product_passages
from support.models import Conversation, Mode
from support.models.help import UnansweredQuestion
from support.policy_talk import asks_for_refund_limit, asks_for_window
from support.tools.reads import get_product_detail, get_return_policy, search_help, search_products
from support.workflows.catalogue import CATALOGUE_TOOLS, products_in_hand
from support.workflows.declaration import Workflow
from support.workflows.matching import hits

SOURCES = 4
# What is known of the product in hand is shorter than an article, and more to the point.
PRODUCT_FIRST = 1.3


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
    if asks_for_window(heard.text) or asks_for_refund_limit(heard.text):
        raise Switch("return_policy")
    if product := _product_if_any(turn, heard.text, heard.position):
        turn.task.values["product"] = product.title  # for "add it to my cart"
    if heard.answer:
        turn.say(heard.answer)
    elif passages := sources_for(turn, heard.text, heard.position):
        best = passages[0]
        turn.say(_quoted(best))
        if best.from_product and best.slug not in turn.state.products:
            turn.state.products = [best.slug]  # for "and how heavy is it?"
    else:
        say_unknown(turn, heard.text)


def _quoted(passage: Passage) -> str:
    source = (
        _("Source: %(title)s") if passage.from_product else _("From our help article “%(title)s”.")
    )
    return f"{passage.text}\n" + source % {"title": passage.title}


def sources_for(turn: Turn, text: str, position: int | None = None) -> list[Passage]:
    """From the help articles and from the product that is named or was last shown, best first."""
    passages = list(turn.read(search_help, query=text))
    product = _product_if_any(turn, text, position)
    passages += product_passages(product, text) if product else []
    return sorted(passages, key=lambda p: -p.score * (PRODUCT_FIRST if p.from_product else 1))[
        :SOURCES
    ]


def say_unknown(turn: Turn, text: str) -> None:
    turn.miss = "no answer found"
    turn.say(_("I don't know the answer to that. Would you like me to bring in a person?"))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
    turn.effects.append(partial(_log_unanswered, text))


def _log_unanswered(text: str, conversation: Conversation) -> None:
    UnansweredQuestion.objects.get_or_create(conversation=conversation, text=text)


def _product_if_any(turn: Turn, text: str, position: int | None) -> Product | None:
    try:
        return _product_meant(turn, text, position)
    except Refusal as refusal:
        if refusal.code not in ("PRODUCT_NOT_FOUND", "TOOL_DISABLED"):
            raise
        return None


def _product_meant(turn: Turn, text: str, position: int | None) -> Product | None:
    shown = turn.state.products
    if position and abs(position) <= len(shown):
        return turn.read(get_product_detail, product=shown[position - (position > 0)])
    said = " ".join(terms(text))

    def fit(product: Product) -> tuple[int, bool]:
        return len(hits(" ".join(terms(product.title)), said)), product.id in shown

    named = max(turn.read(search_products, query=text, in_stock=False), key=fit, default=None)
    if named and fit(named)[0]:
        return named
    return next(iter(products_in_hand(turn)), None)


@Workflow(
    name="return_policy",
    topic="question",
    label=gettext_lazy("What is your return policy?"),
    about="the rules for returns and refunds in general",
    tools=[get_return_policy, search_help],
)
def return_policy(turn: Turn) -> None:
    answer = _(
        "You can return or exchange an item within %(days)s days of delivery, unless it is marked "
        "final sale. We refund it once it reaches us. If something arrived damaged, defective or "
        "wrong, or was missing, tell me which item and we'll put it right."
    )
    turn.say(answer % {"days": turn.read(get_return_policy).window_days})
    heard = turn.task.heard[-1]
    if asks_for_refund_limit(heard.text):
        turn.say(_refund_limit(turn))
    elif not asks_for_window(heard.text) and search_help.name not in turn.policy.disabled_tools:
        # The articles have what the policy does not, such as who pays the postage.
        for passage in turn.read(search_help, query=heard.text)[:1]:
            turn.say(_quoted(passage))


def _refund_limit(turn: Turn) -> str:
    if turn.policy.mode != Mode.FULL:
        return _("A person on our team looks at every refund, which is at most what you paid.")
    limit = write_money(turn.policy.refund_per_order, Shop.load().currency)
    return _(
        "For such an item I can usually refund up to %(limit)s on an order myself. "
        "A person on our team looks at anything more."
    ) % {"limit": limit}
