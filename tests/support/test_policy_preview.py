"""The preview, against what the product really does under the other policy."""

from datetime import timedelta
from uuid import UUID

import pytest
from django.db import transaction
from django.utils import timezone

from audit.models import Event
from audit.trail.events import SYSTEM
from demo.history import time_at
from orders.imports.store_file import StoreFile
from support.conversations.changes import changing
from support.conversations.handoff import degrade
from support.models import Action, Policy
from support.policy.preview import preview_policy
from support.policy.versions import change_policy
from support.uploads.files import load_store
from tests.cast import Chat, order, store_data
from tests.config.test_admin import policy_form
from tests.escalations.desk import Staff, over_the_limit, panels_of

pytestmark = pytest.mark.usefixtures("shop")

BROKEN = "the {} in order {} arrived broken, I want a refund"
# Hours before the end, customer, order, request. Ben and Cy share an address.
MONTH = [
    (24 * 9, "c1", "4001", BROKEN.format("kettle", 4001)),
    (24 * 8 - 2, "c1", "4002", BROKEN.format("lamp", 4002)),
    (100, "c1", "1004", BROKEN.format("throw", 1004)),
    (50, "c2", "2004", BROKEN.format("lamp", 2004)),
    (40, "c3", "4003", BROKEN.format("kettle", 4003)),
    (30, "c1", "1001", "both mugs in order 1001 arrived broken, I want a refund"),
    (3, "c2", "2002", "I want to return the headphones in order 2002, I changed my mind"),
    (2, "c2", "2005", "cancel order 2005"),
    (1, "c1", "1002", "cancel order 1002"),
]


@pytest.fixture
def staff(shop):
    orders = [
        order("4001", "delivered", {"KETTLE": 1}, age=20),
        order("4002", "delivered", {"LAMP": 1}, age=3),
        order("4003", "delivered", {"KETTLE": 1}, customer="c3"),
    ]
    load_store(StoreFile.model_validate(store_data() | {"orders": orders}))
    return Staff("supervisor")


def live_the_month(staff, end):
    """How each order's request went, as its customer saw it. Staff approve whatever is held."""
    went = {}
    for hours, customer, number, text in MONTH:
        with time_at(end - timedelta(hours=hours)):
            chat = Chat(customer, exp=int(end.timestamp()))
            chat.say(text)
            confirmed = chat.proposal and chat.confirm()
            if chat.state["control"] == "agent":
                went[number] = "alone" if confirmed else "refused"
            else:
                went[number] = (
                    "approval" if staff.do(chat, "approve").status_code == 200 else "staff"
                )
                chat.work()
    return went


def draft(**changes):
    policy = Policy.current()
    vars(policy).update(changes)
    return policy


def differences(**changes):
    preview = preview_policy(draft(**changes))
    return {d.action.order: (d.was, d.would_be) for d in preview.differences}


CHANGES = [
    {"refund_per_order": 90, "refund_per_customer": 150, "approval_above": 1200},
    {"refund_per_customer": 59, "approval_above": 100},
    {"refund_per_day": 59, "refund_per_customer": 500, "disabled_tools": ["cancel_order"]},
    {"return_window_days": 19, "refund_per_customer": 139},
    {"mode": "approve", "rollout_percent": 60},
]


def test_it_foretells_what_living_the_month_again_under_each_policy_shows(staff):
    lived, end = [], timezone.now() + timedelta(days=9, hours=1)
    for changes in CHANGES:
        with transaction.atomic():
            change_policy(actor=SYSTEM, **changes)
            lived.append(live_the_month(staff, end))
            transaction.set_rollback(True)
    was = live_the_month(staff, end)
    with time_at(end):
        unchanged = preview_policy(draft())
        assert (unchanged.judged, unchanged.already_different) == (len(MONTH), 0)
        for changes, went in zip(CHANGES, lived, strict=True):
            expected = {n: (was[n], went[n]) for n in was if was[n] != went[n]}
            assert differences(**changes) == expected != {}, changes
    assert {way for went in lived for way in went.values()} == {
        *["alone", "approval", "refused", "staff"]
    }


def test_a_photo_and_degraded_mode_count_as_they_were_at_the_time(staff):
    with_photo, without, degraded = Chat("c1"), Chat("c1"), Chat("c3")
    with changing(UUID(with_photo.id)) as conversation:
        conversation.messages.create(seq=99, author="customer", extra={"photo": "p"})
    with changing(UUID(degraded.id)) as conversation:
        degrade(conversation, "partial_data")
    for chat, number in [(with_photo, 4001), (without, 1005), (degraded, 4003)]:
        chat.send(BROKEN.format("kettle", number), seen=0)
        chat.work()
        chat.post(f"actions/{chat.proposal['id']}/confirm")
        chat.work()
    staff.do(degraded, "reject")
    staff.do(degraded, "resolve")  # which lifts degraded mode
    with changing(UUID(without.id)) as conversation:
        conversation.messages.create(seq=99, author="customer", extra={"photo": "too late"})
    assert preview_policy(draft()).already_different == 0
    assert differences(require_photo=True) == {"1005": ("alone", "approval")}


def test_a_longer_window_names_the_orders_that_were_refused(chat):
    chat.say("I want to return the headphones in order 1006")
    reopened = [preview_policy(draft(return_window_days=days)).reopened for days in (49, 50)]
    assert reopened == [[], ["1006"]]


def test_an_earlier_change_and_an_older_month_are_not_laid_at_this_ones_door(staff):
    over_the_limit()
    change_policy(actor=SYSTEM, refund_per_order=90)
    preview = preview_policy(draft(approval_above=5))
    assert (preview.differences, preview.already_different) == ([], 1)
    with time_at(timezone.now() + timedelta(days=31)):
        assert preview_policy(draft()).judged == 0


def test_an_erased_action_is_counted_and_not_judged():
    over_the_limit()
    Action.objects.update(arguments={})
    preview = preview_policy(draft(refund_per_order=90))
    assert (preview.judged, preview.unreadable) == (0, 1)


def test_the_page_shows_the_money_keeps_what_was_typed_and_saves_nothing(staff):
    over_the_limit()
    url, form = (
        "/admin/support/policy/2/change/",
        policy_form(refund_per_order=90, agent_approves=7),
    )
    page = staff.browser.post(url, form | {"_preview": ""})
    shown = panels_of(page)["preview"]
    assert "$80.00 1 × Held for approval → Done without staff" in shown
    assert "not covered by the preview: “A support agent may approve up to (USD)”" in shown
    assert 'name="refund_per_order" value="90"' in page.text
    assert Policy.current().id == 2
    assert Event.objects.filter(name="policy.changed").count() == 1

    wrong = staff.browser.post(url, form | {"_preview": "", "rollout_percent": 101})
    assert ("less than or equal to 100" in wrong.text, panels_of(wrong)) == (True, {})
    for role in ("agent", "compliance"):
        assert Staff(role).browser.post(url, form | {"_preview": ""}).status_code == 403
