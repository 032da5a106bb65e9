"""A catalog of a Trino server as a warehouse: its session, and what its errors mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlalchemy import Connection
from trino.exceptions import HttpError, TrinoConnectionError, TrinoQueryError

from meta_qa.errors import MetaQaError, QueryError, broken_by_data, did_you_mean
from meta_qa.integrations.alchemy import SqlWarehouse
from meta_qa.integrations.catalogs import with_fields
from meta_qa.integrations.failures import ErrorCodes, connection_lost
from meta_qa.integrations.schemas import SchemaWarehouse
from meta_qa.integrations.trino.catalog import MOST_NAMES, read_catalog
from meta_qa.integrations.trino.dialect import TrinoDialect
from meta_qa.integrations.trino.policies import UNKNOWN, applied_policy
from meta_qa.integrations.trino.types import TYPES
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sql.syntax import words
from meta_qa.warehouse import Answer, Wanted

ERRORS = ErrorCodes(
    table=words("""
        permission_denied table_not_found schema_not_found catalog_not_found invalid_view view_is_stale query_rejected
        exceeded_time_limit exceeded_cpu_limit exceeded_scan_limit query_queue_full user_canceled
        administratively_killed"""),
    query=words("""
        syntax_error type_mismatch type_not_found column_not_found function_not_found ambiguous_name missing_schema_name
        expression_not_aggregate expression_not_scalar missing_column_name not_supported query_text_too_large
        query_has_too_many_stages compiler_error exceeded_local_memory_limit exceeded_global_memory_limit"""),
)


class Trino(SchemaWarehouse[Connection], SqlWarehouse):
    dialect = TrinoDialect()

    def connect_args(self) -> dict[str, Any]:
        return {
            "timezone": "UTC",
            "source": self.source.options.get("source", "meta-qa"),
            "legacy_primitive_types": False,
        }

    def prepare(self, connection: Connection) -> None:
        """The client sends nothing until it has a query, so the first connection has one, to try the login."""
        if not hasattr(self, "connectors"):
            rows = self.answer(connection, "SELECT * FROM system.metadata.catalogs").records()
            self.connectors = {row["catalog_name"]: row.get("connector_name") for row in rows}

    def connected(self, connection: Connection) -> None:
        self.database, _, self.schema = self.source.database.lower().partition("/")

    def schemas(self) -> list[str]:
        if self.database not in self.connectors:  # a suite's queries need none
            hint = did_you_mean(self.database, self.connectors) or " Write trino://user@host:port/catalog/schema."
            raise MetaQaError(f"{self.name} names no catalog that this user may see.{hint}")
        rows = self.ask(f"SHOW SCHEMAS FROM {self.dialect.quoted(self.database)}").rows
        return [schema for (schema,) in rows if schema != "information_schema"]

    def read(self, schemas: Sequence[str], wanted: Wanted, only: str = "", database: str = "") -> Catalog:
        database = database or self.database
        return read_catalog(self, database, schemas, wanted, only, self.connectors[database] == "iceberg")

    def partly_granted(self, tables: Sequence[Table]) -> Iterator[Table]:
        """Those whose listed columns may be read, but not `*`. One statement asks about many, and reads no row."""

        def allows(columns: str, some: Sequence[Table]) -> bool:
            names = (self.dialect.quoted(each.schema, each.name) for each in some)
            selects = (f"qa_{at} AS (SELECT {columns} FROM {name})" for at, name in enumerate(names))
            return self.takes(f"EXPLAIN (TYPE VALIDATE) WITH {', '.join(selects)} SELECT 1")

        pending = [tables[start : start + MOST_NAMES] for start in range(0, len(tables), MOST_NAMES)]
        while pending:
            if allows("*", some := pending.pop()):
                continue
            if half := len(some) // 2:
                pending += [some[:half], some[half:]]
            elif allows(", ".join(self.dialect.quoted(each.path[0]) for each in some[0].columns), some):
                yield some[0]

    def outside(self, name: Sequence[str]) -> Table | None:
        database, schema, table = (part.lower() for part in (self.database, *name)[-3:])
        found = self.read([schema], Wanted(), table, database).tables if database in self.connectors else ()
        return replace(found[0], database=database * (database != self.database)) if found else None

    def describe(self, query: str) -> tuple[Column, ...]:
        columns = self.description(query)
        return tuple(field for name, spelt, *_ in columns for field in with_fields((name,), TYPES.parse(spelt)))

    def fetch(self, query: str) -> Answer:
        self._policies.setdefault(query, UNKNOWN)
        return super().fetch(query)

    def answer(self, connection: Connection, statement: str) -> Answer:
        """A query that is cancelled early has no columns, and raises its error only when its rows are asked for."""
        with closing(connection.connection.cursor()) as cursor:
            self.cursors[connection] = cursor
            cursor.execute(statement)
            rows = [tuple(row) for row in cursor.fetchall()]
            if statement in self._policies:
                self._policies[statement] = applied_policy(cursor)  # at once, since a busy server soon forgets a query
            return Answer([column[0] for column in cursor.description or ()], rows)

    def hidden_from(self, query: str, tables: Sequence[Table]) -> str:
        return self._policies.get(query, UNKNOWN)

    @cached_property
    def _policies(self) -> dict[str, str]:
        """What may have been hidden from each query that was fetched. Those about the catalog are not looked up."""
        return {}

    def query_error(self, error: Exception) -> QueryError:
        if isinstance(error, TrinoConnectionError | HttpError):
            return connection_lost(self.cause(error))
        if not isinstance(error, TrinoQueryError):
            return super().query_error(error)
        if known := ERRORS.error(error.error_name, self.cause(error)):
            return known
        if error.error_type == "USER_ERROR":
            return broken_by_data(str(error.error_name))
        return QueryError(f"Trino could not run the query ({error.error_name}). See its query {error.query_id}.")

    def cause(self, error: Exception) -> str:
        return super().cause(Exception(error.message) if isinstance(error, TrinoQueryError) else error)
