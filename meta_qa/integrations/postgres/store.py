"""History in Postgres, in the first schema of the search path."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import psycopg

from meta_qa.integrations.postgres.warehouse import Postgres
from meta_qa.integrations.stores import Database
from meta_qa.sources import Source
from meta_qa.warehouse import Access

SQL_TYPES = {"text": "TEXT", "integer": "BIGINT", "float": "DOUBLE PRECISION", "time": "TIMESTAMPTZ"}
# Runs write one at a time, and wait at most a minute for a run that hangs.
# Under a role's default of repeatable read, a writer would not see the run of the one that it waited for.
LOCK = (
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s'; "
    "SELECT pg_advisory_xact_lock(hashtext('meta_qa'))"
)


class PostgresStore(Database):
    errors = (psycopg.Error, UnicodeError)

    def __init__(self, address: Source) -> None:
        self.address, self._open = address, ExitStack()
        server = self._open.enter_context(closing(Postgres(address, Access(writable=True))))
        self.connection = self._open.enter_context(server.connections.one())

    def has_table(self, name: str) -> bool:
        # to_regclass would answer from a cache, which may lack a table that another run has just created.
        return bool(self.rows("SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema()", name))

    def create(self, name: str, columns: Mapping[str, str], key: str) -> None:
        listed = ", ".join(f"{column} {SQL_TYPES[kind]}" for column, kind in columns.items())
        self.change(f"CREATE TABLE IF NOT EXISTS {name} ({listed}, PRIMARY KEY ({key}))")
        additions = (f"ADD COLUMN IF NOT EXISTS {column} {SQL_TYPES[kind]}" for column, kind in columns.items())
        self.change(f"ALTER TABLE {name} {', '.join(additions)}")

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        with self.explained():
            cursor = self.connection.execute(query.replace("IN ?", "= ANY(?)").replace("?", "%s"), values)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.explained(), self.connection.transaction():
            self.connection.execute(LOCK)
            yield

    def insert(self, name: str, columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> None:
        with self.connection.cursor().copy(f"COPY {name} ({', '.join(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def close(self) -> None:
        self._open.close()
