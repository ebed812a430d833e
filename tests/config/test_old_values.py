"""What the first release stored, and today's doors refuse, still restores and upgrades."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module
from shutil import copytree

from django.apps import apps

from orders.models import Order
from tests.cast import api_for
from tests.servers import Server, environment, run, seeded_folder

# Written as SQL, because Counterhand no longer lets any of it in.
NULS = r"""
UPDATE orders_product SET reviews = '[{"rating": 5, "text": "a\u0000b \\u0000"}]',
    description = 'a' || char(0) || 'b' WHERE id = 'desk-lamp';
INSERT INTO audit_event (at, name, actor_kind, actor, customer, "order", tool, rule, data, content_hash)
VALUES ('2026-01-01 00:00:00', 'tool.refused', 'staff', 'sam', '', 'a' || char(0), '', '',
    '{"a\u0000": "\u0000", "a b": 1}', '');
"""


class Restored(Server):
    def _seed(self):
        self.run("restore", self.store)


def old_shop(folder, sql):
    copytree(seeded_folder(), folder)
    with closing(sqlite3.connect(folder / "db.sqlite3")) as database:
        database.executescript(sql)
    return environment(folder)


def test_a_backup_with_nuls_restores_into_either_database_with_its_trail(tmp_path):
    env = old_shop(tmp_path / "old", NULS)
    run("export_checkpoint", env=env)  # seals the event
    run("backup", backup := tmp_path / "shop.zip", env=env)
    (tmp_path / "new").mkdir()
    with Restored(tmp_path / "new", store=backup) as new:
        assert "is intact" in new.run("verify_audit")
        code = "from orders.models import Product as P; p = P.objects.get(id='desk-lamp')\n"
        lamp = new.shell(code + "print(p.description, p.reviews[0]['text'])")
    assert lamp.strip() == r"a�b a�b \u0000"


def test_upgrading_mends_dates_at_the_ends_of_the_calendar(shop):
    first, last = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    Order.objects.filter(number="1001").update(placed_at=first, promised_at=first)
    Order.objects.filter(number="1002").update(promised_at=last)
    Order.objects.filter(number="1003").update(promised_at=datetime(2030, 1, 1, tzinfo=UTC))
    import_module("orders.migrations.0005_dates_within_the_calendar").mend_dates(apps, None)
    api = api_for("shop")
    orders = [api.get(f"/api/v1/store/orders/{number}/").json() for number in (1001, 1002, 1003)]
    assert [order["promised_at"] for order in orders] == [None, None, "2030-01-01T00:00:00Z"]
    assert orders[0]["placed_at"] == "1900-01-01T00:00:00Z"
