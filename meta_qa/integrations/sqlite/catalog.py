"""SQLite's catalog, which holds no comments. A column's declared type says how its values are to be read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from meta_qa import sql
from meta_qa.integrations.catalogs import tables_from_rows, typed_column
from meta_qa.integrations.failures import tolerating_refusal
from meta_qa.integrations.sqlite.types import TYPES
from meta_qa.metadata import Catalog, Column
from meta_qa.warehouse import Answer

TABLES = r"""
SELECT 'main', name, type, NULL, NULL FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
"""
COLUMNS = 'SELECT name, type, NOT "notnull", pk FROM pragma_table_xinfo({}) WHERE hidden <> 1 ORDER BY cid'
FOREIGN_KEYS = """
SELECT 'main', t.name, k.id, k."from", 'main.' || coalesce(p.name, k."table"),
       coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1), '')
FROM sqlite_master t JOIN pragma_foreign_key_list(t.name) k
LEFT JOIN sqlite_master p ON p.type = 'table' AND p.name = k."table" COLLATE NOCASE
WHERE t.type = 'table' AND t.rootpage > 0 ORDER BY t.name, k.id, k.seq
"""


def read_catalog(fetch: Callable[[str], Answer]) -> Catalog:
    tables = fetch(TABLES).rows
    columns: list[tuple[Any, ...]] = []
    keys: list[tuple[Any, ...]] = []
    for schema, table, *_ in tables:
        with tolerating_refusal():  # a broken view, or a missing extension: it has no columns, and its checks say so
            found = fetch(COLUMNS.format(sql.text(table).sql("sqlite"))).rows
            columns += [(schema, table, name, kind or "no type", "", nullable) for name, kind, nullable, _ in found]
            keys += [(schema, table, "", row[0], None, None) for row in sorted(found, key=lambda row: row[3]) if row[3]]
    return Catalog(tables_from_rows(tables, columns, keys + fetch(FOREIGN_KEYS).rows, TYPES))


def query_columns(fetch: Callable[[str], Answer], view: str) -> tuple[Column, ...]:
    """The columns of a view. A computed one has no declared type, and so takes the type of its values."""
    columns = []
    for name, declared, *_ in fetch(COLUMNS.format(f"'{view}'")).rows:
        type_name = declared
        if declared in ("", "BLOB"):
            stored = fetch(f"SELECT DISTINCT typeof({sql.quoted(name).sql('sqlite')}) FROM {view}").rows
            classes = {each.upper() for (each,) in stored} - {"NULL"}
            type_name = "REAL" if classes == {"INTEGER", "REAL"} else classes.pop() if len(classes) == 1 else "no type"
        columns.append(typed_column(name, type_name, TYPES))
    return tuple(columns)
