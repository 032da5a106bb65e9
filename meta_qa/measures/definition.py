"""What every measure states about itself, and a need: one measure over some rows of one table."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import DataType
from meta_qa.dialect import Dialect
from meta_qa.metadata import Kind, Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Arrays, Field

COUNT = DataType(Kind.INTEGER, "bigint", 64)


class Meaning(NamedTuple):
    """What a piece of SQL means, in terms that depend neither on how it was written out nor on the time of the run."""

    parts: tuple[object, ...]  # text, whole numbers, fields, tables and other meanings, which tell it from other SQL
    follows_clock: bool = False
    moments: tuple[tuple[Field, datetime], ...] = ()  # if it uses the clock only to hold these times against these


UNSTATED = Meaning(())  # a measure with such SQL can be taken, but it has no key


class Key(NamedTuple):
    """The name of a need, which is the same in every run."""

    text: str
    follows_clock: bool  # the value can change with the time, even if no row does
    moments: tuple[tuple[Field, datetime], ...] | None = ()  # as for a Meaning, or None if the clock has other uses


@dataclass(frozen=True)
class Condition:
    """A filter on rows, with the names of the columns that it reads."""

    sql: Sql
    columns: frozenset[str]
    typed: bool = False  # a user typed it, so a row's value may make it raise an error
    meaning: Meaning = field(default=UNSTATED, compare=False)


class Parent(NamedTuple):
    """A table in which a measure looks for matches."""

    table: Table
    columns: tuple[str, ...]  # that the measure reads there, with the key first


class GroupKey:
    """Something by which rows are grouped."""

    typed: ClassVar[bool] = False

    def identity(self) -> tuple[object, ...]:
        """The parts that it adds to a measure's key."""
        raise NotImplementedError

    def key(self, dialect: Dialect) -> Tree:
        """What stands in GROUP BY."""
        raise NotImplementedError

    def label(self, dialect: Dialect) -> Tree:
        """What names the group in the select list."""
        raise NotImplementedError

    def read(self, labels: list[Any]) -> list[Any]:
        """The labels, from the form in which the driver gave them. NULL stays None."""
        return labels


class Measure:
    """One figure about a table's rows. Each kind is a frozen dataclass, so equal measures are taken only once.

    A kind writes `identity`, and then either `aggregate`, or `counted_rows` or `select` if it needs its own select.
    The defaults describe a count.
    """

    counts_faults: ClassVar[bool] = False  # 0 may mean a pass, so it matters whether there were any rows
    judges_rows: ClassVar[bool] = True  # otherwise nobody is told how many rows it left out
    hashes_rows: ClassVar[bool] = False  # it builds a hash table, which a columnar engine does faster in its own read
    can_pool: ClassVar[bool] = False  # its aggregate is a tree whose only aggregate functions are COUNT, MIN and MAX
    is_count: ClassVar[bool] = True  # so its value gives away no row's value
    judges_parent_rows: ClassVar[bool] = False  # so a row that is hidden in a parent may hide a failure
    width: ClassVar[int] = 1  # how many values its own select gives; several come as a tuple, and cannot be Grouped

    def identity(self) -> tuple[object, ...]:
        """The parts of its key: a word for its kind, and all that decides its value, with a Meaning for any SQL."""
        raise NotImplementedError

    def result_type(self) -> DataType:
        return COUNT

    def parents(self) -> tuple[Parent, ...]:
        """The tables that it reads besides the one that is measured."""
        return ()

    def groups(self) -> Grouping | None:
        """If it has a value for each group of rows, how they are grouped."""
        return None

    def is_typed(self) -> bool:
        """Whether it holds SQL that a user typed, which a row's value may make raise an error."""
        return False

    def own_filters(self) -> tuple[Condition, ...]:
        """Conditions by which it can skip partitions, besides those of its check."""
        return ()

    def validate(self, table: Table, dialect: Dialect) -> None:
        """Raise a Mistake if it cannot be taken of this table."""

    def is_aggregate(self) -> bool:
        """Whether it can share one pass over the table with other measures."""
        return True

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        """Its value among the rows that meet `scope`, as an item of a select list."""
        raise NotImplementedError

    def select_alone(self, need: Need, dialect: Dialect) -> exp.Select | None:
        """For an aggregate that counts faults and shares no pass: a faster select of that count and of its rows."""
        return None

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        """For a measure that is no aggregate: a select of its value, after the labels if the need has groups."""
        return grouped(self.counted_rows(need, [sql.count()], dialect), need, dialect)

    def listed_names(self) -> tuple[str, ...]:
        """If what it counts are not the table's rows, the names of the columns that `counted_rows` gives instead."""
        return ()

    def of_group(self, values: Sequence[Any]) -> Any:
        """Its value for one group, from what follows the labels in a row of its own select."""
        return values[0]

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        """These values of each row that it counts."""
        raise NotImplementedError


class Grouping(NamedTuple):
    keys: tuple[GroupKey, ...]
    limit: int  # more groups than this are an error


class Need(NamedTuple):
    """A measure, and the rows to take it over."""

    table: Table
    arrays: Arrays
    conditions: tuple[Condition, ...]
    measure: Measure
    recounts: bool = False  # the statement that takes it must count the rows too, even if that costs another pass

    def with_measure(self, measure: Measure) -> Need:
        return Need(self.table, self.arrays, self.conditions, measure, self.recounts and not measure.is_aggregate())

    @property
    def tables(self) -> tuple[Table, ...]:
        """Each table that it reads, with its own first."""
        return tuple(dict.fromkeys([self.table, *(each.table for each in self.measure.parents())]))

    @property
    def key(self) -> Key | None:
        """The name under which its value can be stored, or None if it holds SQL whose meaning was not stated."""
        meanings: list[Meaning] = []
        filters = sorted(json.dumps(_plain(each, meanings)) for each in self.conditions)
        identity = _plain((self.table, self.arrays, tuple(filters), self.measure), meanings)
        if UNSTATED in meanings:
            return None
        timed = [each.moments for each in meanings if each.follows_clock]
        text = sha256(json.dumps(identity).encode()).hexdigest()[:32]
        return Key(text, bool(timed), sum(timed, ()) if all(timed) else None)

    def rows(self, values: Iterable[Part], dialect: Dialect, *conditions: Part | None) -> exp.Select:
        """A select of the values from its rows that also meet these conditions."""
        select = dialect.select(values, self.table, self.arrays)
        return sql.filtered(select, [*(each.sql for each in self.conditions), *conditions])


def grouped(select: exp.Select, need: Need, dialect: Dialect) -> exp.Select:
    """A select of aggregates over the need's rows. If the need has groups, it gives a row for each, labels first."""
    if grouping := need.measure.groups():
        select.set("expressions", [*(each.label(dialect) for each in grouping.keys), *select.expressions])
        select.set("group", exp.Group(expressions=[each.key(dialect) for each in grouping.keys]))
    return select


def _plain(part: object, meanings: list[Meaning]) -> object:
    """A part as JSON can hold it. Each Meaning within it is added to `meanings`."""
    match part:
        case Measure() | GroupKey():
            return _plain(part.identity(), meanings)
        case Condition():
            return _plain(part.meaning, meanings)
        case Meaning():
            meanings.append(part)
            return _plain(part.parts, meanings)
        case Table():
            return [part.database, part.schema, part.name, part.query, part.first_rows]
        case Field():
            return [part.path, part.type, part.is_array, part.arrays]
        case tuple():
            return [_plain(each, meanings) for each in part]
    return part
