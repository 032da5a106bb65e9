"""Reads many tables in one UNION ALL, on an engine where a query is costly to start and the catalog gives no sizes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.execution import pools, selects
from meta_qa.execution.selects import Read
from meta_qa.grouping import group_by
from meta_qa.measures.definition import COUNT

MAX_MEASURES = 64  # a read of more takes longer to plan than a query takes to start


def can_unite(read: Read) -> bool:
    """Whether it takes one row of aggregates from a stored table. A partitioned one is taken to be too large."""
    first, table = read[0], read[0].table
    is_plain = table.type == "table" and not (table.query or table.partitioned_by or table.hidden)
    return is_plain and first.measure.is_aggregate() and not first.measure.groups() and len(read) <= MAX_MEASURES


def union(reads: Sequence[Read], dialect: Dialect, *, pretty: bool = False) -> str:
    """A query with a row for each read: its position, and then its values."""
    written = []
    columns, width = _columns(reads)
    by_keys = group_by(enumerate(reads), lambda each: pools.key_types(each[1]) if dialect.pools_rows else ())
    for position, read in by_keys.pop((), ()):
        select = selects.measuring(read, dialect)
        values = dict(zip(columns[position], select.expressions, strict=True))
        select.set("expressions", [sql.integer(position), *(values.get(at, exp.Null()) for at in range(width))])
        written.append(select)
    written += (pools.pooled(dict(alike), columns, width, dialect) for alike in by_keys.values())
    return "\nUNION ALL\n".join(dialect.write(select, pretty=pretty) for select in written)


def values_of(reads: Sequence[Read], rows: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
    """The values of the reads, in order, from the rows of that query."""
    by_position = {position: values for position, *values in rows}
    for position, (read, own) in enumerate(zip(reads, _columns(reads)[0], strict=True)):
        if position not in by_position and pools.key_types(read):  # it had no rows to put in the pool
            yield from (0 if need.measure.is_count else None for need in selects.with_row_counts(read))
        else:
            yield from (by_position[position][at] for at in own)


def _columns(reads: Sequence[Read]) -> tuple[list[list[int]], int]:
    """The column of the union for each value of each read, and how many columns that makes.

    Reads share the columns that hold counts. Any other value has one to itself, since a union would change its type.
    """
    numbers: dict[Hashable, int] = {}
    found = []
    for read in reads:
        used: Counter[Hashable] = Counter()
        own = []
        for need in selects.with_row_counts(read):
            kind = COUNT if need.measure.result_type() == COUNT else need
            used[kind] += 1
            own.append(numbers.setdefault((kind, used[kind]), len(numbers)))
        found.append(own)
    return found, len(numbers)
