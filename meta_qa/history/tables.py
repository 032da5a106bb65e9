"""How a table of the store is declared, and how a feature's rows are read from it and written back."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from meta_qa.grouping import group_by
from meta_qa.integrations.stores import Database
from meta_qa.reports.text import visible
from meta_qa.results import iso_time
from meta_qa.text.times import instant

Row = TypeVar("Row", bound=NamedTuple)


class StoreTable:
    """A table of the store. Each column is given as `name` for text, or `name:integer`, `name:float` or `name:time`."""

    def __init__(self, name: str, key: str, columns: str) -> None:
        self.name, self.key = name, key
        self.columns = {column: kind or "text" for column, _, kind in (each.partition(":") for each in columns.split())}


class StateTable(StoreTable, Generic[Row]):
    """A table of what a feature carries from one run to the next, with a column for each field of `row`.

    Rows are loaded by the columns `within`, and told apart there by the fields `key`. `types` gives the type of
    each field that is not text. A `time` is ISO text in the row.
    """

    def __init__(
        self, name: str, row: type[Row], key: tuple[str, ...], within: tuple[str, ...] = ("series",), **types: str
    ) -> None:
        columns = " ".join(f"{column}:{types.get(column, '')}" for column in (*within, *row._fields))
        super().__init__(name, ", ".join((*within, *key)), columns)
        self.row, self.key_fields, self.within = row, key, within


class State(dict[Any, Row]):
    """The rows of a StateTable by key, which is a tuple if it has several fields. It is edited like any dict."""

    def __init__(self, table: StateTable[Row], *within: str) -> None:
        self.table, self._within = table, within
        self._key = attrgetter(*table.key_fields)
        self._stored: dict[Any, Row] = {}

    def put(self, row: Row) -> None:
        self[self._key(row)] = row

    def load(self, database: Database) -> State[Row]:
        table, fields = self.table, self.table.row._fields
        query = f"SELECT {', '.join(fields)} FROM {table.name} WHERE {_equal(table.within)}"
        times = [at for at, field in enumerate(fields) if table.columns[field] == "time"]
        for values in map(list, database.rows(query, *self._within)):
            for at in times:
                if isinstance(values[at], datetime):  # SQLite gives back the text that was written
                    values[at] = iso_time(instant(values[at]))
            self.put(table.row._make(values))
        self._stored = dict(self)
        return self

    def save(self, database: Database) -> None:
        """Write what has changed since the rows were loaded, and so leave alone what another run has written."""
        table, (*leading, last) = self.table, self.table.key_fields
        changed = [row for key, row in (self._stored | self).items() if self.get(key) != self._stored.get(key)]
        delete = f"DELETE FROM {table.name} WHERE {_equal([*table.within, *leading])} AND {last} IN ?"
        for values, rows in group_by(changed, lambda row: tuple(getattr(row, each) for each in leading)).items():
            database.change(delete, *self._within, *values, [getattr(row, last) for row in rows])
        if new := [(*self._within, *row) for row in changed if self._key(row) in self]:
            database.insert(table.name, table.columns, new)


def storable(text: str | None) -> str | None:
    """The text with its control characters written as escapes, as not every engine can store a NUL or a surrogate."""
    return text and visible(text)


def _equal(columns: Iterable[str]) -> str:
    return " AND ".join(f"{column} = ?" for column in columns)
