"""Finds out from the trail who was renamed or deleted before names were kept."""

import json
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import migrations, models


def find_names(apps: Any, schema_editor: Any) -> None:
    Event, StaffName = apps.get_model("audit", "Event"), apps.get_model("audit", "StaffName")
    users = {user.pk: user for user in apps.get_model(settings.AUTH_USER_MODEL).objects.all()}
    log = apps.get_model("admin", "LogEntry").objects.filter(content_type__model="user")
    events = Event.objects.filter(conversation=None).select_related("content").order_by("pk")
    edits = events.filter(name__in=["admin.changed", "admin.deleted"], data__model="auth.user")
    created = [
        (event.data["summary"].rpartition(" (")[0], event)
        for event in events.filter(name="account.created")
    ]
    freed: dict[str, int] = {}  # the event at which each name was given up
    called: dict[int, str] = {}  # each account's name so far

    def take(account: int, name: str, since: int) -> None:
        StaffName.objects.create(account=account, name=name, since=since, today=name)
        called[account] = name

    def take_first(account: int, name: str, before: float) -> None:
        made = [event.pk for each, event in created if each == name and event.pk < before]
        take(account, name, max([freed[name] + 1, *made]) if name in freed else 0)

    def logged(account: int, event: Any) -> Any:
        """The admin's own log has the name after each change, when retention has emptied the event."""
        near = (event.at - timedelta(seconds=5), event.at + timedelta(seconds=5))
        entries = log.filter(object_id=str(account), action_time__range=near)
        entry = min(entries, key=lambda entry: abs(entry.action_time - event.at), default=None)
        return entry and entry.object_repr

    def first_name(account: int, event: Any) -> Any:
        earlier = (
            log.filter(object_id=str(account), action_time__lt=event.at).order_by("pk").first()
        )
        if earlier or account not in users:
            return earlier and earlier.object_repr
        joined = users[account].date_joined
        return next((name for name, made in created if made.at >= joined), None)

    for event in edits:
        account, deleted = int(event.data["key"]), event.name == "admin.deleted"
        if not deleted and "username" not in event.data["fields"]:
            continue
        content = json.loads(event.content.body) if hasattr(event, "content") else None
        if content is None:
            new = logged(account, event)
            old = called.get(account) or (new if deleted else first_name(account, event))
        elif deleted:
            old = new = content["text"].partition("“")[2].removesuffix("”")
        else:
            old, new = (content["changes"]["username"][end] for end in ("from", "to"))
        if old:
            if called.get(account) != old:
                take_first(account, old, event.pk)
            freed[old] = event.pk
        if deleted:
            gone = f"{old}#{account}"
            StaffName.objects.filter(account=account).update(account=None, today=gone)
        elif new:
            take(account, new, event.pk)

    for account, user in users.items():
        if called.get(account) != user.username:
            take_first(account, user.username, float("inf"))
        StaffName.objects.filter(account=account).update(today=user.username)


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [
        migrations.CreateModel(
            name="StaffName",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("account", models.BigIntegerField(null=True)),
                ("name", models.CharField(db_index=True, max_length=150)),
                ("since", models.PositiveBigIntegerField()),
                ("today", models.CharField(max_length=200)),
            ],
            options={"default_permissions": []},
        ),
        migrations.RunPython(find_names, migrations.RunPython.noop),
    ]
