"""Ways to spoil a result's JSON. All but the contradictions come from the schema of its type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from pydantic import TypeAdapter

from orders.order_numbers import OrderName
from orders.records import Cart, Coupon, Customer, Order, Product
from support.knowledge.passages import Passage
from support.tools.reads import ReturnPolicy
from tests.cast import days_ago

MARKER = "XQZMARK"
WORDS = ("title", "name", "label", "text", "carrier")
PAST_THE_BOUND = {"minimum": -1, "exclusiveMinimum": 0, "maximum": 1, "exclusiveMaximum": 0}
REFUND = {"amount": "1.00", "kind": "return", "to": "Visa", "pending": False, "at": None}
NO_DATES = dict.fromkeys(["shipped_at", "promised_at", "delivered_at"])
# For an order that has none of these, so that their fields can still be broken.
SPECIMENS = {
    "parcels": {"carrier": "UPS", "tracking": "1Z", "lines": [], **NO_DATES},
    "refunds": REFUND | {"payment": 1},
    "returns": {"code": "R1", "status": "requested", "exchange": False, "items": []},
}


@dataclass(frozen=True)
class Damage:
    name: str
    rule: str
    edit: Callable[[object], object]  # in place
    evidence: str = ""  # what staff must be able to find in the steps


def marked(value):
    """With the marker in every string that a model or a customer would be shown."""
    if isinstance(value, dict):
        return {k: f"{v} {MARKER}" if k in WORDS else marked(v) for k, v in value.items()}
    return [marked(each) for each in value] if isinstance(value, list) else value


def holders(value, path):
    """The objects that have the last field of the path, looking through lists."""
    if isinstance(value, list):
        return [holder for each in value for holder in holders(each, path)]
    if not isinstance(value, dict):
        return []
    return holders(value.get(path[0]), path[1:]) if path[1:] else [value]


def _holder(result, path):
    outer = path.partition(".")[0]
    if outer != path and isinstance(result, dict) and result.get(outer) == []:
        result[outer] = [dict(SPECIMENS[outer])]
    found = holders(result, path.split("."))
    if not found:
        raise LookupError(f"no result has {path}: add one in open_furnished_shop")
    return found[0], path.split(".")[-1]


def put(path, value, result):
    holder, name = _holder(result, path)
    holder[name] = value(holder.get(name)) if callable(value) else value


def remove(path, result):
    holder, name = _holder(result, path)
    holder.pop(name, None)


@cache
def field_damage(record):
    """By kind: each required field missing, each field mistyped, each bound overstepped."""
    schema = TypeAdapter(record).json_schema()
    kinds = {"missing": [], "mistyped": [], "out of range": []}
    for path, required, forms in _fields(schema, schema.get("$defs", {})):
        name = path.rpartition(".")[2]
        if required:
            kinds["missing"].append(Damage(f"no {path}", "schema", partial(remove, path), name))
        wrong = MARKER if forms[0].get("type") == "array" else [MARKER]
        edit = partial(put, path, wrong)
        if name not in ("image", "url"):  # a product with a bad one is shown without it
            kinds["mistyped"].append(Damage(f"mistyped {path}", "schema", edit, MARKER))
        for bound in sorted(PAST_THE_BOUND.keys() & forms[0].keys()):
            value = int(forms[0][bound]) + PAST_THE_BOUND[bound]
            edit = partial(put, path, value if forms[0]["type"] == "integer" else str(value))
            kinds["out of range"].append(Damage(f"{path} of {value}", "range", edit, str(value)))
    return kinds


def _fields(schema, definitions, prefix=""):
    for name, child in schema.get("properties", {}).items():
        forms = child.get("anyOf", [child])
        yield prefix + name, name in schema.get("required", ()), forms
        if reference := forms[0].get("items", forms[0]).get("$ref"):
            inner = definitions[reference.rpartition("/")[2]]
            yield from _fields(inner, definitions, f"{prefix}{name}.")


def contradiction(rule, evidence=MARKER, **values):
    """`lines__claimed=9` sets that field of the first line."""

    def edit(result):
        for path, value in values.items():
            put(path.replace("__", "."), value, result)

    return Damage(rule.replace("_", " "), rule, edit, evidence)


def _twice(lines):
    return lines * 2


CONTRADICTIONS = {
    Order: [
        contradiction("another_owner", customer="c2"),
        contradiction("dates_out_of_order", delivered_at=days_ago(400)),
        contradiction("date_in_the_future", refunds=[REFUND | {"payment": 1, "at": days_ago(-9)}]),
        contradiction("delivered_but_not_shipped", status="paid", delivered_at=days_ago(0)),
        contradiction("discount_above_price", discount="900.00"),
        contradiction(
            "refunded_more_than_paid", refunds=[REFUND | {"payment": 1, "amount": "900.00"}]
        ),
        contradiction("refund_without_a_payment", refunds=[REFUND | {"payment": 9}]),
        contradiction("claimed_more_than_bought", lines__claimed=9),
        contradiction("repeated_line", lines=_twice),
        contradiction("order_without_items", lines=[]),
    ],
    Customer: [
        contradiction("another_owner", id="c2"),
        contradiction("closed_account_with_a_balance", closed=True),
    ],
    Product: [contradiction("another_products_variant", variants__product="oak-desk")],
    Cart: [contradiction("repeated_line", lines=_twice)],
    Coupon: [contradiction("another_coupon", code=MARKER)],
    OrderName: [],
    Passage: [],
    ReturnPolicy: [],
}
# These contradict the question, so they need a call that asked for one record.
NOT_WHAT_WAS_ASKED = {
    Order: [contradiction("another_order", number="2002")],
    Product: [contradiction("another_product", id="oak-desk")],
}


def receipt_damage(tool):
    """No field of a receipt is required, so what it must and must not say depends on the write."""
    arguments = tool.arguments.model_fields
    if "order" in arguments:
        yield contradiction("another_order", order=MARKER)
    if "pickup" in arguments:
        yield Damage("no return_code", "return_without_a_code", partial(remove, "return_code"))
    else:
        yield contradiction("unexpected_return", return_code=MARKER)
    if tool.name == "place_order":
        yield Damage("no order", "charge_without_an_order", partial(remove, "order"))
