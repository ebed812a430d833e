from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0002_follow_paid_refunds"),
    ]

    operations = [
        migrations.AddField(
            model_name="order",
            name="redirected_here",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="parcel",
            name="recorded_here",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="paymentmethod",
            name="imported_balance",
            field=models.DecimalField(decimal_places=2, editable=False, max_digits=12, null=True),
        ),
        migrations.AddField(
            model_name="paymentmethod",
            name="removed",
            field=models.BooleanField(default=False, verbose_name="removed"),
        ),
        migrations.AddField(
            model_name="refund",
            name="for_no_item",
            field=models.BooleanField(default=False, editable=False),
        ),
    ]
