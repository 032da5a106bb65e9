"""Any measure, taken for each day or each group of rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import DataType
from meta_qa.dialect import Dialect
from meta_qa.measures.definition import UNSTATED, Grouping, GroupKey, Meaning, Measure, Need, Parent
from meta_qa.metadata import Kind, Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

MAX_GROUPS = 50_000

# A label is mostly an aggregate, because some engines cannot tell that an expression is the one in GROUP BY.


@dataclass(frozen=True)
class ByValue(GroupKey):
    """A group for each value. Its label is a row's value: an integer, a float, a boolean, or else the engine's text."""

    field: Field

    def identity(self) -> tuple[object, ...]:
        return "value", self.field

    def key(self, dialect: Dialect) -> Tree:
        return dialect.key(self.field)

    def label(self, dialect: Dialect) -> Tree:
        is_key = dialect.selects_keys and self.field.kind in (Kind.TEXT, Kind.INTEGER)
        return self.key(dialect) if is_key else self.least_label(dialect)

    def least_label(self, dialect: Dialect) -> Tree:
        """A label for rows that are grouped in any way. It costs a comparison for each row."""
        if self.field.kind is not Kind.BOOLEAN:
            return exp.Min(this=dialect.shown(self.field))
        digit = exp.Case(ifs=[exp.If(this=dialect.value(self.field), true=sql.integer(1))], default=sql.integer(0))
        return exp.Min(this=sql.only_if(sql.is_set(self.field.sql), digit))

    def read(self, labels: list[Any]) -> list[Any]:
        is_boolean = self.field.kind is Kind.BOOLEAN
        return [None if each is None else bool(each) for each in labels] if is_boolean else labels


@dataclass(frozen=True)
class ByDay(GroupKey):
    """A group for each day in UTC. Its label is text such as `2027-01-31`, or the engine's word for `infinity`."""

    field: Field

    def identity(self) -> tuple[object, ...]:
        return "day", self.field

    def key(self, dialect: Dialect) -> Tree:
        return dialect.day(self.field, dialect.value(self.field))

    def label(self, dialect: Dialect) -> Tree:
        day = dialect.day(self.field, exp.Min(this=dialect.value(self.field)))
        return sql.cast(day, dialect.text_type) if dialect.has_ancient_times else day

    def read(self, labels: list[Any]) -> list[Any]:
        return [None if each is None else str(each) for each in labels]


@dataclass(frozen=True)
class BySql(GroupKey):
    """A group for each value of an expression, which is also its label. It must be of a type that MIN takes."""

    sql: Sql
    meaning: Meaning = field(default=UNSTATED, compare=False)
    typed = True

    def identity(self) -> tuple[object, ...]:
        return "sql", self.meaning

    def key(self, dialect: Dialect) -> Tree:
        return sql.tree(self.sql)

    def label(self, dialect: Dialect) -> Tree:
        return exp.Min(this=sql.tree(self.sql))


@dataclass(frozen=True)
class Grouped(Measure):
    """A measure for each group. Its value is a dict, from a tuple of labels to a value of the measure's own type.

    NULL is a label like any other. A group with no row is absent. Aggregates with the same groups share one pass over
    the table. Any other measure has its own select, which leaves out the groups in which it counts nothing.
    """

    measure: Measure
    by: tuple[GroupKey, ...]
    limit: int = MAX_GROUPS
    is_count = False

    def identity(self) -> tuple[object, ...]:
        return "grouped", self.measure, self.by

    def result_type(self) -> DataType:
        return self.measure.result_type()

    def parents(self) -> tuple[Parent, ...]:
        return self.measure.parents()

    def groups(self) -> Grouping:
        return Grouping(self.by, self.limit)

    def is_typed(self) -> bool:
        return self.measure.is_typed() or any(each.typed for each in self.by)

    def validate(self, table: Table, dialect: Dialect) -> None:
        if not self.by or self.measure.groups():
            raise ValueError("Grouped takes one key or more, and a measure that has no groups yet")
        self.measure.validate(table, dialect)
        for each in self.by:
            each.key(dialect)

    def is_aggregate(self) -> bool:
        return self.measure.is_aggregate()

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        return self.measure.aggregate(scope, dialect)

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        return self.measure.select(need, dialect)
