"""Multiplies the seed's rows in SQL, under new keys, spread over the last 90 days.

Both sizes cover the same days, so a page about last week has ten times the rows to deal with too.
"""

from math import ceil

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max

from audit.models import Content, Event
from orders.models import Product, Variant
from orders.search.models import IndexedProduct
from support.models import Message

DAYS = 90
SHOPPING = "Customer PaymentMethod Order Line Parcel Payment Refund Return Operation"
TALKING = (
    "Conversation CustomerContext TaskState Message Action UnansweredQuestion Rating Escalation "
    "ReadMarker"
)
# Keys that no foreign key declares.
NAMES = {"customer", "order", "email", "key"}
HEX_TEXTS = {("Action", "address_key"), ("Refund", "write"), ("Operation", "key")}
# About one event is kept for each message. A real trail has three or four.
KEPT = "conversation IS NOT NULL AND name NOT IN ('tool.read', 'message.sent')"


@transaction.atomic
def multiply(messages, products):
    names = {*SHOPPING.split(), *TALKING.split()}
    history = [model for model in apps.get_models() if model.__name__ in names] + [Event, Content]
    only = {Event: KEPT, Content: f"event_id IN (SELECT id FROM audit_event WHERE {KEPT})"}
    _copy(history[::-1], ceil(messages / Message.objects.count()), only)
    _copy([IndexedProduct, Variant, Product], ceil(products / Product.objects.count()), {})


def _copy(models, times, only):
    strides = {
        model: model.objects.aggregate(top=Max("pk"))["top"] for model in models if _counted(model)
    }
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE copies (n integer, hex text, age integer)")
        cursor.executemany(
            "INSERT INTO copies VALUES (%s, %s, %s)",
            [
                (n, f"{n * 2654435761 % 2**32:08x}", (times - n) * DAYS * 86400 // times)
                for n in range(1, times)
            ],
        )
        for model in models:
            fields, table = model._meta.concrete_fields, model._meta.db_table
            columns = ", ".join(f'"{field.column}"' for field in fields)
            values = ", ".join(_value(field, models, strides) for field in fields)
            seed = f"SELECT * FROM {table} WHERE {only.get(model, 'true')}"
            cursor.execute(f"CREATE TEMPORARY TABLE seed AS {seed}")
            cursor.execute(
                f"INSERT INTO {table} ({columns}) SELECT {values} FROM copies CROSS JOIN seed"
                + (" ORDER BY copies.n" if connection.vendor == "postgresql" else "")
            )
            cursor.execute("DROP TABLE seed")
        cursor.execute("DROP TABLE copies")
        for sql in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(sql)


def _counted(model):
    return model._meta.pk.get_internal_type() == "BigAutoField"


def _value(field, models, strides):
    old, postgres = f'seed."{field.column}"', connection.vendor == "postgresql"
    key = field.target_field if field.is_relation else field
    kind, place = key.get_internal_type(), (field.model.__name__, field.name)
    if key.model not in models:
        return old
    if kind == "UUIDField" or place in HEX_TEXTS:
        cast = "::uuid" if postgres and kind == "UUIDField" else ""
        return f"(copies.hex || substr(CAST({old} AS text), 9)){cast}"
    if kind == "BigAutoField":
        return f"{old} + copies.n * {strides[key.model] or 0}"
    if kind == "DateTimeField":
        if postgres:
            return f"{old} - copies.age * interval '1 second'"
        return f"datetime({old}, -copies.age || ' seconds')"
    if kind == "CharField" and (key.primary_key or field.name in NAMES):
        return f"CASE {old} WHEN '' THEN '' ELSE copies.n || '-' || {old} END"
    if place == ("Event", "actor"):
        return f"CASE actor_kind WHEN 'customer' THEN copies.n || '-' || {old} ELSE {old} END"
    if place == ("Event", "data"):
        return _within(old, "action", f"substr({old} ->> 'action', 1, 8)", "copies.hex")
    if place == ("Operation", "receipt"):
        return _within(old, "return_code", "''", "copies.n || '-'")
    return old


def _within(column, name, old_start, new_start):
    """Changes how one of a JSON object's strings begins."""
    label = f"""'"{name}": "'"""
    changed = f"replace(CAST({column} AS text), {label} || {old_start}, {label} || {new_start})"
    cast = "::jsonb" if connection.vendor == "postgresql" else ""
    return f"CASE WHEN {column} ->> '{name}' <> '' THEN {changed}{cast} ELSE {column} END"
