"""Checks that the trail explains every write and every return in the built-in store."""

from typing import Any

from django.db.models import CharField, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from audit.models import Event
from audit.trail.reconciliation import reconciles
from audit.trail.verification import Broken
from orders.models import Operation, Return

BEGAN = "action.running"
# Writes that no conversation asked for, each recorded with its `key`.
DIRECT = ["mcp.write_requested", "storefront.cart_changed"]


@reconciles
def check_operations() -> None:
    keys = Operation.objects.values_list("key")
    began = _texts(Event.objects.filter(name=BEGAN), "data__action")
    direct = _texts(Event.objects.filter(name__in=DIRECT), "data__key")
    for (key,) in keys.difference(began, direct)[:1]:
        raise Broken(f"The shop performed write {key}, and the trail has no authority for it.")
    opened = _texts(Operation.objects.all(), "receipt__return_code")
    for (code,) in Return.objects.order_by().values_list("code").difference(opened)[:1]:
        raise Broken(f"Return {code} was opened by no write in the trail.")


def json_text(path: str) -> Cast:
    return Cast(KT(path), CharField())


def _texts(rows: QuerySet[Any], path: str) -> "QuerySet[Any, Any]":
    return rows.values_list(json_text(path))
