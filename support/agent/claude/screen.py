"""What Claude sees when a turn begins: what a good support agent has on screen."""

from typing import Any, TypeVar

from django.utils import timezone

from audit.trail.events import one_commit
from orders.models import Shop
from orders.order_list import sound_orders
from orders.port import get_store
from orders.records import Order
from support.agent.claude.client import as_data
from support.agent.claude.records import Data, order_in_brief, page_of, show, tidy
from support.agent.claude.tools import offered_workflows
from support.agent.order_history import if_readable
from support.agent.state import Task
from support.agent.turn import Turn
from support.models import Author, Mode
from support.tools import reads
from support.tools.cards import draw_card
from support.tools.declaration import ReadTool

R = TypeVar("R")

HISTORY = 40  # messages
ROOM_FOR_HISTORY = ROOM_FOR_ORDERS = 16_000  # characters
PRODUCTS = 3
LONGEST_QUERY = 4000
SPEAKERS = {Author.AGENT: "you", Author.SYSTEM: "notice"}


def draw_screen(turn: Turn) -> tuple[Data, Data]:
    """Return what seldom changes between turns, and so is cached, and then the rest."""
    with one_commit():
        return {"shop": _shop(turn)} | _customer(turn), _now(turn)


def _shop(turn: Turn) -> Data:
    policy, shop = turn.policy, Shop.load()
    rules: Data = tidy(
        {
            "currency": shop.currency,
            "ships_to": sorted(shop.ships_to),
            "return_window_days": policy.return_window_days,
            "rules": "An order can be changed or cancelled until it ships. Delivered items can be "
            "returned or exchanged inside the window, unless they are final sale, and are settled "
            "when the parcel is received. A faulty, wrong or missing item can be refunded without "
            "a return. One method pays for a whole order, and a refund goes back to it or to their "
            "gift card. Passwords, e-mail addresses and card details are not handled in chat.",
            "staff_approve_refunds_over": policy.refund_per_order,
            "switched_off": [
                name
                for name, workflow in offered_workflows().items()
                if any(tool.name in policy.disabled_tools for tool in workflow.writes)
            ],
            "staff_approve_every_change": policy.mode == Mode.APPROVE or None,
            "no_changes_at_present": policy.mode == Mode.READ_ONLY or None,
        }
    )
    return rules


def _customer(turn: Turn) -> Data:
    if not turn.conversation.context.verified:
        return {"customer": "A guest, who has not proved who they are."}
    account, listing = _read(turn, reads.get_account), _read(turn, reads.list_orders)
    orders: list[Any] = []
    room = ROOM_FOR_ORDERS
    for order in listing or []:
        whole = show(order, turn.policy)
        room -= len(as_data(whole))
        orders.append(order_in_brief(order) if room < 0 and isinstance(order, Order) else whole)
    if len(sound_orders(listing or [])) >= reads.PAGE:
        orders.append("There may be older orders.")
    return {
        "customer": show(account, turn.policy) or "Signed in.",
        "orders": "They cannot be shown now." if listing is None else orders,
    }


def _now(turn: Turn) -> Data:
    context, store = turn.conversation.context, get_store()
    said = "\n".join(turn.said)[:LONGEST_QUERY].strip()
    cart = _read(turn, reads.get_cart) if context.verified else None
    passages = _read(turn, reads.search_help, query=said) if said else None
    may_name = said and store.may_name_product(said)
    products = _read(turn, reads.search_products, query=said, in_stock=False) if may_name else None
    now = {
        "today": f"{timezone.localtime():%F %a %H:%M}",
        "cart": show(cart, turn.policy),
        "passages": [{"title": each.title, "text": each.text} for each in passages or []],
        "products": [page_of(show(each, turn.policy), 1) for each in (products or [])[:PRODUCTS]],
        "conversation": _conversation(turn),
        "new_messages": list(turn.said),
    }
    if not context.lapsed:
        now["products_last_shown"] = turn.state.products
        now["open_tasks"] = [_task(turn, task) for task in turn.state.tasks]
    if not turn.said:
        now["news"] = "They have just proved who they are. Take up what they asked for."
    return {name: part for name, part in now.items() if part}


def _conversation(turn: Turn) -> list[Data]:
    conversation = turn.conversation
    unread = {"recipient": Author.AGENT, "seq__gt": conversation.read_seq}
    # A message to the system holds a one-time code.
    messages = conversation.messages.exclude(**unread).exclude(recipient=Author.SYSTEM)
    if not conversation.context.verified:
        messages = messages.filter(private=False)
    latest, room = list[Data](), ROOM_FOR_HISTORY
    for author, text in messages.order_by("-seq").values_list("author", "text")[:HISTORY]:
        if (room := room - len(text)) < 0:
            break
        latest.append({SPEAKERS.get(Author(author), author): text})
    return latest[::-1]


def _task(turn: Turn, task: Task) -> Data:
    card = turn.card if turn.card and turn.card.id == task.action else None
    hidden = {"choices", "payment_method"}  # both are in the summary, in words
    shown: Data = tidy(
        {
            "task": task.id,
            "tool": f"task_{task.workflow}",
            "values": task.values.model_dump(exclude=hidden, exclude_defaults=True),
            "settled": task.summary,
            "waits_for": "the customer to take it up"
            if task.set_aside
            else task.step or "its turn",
            "live_card": card and str(draw_card(card)),
        }
    )
    return shown


def _read(turn: Turn, tool: ReadTool[Any, R], **arguments: Any) -> R | None:
    if tool.name in turn.policy.disabled_tools or not get_store().supports(tool.name):
        return None
    return if_readable(lambda: turn.read(tool, **arguments))
