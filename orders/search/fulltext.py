"""The database's own full-text index over a table of entries: FTS5, or a tsvector column."""

import json
from collections.abc import Collection, Mapping
from heapq import nlargest
from itertools import product
from typing import Any

from django.db import connection, connections
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from orders.search.models import TITLE_WEIGHT, Indexed

COMMON = 5000  # a term's entries are counted no further
RANKED = 1000  # up to this many matches, the database ranks them all
RAREST = 6  # past that, this many of a query's terms choose the entries to rank

COLUMNS = "title_terms, text_terms"
SQLITE = [
    f"CREATE VIRTUAL TABLE IF NOT EXISTS {{t}}_fts USING fts5({COLUMNS}, "
    "content={t}, content_rowid=id, tokenize=ascii)",
    "CREATE TRIGGER IF NOT EXISTS {t}_added AFTER INSERT ON {t} BEGIN "
    f"INSERT INTO {{t}}_fts(rowid, {COLUMNS}) VALUES (new.id, new.title_terms, new.text_terms); END",
    "CREATE TRIGGER IF NOT EXISTS {t}_removed AFTER DELETE ON {t} BEGIN "
    f"INSERT INTO {{t}}_fts({{t}}_fts, rowid, {COLUMNS}) "
    "VALUES ('delete', old.id, old.title_terms, old.text_terms); END",
]
POSTGRESQL = [
    "ALTER TABLE {t} ADD COLUMN IF NOT EXISTS lexemes tsvector GENERATED ALWAYS AS ("
    "setweight(to_tsvector('simple', title_terms), 'A') || "
    "setweight(to_tsvector('simple', left(text_terms, 100000)), 'B')) STORED",
    # Every look-up reads the whole pending list, so it is kept short.
    "CREATE INDEX {t}_fts ON {t} USING gin (lexemes) WITH (gin_pending_list_limit = 64)",
    "CREATE INDEX {t}_titles ON {t} USING gin (to_tsvector('simple', title_terms)) "
    "WITH (gin_pending_list_limit = 64)",
]


def install_indexes(*, using: str = "default", **_: Any) -> None:
    """Runs after every migration, because SQLite drops a table's triggers when it is altered."""
    database = connections[using]
    tables = {model._meta.db_table for model in Indexed.__subclasses__()}
    with database.cursor() as cursor:
        for table in sorted(tables & set(database.introspection.table_names())):
            statements = SQLITE
            if database.vendor == "postgresql":
                # Even an ALTER TABLE that changes nothing would block a running server's searches.
                there = f"{table}_fts" in database.introspection.get_constraints(cursor, table)
                statements = [] if there else POSTGRESQL
            for statement in statements:
                cursor.execute(statement.format(t=table))


def sum_stamps(model: type[Indexed], limit: int) -> tuple[int, int]:
    """How many entries there are, up to the limit, and a sum that changes with any of them."""
    some = f"SELECT stamp FROM {model._meta.db_table} ORDER BY id LIMIT {limit}"
    count, total = _fetch(f"SELECT count(*), sum(stamp) FROM ({some}) AS entry", [])[0]
    return count, total


def count_entries(model: type[Indexed], terms: Collection[str]) -> dict[str, int]:
    """How many entries hold each term. A term that none holds is left out."""
    if not terms:
        return {}
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        hits = f"SELECT 1 FROM {table}_fts WHERE {table}_fts MATCH '\"' || value || '\"'"
        sql = f"SELECT value, (SELECT count(*) FROM ({hits} LIMIT {COMMON})) FROM json_each(%s)"
        return {term: count for term, count in _fetch(sql, [json.dumps(list(terms))]) if count}
    # Unless it is materialized, the LIMIT tempts the planner into scanning the table.
    sql = (
        f"SELECT term, (WITH hits AS MATERIALIZED (SELECT FROM {table} "
        "WHERE lexemes @@ plainto_tsquery('simple', term)) "
        f"SELECT count(*) FROM (SELECT FROM hits LIMIT {COMMON}) AS counted) "
        "FROM unnest(%s::text[]) AS term"
    )
    return {term: count for term, count in _fetch(sql, [list(terms)]) if count}


