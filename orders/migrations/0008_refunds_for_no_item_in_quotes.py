from datetime import timedelta

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Sum
from django.utils.timezone import now


def name_it(apps: Apps, _editor: object) -> None:
    """A return's quote kept what was refunded for no item under `compensated`."""
    for goods in apps.get_model("orders", "Return").objects.filter(status="requested").iterator():
        goods.quote["earlier"] = {"for_no_item": goods.quote.get("compensated", "0.00")}
        goods.save(update_fields=["quote"])


def match_old_refunds(apps: Apps, _editor: object) -> None:
    """Staff should not be asked about every refund that a shop has been repeating for months."""
    old = apps.get_model("orders", "Refund").objects.filter(at__lt=now() - timedelta(days=60))
    totals = old.order_by().values_list("order").annotate(total=Sum("amount"))
    for number, total in list(totals):
        apps.get_model("orders", "Order").objects.filter(pk=number).update(refunds_matched=total)


class Migration(migrations.Migration):
    dependencies = [("orders", "0007_conflicts")]

    operations = [
        migrations.RunPython(name_it, migrations.RunPython.noop),
        migrations.RunPython(match_old_refunds, migrations.RunPython.noop),
    ]
