"""The catalog of a database that was made from a datashare, whose tables are only in the SVV_ALL views."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from meta_qa.dialect import Dialect
from meta_qa.integrations.catalogs import Rows
from meta_qa.integrations.redshift.catalog import EXTERNAL, SHARED, is_system, table_column, with_sizes
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.warehouse import Wanted

SCHEMAS = "SELECT schema_name FROM svv_all_schemas WHERE database_name IN ({})"
TABLES = """SELECT schema_name, table_name, table_type, remarks
FROM svv_all_tables WHERE database_name IN ({}) AND schema_name IN ({})"""
COLUMNS = """SELECT schema_name, table_name, column_name, data_type, character_maximum_length, numeric_precision,
numeric_scale, remarks
FROM svv_all_columns WHERE database_name IN ({}) AND schema_name IN ({})
ORDER BY schema_name, table_name, ordinal_position"""
TABLE_WIDTHS, COLUMN_WIDTHS = (128, 256), (256,)  # in bytes. AWS gives both figures for a table's remarks
CUT = "a description fills the space that a datashare gives it, and may have been cut. Scan the producer's database."


def shared_catalog(fetch: Callable[[str], Rows], dialect: Dialect, wanted: Wanted) -> Catalog:
    [(database,)] = fetch("SELECT CURRENT_DATABASE()")
    listed = fetch(SCHEMAS.format(dialect.literals(database)))
    if not (schemas := [name for (name,) in listed if not is_system(name) and wanted.schema(name)]):
        return Catalog((), database)
    names, unread = (dialect.literals(database), dialect.literals(*sorted(schemas))), {}
    columns: defaultdict[tuple[str, str], list[Column]] = defaultdict(list)
    for schema, table, name, type_name, *sizes, remarks in fetch(COLUMNS.format(*names)):
        columns[schema, table].append(table_column(name, with_sizes(type_name, *sizes), remarks))
        if _may_be_cut(remarks, COLUMN_WIDTHS):
            unread[schema, table] = CUT
    tables = []
    for schema, name, kind, remarks in fetch(TABLES.format(*names)):
        own_type = EXTERNAL if "external" in kind.lower() else SHARED
        tables.append(Table(schema, name, tuple(columns[schema, name]), remarks or "", own_type))
        if _may_be_cut(remarks, TABLE_WIDTHS):
            unread[schema, name] = CUT
    return Catalog(tuple(sorted(tables, key=lambda table: table.full_name)), database, unread)


def _may_be_cut(remarks: str | None, widths: tuple[int, ...]) -> bool:
    """Whether a remark fills its space. A cut falls between characters, so up to three bytes may be unused."""
    return any(0 <= width - len((remarks or "").encode()) <= 3 for width in widths)
