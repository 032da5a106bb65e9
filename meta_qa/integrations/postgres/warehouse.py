"""A Postgres database as a warehouse. Each query runs in a read-only transaction with settings of its own."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext, suppress
from math import ceil
from pathlib import Path
from threading import local
from typing import Any

import psycopg

from meta_qa import sql
from meta_qa.errors import Locked, QueryError
from meta_qa.integrations.connections import PooledWarehouse, timed_out
from meta_qa.integrations.failures import connection_lost, first_line, sqlstate_error
from meta_qa.integrations.postgres import ENGINE
from meta_qa.integrations.postgres.catalog import QUERIES, TYPES_QUERY, build_catalog, result_columns
from meta_qa.integrations.postgres.dialect import OtherEncoding, PostgresDialect
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer

Connection = psycopg.Connection[tuple[Any, ...]]

LOGIN_DEFAULTS: dict[str, Any] = {"fallback_application_name": "meta-qa", "keepalives_idle": 60}
# These last for one query, so that none is left on a pooler's shared connection. Compiling a long select list takes
# more time than it saves. Under any stricter isolation, a query that waits for a reload sees an empty table.
SETTINGS = (
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY; SET LOCAL TimeZone = 'UTC'; SET LOCAL jit = off;"
    "SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3;"
)
# These are needed outside our transactions too, so they are set for the session, where they differ. Add none that a
# pooler does not keep apart for each of its clients.
SESSION = {"standard_conforming_strings": "on", "DateStyle": "ISO"}
# A table that was rebuilt between two queries of the catalog would otherwise be listed without its columns.
ONE_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
BRIEF_WAIT = "SET LOCAL lock_timeout = 250;"
# A policy that the catalog did not show, such as one that began during the scan, then fails the query.
NO_POLICY = "SET LOCAL row_security = off;"
LOCK_NOT_AVAILABLE = "55P03"
# This changes whenever a transaction that has written anything ends. A standby's leaves out the running transactions.
SNAPSHOT = "SELECT CASE WHEN NOT pg_is_in_recovery() THEN txid_current_snapshot()::text END"
# A large query runs in three processes, so more than two at once only crowd a small server. A server does not say how
# many cores it has, but hosted ones have 1 or 2 GB of shared buffers for each.
CORES = "pg_size_bytes(current_setting('shared_buffers')) >> 31"
MAY_SPILL = "current_setting('temp_file_limit') = '-1'"
# A hash join is up to twice as fast in batches that fit a processor's cache. They go through temporary files, so this
# is only for tables whose keys are few enough to stay in the page cache.
SMALL_BATCHES, FEWEST_ROWS, MOST_SPILLED_ROWS = "SET LOCAL work_mem = '512kB';", 150_000, 20_000_000
WATCH_CLIENT = "SET LOCAL client_connection_check_interval = 1000;"  # so that no query outlives a killed client


class Postgres(PooledWarehouse[Connection]):
    has_policies = True

    def __init__(self, source: Source, access: Access) -> None:
        self.dialect = PostgresDialect()
        self._settings = SETTINGS
        self._may_spill = False
        self._thread = local()  # whether this thread's query gives up on a lock
        self._filtered_functions: dict[str, str] = {}
        self._filtered_names: frozenset[str] | None = None  # None until the catalog is read
        self._snapshot: str | None = None  # in which the catalog was read
        if access.timeout:
            self._settings += f"SET LOCAL statement_timeout = {min(ceil(access.timeout * 1000), 2**31 - 1)};"
        super().__init__(source, access)

    def connected(self, connection: Connection) -> None:
        info = connection.info
        self.name = str(ENGINE.listed_as(Source("postgresql", info.host, info.port, info.dbname, info.user)))
        if (encoding := info.parameter_status("server_encoding") or "UTF8") != "UTF8":
            self.dialect = OtherEncoding(encoding)
        self.dialect.hashes_records = info.server_version >= 140000
        with suppress(psycopg.Error):  # before Postgres 14, and on Windows, there is no such setting
            [(cores, self._may_spill)] = connection.execute(f"SELECT {CORES}, {MAY_SPILL}; {WATCH_CLIENT}").fetchall()
            self.jobs = min(max(cores, 2), self.jobs)
            self._settings += WATCH_CLIENT

    def connect(self) -> Connection:
        source = self.source
        login = {"host": source.host, "port": source.port, "dbname": source.database, "user": source.user}
        given = {name: value for name, value in (login | {"password": source.password}).items() if value}
        options: dict[str, Any] = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 20), **given}
        conninfo = psycopg.conninfo.make_conninfo(**LOGIN_DEFAULTS | options | dict(source.options))
        connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None, client_encoding="utf8")
        for name, value in SESSION.items():
            if (connection.info.parameter_status(name) or "").partition(",")[0] != value:
                connection.execute(f"SET {name} = '{value}'".encode())
        return connection

    def interrupt(self, connection: Connection) -> None:
        connection.cancel_safe(timeout=5)

    def is_broken(self, connection: Connection) -> bool:
        return connection.closed

    def cause(self, error: Exception) -> str:
        return super().cause(error).rpartition(" failed: ")[2].removeprefix("FATAL:").strip()

    def catalog(self) -> Catalog:
        snapshot, *answers, secured, overloaded = self.answers(f"{ONE_SNAPSHOT}{SNAPSHOT};\n{QUERIES}")
        self._snapshot = snapshot.rows[0][0]
        filtered: dict[int, str] = {}
        names = frozenset[str]()
        if secured.rows[0][0]:
            from meta_qa.integrations.postgres.row_security import find_filtered

            filtered, self._filtered_functions, names = find_filtered(lambda text: self.answers(ONE_SNAPSHOT + text))
        self._filtered_names = names
        self.dialect.full_names = {name.upper(): f"pg_catalog.{name}" for (name,) in overloaded.rows}
        return _catalog(answers, filtered)

    def lost_keys(self, tables: Collection[Table]) -> Collection[Table]:
        if self.is_unchanged():
            return ()
        try:
            *answers, _, _ = self.answers(ONE_SNAPSHOT + QUERIES)
        except QueryError:
            return tables
        unique = {(table.schema, table.name): table.unique for table in _catalog(answers, {}).tables}
        return {table for table in tables if not table.unique.issubset(unique.get((table.schema, table.name), ()))}

    def fetch(self, query: str) -> Answer:
        first, *rest = self.answers(query)
        return Answer(first.names, first.rows + [row for answer in rest for row in answer.rows])

    def fetch_unless_locked(self, query: str) -> Answer:
        self._thread.is_impatient = True
        try:
            return self.fetch(query)
        finally:
            self._thread.is_impatient = False

    def fetch_measures(self, query: str, tables: Sequence[Table]) -> Answer:
        is_batched = self._may_spill and len(tables) == 2 and "NOT EXISTS(" in query and _suit_small_batches(*tables)
        return self.fetch_unless_locked(SMALL_BATCHES + query if is_batched else query)

    def type_definitions(self, tables: Sequence[Table]) -> list[str]:
        query = Path(__file__).with_name("definitions.sql").read_text(encoding="utf-8")
        names = (", ".join(self.dialect.write(sql.text(part)) for part in (each.schema, each.name)) for each in tables)
        rows = self.fetch(query.format(tables=", ".join(f"({name})" for name in names))).rows if tables else []
        return list(dict.fromkeys(statement for row in rows for statement in row if statement))

    def hidden_from(self, query: str, tables: Sequence[Table]) -> str:
        """A user's own query may read a filtered table through a function, and never name it."""
        called = re.findall(r'(\w+)"?\s*\(', query.lower()) if self._filtered_functions else ()
        source = next(filter(None, map(self._filtered_functions.get, called)), "")
        return source and f"row-level security on {source} may hide rows"

    def is_unchanged(self) -> bool:
        with suppress(QueryError):
            return self._snapshot is not None and self.answers(SNAPSHOT)[0].rows == [(self._snapshot,)]
        return False

    def describe(self, query: str) -> tuple[Column, ...]:
        names, types = [], []
        for cursor in self._results(f"{query} LIMIT 0"):
            for position, column in enumerate(cursor.description or ()):
                names.append(column.name)
                modifier = cursor.pgresult.fmod(position) if cursor.pgresult else -1
                types.append(f"({column.type_code}, format_type({column.type_code}, {modifier}))")
        spellings, known = self.answers(f"VALUES {', '.join(types)};\n{TYPES_QUERY}")
        return result_columns(names, spellings.rows, known.rows)

    def answers(self, statements: str) -> list[Answer]:
        answers: list[Answer] = []
        for cursor in self._results(statements):
            names = [] if answers else [column.name for column in cursor.description or ()]
            try:
                answers.append(Answer(names, cursor.fetchall()))
            except psycopg.Error as error:  # a value that Python has no type for, such as an infinite date
                raise self.query_error(error) from None
        return answers or [Answer([], [])]

    def _results(self, statements: str) -> Iterator[psycopg.Cursor[tuple[Any, ...]]]:
        """A cursor at each statement that returns rows, from one round trip and one read-only transaction."""
        wait = BRIEF_WAIT if getattr(self._thread, "is_impatient", False) else ""
        names, text = self._filtered_names, statements.lower()
        policy = "" if names is None or any(name in text for name in names) else NO_POLICY
        with self.connections.one() as connection:
            try:
                # The driver reads intervals by the style in force, so ours may have to last until the rows are read.
                is_usual = connection.info.parameter_status("IntervalStyle") == "postgres"
                with nullcontext() if is_usual else connection.transaction():
                    cursor = connection.execute(f"{self._settings}{wait}{policy}\n{statements}".encode())
                    while cursor.nextset():
                        if cursor.pgresult and cursor.pgresult.nfields:
                            yield cursor
            except psycopg.Error as error:
                is_locked = wait and error.sqlstate == LOCK_NOT_AVAILABLE
                raise (Locked("the table is locked.") if is_locked else self.query_error(error)) from None

    def query_error(self, error: Any) -> QueryError:
        message = error.diag.message_primary or first_line(error)
        if isinstance(error, psycopg.errors.QueryCanceled) and self.access.timeout:
            return timed_out(self.access.timeout)
        if isinstance(error, psycopg.OperationalError) and not error.sqlstate:
            return connection_lost(message)
        name = "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in type(error).__name__)
        return sqlstate_error(error.sqlstate or "22000", message, name.strip())


def _suit_small_batches(child: Table, parent: Table) -> bool:
    """A view or a policy may hold a subquery that needs all the memory which the server allows."""
    sizes = [each.rows or 0 if each.type == "table" and not each.hidden else 0 for each in (child, parent)]
    return all(FEWEST_ROWS <= rows <= MOST_SPILLED_ROWS for rows in sizes)


def _catalog(answers: Sequence[Answer], filtered: dict[int, str]) -> Catalog:
    relations, attributes, types, keys, schemas = (answer.rows for answer in answers)
    return build_catalog(relations, attributes, types, keys, dict(schemas), filtered)
