from decimal import Decimal

import django.db.models.deletion
from django.db import migrations, models

import orders.fields


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0006_card_holds"),
    ]

    operations = [
        migrations.AddField(
            model_name="customer",
            name="replaced",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="order",
            name="refunds_matched",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), editable=False, max_digits=13
            ),
        ),
        migrations.AddField(
            model_name="order",
            name="replaced_address",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="order",
            name="reported_contents",
            field=models.CharField(blank=True, editable=False, max_length=16),
        ),
        migrations.AddField(
            model_name="order",
            name="reported_refunded",
            field=orders.fields.MoneyField(
                decimal_places=3, editable=False, max_digits=13, null=True
            ),
        ),
        migrations.AddField(
            model_name="order",
            name="reported_status",
            field=models.CharField(blank=True, editable=False, max_length=20),
        ),
        migrations.CreateModel(
            name="Conflict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("second_refund", "Second Refund"),
                            ("refunded_too_much", "Refunded Too Much"),
                            ("refund_lowered", "Refund Lowered"),
                            ("shipped_after_cancelling", "Shipped After Cancelling"),
                            ("cancelled_after_shipping", "Cancelled After Shipping"),
                            ("status_reversed", "Status Reversed"),
                            ("other_contents", "Other Contents"),
                            ("other_address", "Other Address"),
                            ("unclear_balance", "Unclear Balance"),
                            ("earlier_balance", "Earlier Balance"),
                            ("overspent", "Overspent"),
                        ],
                        max_length=30,
                    ),
                ),
                ("fact", models.CharField(max_length=100)),
                (
                    "reported",
                    orders.fields.MoneyField(
                        decimal_places=3, default=Decimal("0.00"), max_digits=13
                    ),
                ),
                (
                    "amount",
                    orders.fields.MoneyField(
                        decimal_places=3, default=Decimal("0.00"), max_digits=13
                    ),
                ),
                ("open", models.BooleanField(default=True)),
                (
                    "card",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="orders.paymentmethod",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="orders.customer"
                    ),
                ),
                (
                    "order",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="orders.order"
                    ),
                ),
            ],
            options={
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("order__isnull", False)),
                        fields=("order", "kind", "fact"),
                        name="one_conflict_a_fact_of_order",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("card__isnull", False)),
                        fields=("card", "kind", "fact"),
                        name="one_conflict_a_fact_of_card",
                    ),
                ],
            },
        ),
    ]
