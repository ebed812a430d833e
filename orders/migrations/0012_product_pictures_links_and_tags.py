from typing import Any

from django.db import migrations, models


def move_tags_out_of_specs(apps: Any, schema_editor: Any) -> None:
    products = apps.get_model("orders", "Product").objects
    exported = products.exclude(as_of=None).filter(specs__has_key="tags").only("specs")
    while batch := list(exported.all()[:500]):
        for product in batch:
            product.tags = product.specs.pop("tags")
        products.bulk_update(batch, ["specs", "tags"])


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0011_when_a_refund_was_reported"),
    ]

    operations = [
        *(
            migrations.AddField("product", name, models.TextField(blank=True, editable=False))
            for name in ("image", "url", "tags")
        ),
        migrations.RunPython(move_tags_out_of_specs, migrations.RunPython.noop),
    ]
