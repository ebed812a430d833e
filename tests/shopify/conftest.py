import pytest

from audit.trail.events import SYSTEM
from orders.port import get_store
from support.policy.versions import change_policy
from tests.cast import Chat
from tests.shopify.server import ShopifyServer, store_on


@pytest.fixture
def shopify(db):
    """The cast's shop on the stand-in, as the store, in full mode."""
    with ShopifyServer() as server, store_on(server):
        change_policy(actor=SYSTEM, mode="full")
        yield server


@pytest.fixture
def store(shopify):
    return get_store()


@pytest.fixture
def chat(shopify):
    return Chat("c1")


@pytest.fixture
def short_wait(monkeypatch):
    """Shopify is asked once what became of a write, and not until its timeout."""
    monkeypatch.setattr("orders.stores.shopify.mutations.FIRST_PAUSE", 3600)
