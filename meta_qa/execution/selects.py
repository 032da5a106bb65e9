"""The select that takes one read's measures, and the way back from its rows to their values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.measures import Condition, Count, Measure, Need
from meta_qa.measures.definition import Grouping, grouped
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

Read: TypeAlias = tuple[Need, ...]  # what one select measures: aggregates with the same groups, or one other measure
Filters: TypeAlias = tuple[Condition, ...]
ROWS = Count()


class Failure(NamedTuple):
    """Stands for the value of a measure that could not be taken."""

    message: str
    sql: str | None = None


def too_many_groups(limit: int) -> str:
    return f"the rows fall into more than {limit:,} groups."


def measuring(read: Read, dialect: Dialect) -> exp.Select:
    """A select with a value for each need. It has one row, or else one for each group, which starts with its labels."""
    first = read[0]
    if first.measure.is_aggregate():
        alone = first.measure.select_alone(first, dialect) if len(read) == 1 else None
        select = alone or grouped(_aggregates(with_row_counts(read), dialect), first, dialect)
    else:
        select = first.measure.select(first, dialect)
        if first.measure.counts_faults:
            select.append("expressions", _recount(first, dialect))
    if grouping := first.measure.groups():
        select.set("limit", exp.Limit(expression=sql.integer(grouping.limit + 1)))
    return select


def _recount(need: Need, dialect: Dialect) -> Tree:
    """The number of the need's rows. That takes another pass, so unless it was asked for, the count stops at 1."""
    rows = need.rows([sql.named(sql.integer(1), "qa_one")], dialect)
    rows.set("limit", None if need.recounts else exp.Limit(expression=sql.integer(1)))
    return exp.Subquery(this=sql.select_from([sql.count()], rows, "qa_r"))


def with_row_counts(read: Read) -> Read:
    """The need behind each value that a select of aggregates gives."""
    return *read, *_row_counts(read)[1]


def _row_counts(read: Read) -> tuple[dict[Filters, int], list[Need]]:
    """The position of the count of each filter's rows, and the counts that must be added to the read for that.

    They show whether a count of faults had any rows to judge, and which groups have rows that pass a filter.
    """
    first, is_grouped = read[0], read[0].measure.groups() is not None
    wanted = {need.conditions: None for need in read if is_grouped or need.measure.counts_faults}
    positions: dict[Filters, int] = {}
    for position, need in enumerate(read):
        if need.conditions not in positions and need.measure == ROWS:
            positions[need.conditions] = position
    added = [Need(first.table, first.arrays, each, ROWS) for each in wanted if each not in positions]
    positions.update((need.conditions, position) for position, need in enumerate(added, len(read)))
    return positions, added


class Scoped(NamedTuple):
    """The measures of one select, each with the condition that only it has, and a maker of selects from their rows."""

    measures: list[tuple[Measure, Sql | None]]
    rows: Callable[[Sequence[Part]], exp.Select]


def scoped(needs: Sequence[Need], dialect: Dialect) -> Scoped:
    first = needs[0]
    scopes = dict.fromkeys(need.conditions for need in needs)
    shared = tuple(condition for condition in first.conditions if all(condition in scope for scope in scopes))
    own = {scope: _written(tuple(each for each in scope if each not in shared), dialect) for scope in scopes}
    # Rows that no measure wants are left out, so that the engine can skip their partitions.
    wanted = sql.any_of(own.values()) if all(own.values()) else None
    measures = [(need.measure, own[need.conditions]) for need in needs]
    return Scoped(measures, lambda values: first._replace(conditions=shared).rows(values, dialect, wanted))


def _aggregates(needs: Sequence[Need], dialect: Dialect) -> exp.Select:
    measures, rows = scoped(needs, dialect)
    return rows([_aggregate(measure, scope, dialect) for measure, scope in measures])


@lru_cache(maxsize=1024)
def _written(conditions: Filters, dialect: Dialect) -> Sql | None:
    return dialect.write(sql.all_of(each.sql for each in conditions)) if conditions else None


@lru_cache(maxsize=8192)
def _aggregate(measure: Measure, scope: Sql | None, dialect: Dialect) -> Sql:
    found = measure.aggregate(scope, dialect)
    return found if isinstance(found, str) else dialect.write(found)


def one_row(read: Read, values: Iterator[Any]) -> tuple[list[Any], dict[Need, int]]:
    """Take from `values` those of a read with no groups. Also gives the rows that each count of faults was among."""
    measure = read[0].measure
    if measure.width > 1:
        return [tuple(islice(values, measure.width))], {}
    row = list(islice(values, len(read)))
    if not measure.is_aggregate():
        rows = next(values) if measure.counts_faults else None
        return row, {read[0]: rows} if rows == 0 or (rows and read[0].recounts) else {}
    positions, added = _row_counts(read)
    counts = [*row, *(next(values) for _ in added)]
    # A count that the read was asked for reaches its checks anyway. If it is 0, it must also overrule other reads.
    news = {filters: counts[at] for filters, at in positions.items() if at >= len(read) or not counts[at]}
    faults = (need for need in read if need.measure.counts_faults and need.conditions in news) if news else ()
    return row, {need: news[need.conditions] for need in faults}


def by_group(read: Read, grouping: Grouping, rows: Sequence[Sequence[Any]]) -> list[Any]:
    """The value of each need of a read with groups."""
    if len(rows) > grouping.limit:
        return [Failure(too_many_groups(grouping.limit))] * len(read)
    width = len(grouping.keys)
    columns = (key.read([*map(itemgetter(at), rows)]) for at, key in enumerate(grouping.keys))
    labelled = zip(*columns, strict=True) if width else [()] * len(rows)
    groups = dict(zip(labelled, map(itemgetter(slice(width, None)), rows), strict=True))
    if len(groups) < len(rows):
        return [Failure("two groups have labels that cannot be told apart.")] * len(read)
    if not read[0].measure.is_aggregate():
        return [dict(zip(groups, map(read[0].measure.of_group, groups.values()), strict=True))]
    counts = _row_counts(read)[0]
    return [
        {labels: row[position] for labels, row in groups.items() if row[count]}
        for position, count in enumerate(counts[need.conditions] for need in read)
    ]


def offending(need: Need, dialect: Dialect, fields: Sequence[Field] = (), limit: int | None = None) -> exp.Select:
    """The rows that a measure of bad rows counts: whole, or just these fields of them."""
    values = [sql.named(dialect.shown(field), f"qa_c{position}") for position, field in enumerate(fields)]
    select = need.measure.counted_rows(need, values or [exp.Star()], dialect)
    if limit is not None:
        select.set("limit", exp.Limit(expression=sql.integer(limit)))
    return select
