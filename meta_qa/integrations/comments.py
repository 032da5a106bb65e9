"""Writing descriptions with COMMENT ON, many tables to a transaction."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Disconnected, MetaQaError, QueryError
from meta_qa.integrations.connections import PooledWarehouse
from meta_qa.metadata import Table
from meta_qa.text.wording import counted
from meta_qa.writing import Change, Outcome, Place, Writer, by_table

Send: TypeAlias = Callable[[Sequence[str]], list[tuple[Any, ...]]]  # runs statements, and gives the last one's rows

LOCK_WAIT = 5.0  # seconds to wait for a table's lock, unless there is a time-out
LOCKED = "another session holds a lock on it. Try again later, or wait longer with --timeout."

# The descriptions in Postgres and Redshift. 1259 is the oid of pg_class. A schema's description has no table name.
PG_DESCRIPTIONS = """
SELECT n.nspname AS schema_name, c.relname AS table_name, a.attname AS column_name, d.description
FROM pg_description AS d
JOIN pg_class AS c ON c.oid = d.objoid AND d.classoid = 1259
JOIN pg_namespace AS n ON n.oid = c.relnamespace
LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = d.objsubid
UNION ALL SELECT nspname, '', NULL, OBJ_DESCRIPTION(oid, 'pg_namespace') FROM pg_namespace
"""


class CommentWriter(Writer):
    """A batch is sent in two parts: one locks and reads its descriptions, and one writes and commits them."""

    descriptions_query: str  # a query for schema_name, table_name, column_name and the description
    owned_query: str  # a query for the schema and name of each table that this login may describe
    ownership_advice: str  # advice for a login that may not
    batch_size = 200  # tables; each holds a lock until the commit
    batch_lock_wait = 0.1  # seconds that a batch waits for one table, while it keeps the others locked

    def __init__(self, warehouse: PooledWarehouse[Any]) -> None:
        self.warehouse, self.timeout = warehouse, warehouse.access.timeout

    @abstractmethod
    def session(self) -> AbstractContextManager[Send]:
        """A connection, which rolls back whatever is not committed. Its errors are QueryErrors."""

    def locks(self, tables: Sequence[Table], seconds: float) -> list[str]:
        """Statements that keep others from describing these tables, and wait up to `seconds` for each lock."""
        return []

    def kind(self, table: Table) -> str:
        return "TABLE" if table.type == "table" else "VIEW"

    def missing_rights(self, tables: Sequence[Table]) -> dict[Table, str]:
        owned = set(self.warehouse.fetch(self.owned_query).rows)
        return {table: self.ownership_advice for table in tables if (table.schema, table.name) not in owned}

    def write(self, changes: Sequence[Change], outcome: Outcome, labels: Mapping[Table, str | None]) -> None:
        own = by_table(changes)
        tables = list(own)
        for start in range(0, len(tables), self.batch_size):
            self._write(tables[start : start + self.batch_size], own, outcome)

    def _write(self, tables: list[Table], changes: Mapping[Table, list[Change]], outcome: Outcome) -> None:
        """Write a batch. If it fails, try each half, so that only the tables that cannot be written are left out."""
        try:
            self._transact(tables, [change for table in tables for change in changes[table]], outcome)
        except Disconnected:
            raise
        except QueryError as error:
            if len(tables) == 1:
                outcome.failed.append(f"{Place(tables[0])}: {error}")
            else:
                self._write(tables[: len(tables) // 2], changes, outcome)
                self._write(tables[len(tables) // 2 :], changes, outcome)

    def _transact(self, tables: list[Table], changes: list[Change], outcome: Outcome) -> None:
        wait = self.batch_lock_wait if len(tables) > 1 else self.timeout or LOCK_WAIT
        texts: list[tuple[Change, str | None]] = []
        conflicts, is_sent = [], False
        try:
            with self.session() as send:
                locks = self.locks([table for table in tables if not table.is_schema], wait)
                stored = {row[:3]: row[3] for row in send(["BEGIN", *locks, self.query(tables)])}
                for change in changes:
                    try:
                        texts.append((change, change.onto(stored.get(row_key(change.place)))))
                    except MetaQaError as conflict:
                        conflicts.append(f"{change.place}: {conflict}")
                comments, is_sent = [self.comment(change.place, text) for change, text in texts], True
                send([*comments, "COMMIT"])
        except (Disconnected, KeyboardInterrupt):
            if is_sent:
                outcome.doubts.append(f"{counted(len(texts), 'description')} had been sent: all were written, or none.")
            raise
        outcome.written += [change for change, _ in texts]
        outcome.failed += conflicts

    def query(self, tables: Iterable[Table]) -> str:
        """The query for the stored descriptions of these tables, and of any that share their names."""
        names = sql.among(sql.own_column("table_name"), (sql.text(_name(table)) for table in tables))
        select = sql.select_from([exp.Star()], exp.Var(this=self.descriptions_query))
        return self.warehouse.dialect.write(sql.filtered(select, [names]))

    def comment(self, place: Place, text: str | None) -> str:
        table, dialect = place.table, self.warehouse.dialect
        target: sql.Tree = sql.quoted(table.schema) if table.is_schema else dialect.table(table)
        if place.column:
            target = sql.dotted(target, place.column.name)
        kind = "COLUMN" if place.column else "SCHEMA" if table.is_schema else self.kind(table)
        value = exp.Null() if text is None else sql.text(text)
        return dialect.write(exp.Comment(this=target, kind=kind, expression=value))

    def names(self, tables: Iterable[Table]) -> Iterator[str]:
        """The tables as SQL, in an order that keeps two writers from waiting on each other."""
        dialect = self.warehouse.dialect
        return (dialect.write(dialect.table(table)) for table in sorted(tables, key=lambda table: table.full_name))


def row_key(place: Place) -> tuple[str, str, str | None]:
    """The first three values of the place's row in `descriptions_query`."""
    return place.table.schema, _name(place.table), place.column_name


def _name(table: Table) -> str:
    return "" if table.is_schema else table.name
