"""The selects that monitors send, and the way back from their rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, TypeAlias

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.measures import UNSTATED, BySql, Condition, Measure, Need
from meta_qa.measures.definition import Grouping, GroupKey, grouped
from meta_qa.measures.groups import MAX_GROUPS
from meta_qa.metadata import TEXTS, Kind
from meta_qa.monitors.stand_ins import written
from meta_qa.monitors.watch import Count, Watch, days_between, midnight
from meta_qa.operators import Subject
from meta_qa.operators.times import before, since
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field
from meta_qa.text.times import FIRST, shifted

Rows: TypeAlias = Mapping[tuple[Any, ...], Sequence[Any]]  # the values of each group
Labels: TypeAlias = dict[int, dict[Any, int]]  # by day, the rows that have each label
EPOCH = date(1970, 1, 1).toordinal()
STRAY_NUMBERS = range(10**7, 10**7 + 3)  # stand for the kinds in `strays`, and are the number of no day


@dataclass(frozen=True)
class Aggregates(Measure):
    """Many aggregates for each group, from one pass. They are one measure, as a monitor needs all of them or none."""

    items: tuple[Sql, ...]
    by: tuple[GroupKey, ...]
    is_count = False

    def identity(self) -> tuple[object, ...]:
        return "summary", UNSTATED

    def groups(self) -> Grouping:
        return Grouping(self.by, MAX_GROUPS)

    def is_aggregate(self) -> bool:
        return False

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        select = need.rows(self.items, dialect)
        return grouped(select, need, dialect) if self.by else select

    def of_group(self, values: Sequence[Any]) -> Any:
        return values


@dataclass(frozen=True)
class RowsBy(Measure):
    """The rows for each value of one number. That is about twice as fast as several counts for each day."""

    number: Sql

    def identity(self) -> tuple[object, ...]:
        return "rows by", UNSTATED

    def groups(self) -> Grouping:
        return Grouping((GroupKey(),), MAX_GROUPS)

    def is_aggregate(self) -> bool:
        return False

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        rows = need.rows([sql.named(self.number, "qa_number")], dialect)
        select = sql.select_from([sql.own_column("qa_number"), sql.count()], dialect.before_grouping(rows))
        select.set("group", exp.Group(expressions=[sql.own_column("qa_number")]))
        return select

    def of_group(self, values: Sequence[Any]) -> Any:
        return values


@dataclass(frozen=True)
class Breakdown(Measure):
    """The rows by day and label, for several columns in one pass. Each row is taken once for each column."""

    day: Sql
    columns: tuple[tuple[bool, Sql], ...]  # whether each is text or else a whole number, and its value
    is_count = False

    def identity(self) -> tuple[object, ...]:
        return "breakdown", UNSTATED

    def groups(self) -> Grouping:
        return Grouping((GroupKey(),) * 4, MAX_GROUPS)

    def is_aggregate(self) -> bool:
        return False

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        values, numbers, keys = _breakdown(self, dialect)
        rows = need.rows(values, dialect)
        rows.append("joins", exp.Join(this=sql.tree(numbers), kind="CROSS"))
        select = sql.select_from([*keys, sql.count()], dialect.before_grouping(rows))
        select.set("group", exp.Group(expressions=[*map(sql.tree, keys)]))
        return select


@lru_cache(maxsize=1024)
def _breakdown(measure: Breakdown, dialect: Dialect) -> tuple[list[Sql], Sql, list[Sql]]:
    """The select list of its rows, the table that numbers its columns, and its keys."""

    def chosen(text: bool, nothing: Tree) -> Part:
        own = [(at, value) for at, (is_text, value) in enumerate(measure.columns) if is_text == text]
        cases = [(exp.EQ(this=sql.own_column("qa_n"), expression=sql.integer(at)), value) for at, value in own]
        return sql.choice(*cases) if cases else nothing

    values: dict[str, Part] = {
        "qa_day": measure.day,
        "qa_column": sql.own_column("qa_n"),
        "qa_text": chosen(True, sql.cast(exp.Null(), dialect.integer_type)),
        "qa_number": chosen(False, sql.cast(exp.Null(), dialect.integer_type)),
    }
    items = [dialect.write(sql.named(value, name)) for name, value in values.items()]
    return items, _numbers(len(measure.columns), dialect), [dialect.write(sql.own_column(name)) for name in values]


@lru_cache(maxsize=256)
def _numbers(count: int, dialect: Dialect) -> Sql:
    """A table with a row for each of the first `count` numbers, from 0 on."""
    each = (exp.Select(expressions=[sql.named(sql.integer(at), "qa_n")]) for at in range(count))
    return dialect.write(exp.Subquery(this=sql.union_all(each), alias=exp.TableAlias(this=sql.bare("qa_k"))))


def need_of(watch: Watch, measure: Measure, conditions: tuple[Condition, ...] = ()) -> Need:
    return Need(watch.table, (), watch.checks[0].scope.conditions + conditions, measure)


@lru_cache(maxsize=4096)
def day_of(label: date | str) -> int:
    return date.fromisoformat(str(label)[:10]).toordinal()


def _day(time: Field, dialect: Dialect) -> list[Sql]:
    return [dialect.write(dialect.day(time, dialect.value(time)))]


def _hour(time: Field, dialect: Dialect) -> list[Sql]:
    return [dialect.write(dialect.hour(time, dialect.value(time)))]


def day_sql(time: Field, dialect: Dialect) -> Sql:
    return written(_day, time, dialect)[0]


def hour_sql(time: Field, dialect: Dialect) -> Sql:
    return written(_hour, time, dialect)[0]


def summary(watch: Watch, items: Sequence[Sql], first: int, last: int) -> Need:
    """The aggregates for each of these days, or for a whole table that has no time column. One day is not grouped."""
    by = (BySql(day_sql(watch.time, watch.it.dialect)),) if watch.time and first < last else ()
    return need_of(watch, Aggregates(tuple(items), by), watch.between(first, last))


def by_day(rows: Rows, last: int) -> dict[int, Sequence[Any]]:
    """A summary's values by day. Those of one day or of a whole table stand under `last`."""
    return {day_of(labels[0]) if labels else last: values for labels, values in rows.items()}


