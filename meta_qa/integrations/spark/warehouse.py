"""What Spark's Thrift server and Databricks share: reading the catalog, running queries, and the meaning of errors."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from meta_qa.errors import Disconnected, QueryError, broken_by_data
from meta_qa.grouping import group_by
from meta_qa.integrations.failures import ErrorCodes, tolerating_refusal
from meta_qa.integrations.schemas import SchemaWarehouse, listed_catalog, partition_column
from meta_qa.integrations.spark.dialect import SparkDialect
from meta_qa.integrations.spark.types import with_fields
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.warehouse import Answer, Wanted

SYSTEM_SCHEMAS = ("global_temp", "information_schema")
SQLSTATES = ErrorCodes(table=("42501", "42P01", "42K03", "3D", "3F", "57"), query=("42", "0A", "54"))
_PREAMBLE = re.compile(r"^([\w.]+: )?Error running query: (\[[\w.]+\] )?[\w.$]+:\s+")  # the names of Java classes


class Session(Protocol):
    """One connection, in UTC and with strict casts. It raises QueryErrors."""

    is_broken: bool

    def run(self, statement: str) -> Answer: ...

    def list(self, what: str, schema: str, table: str | None) -> Answer:
        """The "tables" or the "columns" of a schema, in JDBC's layout. The names are patterns, as for LIKE."""

    def cancel(self) -> None: ...

    def close(self) -> None: ...


class Listed(NamedTuple):
    """What is known of a table besides its columns."""

    type: str
    comment: str
    partitions: Sequence[str] = ()
    is_plain: bool = False  # a folder of files, in which only the columns that do not partition it can be altered
    columns: Sequence[Column] = ()  # where the server's list of columns cannot be relied on
    unread: str = ""  # why it could not be described
    hidden: str = ""
    masked: Sequence[str] = ()


class Spark(SchemaWarehouse[Session]):
    dialect = SparkDialect()
    view_comment = "ALTER VIEW {} SET TBLPROPERTIES ('comment' = {})"

    @abstractmethod
    def list_tables(self, schema: str, table: str | None) -> dict[str, Listed]:
        """The tables of a schema. Given a name, it may leave the others out."""

    @cached_property
    def listed(self) -> dict[tuple[str, str], Listed]:
        """Every table that has been listed so far, by its schema and name."""
        return {}

    def is_broken(self, connection: Session) -> bool:
        return connection.is_broken

    def answer(self, connection: Session, statement: str) -> Answer:
        return connection.run(statement)

    def ask_for(self, what: str, schema: str, table: str | None) -> list[tuple[str, ...]]:
        with self.transaction() as session:
            return [row[2:] for row in session.list(what, schema, table).rows if row[1] == schema]

    def describe(self, query: str) -> tuple[Column, ...]:
        rows = self.ask(f"DESCRIBE QUERY {query}").rows
        return tuple(column for name, spelt, _ in rows for column in with_fields(name, spelt, ""))

    def schemas(self) -> list[str]:
        names = (row[0].strip("`") for row in self.ask("SHOW SCHEMAS").rows)
        return [name for name in names if name not in SYSTEM_SCHEMAS]

    def schema_comments(self, schemas: Sequence[str]) -> dict[str, str]:
        facts = {schema: self.ask(f"DESCRIBE SCHEMA {self.dialect.quoted(schema)}").rows for schema in schemas}
        return {schema: dict(rows).get("Comment") or "" for schema, rows in facts.items()}

    def outside(self, name: Sequence[str]) -> Table | None:
        *database, schema, table = (part.lower() for part in ("", *name))
        if not schema or "".join(database) not in ("", self.database) or schema not in self.schemas():
            return None
        return next(iter(self.read_one(schema, table).tables), None)

    def read(self, schemas: Sequence[str], wanted: Wanted, only: str = "") -> Catalog:
        tables: list[Table] = []
        unread = {}
        for schema in schemas:
            try:
                listed = self.list_tables(schema, only or None)
            except Disconnected:
                raise
            except QueryError as error:
                listed, unread[schema, "*"] = {}, str(error)
            self.listed.update(((schema, name), each) for name, each in listed.items())
            names = [name for name in listed if wanted.table(schema, name)]
            unread |= {(schema, name): listed[name].unread for name in names if listed[name].unread}
            columns = dict(self._columns(schema, names)) if names else {}
            tables += (_table(schema, name, columns.get(name, ()), each) for name, each in listed.items())
        return listed_catalog(tables, wanted, unread)

    def _columns(self, schema: str, names: Sequence[str]) -> Iterator[tuple[str, list[Column]]]:
        """One broken table fails the request for a whole schema, and then each table is asked for by itself."""
        with tolerating_refusal():
            rows = self.ask_for("columns", schema, None if len(names) > 1 else names[0])
            for table, own in group_by(sorted(rows, key=lambda row: row[14]), lambda row: row[0]).items():
                yield table, [column for row in own for column in with_fields(row[1], row[3], row[9], bool(row[8]))]
            return
        for name in names if len(names) > 1 else ():
            yield from self._columns(schema, [name])


def _table(schema: str, name: str, columns: Sequence[Column], listed: Listed) -> Table:
    columns, mask = () if listed.unread else listed.columns or columns, f"{schema}.{name} has a column mask on it"
    own = tuple(column._replace(hidden=mask) if column.path[0] in listed.masked else column for column in columns)
    by = partition_column(own, listed.partitions)
    return Table(schema, name, own, listed.comment, listed.type, partitioned_by=by, hidden=listed.hidden)


def query_error(message: str, sqlstate: str | None = None) -> QueryError:
    """The server's error as ours. Its SQLSTATE may also be found at the end of its message."""
    state = sqlstate or "".join(re.findall(r"SQLSTATE: (\w{5})", message)[-1:])
    text = _PREAMBLE.sub("", message.strip()).partition("\n")[0]
    text = text.partition(" SQLSTATE: ")[0].strip()
    if known := SQLSTATES.error(state, text):
        return known
    kind = re.search(r"(?:^|query: |Exception: )\[([A-Z_.]+)\]", message)
    name = kind[1] if kind else f"SQLSTATE {state or 'unknown'}"
    if state.startswith("22"):
        return broken_by_data(name)
    return QueryError(f"the server could not run the query ({name}). Run its SQL to see why.")
