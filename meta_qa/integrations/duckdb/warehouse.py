"""A DuckDB database as a warehouse. Its file is opened read-only unless descriptions are to be written."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from threading import local
from typing import TypeVar

import duckdb

from meta_qa import sql
from meta_qa.config.outputs import note_glob, replaces_a_file
from meta_qa.errors import MetaQaError, QueryError, TableError, broken_by_data
from meta_qa.execution.shortcuts import is_small
from meta_qa.execution.workers import in_background
from meta_qa.integrations.connections import Connections, PooledWarehouse
from meta_qa.integrations.duckdb.catalog import read_catalog, with_fields
from meta_qa.integrations.duckdb.dialect import DuckDBDialect
from meta_qa.integrations.duckdb.macros import builtins_first
from meta_qa.integrations.duckdb.opening import CONFIG as CONFIG
from meta_qa.integrations.duckdb.opening import opening
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer

T = TypeVar("T")
TINY = 10_000  # rows. Up to about twice as many, optimizing a query takes longer than it saves
_ABOUT_THE_QUERY = (duckdb.BinderException, duckdb.ParserException, duckdb.NotImplementedException)
_ABOUT_THE_TABLE = (duckdb.IOException, duckdb.PermissionException, duckdb.InterruptException, duckdb.FatalException)


class DuckDB(PooledWarehouse[duckdb.DuckDBPyConnection]):
    dialect = DuckDBDialect()
    jobs = min(max(os.cpu_count() or 2, 2), 8)  # its queries run on this machine's cores
    is_read_only_file = False  # whose lock keeps every writer out for as long as it is open
    may_have_macros = True  # or types of its own

    def __init__(self, database: duckdb.DuckDBPyConnection, name: str, access: Access) -> None:
        self.database, self.name, self.access = database, name, access
        self._setup = ""  # what each new connection runs first
        self._thread = local()  # `optimizes` says whether this thread's query is worth optimizing
        self._optimizes: dict[duckdb.DuckDBPyConnection, bool] = {}  # the setting of each connection
        self.connections = Connections(self._cursor, lambda each: each.interrupt(), lambda each: each.close())
        database.execute("SET GLOBAL TimeZone = 'UTC'")
        # This rewrite costs small tables a tenth of their time, and gains our queries nothing.
        with suppress(duckdb.Error):  # a later DuckDB may not have it
            database.execute("SET disabled_optimizers = 'distinct_aggregate_rewrite'")

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        cursor = self.database.cursor()
        return cursor.execute(self._setup) if self._setup else cursor

    def catalog(self) -> Catalog:
        if self.may_have_macros and (setup := self._setup or builtins_first(self.fetch)):
            self._setup = setup
            self.connections.close()  # those that are open already would still prefer the macros
        catalog = _after_loading_writer(in_background(lambda: read_catalog(self.fetch)))
        # DuckDB gives a small table to one thread anyway, and the others only slow down queries that run side by side.
        if self.is_read_only_file and all(table.type == "table" and is_small(table) for table in catalog.tables):
            self.database.execute("SET threads = 1")
        return catalog

    def describe(self, query: str) -> tuple[Column, ...]:
        rows = self.fetch(f"DESCRIBE {query}").rows
        return tuple(column for name, type_name, *_ in rows for column in with_fields((name,), type_name))

    def fetch(self, query: str) -> Answer:
        try:
            with self.connections.one(self.access.timeout) as cursor:
                if (wanted := getattr(self._thread, "optimizes", True)) != self._optimizes.get(cursor, True):
                    cursor.execute(f"SET SESSION enable_optimizer = {wanted}")
                    self._optimizes[cursor] = wanted
                rows = cursor.execute(query).fetchall()
                return Answer([column[0] for column in cursor.description], rows)
        except duckdb.Error as error:
            raise self.query_error(error) from None

    def query_error(self, error: Exception) -> QueryError:
        message = str(error).partition("\n")[0]
        if isinstance(error, _ABOUT_THE_TABLE) or re.match(r"Catalog Error: (Table|Schema) ", message):
            return TableError(message)
        if isinstance(error, (*_ABOUT_THE_QUERY, duckdb.CatalogException, duckdb.OutOfMemoryException)):
            return QueryError(message)
        return broken_by_data(message.partition(":")[0].lower())

    def fetch_measures(self, query: str, tables: Sequence[Table]) -> Answer:
        # The rows of a view, a query or a data file come from SQL that may be slow unless it is optimized.
        self._thread.optimizes = not (self.is_read_only_file and all(map(_is_tiny, tables)))
        try:
            return self.fetch(query)
        finally:
            self._thread.optimizes = True

    def is_unchanged(self) -> bool:
        return self.is_read_only_file

    def close(self) -> None:
        super().close()
        self.database.close()


def _after_loading_writer(work: Future[T]) -> T:
    """The result of DuckDB's work. A wait for it is spent on loading sqlglot's writer, which is slow the first time."""
    if not work.done():
        DuckDB.dialect.write(sql.count())
    return work.result()


def _is_tiny(table: Table) -> bool:
    return table.type == "table" and not table.query and table.rows is not None and table.rows <= TINY


def connect(source: Source, access: Access) -> DuckDB:
    path = os.path.abspath(source.database)
    try:
        database, has_own_names = _after_loading_writer(opening(path, access.writable))
        opened = DuckDB(database, f"duckdb:///{path}", access)
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise MetaQaError(f"cannot open {source.database}: {cause}") from None
    opened.is_read_only_file, opened.may_have_macros = not access.writable, has_own_names or access.writable
    if replaces_a_file():
        try:
            _note_files_of_views(opened)
        except MetaQaError:
            opened.close()
            raise
    return opened


def _note_files_of_views(warehouse: DuckDB) -> None:
    """A view may read files, as in `FROM 'days/*.csv'`. Any quoted text with a dot in it is taken for a file's name."""
    for (definition,) in warehouse.fetch("SELECT sql FROM system.main.duckdb_views() WHERE NOT internal").rows:
        for quote, text in re.findall(r"""(['"])((?:(?!\1).|\1\1)*+)\1""", definition, re.DOTALL):
            if re.search(r"\.[\w*]+$", text) and "://" not in text:
                note_glob(text.replace(quote * 2, quote))
