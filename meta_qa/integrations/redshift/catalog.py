"""Redshift's catalog: the PG_ tables for whole descriptions, and the SVV_ views for what those lack."""

from __future__ import annotations

import json
import re
from collections import defaultdict

from meta_qa.integrations.catalogs import Assembler, Rows
from meta_qa.integrations.redshift.types import catalog_type
from meta_qa.metadata import Catalog, Column, Kind, Table

LATE_BINDING, EXTERNAL, SHARED = "late-binding view", "external table", "shared table"

_RELATIONS = "pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace"
_SYSTEM = ("information_schema", "catalog_history")
_NOT_SYSTEM = f"c.relkind IN ('r', 'v') AND SUBSTRING(n.nspname, 1, 3) <> 'pg_' AND n.nspname NOT IN {_SYSTEM}"
_DESCRIPTION = "LEFT JOIN pg_description AS d ON d.objoid = c.oid AND d.classoid = 1259"  # the oid of pg_class
# These run on the leader node alone, so no SVV_ view may join them.
LOCAL = (
    f"""SELECT c.oid, n.nspname, c.relname, c.relkind = 'v', c.reltuples, d.description, CURRENT_DATABASE()
FROM {_RELATIONS} {_DESCRIPTION} AND d.objsubid = 0
WHERE {_NOT_SYSTEM}""",
    f"""SELECT c.oid, a.attnum, a.attname, FORMAT_TYPE(a.atttypid, a.atttypmod), d.description, a.attnotnull
FROM {_RELATIONS} JOIN pg_attribute AS a ON a.attrelid = c.oid {_DESCRIPTION} AND d.objsubid = a.attnum
WHERE {_NOT_SYSTEM} AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY c.oid, a.attnum""",
    """SELECT k.conrelid, k.contype = 'p', k.conkey, k.confrelid, k.confkey
FROM pg_constraint AS k WHERE k.contype IN ('p', 'f') ORDER BY k.conrelid, k.conname""",
    "SELECT nspname, OBJ_DESCRIPTION(oid, 'pg_namespace') FROM pg_namespace",
)
# The columns of late-binding views and external tables, which the PG_ tables lack.
# For an external schema this asks its catalog in Glue or Hive, so it is given only the schemas that are wanted.
UNBOUND = """SELECT table_schema, table_name, column_name, data_type, character_maximum_length, numeric_precision,
numeric_scale, remarks
FROM svv_columns
WHERE table_schema IN ({})
ORDER BY table_schema, table_name, ordinal_position"""
# Which roles we hold, directly or through others, is not worked out: a policy on any role counts.
MASKED = """SELECT schema_name, table_name, output_columns, policy_name
FROM svv_attached_masking_policy WHERE grantee_type <> 'user' OR grantee = CURRENT_USER"""

NESTED = 'Redshift cannot read the nested column "{}" whole. Check a view that unnests it.'
_STORAGE = re.compile(r"mv_tbl__(.+)__\d+")  # the table behind a materialized view


def is_system(schema: str) -> bool:
    return schema.startswith("pg_") or schema in _SYSTEM


def table_column(name: str, type_name: str, description: str | None, nullable: bool = True, hidden: str = "") -> Column:
    parsed = catalog_type(type_name)
    denied = NESTED.format(name) if parsed.members else ""
    return Column((name,), type_name, parsed.kind, description or "", nullable, False, hidden, denied, parsed=parsed)


def build_catalog(relations: Rows, attributes: Rows, constraints: Rows, unbound: Rows, masked: Rows) -> Catalog:
    """The tables, from the rows of the first three queries in LOCAL, and those of UNBOUND and MASKED."""
    full_names = {oid: (schema, name) for oid, schema, name, *_ in relations}
    masks = {
        (schema, table, column): f'the masking policy {policy} may change the values of "{column}"'
        for schema, table, outputs, policy in masked
        for output in json.loads(outputs)
        for column in (output, output.partition(".")[0].strip('"'))  # a policy may be on a path inside a SUPER column
    }

    def column(table: tuple[str, str], name: str, type_name: str, description: str | None, nullable: bool) -> Column:
        return table_column(name, type_name, description, nullable, masks.get((*table, name), ""))

    columns: defaultdict[int, dict[int, Column]] = defaultdict(dict)
    for oid, number, name, type_name, description, not_null in attributes:
        if oid in full_names:
            columns[oid][number] = column(full_names[oid], name, type_name, description, not not_null)
    in_pg_tables = {full_names[oid] for oid in columns}
    unbound_columns: defaultdict[tuple[str, str], list[Column]] = defaultdict(list)
    for schema, table, name, type_name, *sizes, remarks in unbound:
        if (key := (schema, table)) not in in_pg_tables:
            unbound_columns[key].append(column(key, name, with_sizes(type_name, *sizes), remarks, True))

    found = Assembler()  # Redshift enforces no key, so no column is taken to be unique
    for oid, is_primary, numbers, parent, parent_numbers in constraints:
        if oid in columns:
            names = tuple(columns[oid][number].name for number in numbers)
            if is_primary:
                found.primary_keys[oid] = names
            elif parent in columns:
                parent_names = tuple(columns[parent][number].name for number in parent_numbers)
                found.add_foreign_key(oid, names, ".".join(full_names[parent]), parent_names)

    materialized = {(schema, stored[1]) for schema, name in full_names.values() if (stored := _STORAGE.fullmatch(name))}
    tables = []
    for oid, schema, name, is_view, rows, description, _ in relations:
        found.columns[oid] += columns[oid].values() or unbound_columns.pop((schema, name), ())
        view = "materialized view" if (schema, name) in materialized else "view" if columns[oid] else LATE_BINDING
        size = int(rows) if rows > 0 and not is_view else None
        if not _STORAGE.fullmatch(name):
            tables.append(found.table(oid, schema, name, description, view if is_view else "table", rows=size))
    tables += [Table(schema, name, tuple(own), type=EXTERNAL) for (schema, name), own in unbound_columns.items()]
    return Catalog(tuple(sorted(tables, key=lambda each: each.full_name)), relations[0][-1] if relations else "")


def with_sizes(type_name: str, length: int | None, precision: int | None, scale: int | None) -> str:
    """A type with its sizes, which the SVV_ views give apart from its name."""
    parsed = catalog_type(type_name)
    kind = None if parsed.arguments else parsed.kind
    if kind is Kind.TEXT and length and length > 0 and type_name != "string":
        return f"{type_name}({length})"
    return f"{type_name}({precision},{scale or 0})" if kind is Kind.DECIMAL and precision else type_name
