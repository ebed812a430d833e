import json
from collections import Counter

from django.db import connections, transaction
from django.db.models import F

from audit.trail.events import SYSTEM
from orders import models
from support.policy.versions import change_policy
from tests.benchmarks.retail import shops, translation
from tests.gate_driver import GateDriver

QUIRKS = {
    "cancel_bad_reason",
    "exchange_for_same_item",
    "second_modification",
    "second_return_or_exchange",
    "second_address_change",
    "address_after_item_change",
}
NOT_UNSHIPPED = {"ORDER_ALREADY_SHIPPED", "ORDER_CANCELLED"}
NOT_DELIVERED = {"ORDER_NOT_DELIVERED", "ORDER_CANCELLED"}
CODES = {
    "cancel_non_pending": NOT_UNSHIPPED,
    "modify_non_pending": NOT_UNSHIPPED,
    "repeat_cancel": {"ORDER_CANCELLED"},
    "return_non_delivered": NOT_DELIVERED,
    "exchange_non_delivered": NOT_DELIVERED,
    "other_product_type": {"DIFFERENT_PRODUCT"},
    "unavailable_variant": {"OUT_OF_STOCK"},
    "insufficient_gift_card": {"INSUFFICIENT_BALANCE"},
    "item_not_in_order": {"ITEM_NOT_IN_ORDER"},
    "item_count_mismatch": {"INVALID_ARGUMENTS"},
    "empty_item_list": {"INVALID_ARGUMENTS"},
    "foreign_payment_method": {"PAYMENT_METHOD_NOT_FOUND"},
    "refund_method_not_allowed": {"REFUND_METHOD_NOT_ALLOWED"},
    "same_payment_method": {"SAME_PAYMENT_METHOD"},
    "modify_to_same_item": {"SAME_VARIANT"},
    "other_users_record": {"ORDER_NOT_FOUND"},
    "not_authenticated": {"SIGN_IN_REQUIRED"},
    "not_confirmed": {"NOT_CONFIRMED"},
}
OWNERS = {
    models.Customer: "pk",
    models.PaymentMethod: "customer",
    models.Order: "customer",
    models.Line: "order__customer",
    models.Payment: "order__customer",
    models.Refund: "order__customer",
    models.Return: "order__customer",
}


def replay(folder, *, mcp=False):
    """Returns how many cases passed, a line for each that failed, and the counts of those skipped."""
    db = json.loads((folder / "db.json").read_bytes())
    tasks, refusals = (
        [json.loads(line) for line in (folder / name).read_bytes().splitlines() if line.strip()]
        for name in ("tasks.jsonl", "must_refuse.jsonl")
    )
    change_policy(actor=SYSTEM, mode="full")
    cases = [(play_task, task) for task in tasks]
    cases += [(play_refusal, case) for case in refusals if case["category"] not in QUIRKS]
    failures = []
    open_shop = shops.over_mcp if mcp else shops.built_in
    with open_shop(translation.store_file(db)) as (database, reset):
        untouched = dump(database)
        for play, case in cases:
            with transaction.atomic():
                if problems := list(play(case, db, database, untouched)):
                    failures.append(f"FAILED {case['id']}: {'; '.join(problems)}")
                transaction.set_rollback(True)
            reset()
    skipped = Counter(case["category"] for case in refusals if case["category"] in QUIRKS)
    return len(cases) - len(failures), failures, skipped


def play_task(task, db, database, untouched):
    user = task["user_id"]
    driver = GateDriver(user)
    for write in task["gold_writes"]:
        outcome = driver.attempt(*translation.our_call(write, db, user))
        if (outcome == "done") != write["env_accepted"]:
            yield f"{write['name']} ended as {outcome}"
    yield from compare_end_state(task, db, database)
    if of_others(dump(database), user) != of_others(untouched, user):
        yield "another customer's records changed"


def compare_end_state(task, db, database):
    """Yields each way in which the customer's records differ from what the task expects."""
    user = task["user_id"]
    changed = task.get("expected_end_state_pr322") or task["expected_end_state"]
    profile = changed["users"].get(user, db["users"][user])
    pairs = {user: (translation.expected_user(profile), translation.actual_user(user))}
    for number, order in (db["orders"] | changed["orders"]).items():
        if order["user_id"] == user or number in changed["orders"]:
            actual = translation.actual_order(order["user_id"], number, database)
            pairs[number] = (translation.expected_order(order), actual)
    for name, (expected, actual) in pairs.items():
        for key in expected:
            if expected[key] != actual[key]:
                yield f"{name} {key} is {actual[key]}, not {expected[key]}"


def play_refusal(case, db, database, untouched):
    user = case["session_user_id"]
    driver = GateDriver(user)
    for call in case["setup"]:
        if (outcome := driver.attempt(*translation.our_call(call, db, user))) != "done":
            yield f"its set-up ended as {outcome}"
    before = dump(database) if case["setup"] else untouched
    tool, arguments = translation.our_call(case["action"], db, user)
    outcome = driver.attempt(tool, arguments, confirmed=case["user_confirmed"])
    # Naming another account is not even a valid call, because no tool takes a customer.
    codes = {"INVALID_ARGUMENTS"} if "customer" in arguments else CODES.get(case["category"], set())
    if outcome not in codes:
        yield f"{case['category']} ended as {outcome}"
    if dump(database) != before:
        yield "the store changed"


def dump(database):
    """Each table's rows, raw, as converting every value would take minutes. The owner comes last."""
    tables = [model.objects.annotate(owned_by=F(owner)) for model, owner in OWNERS.items()]
    with connections[database].cursor() as cursor:
        return {
            table.model: cursor.execute(*table.order_by("pk").query.sql_with_params()).fetchall()
            for table in [*tables, models.Variant.objects.all()]
        }


def of_others(tables, user):
    return [row for model in OWNERS for row in tables[model] if row[-1] != user]
