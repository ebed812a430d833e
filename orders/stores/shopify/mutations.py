"""Sends a write's mutation at most once, and waits until the order shows it."""

import time

from pydantic import ValidationError

from orders.deadlines import seconds_left, within
from orders.errors import Refusal, list_problems, quote_changed
from orders.faults import anomaly, false_empty
from orders.port import Store
from orders.stores.shopify.api import ask, refusal_for
from orders.stores.shopify.connection import failure
from orders.stores.shopify.models import ShopifyWrite
from orders.stores.shopify.outcomes import observe
from orders.stores.shopify.plans import Plan, plan_write
from orders.stores.shopify.shapes import Mutated
from orders.writes import Quote, Receipt, Terms, Write

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 1.0


def perform_write(
    store: Store, customer: str, write: Write, terms: Terms, quote: Quote, key: str
) -> Receipt:
    sent = ShopifyWrite.objects.filter(key=key)
    with within(seconds_left()):
        try:
            plan, variables = _prepare(store, customer, write, terms, quote, key)
        except Refusal as refusal:
            # Once a key has done its work, the rules refuse the same again.
            if not sent.exists():
                refusal.changed_nothing = True
                raise
        else:
            _send(plan, variables, key)
        return _await_outcome(key)


def _prepare(
    store: Store, customer: str, write: Write, terms: Terms, quote: Quote, key: str
) -> tuple[Plan, dict[str, object]]:
    try:
        plan = plan_write(store, customer, write, terms)
        if not plan.quote.same_effect(quote):
            raise quote_changed()
        return plan, plan.variables(key)
    except ValidationError as error:
        raise anomaly("schema", "; ".join(list_problems(error)[:5])) from error


def _send(plan: Plan, variables: dict[str, object], key: str) -> None:
    order = plan.purchase.order
    facts = {
        "mutation": plan.mutation,
        "order_id": plan.purchase.theirs.id,
        "number": order.number,
        "amount": plan.quote.refunded,
        "refunded_before": order.refunded,
    }
    row, is_first = ShopifyWrite.objects.get_or_create(key=key, defaults=facts)
    if not is_first:
        return
    try:
        result = ask(plan.mutation, Mutated, **variables).result
        if result is None:
            raise false_empty(plan.mutation)
        # Shopify can object to what it has done.
        if result.problems and not (result.made and _observe_sent(row)):
            raise refusal_for(plan.mutation, result.problems)
    except Refusal as refusal:
        if refusal.changed_nothing:
            row.delete()
        raise
    if result.made and plan.mutation == "Cancel":
        ShopifyWrite.objects.filter(key=key).update(job=result.made.id)


def _await_outcome(key: str) -> Receipt:
    pause = FIRST_PAUSE
    while row := ShopifyWrite.objects.filter(key=key).first():
        if receipt := _observe_sent(row):
            return receipt
        if seconds_left() < 2 * pause:
            break
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)
    raise failure("STORE_UNAVAILABLE", "Shopify has not finished it yet.", changed_nothing=False)


def _observe_sent(row: ShopifyWrite) -> Receipt | None:
    """That a look-up changed nothing does not mean that the write before it did not."""
    try:
        return observe(row)
    except Refusal as refusal:
        refusal.changed_nothing = not refusal.is_fault
        raise
