"""Reads Snowflake's catalog in bulk, and in smaller parts where INFORMATION_SCHEMA refuses a query as too wide."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from snowflake.connector.constants import FIELD_ID_TO_NAME

from meta_qa.dialect import Dialect
from meta_qa.errors import QueryError
from meta_qa.integrations.catalogs import Rows, tables_from_rows, typed_column
from meta_qa.integrations.snowflake.types import TYPES
from meta_qa.metadata import Catalog, Column
from meta_qa.warehouse import Answer, Wanted

MAX_NAMES = 1000  # of tables in one filter
NOT_SYSTEM = "table_schema <> 'INFORMATION_SCHEMA'"
SCHEMAS = "SELECT schema_name, comment FROM information_schema.schemata WHERE schema_name <> 'INFORMATION_SCHEMA'"
TABLES = "SELECT table_schema, table_name, table_type, comment, row_count FROM information_schema.tables WHERE {}"
COLUMNS = """
SELECT table_schema, table_name, column_name,
       data_type || IFF(data_type = 'NUMBER', '(' || numeric_precision || ',' || numeric_scale || ')', '')
                 || COALESCE(' COLLATE ' || NULLIF(collation_name, ''), ''),
       comment, is_nullable = 'YES'
FROM information_schema.columns WHERE {} ORDER BY ordinal_position
"""


class TooMuchData(QueryError):
    """INFORMATION_SCHEMA refused a query whose filter is too wide."""


class CatalogReader:
    """Reads the tables of the current database. Its keys are read once."""

    def __init__(self, fetch: Callable[[str], Answer], dialect: Dialect) -> None:
        self._fetch, self._dialect = fetch, dialect

    def catalog(self, database: str, schema: str, wanted: Wanted) -> Catalog:
        """The wanted tables of one schema, or with none named, of all."""
        where = self._in("table_schema", [schema, schema.upper()]) if schema else NOT_SYSTEM
        listed = self._tables(where, wanted)
        chosen = sorted((row for row in listed if wanted.table(*row[:2])), key=lambda row: row[:2])
        unwanted = tuple(row[:2] for row in listed if not wanted.table(*row[:2]))
        columns = self._columns([row[:2] for row in chosen], None if unwanted or wanted != Wanted() else where)
        schemas = {name: text for name, text in self._schemas.items() if text and schema.upper() in ("", name.upper())}
        tables = tables_from_rows(chosen, columns, self._keys, TYPES)
        return Catalog(tables, database, unwanted=unwanted, schemas=schemas)

    def _tables(self, where: str, wanted: Wanted) -> Rows:
        try:
            return self._fetch(TABLES.format(where)).rows
        except TooMuchData:
            if where != NOT_SYSTEM:
                raise
        schemas = [name for name in self._schemas if wanted.schema(name)]
        return [row for name in schemas for row in self._tables(self._in("table_schema", [name]), wanted)]

    def _columns(self, tables: Sequence[tuple[str, str]], where: str | None = None) -> Rows:
        """The columns of these tables, which `where` selects if it is given. A list that is refused is halved."""
        if not tables:
            return []
        if where or len(tables) <= MAX_NAMES:
            schemas, names = zip(*tables, strict=True)
            where = where or f"{self._in('table_schema', schemas)} AND {self._in('table_name', names)}"
            try:
                rows, own = self._fetch(COLUMNS.format(where)).rows, set(tables)
                return [row for row in rows if row[:2] in own]
            except TooMuchData:
                if len(tables) == 1:
                    raise
        return self._columns(tables[: len(tables) // 2]) + self._columns(tables[len(tables) // 2 :])

    @cached_property
    def _schemas(self) -> dict[str, str | None]:
        return dict(self._fetch(SCHEMAS).rows)

    @cached_property
    def _keys(self) -> Rows:
        """A row for each column of each key, as `tables_from_rows` takes them."""
        own = itemgetter("fk_schema_name", "fk_table_name", "fk_name", "fk_column_name")
        primary, foreign = self._show_keys("PRIMARY"), self._show_keys("IMPORTED")
        return [
            *((key["schema_name"], key["table_name"], "", key["column_name"], None, None) for key in primary),
            *((*own(key), f"{key['pk_schema_name']}.{key['pk_table_name']}", key["pk_column_name"]) for key in foreign),
        ]

    def _in(self, column: str, names: Iterable[str]) -> str:
        return f"{column} IN ({self._dialect.literals(*sorted(set(names)))})"

    def _show_keys(self, what: str) -> list[dict[str, Any]]:
        return sorted(self._fetch(f"SHOW {what} KEYS").records(), key=lambda key: key["key_sequence"])


def query_column(described: Any) -> Column:
    """A query's column, from the driver's description of it."""
    name = FIELD_ID_TO_NAME[described.type_code]
    spellings = {"FIXED": f"NUMBER({described.precision},{described.scale})", "REAL": "FLOAT"}
    return typed_column(described.name, spellings.get(name, name), TYPES)
