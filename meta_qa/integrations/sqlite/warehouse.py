"""A SQLite file as a warehouse. It is opened read-only, and given the functions that checks need and SQLite lacks."""

from __future__ import annotations

import os
import re
import sqlite3
from functools import cache, partial
from math import floor
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import re2

from meta_qa.errors import QueryError, TableError, broken_by_data
from meta_qa.integrations.connections import PooledWarehouse, typed_option
from meta_qa.integrations.sqlite.catalog import query_columns, read_catalog
from meta_qa.integrations.sqlite.checked_values import REFUSAL
from meta_qa.integrations.sqlite.dialect import BY_CODE_POINT, SQLiteDialect
from meta_qa.integrations.sqlite.functions import register
from meta_qa.metadata import Catalog, Column
from meta_qa.sources import Source
from meta_qa.warehouse import Access

_ABOUT_THE_QUERY = re.compile(r"no such |near |wrong number of |misuse of |ambiguous |too many |parser |incomplete ")


class SQLite(PooledWarehouse[sqlite3.Connection]):
    def __init__(self, source: Source, access: Access) -> None:
        super().__init__(Source("sqlite", database=os.path.abspath(source.database), options=source.options), access)

    def connect(self) -> sqlite3.Connection:
        options = {**self.source.options, "mode": "ro"}
        lock_wait = typed_option("timeout", options.pop("timeout", "5"), float)
        uri = f"{Path(self.source.database).as_uri()}?{urlencode(options)}"
        connection = sqlite3.connect(uri, lock_wait, check_same_thread=False, uri=True)
        connection.create_function("regexp", 2, _search, deterministic=True)
        # Not every build of SQLite has its mathematical functions.
        connection.create_function("floor", 1, lambda value: value and floor(value), deterministic=True)
        connection.create_collation(BY_CODE_POINT, lambda left, right: (left > right) - (left < right))
        register(connection)
        connection.execute("PRAGMA query_only = ON")
        self.answer(connection, "SELECT count(*) FROM sqlite_master")  # the first read, which fails on a bad file
        return connection

    def connected(self, connection: sqlite3.Connection) -> None:
        self.dialect = SQLiteDialect(self.answer(connection, "PRAGMA encoding").rows == [("UTF-8",)])

    def catalog(self) -> Catalog:
        return read_catalog(self.fetch)

    def describe(self, query: str) -> tuple[Column, ...]:
        """The driver tells no types, but a view has its columns' declared ones. The file itself stays read-only."""
        with self.transaction() as connection:
            ask = partial(self.answer, connection)
            try:
                ask("PRAGMA query_only = OFF")
                ask(f"CREATE TEMP VIEW qa_query AS {query}")
                return query_columns(ask, "qa_query")
            finally:
                ask("DROP VIEW IF EXISTS temp.qa_query")
                ask("PRAGMA query_only = ON")

    def interrupt(self, connection: sqlite3.Connection) -> None:
        connection.interrupt()

    def query_error(self, error: Exception) -> QueryError:
        message = str(error)
        if refusal := re.search(f"{REFUSAL}(.*)'", message, re.S):
            return QueryError(refusal[1].replace("''", "'"))
        code = getattr(error, "sqlite_errorname", "")
        if message.startswith("no such table") or code not in ("", "SQLITE_ERROR", "SQLITE_TOOBIG"):
            return TableError(message)
        if _ABOUT_THE_QUERY.match(message) or isinstance(error, sqlite3.ProgrammingError):
            return QueryError(message)
        return broken_by_data(" ".join(re.findall(r"\w+", message)[:2]).replace("Could not", "text is not UTF-8"))


def _search(pattern: str, value: str | None) -> bool | None:
    return None if value is None else _compiled(pattern).search(str(value).encode()) is not None


@cache
def _compiled(pattern: str) -> Any:
    """RE2 itself, because Python's own engine can take for ever on a pattern, and cannot be interrupted."""
    return re2.compile(pattern.encode())
