"""The token budgets of 3586255 become caps in money."""

import sqlite3
from contextlib import closing

import psycopg

from tests.servers import POSTGRES
from tests.upgrades.shops import Upgraded

CHANGED = """UPDATE support_policy
SET tokens_per_conversation = 1000, tokens_per_day = 125000000, guest_tokens_per_day = 0
WHERE id = (SELECT MAX(id) FROM support_policy)"""
LOOK = """
from django.test import Client
from escalations.staff.roles import ensure_account
from support.models import Policy
caps = [field.name for field in Policy._meta.fields if "spend" in field.name]
for policy in (Policy.objects.last(), Policy.current()):
    print(*(getattr(policy, name) for name in caps))
browser = Client(headers={"host": "localhost"})
browser.force_login(ensure_account("auditor", "compliance"))
print("a month, for guests" in browser.get("/admin/support/policy/1/change/").text.lower())
print("Limit: refunds on one order" in browser.get("/admin/replay/%s/").text)
"""


class WithChangedBudgets(Upgraded):
    def _seed(self):
        super()._seed()
        if POSTGRES:
            database = psycopg.connect(self.env["DATABASE_URL"])
        else:
            database = sqlite3.connect(self.folder / "db.sqlite3")
        with closing(database):
            database.execute(CHANGED)
            database.commit()


def test_each_policy_version_keeps_its_proportions_and_old_steps_still_replay(tmp_path):
    with WithChangedBudgets(tmp_path, "3586255") as shop:
        assert shop.shell(LOOK % shop.facts["chats"]["refund"]["id"]).splitlines() == [
            "1.00 50.00 500.00 10.00 100.00",
            "0.01 125.00 1250.00 0.00 0.00",
            "True",
            "True",
        ]
        assert "is intact" in shop.run("verify_audit")
