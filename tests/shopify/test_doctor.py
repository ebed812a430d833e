"""What `doctor` says about the app's credentials and scopes."""

import pytest

from audit.monitoring.checks import run_checks
from orders.stores.shopify.installation import SCOPES
from orders.stores.shopify.tasks import sync_shopify


@pytest.fixture
def examine(shopify):
    def findings(verdict):
        found = [f"{f.detail} {f.remedy}" for _, f in run_checks("store") if f.verdict == verdict]
        assert not any(secret in str(found) for secret in [shopify.secret, *shopify.tokens])
        return found

    return findings


def test_a_shop_that_is_set_up_has_nothing_to_mend(shopify, examine, settings):
    settings.PUBLIC_URL = "https://help.shop.example"
    assert (len(examine("note")), shopify.ran) == (2, [])
    sync_shopify()
    assert (examine("FAIL"), examine("note")) == ([], [])
    assert "Cast & Co, in USD" in examine("ok")[0]


@pytest.mark.parametrize("scope", SCOPES)
def test_a_missing_scope_is_named(shopify, examine, scope):
    shopify.shop.scopes.remove(scope)
    [failure] = examine("FAIL")
    assert f"lacks the scope {scope}." in failure


def test_a_scope_to_write_includes_reading_and_some_are_optional(shopify, examine):
    shopify.shop.scopes = {"write_customers", "write_products", "write_orders", "write_returns"}
    assert examine("FAIL") == []
    assert "read_all_orders" in examine("note")[0]
    assert "write_app_proxy" in examine("note")[1]
    assert "read_third_party_fulfillment_orders" in examine("note")[2]


def test_protected_customer_data_that_is_withheld_is_found(shopify, examine):
    shopify.withheld.add("defaultEmailAddress")
    [failure] = examine("FAIL")
    assert "protected customer data" in failure


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("SHOPIFY_CLIENT_SECRET", "wrong", "invalid_client"),
        ("SHOPIFY_CLIENT_ID", "", "Set SHOPIFY_CLIENT_ID"),
        ("SHOPIFY_ACCESS_TOKEN", "shpat_gone", "wrong or revoked"),
        ("SHOPIFY_SHOP", "shop.example", "must be like name.myshopify.com"),
    ],
)
def test_a_wrong_setting_is_named(shopify, examine, settings, name, value, words):
    setattr(settings, name, value)
    [failure] = examine("FAIL")
    assert words in failure
    assert shopify.tokens == []
