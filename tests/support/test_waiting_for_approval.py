"""The world moves on while a request waits for staff."""

from datetime import timedelta

import pytest
from django.db.models import F

from audit.trail.events import SYSTEM
from escalations.models import Escalation
from escalations.queue import decisions
from escalations.staff.roles import ensure_account
from orders import models
from orders.imports.store_file import StoreFile
from support.agent.worker import work_on
from support.models import Action
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import AWAY, HOME, order, store_data, stored_order
from tests.gate_driver import GateDriver

LAMP = {"order": "1005", "items": [{"line": 1}], "reason": "damaged"}


@pytest.fixture
def ask(shop):
    change_policy(actor=SYSTEM, mode="approve")

    def wait_for_staff(tool, arguments):
        assert GateDriver("c1").attempt(tool, arguments, approved=False) == "suspended"

    return wait_for_staff


def shop_sends(entry):
    load_store(StoreFile.model_validate({"orders": [entry]}))


def approve():
    case = Escalation.objects.get()
    decisions.approve(case=case, staff=ensure_account("sue", "supervisor"), seen=99)
    work_on(case.conversation_id)
    action = Action.objects.get()
    return action.rule if action.status == "void" else action.status


def test_an_approval_does_not_pay_what_was_refunded_meanwhile(ask):
    ask("issue_refund", LAMP)
    shop_sends(store_data()["orders"][4] | {"refunded": "30.00"})
    assert (approve(), stored_order("1005").refunded) == ("ALREADY_SETTLED", 30)


def test_an_approval_does_not_undo_a_newer_address(ask):
    ask("change_shipping_address", {"order": "1002", "address": AWAY})
    shop_sends(store_data()["orders"][1] | {"address": HOME | {"line1": "77 Newest Ave"}})
    assert (approve(), stored_order("1002").address.line1) == ("QUOTE_CHANGED", "77 Newest Ave")


def test_a_return_that_was_asked_for_in_time_survives_slow_staff(ask):
    ask("initiate_return", LAMP)
    month = timedelta(days=30)
    Action.objects.update(created_at=F("created_at") - month)
    dates = {name: F(name) - month for name in ("shipped_at", "delivered_at")}
    models.Parcel.objects.filter(order="1005").update(**dates)
    models.Order.objects.filter(pk="1005").update(placed_at=F("placed_at") - month, **dates)
    assert approve() == "done"


def test_a_swap_is_never_priced_across_currencies(shop):
    models.Order.objects.update(currency="JPY")
    swap = {"order": "1002", "items": [{"line": 1, "new_sku": "SHIRT-NAVY-L"}]}
    assert GateDriver("c1").attempt("change_order_items", swap) == "TOOL_DISABLED"
    same = {"order": "1001", "items": [{"line": 1, "new_sku": "MUG-BLUE"}], "reason": "damaged"}
    assert GateDriver("c1").attempt("exchange_items", same) == "done"


def test_an_item_that_an_export_shows_as_not_sent_cannot_be_returned(shop):
    parcels = [{"skus": ["KETTLE"]}]
    entry = order("7001", "shipped", {"LAMP": 1, "KETTLE": 1}, age=9, parcels=parcels)
    shop_sends(entry | {"as_of": entry["shipped_at"]})
    assert (
        GateDriver("c1").attempt("initiate_return", LAMP | {"order": "7001"})
        == "ORDER_NOT_DELIVERED"
    )
    kettle = LAMP | {"order": "7001", "items": [{"line": 2}]}
    assert GateDriver("c1").attempt("initiate_return", kettle) == "requested"
