"""DuckDB's catalog, in three queries."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

import duckdb

from meta_qa.datatypes import DataType
from meta_qa.integrations.catalogs import Assembler, unambiguous
from meta_qa.integrations.duckdb.types import TYPES
from meta_qa.metadata import Catalog, Column, Kind
from meta_qa.warehouse import Answer

TABLES = """
SELECT table_oid, database_name, schema_name, table_name, comment, 'table', estimated_size
FROM duckdb_tables() WHERE database_name = current_database() AND NOT internal
UNION ALL
SELECT view_oid, database_name, schema_name, view_name, comment, 'view', NULL
FROM duckdb_views() WHERE database_name = current_database() AND NOT internal
"""
COLUMNS = """
SELECT table_oid, column_name, data_type, comment, is_nullable
FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal ORDER BY table_oid, column_index
"""
KEYS = """
SELECT table_oid, constraint_type, constraint_column_names, schema_name, referenced_table, referenced_column_names
FROM duckdb_constraints()
WHERE database_name = current_database() AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
ORDER BY constraint_index
"""


def read_catalog(fetch: Callable[[str], Answer]) -> Catalog:
    found = Assembler()
    for oid, name, type_name, comment, nullable in fetch(COLUMNS).rows:
        found.columns[oid] += with_fields((name,), type_name, comment or "", nullable)
    for oid, key, names, parent_schema, parent, parent_names in fetch(KEYS).rows:
        if key == "FOREIGN KEY":
            found.add_foreign_key(oid, names, f"{parent_schema}.{parent}", parent_names)
        elif len(names) == 1:
            found.unique[oid].add(names[0])
        if key == "PRIMARY KEY":
            found.primary_keys[oid] = names
    tables, rows = [], fetch(TABLES).rows
    for oid, database, schema, name, comment, kind, size in rows:
        found.columns[oid] = unambiguous(found.columns[oid])
        qualifier = database if database.lower() == schema.lower() else ""  # without it, the name would be ambiguous
        tables.append(found.table(oid, schema, name, comment, kind, database=qualifier, rows=size))
    return Catalog(tuple(tables), rows[0][1] if rows else "")


def with_fields(
    path: tuple[str, ...], type_name: str, description: str = "", nullable: bool = True
) -> Iterator[Column]:
    """A column of this type, and then each field inside it."""
    parsed, fields = _parsed(type_name)
    yield Column(path, type_name, parsed.kind, description, nullable, bool(parsed.element), parsed=parsed)
    for name, field_type in fields:
        yield from with_fields((*path, name), field_type)


@cache
def _parsed(type_name: str) -> tuple[DataType, tuple[tuple[str, str], ...]]:
    """A type, and the name and type of each field in it. Our parser would lose the way that DuckDB spells those."""
    parsed = TYPES.parse(type_name)
    record = type_name.rpartition("[")[0] if parsed.element else type_name
    children = duckdb.sqltype(record).children if parsed.kind is Kind.STRUCT else ()
    return parsed, tuple((name, str(child)) for name, child in children)
