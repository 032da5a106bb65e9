"""One connection to Redshift: its settings, its transactions, and how to stop it."""

from __future__ import annotations

import socket
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from decimal import localcontext
from math import ceil
from time import monotonic
from typing import Any, NamedTuple

from redshift_connector.error import Error as DriverError
from redshift_connector.utils.oids import RedshiftOID

from meta_qa.errors import QueryError
from meta_qa.integrations.connections import timed_out
from meta_qa.integrations.failures import connection_lost
from meta_qa.integrations.redshift.failures import READ_ONLY, query_error
from meta_qa.integrations.redshift.login import Login, cause

CANCELLED = "57014"
DECIMAL_DIGITS = 38  # the driver decodes with Python's own precision, which is 28
# The driver's other names for types are also Redshift's own. UNKNOWN is the type of a bare literal.
SPELLINGS = {"FLOAT": "double precision", "STRING": "varchar", "UNKNOWN": "text", "GEOMETRYHEX": "geometry"}
TYPE_NAMES = {oid.value: SPELLINGS.get(oid.name, oid.name.lower()) for oid in RedshiftOID}


class Reply(NamedTuple):
    columns: list[tuple[str, str]]  # the name and the type of each
    rows: list[tuple[Any, ...]]


class Session:
    def __init__(self, login: Login, timeout: float | None) -> None:
        self._login, self._timeout = login, timeout
        self._connection = login.open()
        self.is_broken = False
        try:
            [(self._pid,)] = self.run("SELECT PG_BACKEND_PID()").rows
            self.run("SET timezone TO 'UTC'")
            self.run("SET datestyle TO 'ISO, MDY'")
            if timeout:
                self.run(f"SET statement_timeout TO {min(ceil(timeout * 1000), 2**31 - 1)}")
        except QueryError:
            self.close()
            raise

    def read(self, queries: Sequence[str], settings: Sequence[str] = ()) -> list[Reply]:
        """Run queries in one transaction, after its SET LOCAL statements."""
        try:
            return self._read(["BEGIN READ ONLY", *settings], queries)
        except QueryError as error:
            from meta_qa.sql.queries import starts_as_query

            # Redshift answers some plain SELECTs with temporary tables of its own, and then refuses them as writes.
            if str(error) != READ_ONLY or not all(starts_as_query(each.removeprefix("EXPLAIN ")) for each in queries):
                raise
        return self._read(["BEGIN", *settings], queries)

    def _read(self, opening: Sequence[str], queries: Sequence[str]) -> list[Reply]:
        with self.rolling_back_on_error():
            return [self.run(statement) for statement in (*opening, *queries, "ROLLBACK")][len(opening) : -1]

    @contextmanager
    def rolling_back_on_error(self) -> Iterator[None]:
        """Roll back after an error, which would otherwise fail each later statement."""
        try:
            yield
        except QueryError:
            if not self.is_broken:
                with suppress(QueryError):
                    self.run("ROLLBACK")
            raise

    def run(self, statement: str) -> Reply:
        started = monotonic()
        self.is_broken = True  # until the whole reply has been read
        try:
            with localcontext(prec=DECIMAL_DIGITS):
                cursor = self._connection.cursor().execute(statement)  # with no parameters, % and :name stay text
        except (DriverError, OSError, struct.error) as error:
            fields = error.args[0] if error.args else None
            if not isinstance(fields, dict):
                raise connection_lost(cause(error)) from None
            self.is_broken = False
            if fields["C"] == CANCELLED and self._timeout and monotonic() - started >= self._timeout:
                raise timed_out(self._timeout) from None
            raise query_error(fields) from None
        self.is_broken = False
        columns = [(name, TYPE_NAMES.get(oid, f"type {oid}")) for name, oid, *_ in cursor.description or ()]
        return Reply(columns, [tuple(row) for row in cursor.fetchall()] if columns else [])

    def stop(self) -> None:
        """The driver cannot cancel, and a query in a transaction may outlast CANCEL: end it from a second session."""
        try:
            with closing(self._login.open()) as other:
                other.cursor().execute(f"SELECT PG_TERMINATE_BACKEND({self._pid:d})")
        finally:
            # This wakes our thread even if that login was refused. TLS's own shutdown would hand it undecrypted bytes.
            socket.socket.shutdown(self._connection._usock, socket.SHUT_RDWR)

    def close(self) -> None:
        with suppress(DriverError):
            self._connection.close()