# Rows by day


def strays(it: Subject, time: Field) -> dict[str, Tree]:
    """The conditions for the times that no row can have arrived at."""
    future = sql.negated(before(it, time, midnight(it.now.toordinal() + 2)))
    ancient = before(it, time, shifted(it.sanity_start, -1))
    return {"ancient": ancient, "future": future, "undated": sql.is_null(it.dialect.value(time))}


def _day_or_stray(time: Field, it: Subject, start: int) -> list[Sql]:
    """The number of a row's day from `start` on, or else that of its kind of stray time. It is NULL for older rows."""
    dialect, conditions = it.dialect, days_between(it, time, start, it.now.toordinal() + 1)
    day = (sql.all_of(each.sql for each in conditions), dialect.day_number(day_sql(time, dialect)))
    kinds = zip(strays(it, time).values(), map(sql.integer, STRAY_NUMBERS), strict=True)
    return [dialect.write(sql.choice(day, *kinds))]


def recount(watch: Watch, time: Field | None, start: int, *, is_whole: bool = True) -> Need:
    """The rows of each day from `start` on, and if `is_whole` the older and the stray ones."""
    if time is None:
        return need_of(watch, Aggregates((watch.it.dialect.write(sql.count()),), ()))
    conditions = () if is_whole else days_between(watch.it, time, start, watch.today + 1)
    if is_whole and watch.table.needs_partition_filter:
        conditions = (since(watch.it, time, FIRST, or_null=True),)
    return need_of(watch, RowsBy(*written(_day_or_stray, time, watch.it, start)), conditions)


def count_of(rows: Rows, start: int, *, is_whole: bool = True) -> Count:
    if () in rows:
        return Count({}, start, int(rows[()][0]))
    counts = {number if number is None else int(number): int(values[0]) for (number,), values in rows.items()}
    total, older, stray = sum(counts.values()), counts.pop(None, 0), [counts.pop(each, 0) for each in STRAY_NUMBERS]
    days = {EPOCH + number: count for number, count in counts.items() if number is not None}
    return Count(days, start, total, older, *stray) if is_whole else Count(days, start, None)


# Rows by label


def _label(field: Field, dialect: Dialect) -> list[Sql]:
    if field.kind is Kind.BOOLEAN:
        digit = sql.choice((dialect.value(field), sql.integer(1)), otherwise=sql.integer(0))
        return [dialect.write(sql.only_if(sql.is_set(field.sql), digit))]
    return [dialect.write(dialect.text(field) if field.kind in TEXTS else dialect.value(field))]


def breakdown(watch: Watch, fields: Sequence[Field], with_hours: bool, first: int, last: int) -> Need:
    """The rows of these days by each column's labels, and then by the hour of their time."""
    dialect, time = watch.it.dialect, watch.time
    columns = [(field.kind in TEXTS, written(_label, field, dialect)[0]) for field in fields]
    columns += [(False, hour_sql(time, dialect))] if time and with_hours else []
    day = day_sql(time, dialect) if time else dialect.write(sql.cast(exp.Null(), dialect.integer_type))
    return need_of(watch, Breakdown(day, tuple(columns)), watch.between(first, last))


def labels_of(watch: Watch, rows: Mapping[tuple[Any, ...], int], columns: int) -> list[Labels]:
    """A breakdown's rows for each of its columns. NULL is no label."""
    found: list[Labels] = [{} for _ in range(columns)]
    for (day, position, text, number), count in rows.items():
        if (label := number if text is None else text) is not None:
            found[position].setdefault(watch.today if day is None else day_of(day), {})[label] = int(count)
    return found
