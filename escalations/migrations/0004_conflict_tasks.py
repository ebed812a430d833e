from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("escalations", "0003_snoozes_within_the_calendar"),
    ]

    operations = [
        migrations.AlterField(
            model_name="stafftask",
            name="kind",
            field=models.CharField(
                choices=[
                    ("pay_refund", "Pay a refund"),
                    ("collect_payment", "Collect a payment"),
                    ("change_order", "Change an order in your shop system"),
                    ("find_parcel", "Trace a parcel"),
                    ("erase_data", "Erase a customer’s data"),
                    ("send_data", "Send a customer their data"),
                    ("check_conflict", "Check an update from your shop system"),
                    ("answer_conflict", "Decide on an update from your shop system"),
                ],
                max_length=20,
            ),
        ),
    ]
