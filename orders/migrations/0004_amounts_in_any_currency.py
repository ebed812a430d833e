from decimal import Decimal

from django.apps.registry import Apps
from django.db import migrations, models

import orders.fields


def count_moved_here(apps: Apps, _editor: object) -> None:
    """Add up what was spent from each gift card here, and credited to it."""
    cards = apps.get_model("orders", "PaymentMethod").objects.filter(balance__isnull=False)
    moved = {
        "spent_here": apps.get_model("orders", "Payment").objects.exclude(key=""),
        "credited_here": apps.get_model("orders", "Refund").objects.filter(pending=False),
    }
    for name, rows in moved.items():
        totals = rows.filter(method__in=cards).order_by().values_list("method")
        for card, total in list(totals.annotate(total=models.Sum("amount"))):
            cards.filter(pk=card).update(**{name: total})


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0003_keep_what_happened_here"),
    ]

    operations = [
        migrations.AddField(
            model_name="line",
            name="discount",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), max_digits=13, verbose_name="discount"
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="tax",
            field=orders.fields.MoneyField(
                blank=True, decimal_places=3, max_digits=13, null=True, verbose_name="tax"
            ),
        ),
        migrations.AddField(
            model_name="paymentmethod",
            name="earlier_balances",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="paymentmethod",
            name="spent_here",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), editable=False, max_digits=13
            ),
        ),
        migrations.AddField(
            model_name="paymentmethod",
            name="credited_here",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), editable=False, max_digits=13
            ),
        ),
        migrations.AlterField(
            model_name="coupon",
            name="amount",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), max_digits=13, verbose_name="amount off"
            ),
        ),
        migrations.AlterField(
            model_name="coupon",
            name="minimum",
            field=orders.fields.MoneyField(
                decimal_places=3,
                default=Decimal("0.00"),
                max_digits=13,
                verbose_name="minimum spend",
            ),
        ),
        migrations.AlterField(
            model_name="line",
            name="inherited",
            field=orders.fields.MoneyField(
                blank=True,
                decimal_places=3,
                max_digits=13,
                null=True,
                verbose_name="paid, for a replacement",
            ),
        ),
        migrations.AlterField(
            model_name="line",
            name="unit_price",
            field=orders.fields.MoneyField(
                decimal_places=3, max_digits=13, verbose_name="unit price"
            ),
        ),
        migrations.AlterField(
            model_name="order",
            name="discount",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), max_digits=13, verbose_name="discount"
            ),
        ),
        migrations.AlterField(
            model_name="order",
            name="shipping",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), max_digits=13, verbose_name="shipping"
            ),
        ),
        migrations.AlterField(
            model_name="order",
            name="tax",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), max_digits=13, verbose_name="tax"
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="amount",
            field=orders.fields.MoneyField(decimal_places=3, max_digits=13, verbose_name="amount"),
        ),
        migrations.AlterField(
            model_name="payment",
            name="refunded",
            field=orders.fields.MoneyField(
                decimal_places=3, default=Decimal("0.00"), max_digits=13, verbose_name="refunded"
            ),
        ),
        migrations.AlterField(
            model_name="paymentmethod",
            name="balance",
            field=orders.fields.MoneyField(
                blank=True, decimal_places=3, max_digits=13, null=True, verbose_name="balance"
            ),
        ),
        migrations.AlterField(
            model_name="paymentmethod",
            name="imported_balance",
            field=orders.fields.MoneyField(
                decimal_places=3, editable=False, max_digits=13, null=True
            ),
        ),
        migrations.AlterField(
            model_name="refund",
            name="amount",
            field=orders.fields.MoneyField(decimal_places=3, max_digits=13, verbose_name="amount"),
        ),
        migrations.AlterField(
            model_name="shop",
            name="free_shipping_from",
            field=orders.fields.MoneyField(
                blank=True,
                decimal_places=3,
                max_digits=13,
                null=True,
                verbose_name="free shipping from",
            ),
        ),
        migrations.AlterField(
            model_name="shop",
            name="shipping",
            field=orders.fields.MoneyField(
                decimal_places=3,
                default=Decimal("0.00"),
                max_digits=13,
                verbose_name="shipping fee",
            ),
        ),
        migrations.AlterField(
            model_name="shopifywrite",
            name="amount",
            field=orders.fields.MoneyField(decimal_places=3, max_digits=13),
        ),
        migrations.AlterField(
            model_name="shopifywrite",
            name="refunded_before",
            field=orders.fields.MoneyField(decimal_places=3, max_digits=13),
        ),
        migrations.AlterField(
            model_name="variant",
            name="price",
            field=orders.fields.MoneyField(decimal_places=3, max_digits=13, verbose_name="price"),
        ),
        migrations.RunPython(count_moved_here, migrations.RunPython.noop),
    ]
