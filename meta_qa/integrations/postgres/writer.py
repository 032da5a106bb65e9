"""Writing Postgres's comments, under the lock that COMMENT itself takes, which holds up no reader or writer of rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil
from typing import Any

import psycopg

from meta_qa.errors import QueryError
from meta_qa.integrations.comments import LOCKED, PG_DESCRIPTIONS, CommentWriter, Send
from meta_qa.integrations.failures import connection_lost, first_line
from meta_qa.integrations.postgres.warehouse import WATCH_CLIENT, Postgres
from meta_qa.metadata import Table

KINDS = {"table": "TABLE", "view": "VIEW", "materialized view": "MATERIALIZED VIEW", "external table": "FOREIGN TABLE"}
# Whatever the role's default, the read that follows the locks must see what was committed while we waited for them.
SETTINGS = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 60000"


class PostgresWriter(CommentWriter):
    warehouse: Postgres
    descriptions_query = PG_DESCRIPTIONS
    owned_query = """SELECT n.nspname, c.relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_in_recovery()"""
    ownership_advice = "only its owner can describe it, on the primary server: GRANT the owner's role TO this user."

    def __init__(self, warehouse: Postgres) -> None:
        super().__init__(warehouse)
        [(interval,)] = warehouse.fetch("SELECT current_setting('client_connection_check_interval', true)").rows
        self._watch_client = WATCH_CLIENT if interval == "1s" else ""  # where the warehouse's own queries have it

    def kind(self, table: Table) -> str:
        return KINDS[table.type]

    def locks(self, tables: Sequence[Table], seconds: float) -> list[str]:
        # LOCK refuses some kinds of relation, and reaches through a view to its tables. These take the lock alone.
        return [
            f"{SETTINGS}; {self._watch_client} SET LOCAL lock_timeout = {ceil(seconds * 1000)}",
            *(f"ALTER VIEW {name} RESET (meta_qa)" for name in self.names(t for t in tables if t.type == "view")),
            *(f"COMMENT ON COLUMN {name}.ctid IS NULL" for name in self.names(t for t in tables if t.type != "view")),
        ]

    @contextmanager
    def session(self) -> Iterator[Send]:
        with self.warehouse.connections.one() as connection:

            def send(statements: Sequence[str]) -> list[tuple[Any, ...]]:
                cursor = connection.execute(";\n".join(statements).encode())
                while cursor.nextset():
                    pass
                return cursor.fetchall() if cursor.description else []

            try:
                yield send
            except psycopg.errors.LockNotAvailable:
                raise QueryError(LOCKED) from None
            except psycopg.Error as error:
                message = error.diag.message_primary or first_line(error)
                raise (connection_lost if connection.closed else QueryError)(message) from None
            finally:
                with suppress(psycopg.Error):
                    connection.rollback()
