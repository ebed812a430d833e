import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0005_dates_within_the_calendar"),
    ]

    operations = [
        migrations.CreateModel(
            name="CardHold",
            fields=[
                ("key", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("request", models.JSONField()),
                ("intent", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": [],
            },
        ),
    ]
