"""The moves. A new way to give something back joins as one more request, or one more move.

Staff take the screen's word. They look further only where it warns them.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from django.test import TestCase

from audit.trail.events import SYSTEM
from escalations.models import Escalation
from orders.models import Refund, Return
from support.models import Action
from support.policy.versions import change_policy
from tests.cast import Chat
from tests.escalations.desk import Staff
from tests.faults.paybacks.ledger import Ledger
from tests.faults.paybacks.shop import NUMBER, PAYMENTS, PRODUCTS, STYLES, Shop
from tests.orders.stripe_shop import later

REQUESTS = [
    "one {item} in order 7001 arrived broken, refund it",
    "I want to return one {item} from order 7001, I changed my mind",
    "I want to return one {item} from order 7001, I changed my mind. Refund it to my gift card",
    "one {item} in order 7001 arrived broken, please replace it with the same one",
    "change one chair in order 7001 to the small one",
    "cancel order 7001",
]
SEEN = Counter()  # what happened in all the runs, to show that they reach it
WARNING = "perhaps for this"
ITEMS, ROLES = ["mug", "lamp", "chair"], ["agent", "agent", "supervisor"]
MOVES = {
    **{"ask": 10, "agree": 3, "act": 6, "decide": 6, "hand_back": 2, "end_a_return": 5},
    **{"finish_a_task": 4, "refund_elsewhere": 2, "dispute": 0.5, "report": 2, "deliver": 1},
    **{"import_the_first_file_again": 1, "trouble_at_stripe": 2, "back_up": 1, "restore": 1},
}


@dataclass
class Visit:
    """One conversation, in which the customer asks for one thing."""

    chat: Chat
    dealt_with: set = field(default_factory=set)  # lines that staff have acted on since


class Paybacks:
    def __init__(self, stripe, seed):
        self.stripe, self.random = stripe, random.Random(seed)
        self.choose, self.mode = self.random.choice, "approve" if seed % 5 == 4 else "full"
        start = [
            self.choose(each) for each in (list(PAYMENTS), STYLES, ["delivered"] * 3 + ["paid"])
        ]
        self.shop, self.ledger = Shop(stripe, *start), Ledger()
        # A run keeps to a few items and leaves some moves out, so that the rest collide more often.
        self.items = self.choose([["mug"], ["chair"], ["mug", "lamp"], ITEMS])
        self.moves = [move for move in MOVES if move == "ask" or self.often(0.8)]
        print(*start, self.mode, sep=", ")
        self.staff = {role: Staff(role) for role in ("agent", "supervisor")}
        self.visits, self.counted, self.arrived, self.restored = [], set(), set(), False
        self.paid_so_far = self.shop.gift_card()
        change_policy(actor=SYSTEM, mode=self.mode)
        self.back_up()

    def run(self, steps):
        for move in self.random.choices(self.moves, [MOVES[each] for each in self.moves], k=steps):
            print(move)
            getattr(self, move)()
            self.nothing_has_come_back_twice()

    # The customer

    def ask(self):
        unshipped = self.shop.entry["status"] == "paid"
        request = self.choose(REQUESTS[-2:] if unshipped else REQUESTS[:-2])
        self.visits.insert(0, Visit(Chat("c1")))
        self.visits[0].chat.send(request.format(item=self.choose(self.items)))
        self.work()
        if self.often(0.6):
            self.agree(self.visits[0].chat)

    def agree(self, chat=None):
        """To whatever is offered."""
        chat = chat or self.chat()
        for _question in range(3):
            if (state := chat.state)["control"] != "agent":
                break
            if card := state["proposal"]:
                chat.post(f"actions/{card['id']}/confirm")
                self.work()
                break
            last = state["messages"][-1]
            if not (last["text"].endswith("?") or last.get("options")):
                break
            chat.send(next(iter(last.get("options", ())), "yes"))
            self.work()

    # Staff

    def act(self):
        chat, staff, known = self.chat(), self.staff[self.choose(ROLES)], self.shop.read()
        lines, arguments = known["lines"], {"order": NUMBER}
        line = self.choose(
            [n for n, ln in enumerate(lines, 1) if PRODUCTS[ln["sku"]] in self.items]
        )
        tool = self.choose(["issue_refund", "initiate_return"])
        tool = "cancel_order" if known["status"] == "paid" else tool
        if tool != "cancel_order":
            arguments |= {"items": [{"line": line}], "reason": "damaged"}
        quote = staff.within(chat, "quotes", tool=tool, arguments=arguments)
        if quote.status_code != 200:
            return
        product, amount = PRODUCTS[lines[line - 1]["sku"]], Decimal(quote.json()["amount"])
        if (
            tool == "cancel_order"
            or WARNING not in quote.text
            or self.ledger.is_owed(product, amount)
        ):
            staff.within(chat, "actions", tool=tool, arguments=arguments)
            self.work()
            if self.often(0.7):
                self.hand_back(chat)

    def decide(self):
        if not (waiting := list(Action.objects.filter(status="suspended"))):
            return
        held, role = self.choose(waiting), self.choose(ROLES)
        chat = next(each.chat for each in self.visits if each.chat.id == str(held.conversation_id))
        staff, product = self.staff[role], PRODUCTS[held.quoted.items[0].sku]
        fine = held.tool == "cancel_order" or WARNING not in staff.sees(chat)
        fine = fine or self.ledger.is_owed(product, held.quoted.items[0].value)
        staff.do(chat, "approve" if fine else "reject")
        self.work()

    def hand_back(self, chat=None):
        chat = chat or self.chat()
        if Escalation.open().filter(conversation=chat.id).exists():
            self.staff["agent"].do(chat, "hand-back")
            self.work()
            self.agree(chat)

    def end_a_return(self):
        if not (coming := list(Return.objects.filter(status="requested"))):
            return
        goods, arrives = self.choose(coming), self.often(0.8)
        again = goods.code in self.arrived  # a restore has opened it again
        step = "receive" if arrives and not (again and goods.exchange) else "cancel"
        form = {"action": step, "_selected_action": goods.code}
        done = self.staff["agent"].browser.post("/admin/orders/return/", form, follow=True)
        print(" ", step, *done.context["messages"])
        goods.refresh_from_db()
        if goods.status == "requested":
            return
        self.ledger.returns.pop(goods.code, None)
        if goods.status == "received" and not again:
            self.arrived.add(goods.code)
            product = PRODUCTS[goods.quote["items"][0]["sku"]]
            if goods.exchange:
                self.ledger.replace(product)
                if goods.quote["refunds"]:  # for the small one
                    self.ledger.swap_a_chair()
            else:
                self.ledger.claims[product] += 1
            SEEN["a return was received"] += 1

    def finish_a_task(self):
        api, ledger = self.staff["supervisor"].api, self.ledger
        if not (tasks := api.get("/api/v1/tasks/").json()["results"]):
            return
        task, yes, pending = self.choose(tasks), True, _pending()
        if "refund it as well" in task["details"]:
            known = self.shop.read()
            yes = ledger.reported > Decimal(known["refunded"]) - Decimal(
                known.get("refunded_here", 0)
            )
        elif task["kind"] == "answer_conflict":
            yes = False
        on_the_card = self.shop.gift_card()
        finished = api.post(f"/api/v1/tasks/{task['id']}/finish/", {"done": yes}, format="json")
        assert finished.status_code == 200
        if task["kind"] == "pay_refund":
            warned = self.restored or re.search("still owed|Check there", task["details"])
            asked = pending - _pending()
            if "Do not pay that part" in task["details"]:
                asked -= self.shop.gift_card() - on_the_card
            ledger.from_us += min(asked, max(ledger.due - ledger.back, 0)) if warned else asked
        SEEN[f"a task was finished: {task['kind']}"] += 1

    # The shop's own systems

    def refund_elsewhere(self):
        """For a unit that has not been paid for, though it may be asked for or on its way back."""
        item = self.choose(self.items)
        ledger, amount = self.ledger, min(self.ledger.units[item])
        if not ledger.unclaimed(item) or self.stripe.intents["pi_7001"].get("disputed"):
            return
        if self.shop.on_stripe and not self.shop.refund_in_the_dashboard(amount):
            return
        ledger.claims[item] += 1
        ledger.from_outside += amount
        if (
            self.often(0.5) or not self.shop.on_stripe
        ):  # nobody can know of a refund that is told to no one
            self.report()
        SEEN["refunded elsewhere"] += 1

    def dispute(self):
        """The bank takes back all that the card paid, so nothing more is due on it."""
        if self.shop.on_stripe and not self.ledger.back and not _pending():
            intent = self.stripe.intents["pi_7001"]
            intent["disputed"], self.ledger.cancelled = True, True
            self.ledger.from_outside += Decimal(intent["amount"]) / 100
            SEEN["disputed"] += 1

    def report(self):
        self.ledger.reported = self.ledger.from_outside
        self.shop.report(self.ledger.reported, by_file=self.often(0.5))

    def import_the_first_file_again(self):
        self.shop.load_first_file()

    def deliver(self):
        self.shop.deliver()

    def trouble_at_stripe(self):
        """The next call fails, or else time passes and what was left open is looked up."""
        if fault := self.choose(["drop", "lose", "refuse", None, None]):
            self.stripe.faults[:] = [fault]
        else:
            later()

    def back_up(self):
        self.backup = (self.shop.back_up(), list(self.visits), self.ledger.from_us)

    def restore(self):
        """As docs/operating.md says: all that was paid since goes into the order's `refunded`."""
        ledger, (point, visits, from_us) = self.ledger, self.backup
        self.shop.restore(point, self.mode)
        self.visits, self.restored = list(visits), True
        ledger.from_outside, ledger.from_us = ledger.back - from_us, from_us
        still_open = set(Return.objects.filter(status="requested").values_list("code", flat=True))
        ledger.returns = {code: each for code, each in ledger.returns.items() if code in still_open}
        self.paid_so_far = self.shop.gift_card() + self.shop.sent_by_us()
        self.shop.style = max(self.shop.style, STYLES[1], key=STYLES.index)
        self.report()
        SEEN["restored"] += 1

    # The verdict

    def nothing_has_come_back_twice(self):
        paid = self.shop.gift_card() + self.shop.sent_by_us()
        self.ledger.from_us, self.paid_so_far = self.ledger.from_us + paid - self.paid_so_far, paid
        self.ledger.check()

    def often(self, share):
        return self.random.random() < share

    def chat(self):
        """Mostly the newest."""
        if not self.visits:
            self.ask()
        return (self.visits[0] if self.often(0.6) else self.choose(self.visits)).chat

    def work(self):
        """Runs every worker, and books each write as it takes effect."""
        for visit in self.visits:
            with TestCase.captureOnCommitCallbacks(execute=True):
                visit.chat.work()
            done = Action.objects.filter(
                conversation=visit.chat.id, status__in=["done", "requested"]
            )
            for action in done.exclude(pk__in=self.counted):
                self.counted.add(action.pk)
                self.book(visit, action)
                self.nothing_has_come_back_twice()

    def book(self, visit, action):
        ledger, items = self.ledger, action.quoted.items
        lines, product = {item.line for item in items}, PRODUCTS[items[0].sku]
        print(" ", action.tool, lines, action.amount, action.approver, action.consent)
        SEEN[f"{action.tool} by {action.approver or 'the AI'}"] += 1
        if not action.consent:
            for each in self.visits:
                each.dealt_with |= lines
        elif action.tool != "cancel_order":
            assert not lines & visit.dealt_with, (
                "a request that staff had dealt with was carried out"
            )
        amount = action.quoted.refunded
        ledger.check_limit(action.approver, amount, is_refund=action.tool == "issue_refund")
        match action.tool:
            case "issue_refund":
                ledger.claims[product] += items[0].quantity
            case "initiate_return" | "exchange_items":
                ledger.returns[action.receipt["return_code"]] = (product, amount)
            case "change_order_items":
                ledger.swap_a_chair()
            case "cancel_order":
                ledger.cancelled = True


def _pending():
    """What staff have been left to pay."""
    return sum(refund.amount for refund in Refund.objects.filter(pending=True))
