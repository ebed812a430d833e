from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Q


def name_it(apps: Apps, _editor: object) -> None:
    """A return's quote kept what was refunded for no item under `compensated`.

    For a refund that still waits, it is the most that can have been.
    """
    waiting = Q(status__in=["proposed", "confirmed", "suspended", "approved"])
    actions = apps.get_model("support", "Action").objects.filter(quote__has_key="compensated")
    for action in actions.filter(waiting | Q(quote__when="on_receipt")).iterator():
        action.quote["earlier"] = {"for_no_item": action.quote["compensated"]}
        action.save(update_fields=["quote"])


class Migration(migrations.Migration):
    dependencies = [("support", "0004_outages_and_fallbacks")]

    operations = [migrations.RunPython(name_it, migrations.RunPython.noop)]
