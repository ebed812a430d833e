"""Runs one GraphQL operation, and turns each way that it can go wrong into a `Refusal`."""

import json
import time
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from pydantic import AliasPath, BaseModel, Field
from pydantic_core import to_jsonable_python

from orders.deadlines import DEFAULT_SECONDS, seconds_left, within
from orders.errors import Category, Refusal
from orders.faults import anomaly, capped, false_empty
from orders.stores.shopify.connection import Response, failure, post_graphql
from orders.stores.shopify.documents import document
from orders.stores.shopify.shapes import Problem, Shape

S = TypeVar("S", bound=Shape)

LEAST_WAIT = 0.05
REFUSED_AT_THE_DOOR = {
    401: ("SHOPIFY_UNAUTHORISED", "the access token is wrong or revoked"),
    402: ("STORE_UNAVAILABLE", "the shop is frozen until its bill is paid"),
    403: ("SHOPIFY_ACCESS_DENIED", "the app may not use this shop"),
    404: ("STORE_UNAVAILABLE", "there is no such shop"),
    423: ("STORE_UNAVAILABLE", "the shop is locked"),
}


class Error(BaseModel):
    message: str = ""
    path: list[str | int] = []
    code: str = Field("", validation_alias=AliasPath("extensions", "code"))


class Cost(BaseModel):
    requested: float = Field(0, validation_alias="requestedQueryCost")
    available: float = Field(0, validation_alias=AliasPath("throttleStatus", "currentlyAvailable"))
    rate: float = Field(100, gt=0, validation_alias=AliasPath("throttleStatus", "restoreRate"))


class Envelope(BaseModel):
    data: dict[str, Any] | None = None
    errors: list[Error] = []
    cost: Cost = Field(Cost(), validation_alias=AliasPath("extensions", "cost"))


def ask(operation: str, shape: type[S], **variables: Any) -> S:
    return ask_tolerating((), operation, shape, **variables)[0]


@within(DEFAULT_SECONDS)
def ask_tolerating(
    optional: Collection[str], operation: str, shape: type[S], **variables: Any
) -> tuple[S, bool]:
    """Errors under the `optional` fields only make the answer partial, which the flag says."""
    request = {
        "query": document(operation),
        "operationName": operation,
        "variables": to_jsonable_python(variables),
    }
    answer = _post_when_allowed(request)
    fatal = [e for e in answer.errors if not (answer.data and set(e.path) & set(optional))]
    if fatal:
        raise _fault_for(operation, fatal)
    if not answer.data:
        raise false_empty(operation)
    # Strictly, or `"quantity": true` would be read as something.
    return shape.model_validate_json(json.dumps(answer.data), strict=True), bool(answer.errors)


def refusal_for(mutation: str, problems: Sequence[Problem]) -> Refusal:
    """For a mutation's `userErrors`. Shopify's words are kept for staff, and never shown to a customer."""
    said = capped("; ".join(problem.message for problem in problems))
    codes = {problem.code or "" for problem in problems}
    if "INTERNAL_ERROR" in codes:
        return failure("STORE_UNAVAILABLE", f"Shopify failed: {said}", changed_nothing=False)
    if any("PERMISSION" in code for code in codes):
        return failure("SHOPIFY_ACCESS_DENIED", f"Shopify denied the app access: {said}")
    if mutation == "Redirect":
        message = _("The shop's system didn't accept that address. Please check it.")
        return Refusal("ADDRESS_REFUSED", message, Category.VALIDATION, remote=said)
    return Refusal("SHOPIFY_REFUSED", _("The shop's system didn't allow that."), remote=said)


def _post_when_allowed(request: dict[str, Any]) -> Envelope:
    """A throttled request was not run, so even a mutation can be sent again."""
    while True:
        response = post_graphql(request)
        if response.status == 429:
            told = response.retry_after.replace(".", "", 1).isdecimal()
            wait = float(response.retry_after) if told else 1.0
        else:
            answer = _open(response)
            if answer.data or all(error.code != "THROTTLED" for error in answer.errors):
                return answer
            wait = max(answer.cost.requested - answer.cost.available, 1) / answer.cost.rate
        if wait >= seconds_left():
            raise failure("SHOPIFY_THROTTLED", "Shopify's rate limit for the app is used up.")
        time.sleep(max(wait, LEAST_WAIT))


def _open(response: Response) -> Envelope:
    if response.status in REFUSED_AT_THE_DOOR:
        code, why = REFUSED_AT_THE_DOOR[response.status]
        raise failure(code, f"Shopify answered HTTP {response.status}: {why}.")
    if response.status != 200:
        message = f"Shopify answered HTTP {response.status}."
        raise failure("STORE_UNAVAILABLE", message, changed_nothing=False)
    if not isinstance(response.body, dict):
        raise anomaly("schema", "Shopify's answer is not a JSON object.")
    return Envelope.model_validate(response.body)


def _fault_for(operation: str, errors: list[Error]) -> Refusal:
    said = capped("; ".join(dict.fromkeys(error.message for error in errors)), 400)
    codes = {error.code for error in errors}
    if codes == {"ACCESS_DENIED"}:
        # Deeper down, it is the answer to a mutation that was withheld, and not the mutation.
        at_the_top = all(len(error.path) == 1 for error in errors)
        message = f"Shopify denied the app access: {said}"
        return failure("SHOPIFY_ACCESS_DENIED", message, changed_nothing=at_the_top)
    if codes & {"INTERNAL_SERVER_ERROR", "TIMEOUT", "THROTTLED"}:
        return failure("STORE_UNAVAILABLE", f"Shopify failed: {said}", changed_nothing=False)
    refusal = anomaly("remote_error", f"Shopify would not run {operation}.", remote=said)
    refusal.changed_nothing = codes <= {"MAX_COST_EXCEEDED", "INVALID_VARIABLE"}
    return refusal
