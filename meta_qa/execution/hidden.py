"""The one rule for data that row-level security or masking may hide. Every command that reads rows uses it.

An engine only states what is hidden. A clean result that read such data is an error, and a failure says what was
hidden, until `--accept-hidden` names the table. No check is suggested from such data.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from meta_qa.binding.checks import Check
from meta_qa.binding.selection import matches
from meta_qa.measures import Parent
from meta_qa.metadata import Column, Kind, Table
from meta_qa.results import Result
from meta_qa.warehouse import Warehouse

UNNAMED = Table("", "query", ())  # stands for a query that names no table


class Hidden(NamedTuple):
    """A table whose data, as it was read, may not be the real data."""

    table: Table
    reason: str

    def error(self, result: Result, seen: str, verb: str = "check") -> Result:
        """The error that replaces a result which the visible data cannot prove."""
        name = self.table.full_name if self.table.schema else self.table.name
        remedy = f"If that is the data you mean to {verb}, add --accept-hidden {name}."
        message = f"{seen}, but {self.reason}. {remedy}"
        return result._replace(status="error", message=message, rows=None, failed=None, value=None)

    def applied_to(self, result: Result, clean: str = "nothing wrong was seen", verb: str = "check") -> Result:
        """The result as it is reported. `clean` says what a clean result saw."""
        if result.status in ("pass", "empty"):
            return self.error(result, clean, verb)
        return result if result.status == "error" else result._replace(message=f"{result.message}; but {self.reason}")


class Visibility(NamedTuple):
    """Finds what a warehouse may have hidden from a read."""

    warehouse: Warehouse
    accepted: Sequence[str] = ()  # globs of tables whose filtered or masked view is the one meant

    def of_table(self, table: Table, columns: Iterable[str] = (), reported: Iterable[str] = ()) -> Hidden | None:
        """What is hidden of a table's rows and these columns. `reported` are the reasons that its queries gave."""
        if self._is_accepted(table):
            return None
        reason = self.warehouse.hidden(table) or next(filter(None, chain(self._masks(table, columns), reported)), "")
        return Hidden(table, reason) if reason else None

    def of_query(self, named: Sequence[Table], reported: str) -> Hidden | None:
        """What the engine reported of a user's own query, unless every table that the query names is accepted."""
        unaccepted = [table for table in named or [UNNAMED] if not self._is_accepted(table)]
        return Hidden(unaccepted[0], reported) if reported and unaccepted else None

    def of_check(self, check: Check, reported: Iterable[str] = ()) -> Hidden | None:
        """What may hide a failure from a check. A parent's masked values can, and its hidden rows if judged."""
        if check.query:
            return self._of_own_query(check.query.reads, max(reported, default=""), check.table)
        fields = (*(check.rule.fields if check.rule else ()), *check.scope.fields)
        columns = [*([check.column.name] if check.column else []), *(name for f in fields for name in f.column_names)]
        found = self.of_table(check.table, columns, reported)
        for parent, names in check.rule.parents if check.rule and not found else ():
            is_judged = check.rule and any(each.judges_parent_rows for each in check.rule.measures)
            if is_judged and (hidden := self.of_table(parent)):
                return hidden
            if not self._is_accepted(parent) and (reason := next(filter(None, self._masks(parent, names)), "")):
                return Hidden(parent, reason)
        return found

    def of_parent(self, check: Check) -> Hidden | None:
        """What may hide the matches that a check looks for in other tables, and so invent failures."""
        return next(filter(None, (self.of_table(*each) for each in check.rule.parents)), None) if check.rule else None

    def _of_own_query(self, reads: Sequence[Parent], reported: str, owner: Table) -> Hidden | None:
        for table, columns in reads:
            if table.hidden and not self._is_accepted(table):  # the engine cannot be asked about an unlisted table
                return Hidden(table, table.hidden)
            if found := self.of_table(table, columns):
                return found
        return self.of_query([each.table for each in reads] or [owner], reported)

    def _is_accepted(self, table: Table) -> bool:
        return bool(self.accepted) and matches(self.accepted, table.full_name, table.name)

    def _masks(self, table: Table, columns: Iterable[str]) -> Iterable[str]:
        return (self.warehouse.masked(table, each) for name in columns for each in _with_fields(table, name))


def _with_fields(table: Table, name: str) -> list[Column]:
    """A column and all the fields inside it, since whatever reads a record can reach them."""
    column = table.column(name)
    if column.kind is not Kind.STRUCT:
        return [column]
    return [each for each in table.columns if each.path[: len(column.path)] == column.path]
