"""Judges a run from what the customers were told, the tables and the provider's ledger.

It reads with plain SQL and shares no code with the product.
"""

import signal
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from uuid import UUID

from tests.faults.chaos.customers import CENTS

UNFINISHED = """
    SELECT 'conversation is busy', CAST(id AS text) FROM support_conversation WHERE due_at IS NOT NULL
    UNION ALL SELECT 'action is ' || status, "order" FROM support_action
        WHERE status IN ('confirmed', 'approved', 'running', 'requested')
    UNION ALL SELECT 'transfer is ' || state, key FROM orders_transfer WHERE state <> 'paid'
"""
# The notice that a wait is long is no reply, and comes again with each long wait.
MESSAGES = """
    SELECT conversation_id, author, text, client_id FROM support_message
    WHERE text NOT LIKE 'We''re busy just now%' ORDER BY seq
"""
CASES = """
    SELECT conversation_id, audit_event.rule FROM escalations_escalation
    JOIN audit_event ON conversation = conversation_id AND name = 'conversation.handed_off'
"""
BOOKED = """
    SELECT customer_id, key, amount FROM orders_refund JOIN orders_order ON order_id = number
    UNION ALL SELECT customer_id, reference, amount
        FROM orders_payment JOIN orders_order ON order_id = number WHERE key <> ''
"""
# A message that was in hand at four deaths running goes to staff under the same rule as a bug.
RAISED = """
    SELECT body FROM audit_content JOIN audit_event ON event_id = id
    WHERE name = 'conversation.handed_off' AND rule = 'internal_error'
        AND body NOT LIKE '%It stopped a worker%'
"""
NOT_THE_CART = "tool <> 'add_to_cart'"
# What a crash can justify. Anything else would be the agent giving up on an ordinary request.
CRASH_RULES = {("outcome_unknown",), ("internal_error",), ("STORE_UNAVAILABLE",)}
RECORDED = ["action.confirmed", "action.running", "action.done", "transfer.paid"]
RECEIPTS = ("$30.00 has been refunded", "$30.00 was charged", "has been paid", "has gone through")


@dataclass
class Verdict:
    counts: Counter = field(default_factory=Counter)
    violations: list[str] = field(default_factory=list)


def judge(cluster, visits):
    verdict, books = Verdict(), Books(cluster)
    verdict.violations += [f"{what}: {which}" for what, which in cluster.sql(UNFINISHED)]
    verdict.violations += [f"a turn raised: {detail}" for (detail,) in cluster.sql(RAISED)]
    for name, code in cluster.deaths:
        if code == -signal.SIGKILL:
            verdict.counts[f"{name} processes killed"] += 1
        else:
            verdict.violations.append(f"a {name} process ended by itself, with code {code}")
    for visit in visits:
        rules = books.conversation_rules(visit) | books.money_rules(visit)
        verdict.violations += [f"order {visit.order}: {rule}" for rule in rules if rules[rule]]
        verdict.counts["conversations"] += bool(visit.conversation)
        verdict.counts["messages accepted"] += len(visit.accepted)
        verdict.counts["writes confirmed"] += visit.confirmed
        verdict.counts["payments at the provider"] += len(books.paid[visit.customer])
        verdict.counts["payments in our books"] += len(books.booked[visit.customer])
        verdict.counts["receipts"] += books.receipts(visit)
        verdict.counts.update(f"escalated: {rule}" for (rule,) in books.cases[visit.conversation])
    return verdict


class Books:
    def __init__(self, cluster):
        def grouped(query, key=str):
            groups = defaultdict(list)
            for first, *rest in cluster.sql(query):
                groups[key(str(first))].append(tuple(rest))
            return groups

        self.messages = grouped(MESSAGES, UUID)
        self.cases = grouped(CASES, UUID)
        self.actions = grouped(f"SELECT customer, status FROM support_action WHERE {NOT_THE_CART}")
        self.trail = grouped(f"SELECT customer, name FROM audit_event WHERE {NOT_THE_CART}")
        self.booked = grouped(BOOKED)
        self.statuses = dict(cluster.sql("SELECT number, status FROM orders_order"))
        self.paid = defaultdict(list)  # by customer, in either direction
        for refund in cluster.stripe.refunds.values():
            customer = refund["payment_intent"].replace("pi_", "c")
            self.paid[customer].append((refund["metadata"]["counterhand_key"], refund["amount"]))
        for intent in cluster.stripe.intents.values():
            if "customer" in intent and intent["status"] == "succeeded":
                self.paid[intent["customer"]].append((intent["id"], intent["amount"]))

    def said(self, visit):
        return [
            text for author, text, _ in self.messages[visit.conversation] if author != "customer"
        ]

    def receipts(self, visit):
        return sum(any(words in text for words in RECEIPTS) for text in self.said(visit))

    def conversation_rules(self, visit):
        messages, said = self.messages[visit.conversation], self.said(visit)
        stored = [UUID(str(id)) for author, _, id in messages if author == "customer"]
        with_agent = bool(visit.accepted) and not self.cases[visit.conversation]
        if visit.script == "status":
            served = any(f"1Z{visit.order}" in text for text in said)
        else:
            served = bool(self.paid[visit.customer])
        return {
            f"the customer gave up: {visit.complaint}": visit.complaint,
            "an accepted message was lost, or stored twice": stored != visit.accepted,
            "the last message got no reply": messages and messages[-1][0] == "customer",
            "neither served nor escalated": with_agent and not served,
            "escalated for no fault": set(self.cases[visit.conversation]) - CRASH_RULES,
            "a reply was doubled": len(set(said)) < len(said),
        }

    def money_rules(self, visit):
        paid, actions = self.paid[visit.customer], self.actions[visit.customer]
        ours = [(key, round(amount * 100)) for key, amount in self.booked[visit.customer]]
        cancelled = self.statuses[visit.order] == "cancelled"
        return {
            "paid more than once": len(paid) > 1,
            "paid the wrong amount": any(cents != CENTS for _, cents in paid),
            "paid without a confirmation": paid and not visit.confirmed,
            "the provider's ledger and our books differ": sorted(paid) != sorted(ours),
            "payments and receipts differ": len(paid) != self.receipts(visit),
            "payments and finished actions differ": len(paid) != actions.count(("done",)),
            "a payment is not in the trail, or is there twice": paid
            and any(self.trail[visit.customer].count((name,)) != 1 for name in RECORDED),
            "cancelled without its refund, or the reverse": "cancel" in visit.script
            and cancelled != bool(paid),
            "an unknown outcome is not with staff": ("unknown",) in actions
            and not self.cases[visit.conversation],
        }
