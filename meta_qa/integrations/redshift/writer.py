"""Writing Redshift's comments. Its driver sends one statement at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any

from meta_qa.errors import QueryError
from meta_qa.integrations.comments import LOCKED, PG_DESCRIPTIONS, CommentWriter, Send
from meta_qa.integrations.redshift.catalog import EXTERNAL, LATE_BINDING, SHARED
from meta_qa.integrations.redshift.warehouse import Redshift
from meta_qa.metadata import Table
from meta_qa.writing import Place

ELSEWHERE = "Give its checks to a scan with --annotations."


class RedshiftWriter(CommentWriter):
    warehouse: Redshift
    descriptions_query = PG_DESCRIPTIONS
    owned_query = """SELECT n.nspname, c.relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_user AS u ON u.usename = CURRENT_USER WHERE u.usesuper OR u.usesysid = c.relowner"""
    ownership_advice = (
        "only its owner or a superuser can describe it: log in as the owner, or ALTER TABLE ... OWNER TO this user."
    )
    batch_size = 10  # the only lock that can be asked for holds up readers too
    batch_lock_wait = 1.0

    def refusal(self, place: Place) -> str:
        if place.table.type == EXTERNAL:
            return f"Redshift takes no comments on an external table. {ELSEWHERE}"
        if place.table.type == SHARED:
            return f"only its producer can describe a table of a datashare. {ELSEWHERE}"
        if place.table.type == LATE_BINDING and place.column:
            return f"Redshift takes no comments on the columns of a late-binding view. {ELSEWHERE}"
        return ""

    def locks(self, tables: Sequence[Table], seconds: float) -> list[str]:
        names = ", ".join(self.names(table for table in tables if table.type == "table"))
        return [_time_out(seconds), f"LOCK {names}", _time_out(self.timeout or 0)] if names else []

    @contextmanager
    def session(self) -> Iterator[Send]:
        with self.warehouse.connections.one() as session, session.rolling_back_on_error():

            def send(statements: Sequence[str]) -> list[tuple[Any, ...]]:
                opening = list(statements[:1]) if statements[0] == "BEGIN" else []
                settings = self.warehouse.case_sensitivity.settings(statements)
                for statement in (*opening, *settings, *statements[len(opening) :]):
                    try:
                        reply = session.run(statement)
                    except QueryError as error:
                        if session.is_broken:
                            raise
                        is_locked = statement.startswith("LOCK") and "cancel" in str(error).lower()
                        # The advice after the cause is about reading, so it is cut off.
                        cause = str(error).partition(". Grant SELECT")[0]
                        raise QueryError(LOCKED if is_locked else cause) from None
                return reply.rows

            yield send


def _time_out(seconds: float) -> str:
    return f"SET statement_timeout TO {ceil(seconds * 1000)}"
