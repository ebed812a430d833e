from django.apps.registry import Apps
from django.db import migrations


def name_it(apps: Apps, _editor: object) -> None:
    """A return's quote kept what was refunded for no item under `compensated`."""
    for goods in apps.get_model("orders", "Return").objects.filter(status="requested").iterator():
        goods.quote["earlier"] = {"for_no_item": goods.quote.get("compensated", "0.00")}
        goods.save(update_fields=["quote"])


class Migration(migrations.Migration):
    dependencies = [("orders", "0007_conflicts")]

    operations = [migrations.RunPython(name_it, migrations.RunPython.noop)]
