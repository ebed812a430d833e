from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("compliance", "0002_a_visitor_is_known_by_their_visits"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="repeats",
            field=models.DateTimeField(null=True),
        ),
    ]
