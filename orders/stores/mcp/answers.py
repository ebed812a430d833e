"""Turns what a server sent into records, or into a `Refusal` in our own words."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from django.utils.translation import gettext as _
from pydantic import ValidationError

from audit.database.storable import clean
from orders.errors import Category, Refusal
from orders.faults import anomaly, capped, false_empty, unavailable
from orders.order_list import Listing, withhold_malformed
from orders.records import Order
from orders.stores.mcp.contract import Answer, Failure, Operation, Outcome

if TYPE_CHECKING:
    from mcp.types import CallToolResult

R = TypeVar("R")

# These steer the agent, so a server may not raise them.
RESERVED = ("PARTIAL_DATA", "SIGN_IN_REQUIRED", "FRESH_PROOF_REQUIRED")


def content_of(reply: "CallToolResult", arguments: Mapping[str, Any]) -> Any:
    """A server without structured content may send the same JSON as text."""
    content = reply.structured_content
    if content is None:
        content = "\n".join(block.text for block in reply.content if block.type == "text")
        with suppress(ValueError, RecursionError):
            content = json.loads(content)
    content = clean(content)
    if reply.is_error:
        raise _refusal_in(content, arguments)
    return content


def read_answer(operation: Operation[R], content: Any, key: str | None) -> Answer[R]:
    if content in (None, "", [], {}) or _is_bare_null(content):
        raise false_empty(operation.name)
    # Strictly, or `"complete": "no"` and `"quantity": true` would be read as something.
    answer = operation.answer.model_validate_json(json.dumps(content), strict=True)
    if answer.result is None or answer.result == []:
        if answer.partial or not answer.complete:
            raise false_empty(operation.name)
    elif isinstance(answer, Outcome) and answer.key != key:
        raise anomaly("another_key", f"{operation.name} sent a receipt that is not for this key.")
    return answer


def read_orders_singly(content: Any, owner: str) -> Answer[Listing]:
    """For a list of orders that does not fit the contract as a whole."""
    answer = Answer[list[Any]].model_validate_json(json.dumps(content), strict=True)
    listing: Listing = []
    for sent in answer.result:
        try:
            listing.append(Order.model_validate_json(json.dumps(sent), strict=True))
        except ValidationError as error:
            listing.append(withhold_malformed(sent, owner, error))
    return Answer[Listing](result=listing, complete=answer.complete, partial=answer.partial)


def _is_bare_null(content: Any) -> bool:
    """Told apart before validation, which would only call it a wrong type."""
    is_null = isinstance(content, dict) and content.get("result", ...) is None
    return is_null and not content.get("complete")


def _refusal_in(content: Any, arguments: Mapping[str, Any]) -> Refusal:
    if not isinstance(content, dict):  # how MCP frameworks report a tool that crashed
        return unavailable(capped(str(content)))
    error = Failure.model_validate(content).error
    said = capped(f"{error.code}: {error.message}")
    if error.category is Category.TRANSIENT:
        return unavailable(said)
    if error.category is Category.ANOMALY or error.code in RESERVED:
        return anomaly("remote_error", f"The shop's server reported {said}")
    return Refusal(error.code, _wording(error.code, arguments), error.category, remote=said)


def _wording(code: str, arguments: Mapping[str, Any]) -> str:
    match code:
        case "ORDER_NOT_FOUND" if number := arguments.get("number"):
            return _("I can't find order %(order)s on your account.") % {"order": number}
        case "PRODUCT_NOT_FOUND":
            return _("I can't find that product.")
        case "CUSTOMER_NOT_FOUND":
            return _("I can't find your account.")
        case "QUOTE_CHANGED":
            return _("The price or the order changed in the meantime.")
        case "ORDER_ALREADY_SHIPPED":
            return _("The order has already shipped.")
        case "OUT_OF_STOCK":
            return _("There isn't enough of that in stock.")
        case "PAYMENT_DECLINED":
            return _("The payment was declined.")
    return _("The shop's system didn't allow that.")
