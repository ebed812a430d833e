from decimal import ROUND_UP, Decimal
from typing import Any

from django.core.validators import MinValueValidator
from django.db import migrations, models

BUDGETS = {
    "tokens_per_conversation": 400_000,
    "tokens_per_day": 50_000_000,
    "guest_tokens_per_day": 10_000_000,
}
# Each cap's label, its default, and the budget that it follows.
CAPS = {
    "spend_per_conversation": ("in a conversation", 1, "tokens_per_conversation"),
    "spend_per_day": ("a day, for customers", 50, "tokens_per_day"),
    "spend_per_month": ("a month, for customers", 500, "tokens_per_day"),
    "guest_spend_per_day": ("a day, for guests", 10, "guest_tokens_per_day"),
    "guest_spend_per_month": ("a month, for guests", 100, "guest_tokens_per_day"),
}


def keep_proportions(apps: Any, editor: Any) -> None:
    """Rounds up, so that only a budget of nothing becomes a cap of nothing."""
    for policy in apps.get_model("support", "Policy").objects.using(editor.connection.alias):
        for name, (_label, default, budget) in CAPS.items():
            dollars = Decimal(default) * getattr(policy, budget) / BUDGETS[budget]
            setattr(policy, name, dollars.quantize(Decimal("0.01"), ROUND_UP))
        policy.save(update_fields=list(CAPS))


class Migration(migrations.Migration):
    dependencies = [("support", "0005_refunds_for_no_item_in_quotes")]

    operations = [
        *(
            migrations.AddField(
                "policy",
                name,
                models.DecimalField(
                    label,
                    max_digits=12,
                    decimal_places=2,
                    default=Decimal(default),
                    validators=[MinValueValidator(0)],
                ),
            )
            for name, (label, default, _budget) in CAPS.items()
        ),
        migrations.RunPython(keep_proportions, migrations.RunPython.noop),
        *(migrations.RemoveField("policy", name) for name in BUDGETS),
        migrations.CreateModel(
            "SpendingWarning",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cap", models.CharField(max_length=30)),
                ("dollars", models.DecimalField(decimal_places=2, max_digits=12)),
                ("since", models.DateField()),
            ],
            options={
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("cap", "dollars", "since"), name="one_warning_a_cap"
                    )
                ],
            },
        ),
    ]
