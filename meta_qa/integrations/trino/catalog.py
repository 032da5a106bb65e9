"""The tables of one Trino catalog, in bulk."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from meta_qa.grouping import group_by
from meta_qa.integrations.catalogs import Assembler, with_fields
from meta_qa.integrations.schemas import SchemaWarehouse, listed_catalog, partition_column
from meta_qa.integrations.trino.types import TYPES
from meta_qa.metadata import Catalog
from meta_qa.warehouse import Wanted

TABLES = """
SELECT table_schema, table_name, table_type, comment
FROM (SELECT * FROM {catalog}.information_schema.tables WHERE {where})
LEFT JOIN (
    SELECT * FROM (
        SELECT schema_name AS table_schema, table_name, comment FROM system.metadata.table_comments
        WHERE catalog_name = {name}
    ) WHERE {where}
) USING (table_schema, table_name)
"""
COLUMNS = """
SELECT table_schema, table_name, column_name, data_type, comment, is_nullable = 'YES', extra_info, ordinal_position
FROM {catalog}.information_schema.columns WHERE {where}
"""
MOST_NAMES = 100  # in a filter; with more, Trino lists the whole schema, and not the hidden tables such as $partitions


def read_catalog(
    warehouse: SchemaWarehouse[Any], catalog: str, schemas: Sequence[str], wanted: Wanted, only: str, is_iceberg: bool
) -> Catalog:
    ask, literals = warehouse.ask, warehouse.dialect.literals
    names = {"catalog": warehouse.dialect.quoted(catalog), "name": literals(catalog)}
    where = f"table_schema IN ({literals(*schemas)})" + f" AND table_name = {literals(only)}" * bool(only)
    listed = ask(TABLES.format(where=where, **names)).rows
    chosen = [row for row in listed if wanted.table(*row[:2])]
    if 0 < len(chosen) < min(len(listed), MOST_NAMES):
        where += f" AND table_name IN ({literals(*(row[1] for row in chosen))})"
    found = Assembler()
    partitions: dict[tuple[str, str], list[str]] = {}
    for row in sorted(ask(COLUMNS.format(where=where, **names)).rows, key=lambda row: row[-1]):
        schema, table, name, type_name, comment, nullable, extra, _ = row
        found.columns[schema, table] += with_fields((name,), TYPES.parse(type_name), comment or "", nullable)
        if extra == "partition key":  # as Hive marks them
            partitions.setdefault((schema, table), []).append(name)
    # One table that has lost its metadata, and so its columns, would fail the query for all.
    readable = (row for row in chosen if is_iceberg and row[2] != "VIEW" and found.columns[row[:2]])
    for schema, rows in group_by(readable, lambda row: row[0]).items():
        for start in range(0, len(rows), MOST_NAMES):
            hidden = literals(*(f"{row[1]}$partitions" for row in rows[start : start + MOST_NAMES]))
            where = f"table_schema = {literals(schema)} AND table_name IN ({hidden}) AND column_name = 'partition'"
            for _, table, _, record, *_ in ask(COLUMNS.format(where=where, **names)).rows:
                key = schema, table.removesuffix("$partitions")
                own = {column.name for column in found.columns[key]}
                partitions[key] = [  # Iceberg calls day(at) `at_day`
                    name if name in own else re.sub("_(year|month|day|hour)$", "", name)
                    for name in TYPES.parse(record).arguments
                ]
    tables = []
    for schema, name, kind, comment in listed:
        by = partition_column(found.columns[schema, name], partitions.get((schema, name), ()))
        kind = "view" if kind == "VIEW" else "table"
        tables.append(found.table((schema, name), schema, name, comment, kind, partitioned_by=by))
    return listed_catalog(tables, wanted)