def any_title_holds(model: type[Indexed], terms: Collection[str]) -> bool:
    searches = (_holding(model, [term], in_title=True) for term in terms)
    return any(_fetch(f"{sql} LIMIT 1", values) for sql, values in searches)


def best_matches(entries: QuerySet[Any], weights: Mapping[str, float], limit: int) -> list[int]:
    """The ids of the entries that best match any of the terms, which hold only letters and digits."""
    if not weights:
        return []
    table, terms = entries.model._meta.db_table, list(weights)
    if connection.vendor == "sqlite":
        hits = (
            f"SELECT rowid AS id, -bm25({table}_fts, {TITLE_WEIGHT}, 1) AS score "
            f"FROM {table}_fts WHERE {table}_fts MATCH %s"
        )
        values: list[Any] = [" OR ".join(f'"{term}"' for term in terms)]
    else:
        # ts_rank does not know which terms are rare, so each is weighted here.
        query = "plainto_tsquery('simple', %s)"
        score = " + ".join([f"%s * ts_rank(lexemes, {query}, 1)"] * len(terms))
        any_term = " || ".join([query] * len(terms))
        hits = f"SELECT id, {score} AS score FROM {table} WHERE lexemes @@ ({any_term})"
        values = [*(value for term in terms for value in (weights[term], term)), *terms]
    sql, values = _allowed(entries, hits, values)
    return [pk for (pk,) in _fetch(f"{sql} ORDER BY score DESC, id LIMIT %s", [*values, limit])]


def good_matches(entries: QuerySet[Any], weights: Mapping[str, float], limit: int) -> list[int]:
    """For terms with too many matches to rank. Its time does not grow with the table.

    It ranks the first few entries that have all the terms, all but the commonest, and so on down to
    each one alone, in the title and anywhere.
    """
    rarest = nlargest(RAREST, weights, key=weights.__getitem__)
    groups = [rarest[:count] for count in range(len(rarest), 1, -1)] + [[t] for t in rarest]
    parts, values = [], []
    for group, in_title in product(groups, (True, False)):
        sql, more = _allowed(entries, *_holding(entries.model, group, in_title=in_title))
        parts.append(f"SELECT id FROM ({sql} LIMIT {limit}) AS part")
        values += more
    table, found = entries.model._meta.db_table, " UNION ".join(parts)
    sql = f"SELECT id, title_terms, text_terms FROM {table} WHERE id IN ({found}) ORDER BY id"

    def score(title: str, text: str) -> tuple[float, int]:
        title, text = f" {title} ", f" {text} "
        worth = sum(
            weight * (TITLE_WEIGHT * (f" {term} " in title) + (f" {term} " in text)) ** 0.5
            for term, weight in weights.items()
        )
        return worth, -len(title)

    return [row[0] for row in nlargest(limit, _fetch(sql, values), key=lambda row: score(*row[1:]))]


def _holding(model: type[Indexed], terms: list[str], *, in_title: bool) -> tuple[str, list[Any]]:
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        column = "title_terms: " if in_title else ""
        wanted = " AND ".join(f'{column}"{term}"' for term in terms)
        return f"SELECT rowid AS id FROM {table}_fts WHERE {table}_fts MATCH %s", [wanted]
    column = "to_tsvector('simple', title_terms)" if in_title else "lexemes"
    hits = f"SELECT id FROM {table} WHERE {column} @@ plainto_tsquery('simple', %s)"
    return f"WITH hits AS MATERIALIZED ({hits}) SELECT id FROM hits", [" ".join(terms)]


def _allowed(entries: QuerySet[Any], hits: str, values: list[Any]) -> tuple[str, list[Any]]:
    """The ids of the hits that pass the queryset's own filters."""
    sql = f"SELECT id FROM ({hits}) AS hit"
    if not entries.query.has_filters():
        return sql, values
    allowed, more = entries.filter(pk=RawSQL("hit.id", [])).values("pk").query.sql_with_params()
    return f"{sql} WHERE EXISTS ({allowed})", [*values, *more]


def _fetch(sql: str, values: list[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())
