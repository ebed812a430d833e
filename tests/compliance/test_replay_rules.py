"""The replay says which limits and which window each decision went by."""

import re

import pytest
from django.utils.html import strip_tags

from audit.trail.events import SYSTEM
from support.policy.versions import change_policy
from tests.admin_pages import sign_in


@pytest.mark.parametrize(
    ("words", "confirms"),
    [
        ("the lamp in order 1005 arrived broken, I want a refund", True),
        ("the throw in order 1004 arrived torn, I want a refund", False),  # over the limit
        ("I want to return order 1006, I changed my mind", False),  # too late
    ],
)
def test_the_rules_went_by_the_limits_and_the_window_of_that_day(chat, words, confirms):
    chat.say(words)
    if confirms:
        chat.confirm()
    change_policy(actor=SYSTEM, refund_per_order=70, return_window_days=90)
    page = sign_in("compliance").get(f"/admin/replay/{chat.id}/").text
    shown = strip_tags(re.findall("What the rules went by(.*?)</details>", page, re.S)[-1])
    assert "Limit: refunds on one order $50.00" in shown
    assert "Return window, in days from delivery 30" in shown
