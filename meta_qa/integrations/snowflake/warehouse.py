"""A Snowflake database as a warehouse: its session, the policies that hide data, and what its errors mean."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from math import ceil
from typing import Any

from meta_qa.errors import MetaQaError, QueryError, broken_by_data
from meta_qa.integrations.connections import PooledWarehouse
from meta_qa.integrations.failures import ErrorCodes
from meta_qa.integrations.snowflake.catalog import CatalogReader, TooMuchData, query_column
from meta_qa.integrations.snowflake.dialect import SnowflakeDialect
from meta_qa.integrations.snowflake.login import log_in
from meta_qa.integrations.snowflake.policies import Policies
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Wanted

ERRORS = ErrorCodes(
    table={2003, 3001, 606, 604, 630},  # missing or forbidden, no warehouse to run on, cancelled, timed out
    connection={*range(250_001, 250_004), *range(290_400, 290_600), *range(390_110, 390_116)},  # and HTTP's errors
    advice={
        2003: " If it exists, grant the role USAGE on its database and schema, and SELECT on it.",
        3001: " Grant the role SELECT on it, or leave it out with --exclude.",
        606: " Add ?warehouse=NAME to the source, and grant the role USAGE on that warehouse.",
    },
)
TOO_MUCH_DATA = 90030


class Snowflake(PooledWarehouse[Any]):
    has_policies = True
    dialect = SnowflakeDialect()

    def connect(self) -> Any:
        session: dict[str, Any] = {"TIMEZONE": "UTC", "QUERY_TAG": "meta-qa", "QUOTED_IDENTIFIERS_IGNORE_CASE": False}
        session |= {"ROWS_PER_RESULTSET": 0, "ABORT_DETACHED_QUERY": True, "CLIENT_TELEMETRY_ENABLED": False}
        if self.access.timeout:
            session["STATEMENT_TIMEOUT_IN_SECONDS"] = min(ceil(self.access.timeout), 604_800)
        return log_in(self.source, session)

    def connected(self, connection: Any) -> None:
        [(self.database,)] = self.answer(connection, "SELECT CURRENT_DATABASE()").rows
        self._policies = cache(partial(Policies, self.ask, self.dialect))
        self._reader, self._is_partial = CatalogReader(self.fetch, self.dialect), False
        self.schema = self.source.database.partition("/")[2]
        if not self.database:
            raise MetaQaError(
                f"{self.name} names no database that the role may use. "
                "Write snowflake://user@account/database, and grant the role USAGE on that database."
            )
        path = "/".join(filter(None, (self.database, self.schema)))
        self.name = str(Source("snowflake", connection.account, None, path, connection.user or ""))

    def catalog(self) -> Catalog:
        return self.catalog_of(Wanted())

    def catalog_of(self, wanted: Wanted) -> Catalog:
        self._is_partial |= wanted != Wanted()
        self._reader = CatalogReader(self.fetch, self.dialect)
        return self._reader.catalog(self.database, self.schema, wanted)

    def outside(self, name: Sequence[str]) -> Table | None:
        is_listed = not self._is_partial and self.schema.upper() in ("", name[0].upper())
        if len(name) != 2 or is_listed:
            return None
        return self._reader.catalog(self.database, name[0], Wanted.only(*name)).table_names.get(".".join(name))

    def describe(self, query: str) -> tuple[Column, ...]:
        return tuple(map(query_column, self.description(query)))

    def hidden(self, table: Table) -> str:
        return self._policies(table).rows

    def masked(self, table: Table, column: Column) -> str:
        return self._policies(table).mask(column.path[0])

    def interrupt(self, connection: Any) -> None:
        """Threads may share a Snowflake connection, so it can cancel its own query."""
        connection.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({connection.session_id:d})")

    def query_error(self, error: Exception) -> QueryError:
        code, state = getattr(error, "errno", None) or 0, getattr(error, "sqlstate", None) or ""
        message = " ".join(self.source.without_secrets(getattr(error, "raw_msg", None) or "").split())
        if known := ERRORS.error(code, message):
            return known
        if code == TOO_MUCH_DATA:
            return TooMuchData(f"{message} Name a schema in the source, or select fewer tables with --table.")
        if state.startswith(("42", "0A")):
            return QueryError(message)
        return broken_by_data(f"error {code}") if state.startswith("22") else super().query_error(error)
