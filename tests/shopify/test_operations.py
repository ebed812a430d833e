"""Every query and mutation, against Shopify's published schema."""

import pytest

from orders.stores.shopify.connection import API_VERSION
from orders.stores.shopify.documents import FRAGMENTS, OPERATIONS, document
from orders.stores.shopify.installation import PRODUCT_TOPICS
from orders.stores.shopify.purchases import PAGE
from tests.paths import ROOT
from tests.shopify import schema


@pytest.fixture
def published():
    schema.require_schema()


@pytest.mark.parametrize("name", OPERATIONS)
def test_it_is_valid_with_nothing_deprecated_and_within_the_cost_limit(published, name):
    parsed, problems = schema.check(document(name))
    assert problems == []
    assert schema.estimate_cost(parsed, {"first": PAGE, "ids": range(15)}) <= schema.MAX_COST


@pytest.mark.parametrize(
    ("field", "complaint"), [("totalPrice", "deprecated"), ("trackingNumber", "Cannot query field")]
)
def test_that_check_can_fail(published, field, complaint):
    _parsed, [problem] = schema.check(f'{{ order(id: "1") {{ {field} }} }}')
    assert complaint in problem.message


def test_a_deprecated_field_is_found_in_a_variable_too(published):
    change = {"shippingAddress": {"province": "Texas", "provinceCode": "TX"}}
    assert schema.deprecated_in(change, schema.schema().get_type("OrderInput")) == ["province"]
    topics = schema.schema().get_type("WebhookSubscriptionTopic")
    assert set(PRODUCT_TOPICS) <= topics.values.keys()


def test_the_schema_that_is_fetched_is_of_the_version_that_is_called():
    assert f"admin_{API_VERSION}.json" in (ROOT / ".ci/shopify-schema").read_text()


def test_no_fragment_is_left_over():
    sent = "\n".join(map(document, OPERATIONS))
    assert [name for name, fragment in FRAGMENTS.items() if fragment not in sent] == []
