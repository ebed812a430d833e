"""Shopify's published Admin schema, which is not ours to ship. `.ci/shopify-schema` fetches it."""

import gzip
import json
import math
import os
from functools import cache
from pathlib import Path

import graphql
import pytest

WHERE = "COUNTERHAND_TEST_SHOPIFY_SCHEMA"
MAX_COST = 1000


def require_schema():
    if not os.environ.get(WHERE):
        pytest.skip(f"needs Shopify's schema: export {WHERE}=$(.ci/shopify-schema)")


@cache
def published():
    return json.loads(gzip.decompress(Path(os.environ[WHERE]).read_bytes()))


@cache
def schema():
    return graphql.build_client_schema(published()["data"], assume_valid=True)


@cache
def scopes_needed():
    """By type, or by type and field: any one of these scopes gives access."""
    items = published()["offline_scopes"]["items"]
    return {(each["typeName"], each.get("fieldName")): each["offlineScopes"] for each in items}


@cache
def check(source):
    """The parsed document, and what is wrong with it. To use anything deprecated is wrong."""
    parsed = graphql.parse(source)
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    return parsed, graphql.validate(schema(), parsed, rules)


def deprecated_in(value, kind):
    """Validation sees only the document, so this looks through a variable."""
    kind = graphql.get_named_type(kind)
    if isinstance(value, list):
        return [name for each in value for name in deprecated_in(each, kind)]
    if graphql.is_input_object_type(kind) and isinstance(value, dict):
        fields = {name: kind.fields[name] for name in value if name in kind.fields}
        inner = [n for name, f in fields.items() for n in deprecated_in(value[name], f.type)]
        return [name for name, field in fields.items() if field.deprecation_reason] + inner
    if graphql.is_enum_type(kind) and value in kind.values:
        return [value] if kind.values[value].deprecation_reason else []
    return []


def estimate_cost(parsed, variables):
    """An object costs 1, a mutation 10, and a page of n about 2 ln n times its content.

    Shopify does not publish its formula. This one fits the costs that developers have reported.
    """
    operation, *rest = parsed.definitions
    fragments = {each.name.value: each for each in rest}
    defaults = {
        each.variable.name.value: graphql.value_from_ast_untyped(each.default_value)
        for each in operation.variable_definitions or ()
        if each.default_value
    }

    def cost_of(node):
        if isinstance(node, graphql.FragmentSpreadNode):
            node = fragments[node.name.value]
        if not node.selection_set or (
            getattr(node, "name", None) and node.name.value == "pageInfo"
        ):
            return 0
        inside = sum(map(cost_of, node.selection_set.selections))
        if not isinstance(node, graphql.FieldNode):
            return inside
        given = {
            each.name.value: graphql.value_from_ast_untyped(each.value, defaults | variables)
            for each in node.arguments or ()
        }
        if "first" in given:
            return 2 + max(math.floor(2 * math.log(given["first"])), 1) * inside
        return (1 + inside) * len(given.get("ids", [None]))

    return cost_of(operation) + 10 * (operation.operation is graphql.OperationType.MUTATION)
