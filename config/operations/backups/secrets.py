"""What a backup leaves out unless it is encrypted: all that lets its holder sign, or sign in.

API tokens, conversations' tokens and passwords stay, because only their hashes are stored. So do
one-time codes, whose hashes are useless without the secret key.
"""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet, Value
from django.urls import reverse

from config.models import Webhook, new_secret
from config.operations.backups.tables import all_rows, columns_of
from support.models import Mail

FILES = ("secret-key", "identity-secret")
TWO_STEP_APPS = ("otp_totp", "otp_static")
BLANKED = {
    "config.Webhook": ["secret"],
    "axes.AccessAttempt": ["get_data", "post_data"],  # the form of a sign-in that failed
}
LEFT_OUT = (
    "the secret key, which signs sessions and the audit trail; the identity secret, which signs "
    "customers in; two-step seeds and recovery codes; webhooks' signing secrets; sessions; "
    "and unsent e-mails with a link to a chat"
)


def rows_without_secrets(model: type[Model]) -> QuerySet[Any, Any]:
    rows = all_rows(model)
    if model._meta.app_label in TWO_STEP_APPS:
        return rows.none()
    if model is Mail:  # the link is all that opens a guest's chat
        return rows.exclude(body__contains=reverse("resume-chat", args=["-"]).removesuffix("-/"))
    blanked = BLANKED.get(model._meta.label, [])
    return rows.values_list(*(Value("") if name in blanked else name for name in columns_of(model)))


def accounts_with_two_step() -> list[str]:
    accounts = User.objects.filter(totpdevice__confirmed=True)
    return sorted(accounts.values_list("username", flat=True))


def renew_webhook_secrets() -> int:
    """Returns how many had come without one."""
    bare = Webhook.objects.filter(secret="").values_list("pk", flat=True)
    return sum(Webhook.objects.filter(pk=pk).update(secret=new_secret()) for pk in list(bare))
