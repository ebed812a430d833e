from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0010_countries_and_exported_customers"),
    ]

    operations = [
        migrations.AddField(
            model_name="refund",
            name="reported_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
