"""ClickHouse's databases, which are schemas to us, and their tables, in bulk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from meta_qa.grouping import group_by
from meta_qa.integrations.catalogs import with_fields
from meta_qa.integrations.clickhouse.types import TYPES
from meta_qa.integrations.schemas import listed_catalog, partition_column
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.warehouse import Wanted, Warehouse

DATABASES = "SELECT name, comment FROM system.databases WHERE lower(name) NOT IN ('system', 'information_schema')"
TABLES = """
SELECT database, name, engine, comment, total_rows, total_bytes FROM system.tables
WHERE {} AND NOT startsWith(name, '.inner')
"""
COLUMNS = """
SELECT database, table, name, type, comment, is_in_partition_key, is_in_sorting_key, default_kind FROM system.columns
WHERE {} AND (default_kind != 'EPHEMERAL' OR match(comment, '(?i)@(assert|warn)')) ORDER BY position
"""
UNSTORED = '"{}" is EPHEMERAL, so its values are not stored. Move its checks to a column that is.'
TABLE_TYPES = {"View": "view", "MaterializedView": "materialized view"}


def read_catalog(warehouse: Warehouse, schemas: Sequence[str], wanted: Wanted, only: str) -> Catalog:
    """A primary key only sorts, so it is taken for no key."""
    literals, tables = warehouse.dialect.literals, []
    where = f"database IN ({literals(*schemas)})" + f" AND table = {literals(only)}" * bool(only)
    by_table = group_by(warehouse.fetch(COLUMNS.format(where)).rows, lambda row: row[:2])
    for schema, name, engine, comment, rows, size in warehouse.fetch(TABLES.format(where)).rows:
        own = by_table.get((schema, name), ()) if wanted.table(schema, name) else ()
        columns = tuple(
            field._replace(denied=UNSTORED.format(row[2])) if row[7] == "EPHEMERAL" else field
            for row in own
            for field in fields(*row[2:5])
        )
        by = partition_column(columns, (row[2] for row in own if row[5]))
        more = {
            "rows": rows,
            "size": size,
            "partitioned_by": by,
            "clustered_by": tuple(row[2] for row in own if row[6]),
        }
        tables.append(Table(schema, name, columns, comment, TABLE_TYPES.get(engine, "table"), **more))
    return listed_catalog(tables, wanted)


def fields(name: str, spelt: str, comment: str = "") -> Iterator[Column]:
    """A column, and each field inside it."""
    nullable = spelt.removeprefix("LowCardinality(").startswith(("Nullable", "Dynamic", "Variant", "SimpleAggregate"))
    return with_fields((name,), TYPES.parse(spelt), comment, nullable)
