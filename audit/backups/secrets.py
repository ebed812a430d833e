"""What a backup leaves out unless it is encrypted: all that lets its holder sign, or sign in.

API tokens, conversations' tokens and passwords stay, because only their hashes are stored. So do
one-time codes, whose hashes are useless without the secret key.
"""

from typing import Any

from django.db.models import Model, QuerySet, Value

from audit.backups.registry import SECRETS
from audit.backups.tables import all_rows, columns_of

FILES = ("secret-key", "identity-secret")


def list_left_out() -> str:
    names = [
        "the secret key, which signs sessions and the audit trail",
        "the identity secret, which signs customers in",
        *sorted(secret.name for secret in SECRETS if secret.name),
    ]
    return f"{'; '.join(names)}; and sessions"


def rows_without_secrets(model: type[Model]) -> QuerySet[Any, Any]:
    rows, blanked = all_rows(model), list[str]()
    for secret in (each for each in SECRETS if model in each.models):
        if secret.columns:
            blanked += secret.columns
        else:
            rows = rows.exclude(secret.where()) if secret.where else rows.none()
    return rows.values_list(*(Value("") if name in blanked else name for name in columns_of(model)))
