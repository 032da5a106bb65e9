"""Measures that are one item of a select list, so that any number of them share a pass over the table."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import DataType
from meta_qa.dialect import Dialect
from meta_qa.measures.definition import UNSTATED, Condition, Meaning, Measure, Need
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field


@dataclass(frozen=True)
class Count(Measure):
    """How many rows there are, or how many meet a condition."""

    when: Sql | None = None
    typed: bool = False  # as for a Condition
    meaning: Meaning = dataclasses.field(default=UNSTATED, compare=False)  # of `when`
    at_most: Count | None = dataclasses.field(default=None, compare=False)  # another that counts all of its rows
    counts_faults = True
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "count", self.when and self.meaning

    def is_typed(self) -> bool:
        return self.typed

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        if self.typed:  # as a WHEN, it may be of another type than boolean, and is evaluated only as far as needed
            return sql.count(sql.only_if(scope, sql.only_if(self.when, sql.integer(1))))
        return dialect.count_if(self.when, scope)

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        return need.rows(values, dialect, self.when)


@dataclass(frozen=True)
class Filled(Measure):
    """How many rows have a value."""

    field: Field
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "filled", self.field

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        return dialect.count_values(self.field, scope)


@dataclass(frozen=True)
class Nulls(Measure):
    """How many rows have no value. As one measure it is never the difference of two reads of a changing table."""

    field: Field
    counts_faults = True
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "nulls", self.field

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        return dialect.count_nulls(dialect.present(self.field), scope)

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        return need.rows(values, dialect, sql.is_null(dialect.present(self.field)))


@dataclass(frozen=True)
class Least(Measure):
    field: Field
    is_count = False
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "least", self.field

    def result_type(self) -> DataType:
        return self.field.data_type

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        return exp.Min(this=sql.only_if(scope, self.field.sql))


@dataclass(frozen=True)
class Greatest(Measure):
    field: Field
    is_count = False
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "greatest", self.field

    def result_type(self) -> DataType:
        return self.field.data_type

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        return exp.Max(this=sql.only_if(scope, self.field.sql))


@dataclass(frozen=True)
class Newest(Measure):
    """The latest time in UTC among the rows that meet `when`. If none of them is `recent`, it may be left as None."""

    field: Field
    when: Sql
    recent: Condition | None = None
    meaning: Meaning = dataclasses.field(default=UNSTATED, compare=False)  # of `when`
    is_count = False
    judges_rows = False
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "newest", self.field, self.meaning, self.recent

    def result_type(self) -> DataType:
        return DataType(Kind.DATE if self.field.kind is Kind.DATE else Kind.TIMESTAMP)

    def is_typed(self) -> bool:
        return bool(self.field.computed)

    def own_filters(self) -> tuple[Condition, ...]:
        return (self.recent,) if self.recent else ()

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        def latest(time: Tree) -> Tree:
            return exp.Max(this=sql.only_if(scope, sql.only_if(self.when, time)))

        if dialect.fills_null_times(self.field):  # only `utc` of each row keeps a filled time exact
            return latest(dialect.utc(self.field, self.field.sql))
        return dialect.utc(self.field, latest(dialect.value(self.field)))


@dataclass(frozen=True)
class Aggregate(Measure):
    """The value of an aggregate expression that passed the guard. Only the engine knows its type."""

    sql: Sql
    tree: Tree = dataclasses.field(compare=False)
    meaning: Meaning = dataclasses.field(default=UNSTATED, compare=False)
    is_count = False

    def identity(self) -> tuple[object, ...]:
        return "aggregate", self.meaning

    def result_type(self) -> DataType:
        return DataType(Kind.OPAQUE)

    def is_typed(self) -> bool:
        return True

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        if scope is None:
            return self.sql
        from meta_qa.sql.guard import narrowed

        return narrowed(self.tree, sql.tree(scope))
