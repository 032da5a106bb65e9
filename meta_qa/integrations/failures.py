"""Turns a driver's errors into ours. A message is shown only if its code says that it quotes no row."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from meta_qa.errors import Disconnected, QueryError, TableError, broken_by_data


class ErrorCodes(NamedTuple):
    """An engine's error codes, by what has failed. A set lists whole codes, and a tuple lists how they start."""

    table: Collection[Any]  # no query on the table would work
    query: Collection[Any] = ()  # only this query is wrong
    connection: Collection[Any] = ()
    advice: Mapping[Any, str] = {}  # what to add to the message of a code

    def error(self, code: Any, message: str) -> QueryError | None:
        """Our error for a listed code. It is None for any other, whose message may quote a row."""
        for codes, kind in ((self.connection, connection_lost), (self.table, TableError), (self.query, QueryError)):
            if str(code).startswith(codes) if isinstance(codes, tuple) else code in codes:
                return kind(f"{message}{self.advice.get(code, '')}".strip())
        return None


SQLSTATES = ErrorCodes(
    table=("42P01", "3F000", "55", "57", "40"),  # no table or schema, locked, cancelled, in conflict with recovery
    query=("42", "0A", "25", "53", "54", "58", "HV", "2201B"),
    connection=("08", "57P"),
)


def sqlstate_error(sqlstate: str, message: str, name: str = "") -> QueryError:
    """The error for a code of Postgres, or of an engine that descends from it. `name` is the code in words."""
    if sqlstate == "42501" and "row-level security" in message:
        return TableError(f"{message}, which the catalog did not show when the run began. Run it again.")
    if sqlstate == "42501":
        schema = message.partition("denied for schema ")[2]
        grant = f"GRANT USAGE ON SCHEMA {schema} to this user" if schema else "Grant SELECT on it"
        return TableError(f"{message}. {grant}, or leave it out with --exclude.")
    return SQLSTATES.error(sqlstate, message) or broken_by_data(name or f"SQLSTATE {sqlstate}")


def connection_lost(cause: object) -> Disconnected:
    return Disconnected(f"the connection was lost: {cause}")


def first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


@contextmanager
def tolerating_refusal() -> Iterator[None]:
    """Skip the rest of the block if the engine refuses a query in it. A lost connection is still raised."""
    try:
        yield
    except Disconnected:
        raise
    except QueryError:
        pass
