"""The roles, as Django groups. Owners are superusers."""

from fnmatch import fnmatch
from typing import Any

from django.contrib.auth.models import Group, Permission, User
from django.db import transaction

from audit.trail.events import SYSTEM, record

READS_THE_SHOP = ["orders.view_*", "support.view_*", "escalations.view_*"]
AGENT = [
    *READS_THE_SHOP,
    "escalations.work_inbox",
    "escalations.*_savedreply",
    "orders.receive_return",
    "orders.ship_order",
]
ROLES = {
    "agent": AGENT,
    "supervisor": [
        *AGENT,
        "escalations.supervise",
        "escalations.change_hours",
        "escalations.see_quality",
        "escalations.review_conversations",
        "escalations.*_badcase",
        "compliance.*_customer",
        "support.change_*",
        "support.*_article",
        "orders.*_coupon",
        "orders.change_shop",
        "orders.change_product",
        "orders.change_variant",
    ],
    "compliance": [
        *READS_THE_SHOP,
        "escalations.see_quality",
        "audit.view_*",
        "compliance.export_customer",
    ],
    "shop": ["orders.use_shop_api"],
}


def sync_roles(**_: Any) -> None:
    permissions = Permission.objects.values_list("pk", "content_type__app_label", "codename")
    names = {pk: f"{app}.{codename}" for pk, app, codename in permissions}
    for role, patterns in ROLES.items():
        granted = [pk for pk, name in names.items() if any(fnmatch(name, p) for p in patterns)]
        Group.objects.get_or_create(name=role)[0].permissions.set(granted)


@transaction.atomic
def ensure_account(name: str, role: str) -> User:
    """An account that exists keeps its role: a token must not quietly widen what it can do."""
    user = User.objects.filter(username=name).first()
    if user is None:
        user = User.objects.create_user(name, is_staff=role != "shop")
        user.groups.add(Group.objects.get(name=role))
        record("account.created", actor=SYSTEM, summary=f"{name} ({role})")
    elif user.is_superuser or [group.name for group in user.groups.all()] != [role]:
        raise ValueError(f"The account {name} exists with another role. Choose another name.")
    return user
