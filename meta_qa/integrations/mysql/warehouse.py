"""A MySQL or MariaDB server as a warehouse: its read-only session, and what its errors and warnings mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import URL, Connection

from meta_qa.errors import Locked, QueryError, broken_by_data
from meta_qa.integrations.alchemy import SqlWarehouse
from meta_qa.integrations.catalogs import with_ungranted_columns
from meta_qa.integrations.failures import ErrorCodes, tolerating_refusal
from meta_qa.integrations.mysql.catalog import CATALOG, query_column, read_tables
from meta_qa.integrations.mysql.dialect import MySQLDialect
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.warehouse import Answer

ERRORS = ErrorCodes(
    table={1044, 1049, 1142, 1146, 1317, 1356, 1449, 1792, 1969, 3024},
    query={1046, 1052, 1054, 1055, 1064, 1111, 1139, 1143, 1235, 1241, 1242, 1267, 1273, 1305, 1370, 1582, 1630},
    connection={1053, 1927, 2006, 2013, 4031},
    advice=dict.fromkeys((1044, 1142), ". Grant SELECT on it, or leave it out with --exclude."),
)
HARMLESS_WARNINGS = {1287, 1365, 1681}  # deprecations, and the NULL of a division by zero
BAD_VALUE, LOCKED = 1292, 1205
COLUMN_GRANT = re.compile(r"GRANT [A-Z, ]+\(")


class MySQL(SqlWarehouse):
    # An empty sql_mode undoes ANSI_QUOTES, NO_BACKSLASH_ESCAPES and CHAR padding. Averages have 4 decimals by default.
    session = (
        "SET SESSION sql_mode = '', time_zone = '+00:00', div_precision_increment = 20, sql_select_limit = DEFAULT,"
        " sql_auto_is_null = 0, sql_notes = 0",
        "SET SESSION TRANSACTION READ ONLY",
    )

    def url(self) -> URL:
        url = super().url().set(drivername=f"mysql+{self.source.driver or 'pymysql'}")
        return url.update_query_dict({"charset": "utf8mb4"})

    def prepare(self, connection: Connection) -> None:
        super().prepare(connection)
        [(connection.info["id"],)] = self.answer(connection, "SELECT CONNECTION_ID()").rows

    def connected(self, connection: Connection) -> None:
        self.is_mariadb: bool = getattr(self.engine.dialect, "is_mariadb", False)
        self.dialect = MySQLDialect(is_mariadb=self.is_mariadb)

    def catalog(self) -> Catalog:
        tables = tuple(read_tables(self.fetch, self.source.database))
        # Unlike INFORMATION_SCHEMA, this includes the grants of the session's roles.
        grants = "\n".join(grant for (grant,) in self.fetch("SHOW GRANTS").rows if COLUMN_GRANT.match(grant)).casefold()
        names = {table: self.dialect.write(self.dialect.table(table)) for table in tables if grants}
        granted_by_column = (table for table, name in names.items() if f" on {name} to ".casefold() in grants)
        partial = [table for table in granted_by_column if not self._grants_all_columns(names[table])]
        return with_ungranted_columns(Catalog(tables), partial)

    def _grants_all_columns(self, table: str) -> bool:
        with tolerating_refusal():
            self.fetch(f"SELECT * FROM {table} LIMIT 0")
            return True
        return False

    def outside(self, name: Sequence[str]) -> Table | None:
        if len(name) != 2 or self.source.database in ("", name[0]):
            return None
        return Catalog(read_tables(self.fetch, name[0])).table_names.get(".".join(name))

    def fetch_unless_locked(self, query: str) -> Answer:
        if self.is_mariadb:
            return self.ask(f"SET STATEMENT lock_wait_timeout = 1 FOR {query}")
        return self.fetch(query.replace("SELECT", "SELECT /*+ SET_VAR(lock_wait_timeout = 1) */", 1))

    def describe(self, query: str) -> tuple[Column, ...]:
        return tuple(query_column(*column) for column in self.description(query))

    def answer(self, connection: Connection, statement: str) -> Answer:
        """Where other engines fail, MySQL warns and goes on with 0 or NULL, so a warning fails the query."""
        answer = super().answer(connection, statement)
        has_warned = getattr(self.cursors[connection], "warning_count", True)  # not every driver tells
        if has_warned and answer.names and not statement.startswith(CATALOG):
            for level, code, message in super().answer(connection, "SHOW WARNINGS").rows:
                if level == "Warning" and code not in HARMLESS_WARNINGS:
                    raise self.query_error(Exception(code, message))
        return answer

    def interrupt(self, connection: Connection) -> None:
        with closing(self.engine.connect()) as other:
            other.exec_driver_sql(f"KILL QUERY {connection.info['id']:d}")

    def query_error(self, error: Exception) -> QueryError:
        code, message = _code_and_message(error)
        kind = "a zero date, or text that is no number or time" if code == BAD_VALUE else f"error {code}"
        return Locked(message) if code == LOCKED else ERRORS.error(code, message) or broken_by_data(kind)

    def cause(self, error: Exception) -> str:
        return super().cause(Exception(_code_and_message(getattr(error, "orig", None) or error)[1]))


def _code_and_message(error: Exception) -> tuple[Any, str]:
    return (error.args[0], str(error.args[1])) if len(error.args) > 1 else (type(error).__name__, str(error))
