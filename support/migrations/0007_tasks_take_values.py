"""Gives stored tasks and buttons their new shape. The embedded reader resolves their words again."""

from typing import Any

from django.db import migrations
from django.db.migrations.state import StateApps

Data = dict[str, Any]


def as_task(number: int, old: Data) -> Data:
    kept = {"step", "asked", "order", "action", "last_card", "set_aside"}
    first = old["heard"][0]
    return {name: value for name, value in old.items() if name in kept} | {
        "id": number,
        "workflow": "order_status" if old["workflow"] == "account_question" else old["workflow"],
        "said": first.get("said") or first.get("text", ""),
        "utterances": old["heard"],
        "summary": old.get("values", {}),
    }


def as_button(label: str, old: Data) -> Data:
    button = {"intent": old["intent"], "said": label}
    match old:
        case {"step": "code"}:
            return button | {"intent": "new_code"}
        case {"step": step, "picks": [key]}:
            return button | {"values": {"choices": {step: key}}}
    return button | {"utterance": old}


def reshape(apps: StateApps, _editor: object) -> None:
    for row in apps.get_model("support", "TaskState").objects.exclude(data={}).iterator():
        data = row.data
        tasks = [as_task(number, old) for number, old in enumerate(data.get("tasks", []), 2)]
        data |= {"tasks": tasks, "tasks_started": len(tasks) + 1}
        data["buttons"] = {
            label: as_button(label, old) for label, old in data.get("buttons", {}).items()
        }
        if data.get("finished"):
            data["finished"] = as_task(1, data["finished"])
        row.save(update_fields=["data"])


class Migration(migrations.Migration):
    dependencies = [("support", "0006_spending_caps_in_money")]

    operations = [migrations.RunPython(reshape)]
