"""Reads many tables in one query, on an engine where a query is costly to start and the catalog gives no sizes.

Each table is read only up to a cap, so a large one costs little here. The query counts the rows that it saw of each.
The values of a table that stayed under the cap are exact. Any other table is read again, whole and by itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.execution import selects, shortcuts
from meta_qa.execution.selects import Read
from meta_qa.measures import Need, Repeats
from meta_qa.measures.definition import COUNT

MAX_MEASURES = 64  # a read of more takes longer to plan than a query takes to start


def can_cap(read: Read) -> bool:
    """Whether the read takes one row of values from all the rows of a stored table that may well be small."""
    first, table = read[0], read[0].table
    is_stored = table.type == "table" and not table.query and table.first_rows is None
    may_be_small = is_stored and table.rows is None and not table.partitioned_by
    is_one_row = first.measure.is_aggregate() and not (first.arrays or first.measure.groups())
    is_unfiltered = not all(need.conditions for need in read)
    return may_be_small and is_one_row and is_unfiltered and not table.hidden and len(read) <= MAX_MEASURES


def union(reads: Sequence[Read], dialect: Dialect, *, pretty: bool = False) -> str:
    """A query with a row for each read: its position, the rows that it saw, and its values."""
    written = []
    columns, width = _columns(reads)
    for position, (read, own) in enumerate(zip(reads, columns, strict=True)):
        select = selects.measuring(tuple(map(_among_few, read)), dialect)
        values = dict(zip(own, select.expressions, strict=True))
        row = [sql.integer(position), sql.count(), *(values.get(column, exp.Null()) for column in range(width))]
        first_rows = replace(read[0].table, first_rows=shortcuts.SMALL + 1)
        written.append(dialect.write(dialect.select(row, first_rows), pretty=pretty))
    return "\nUNION ALL\n".join(written)


def whole_reads(reads: Sequence[Read], rows: Sequence[tuple[Any, ...]]) -> Iterator[tuple[Read, Iterator[Any]]]:
    """From the answer to that query: each read that saw its whole table, with its values."""
    columns, _ = _columns(reads)
    for position, seen, *values in rows:
        if seen <= shortcuts.SMALL:
            yield reads[position], iter([values[column] for column in columns[position]])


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


def _among_few(need: Need) -> Need:
    return need.with_measure(replace(need.measure, is_few=True)) if isinstance(need.measure, Repeats) else need
