"""No table is forgotten by erasure."""

from collections import Counter

from django.apps import apps

from audit.privacy.registry import holders
from tests.compliance.traces import HOLDERS


def test_every_model_has_one_stated_place_in_erasure():
    stated = Counter(
        label
        for holder in holders()
        for place in (holder.erased, holder.redacted, holder.kept, holder.impersonal)
        for label in place
    )
    models = Counter(model._meta.label for model in apps.get_models() if not model._meta.proxy)
    assert not models - stated, "List these in their app's personal_data.py."
    assert not stated - models, "These are listed twice, or are not models."
    assert all(reason for holder in holders() for reason in holder.kept.values())


def test_each_table_that_a_customers_details_reach_is_stated_to_lose_them():
    cleaned = [label for holder in holders() for label in (*holder.erased, *holder.redacted)]
    assert HOLDERS.issubset(apps.get_model(label)._meta.db_table for label in cleaned)
