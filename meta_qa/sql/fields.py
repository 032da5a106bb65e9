"""Columns as a query sees them: where each is found, and which arrays must be unnested to reach it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import DataType, standard_type
from meta_qa.errors import Mistake
from meta_qa.metadata import Column, Kind, Table
from meta_qa.sql import Sql, Tree

Path: TypeAlias = tuple[str, ...]
Arrays: TypeAlias = tuple[Path, ...]  # outermost first

# A bare name can mean a table or a whole row, so every column is qualified by one of these.
ROW, PARENT = "qa_t", "qa_p"


class Field(NamedTuple):
    """A column without its table or its description, so that columns of one name and type share their SQL."""

    path: Path
    type: str
    kind: Kind
    is_array: bool = False  # the array as a whole, and not each of its elements
    arrays: Arrays = ()
    alias: str = ROW
    untyped: bool = False
    parsed: DataType | None = None
    written: str = ""
    null_doubt: str = ""
    computed: Sql | None = None  # for an expression that stands in for a column: its SQL
    sources: tuple[Field, ...] = ()  # and the columns that it reads

    @property
    def column_names(self) -> tuple[str, ...]:
        """The table's columns that it reads. `name` is one of them unless it is computed."""
        return tuple(each.name for each in self.sources or (self,))

    @property
    def as_written(self) -> Field:
        """The raw text that a file's column was read from, or the field itself if there is none."""
        return Field((self.written,), "VARCHAR", Kind.TEXT, alias=self.alias) if self.written else self

    def taken_for(self, kind: Kind) -> Field:
        """The field, which gets this kind if it has no type of its own."""
        return self._replace(kind=kind) if self.untyped else self

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def data_type(self) -> DataType:
        """The parsed type of each value that the field stands for: of the whole array, or of each element."""
        found = self.parsed or standard_type(self.type, self.kind, self.is_array)
        return found if self.is_array else found.element or found

    @property
    def stored(self) -> Tree:
        """The value in the type that the table holds it in."""
        return sql.tree(self.computed) if self.computed else reference(self.path, self.arrays, self.alias)

    @property
    def sql(self) -> Tree:
        """The value in a type that has all the operators of its kind."""
        read_as = self.parsed and self.data_type.read_as
        return sql.cast(self.stored, read_as) if read_as else self.stored

    @property
    def record(self) -> Tree | None:
        """The record that holds this field, if one does."""
        is_held = len(self.path) > 1 and self.path not in self.arrays
        return reference(self.path[:-1], self.arrays, self.alias) if is_held else None

    def __str__(self) -> str:
        return f'"{self.name}" ({self.type})'


Pairs: TypeAlias = tuple[tuple[Field, Field], ...]  # each column of a key, with its counterpart in another table


def field_of(table: Table, column: Column, *, elements: bool = False, alias: str = ROW) -> Field:
    """A column's field. With `elements`, an array stands for each of its elements."""
    if column.denied:
        raise Mistake(column.denied)
    path = column.path
    arrays: Arrays = ()
    if len(path) > 1:
        arrays = tuple(path[:n] for n in range(1, len(path)) if table.column(".".join(path[:n])).repeated)
    if column.repeated and elements:
        arrays += (path,)
    is_array = column.repeated and not elements
    of_a_file = column.written, column.null_doubt
    return Field(path, column.type, column.kind, is_array, arrays, alias, column.untyped, column.data_type, *of_a_file)


def reference(path: Path, arrays: Arrays, alias: str) -> Tree:
    """The value at `path`, once `arrays` are unnested. The elements at depth n go by the alias plus n."""
    if arrays:
        alias, path = f"{alias}{len(arrays)}", path[len(arrays[-1]) :]
    if not path:
        return sql.own_column(alias)
    return sql.dotted(exp.Column(this=sql.quoted(path[0]), table=sql.bare(alias)), *path[1:])


def deepest(fields: Iterable[Field]) -> Arrays:
    """The arrays to unnest so that all of these fields stand in one row."""
    arrays: Arrays = ()
    for field in fields:
        if field.arrays:
            outer, inner = sorted((arrays, field.arrays), key=len)
            if inner[: len(outer)] != outer:
                one, other = (".".join(chain[-1]) for chain in (outer, inner))
                raise Mistake(f'"{one}" and "{other}" are different arrays, whose elements do not pair up.')
            arrays = inner
    return arrays
