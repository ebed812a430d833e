"""Installs the database triggers that refuse to rewrite the trail, whoever asks."""

from typing import Any

from django.db import connections

# Content may be deleted, which is how a person is erased, but never edited.
FORBIDDEN = [
    *[(table, verb) for table in ("audit_event", "audit_seal") for verb in ("UPDATE", "DELETE")],
    ("audit_content", "UPDATE"),
]
REFUSAL = "the audit trail is append-only"


def install_triggers(*, using: str = "default", **_: Any) -> None:
    """Runs after every migration, because SQLite drops a table's triggers when it is altered."""
    connection = connections[using]
    if not dict(FORBIDDEN).keys() <= set(connection.introspection.table_names()):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for table, verb in FORBIDDEN:
                cursor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{verb} BEFORE {verb} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
                )
            return
        cursor.execute(
            "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION '{REFUSAL}'; END $$"
        )
        for table, verb in [*FORBIDDEN, ("audit_event", "TRUNCATE")]:
            cursor.execute(
                f"CREATE OR REPLACE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table} "
                "EXECUTE FUNCTION audit_refuse()"
            )
