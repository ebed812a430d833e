"""A backup restores in a release that has changed its tables since, whatever those changes are."""

import subprocess
import sys
from pathlib import Path

from tests.upgrades.shops import RELEASES, Restored

SETTINGS = """
from config.settings import *
INSTALLED_APPS = [*INSTALLED_APPS, "later"]
"""
MODELS = """
from django.db import models
class Total(models.Model):
    refunded = models.DecimalField(max_digits=12, decimal_places=2)
"""
MIGRATION = """
from django.db import migrations, models
def add_up(apps, editor):
    if refunds := list(apps.get_model("orders", "Refund").objects.filter(order="1001")):
        apps.get_model("later", "Total").objects.create(refunded=sum(r.amount for r in refunds))
class Migration(migrations.Migration):
    dependencies = [("orders", "0003_keep_what_happened_here")]
    operations = [
        migrations.CreateModel("Total", [
            ("id", models.BigAutoField(primary_key=True)),
            ("refunded", models.DecimalField(max_digits=12, decimal_places=2)),
        ]),
        migrations.RunPython(add_up),
    ]
"""
LATER_RELEASE = {
    "later/__init__.py": "",
    "later/settings.py": SETTINGS,
    "later/models.py": MODELS,
    "later/migrations/__init__.py": "",
    "later/migrations/0001_initial.py": MIGRATION,
}


class RestoredLater(Restored):
    def start(self):
        """Only commands run."""

    def run(self, *arguments):
        later = {"PYTHONPATH": str(self.folder), "DJANGO_SETTINGS_MODULE": "later.settings"}
        command = [sys.executable, "-m", "django", *arguments]
        return subprocess.check_output(command, env=self.env | later, text=True)


def test_a_later_data_migration_runs_on_the_rows_of_an_old_backup(tmp_path):
    for name, text in LATER_RELEASE.items():
        Path(tmp_path, name).parent.mkdir(exist_ok=True)
        Path(tmp_path, name).write_text(text)
    with RestoredLater(tmp_path, RELEASES[0]) as shop:
        total = shop.shell("from later.models import Total; print(Total.objects.get().refunded)")
        assert total.strip() == "14.50"
        assert "is intact" in shop.run("verify_audit")
