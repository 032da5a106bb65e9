"""Putting tables together from a catalog's separate lists of tables, columns and keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from meta_qa.datatypes import DataType, Types
from meta_qa.grouping import group_by
from meta_qa.language.parser import read
from meta_qa.metadata import Catalog, Column, ForeignKey, Table

Rows = list[tuple[Any, ...]]


class Assembler:
    """Collects columns and keys under any id of their table, such as its oid, and then makes each table."""

    def __init__(self) -> None:
        self.columns: defaultdict[Hashable, list[Column]] = defaultdict(list)
        self.primary_keys: dict[Hashable, Sequence[str]] = {}
        self.foreign_keys: defaultdict[Hashable, list[ForeignKey]] = defaultdict(list)
        self.unique: defaultdict[Hashable, set[str]] = defaultdict(set)  # only what the engine itself enforces

    def add_foreign_key(self, id: Hashable, columns: Iterable[str], parent: str, keys: Iterable[str]) -> None:
        self.foreign_keys[id].append(ForeignKey(tuple(columns), parent, tuple(keys)))

    def table(self, id: Hashable, schema: str, name: str, description: str | None, type: str, **more: Any) -> Table:
        """The table with all that was collected under its id. `more` sets other fields of `Table`."""
        return Table(
            schema,
            name,
            tuple(self.columns.get(id, ())),
            description or "",
            type,
            primary_key=tuple(self.primary_keys.get(id, ())),
            foreign_keys=tuple(self.foreign_keys.get(id, ())),
            unique=frozenset(self.unique.get(id, ())),
            **more,
        )


def tables_from_rows(tables: Rows, columns: Rows, keys: Rows, types: Types) -> tuple[Table, ...]:
    """Tables from lists such as INFORMATION_SCHEMA gives. Columns, and those of each key, come in order.

    A table's row has its schema, name, type, comment and estimated rows. A column's has its table's schema and name,
    and its own name, type, comment and whether it is nullable. A key has a row for each of its columns: the table's
    schema and name, the key's name, the column, and the parent's full name and column, which are None in a primary key.
    """
    found = Assembler()
    for schema, table, name, type_name, comment, nullable in columns:
        found.columns[schema, table].append(typed_column(name, type_name, types, comment or "", bool(nullable)))
    for (schema, table, _, parent), rows in group_by(keys, lambda row: (*row[:3], row[4])).items():
        if parent is None:
            found.primary_keys[schema, table] = [row[3] for row in rows]
        else:
            found.add_foreign_key((schema, table), (row[3] for row in rows), parent, (row[5] for row in rows))
    return tuple(
        found.table((schema, name), schema, name, comment, kind.lower().removeprefix("base "), rows=size)
        for schema, name, kind, comment, size in tables
    )


def typed_column(name: str, type_name: str, types: Types, description: str = "", nullable: bool = True) -> Column:
    parsed = types.parse(type_name)
    return Column((name,), type_name, parsed.kind, description, nullable, parsed=parsed)


def with_fields(path: tuple[str, ...], own: DataType, description: str = "", nullable: bool = True) -> Iterator[Column]:
    """A column of this type, and then each named field inside it."""
    yield Column(path, own.sql or own.full_name, own.kind, description, nullable, bool(own.element), parsed=own)
    for name, member in (own.element or own).members:
        if name and member.name:
            yield from with_fields((*path, name), member)


def unambiguous(columns: Sequence[Column]) -> list[Column]:
    """Drop the field b of a column a if a column is called "a.b". One name cannot stand for both."""
    dotted = [column.name for column in columns if len(column.path) == 1 and "." in column.path[0]]
    taken = tuple(f"{name}." for name in dotted)
    return [c for c in columns if len(c.path) == 1 or c.path[0] in dotted or not f"{c.name}.".startswith(taken)]


def with_ungranted_columns(catalog: Catalog, partial: Collection[Table]) -> Catalog:
    """Marks the tables of which the engine lists only the granted columns, since the others may have checks.

    Their checks are in doubt as for hidden data. If none can be seen, the table itself is an error.
    """
    reason = "{} has columns that are not granted, whose checks cannot be seen"
    marked = {table: replace(table, hidden=reason.format(table.full_name)) for table in partial}
    unread = {
        (table.schema, table.name): "some of its columns are not granted. Grant SELECT on the table."
        for table in partial
        if not any(read(text).checks for text in (table.description, *(each.description for each in table.columns)))
    }
    return replace(
        catalog, tables=tuple(marked.get(each, each) for each in catalog.tables), unread={**catalog.unread, **unread}
    )
