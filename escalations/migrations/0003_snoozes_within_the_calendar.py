from datetime import UTC, datetime
from typing import Any

from django.db import migrations


def mend_snoozes(apps: Any, schema_editor: Any) -> None:
    """One until the year 9999 ends when the customer writes, as does one with no time."""
    cases = apps.get_model("escalations", "Escalation").objects
    cases.filter(snoozed_until__gte=datetime(3000, 1, 1, tzinfo=UTC)).update(snoozed_until=None)


class Migration(migrations.Migration):
    dependencies = [("escalations", "0002_counted_days")]

    operations = [migrations.RunPython(mend_snoozes, migrations.RunPython.noop)]
