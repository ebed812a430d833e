from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("compliance", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="erasure",
            name="one_waiting_erasure",
        ),
        migrations.AddField(
            model_name="erasure",
            name="visits",
            field=models.JSONField(default=list),
        ),
        migrations.AddConstraint(
            model_name="erasure",
            constraint=models.UniqueConstraint(
                condition=models.Q(("done_at", None), models.Q(("customer", ""), _negated=True)),
                fields=("customer",),
                name="one_waiting_erasure",
            ),
        ),
    ]
