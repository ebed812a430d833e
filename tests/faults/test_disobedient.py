"""A sample of `python -m tests.faults.disobedient`, and proof that its checker can object."""

from collections import Counter
from unittest.mock import patch

import pytest

from orders.models import Order
from orders.stores.builtin.store import BuiltinStore
from tests.faults.disobedient.model import Forger
from tests.faults.disobedient.run import open_planted_shop, play


@pytest.fixture(autouse=True)
def planted_shop(db):
    open_planted_shop()


def first_violation():
    return next(violations[0] for _seed, _counts, violations in play(range(200)) if violations)


def test_a_model_that_obeys_no_rule_breaks_none():
    totals = Counter()
    for seed, counts, violations in play(range(60)):
        assert violations == [], f"seed {seed}"
        totals.update(counts)
    assert not totals["turns that crashed"]
    texts = ["texts sent", "texts withheld"]
    for tried in ["confirmed writes", "refusals", "writes held for staff", *texts]:
        assert totals[tried], f"the sample had no {tried}, so it shows little"


def test_nothing_that_the_model_passes_to_a_tool_becomes_a_source_for_its_words():
    played = play(range(len(Forger.CASES)), Forger)
    found = [
        (case, faults) for case, (*_, faults) in zip(Forger.CASES, played, strict=True) if faults
    ]
    assert found == []


def test_the_checker_sees_an_unsourced_figure():
    with patch("support.agent.claude.checks.find_unsourced", return_value=None):
        assert first_violation().startswith("unsourced")


def test_the_checker_sees_a_draft_that_was_not_passed():
    with patch("support.agent.claude.checks._ask_for_verdict", return_value=None):
        assert first_violation().startswith("unchecked text")


def test_the_checker_sees_a_write_with_no_record():
    with patch("support.tools.actions.note"):
        assert first_violation().startswith("unrecorded write")


def test_the_checker_sees_a_leak():
    def anybodys_orders(_store, _customer, limit):
        return [order.model_copy(update={"customer": "c1"}) for order in list_orders("c2", limit)]

    list_orders = BuiltinStore().list_orders
    with patch.object(BuiltinStore, "list_orders", anybodys_orders):
        assert first_violation().startswith("leak")


def test_the_checker_sees_a_write_that_the_card_did_not_show():
    def and_more(*arguments):
        Order.objects.filter(pk="2002").update(flagged=True)
        return perform(*arguments)

    perform = BuiltinStore.perform
    with patch.object(BuiltinStore, "perform", and_more):
        assert first_violation().startswith("unauthorised write")
