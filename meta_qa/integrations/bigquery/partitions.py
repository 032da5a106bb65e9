"""How BigQuery names partitions and shards, and the SQL that finds their rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.integrations.bigquery.tables import Json
from meta_qa.metadata import Kind, Table
from meta_qa.sql import Sql, Tree
from meta_qa.sql.fields import field_of

NULLS, UNPARTITIONED = "__NULL__", "__UNPARTITIONED__"  # the second has the values that lie outside every partition
FORMATS = {"YEAR": "%Y", "MONTH": "%Y%m", "DAY": "%Y%m%d", "HOUR": "%Y%m%d%H"}
MAX_HOURS = {"YEAR": 366 * 24, "MONTH": 31 * 24, "DAY": 24, "HOUR": 1}  # in a partition of each unit
FIRST, END = datetime(1960, 1, 1, tzinfo=UTC), datetime(2160, 1, 1, tzinfo=UTC)  # of the times that have partitions
MAX_RANGES = 100  # in one filter


class Partitions:
    """The partitions of a table that is divided by time, by ranges of an integer, or into shards."""

    def __init__(self, table: Table, resource: Json, names: Collection[str], dialect: Dialect) -> None:
        self.dialect, self.is_family = dialect, bool(table.shards)
        self.field = field_of(table, table.column_names.exact[table.partitioned_by])
        self.unit = "DAY" if table.shards else resource.get("timePartitioning", {}).get("type", "DAY")
        span = resource["rangePartitioning"]["range"] if self.field.kind is Kind.INTEGER else {}
        self.first, self.end, self.step = (int(span.get(key, 0)) for key in ("start", "end", "interval"))
        self.ordered = sorted((name for name in names if name not in (NULLS, UNPARTITIONED)), key=int)

    def period(self, name: str) -> tuple[datetime, datetime] | None:
        """From the start of a partition up to its end, if it is one of time."""
        if self.step or name in (NULLS, UNPARTITIONED):
            return None
        start = self._start(name)
        return start, self._start((start + timedelta(hours=MAX_HOURS[self.unit])).strftime(FORMATS[self.unit]))

    def name_of_row(self) -> Sql:
        value = self.field.sql
        if self.is_family:
            return self.dialect.write(value)
        if self.step:
            past_start = sql.call("MOD", sql.operation(exp.Sub, value, self.first), sql.integer(self.step))
            name = sql.cast(sql.minus(value, past_start), "STRING")
        else:
            name = sql.call("FORMAT_TIMESTAMP", sql.text(FORMATS[self.unit]), sql.call("TIMESTAMP", value))
        unnamed = [(sql.is_null(value), sql.text(NULLS)), (self._is_unpartitioned(), sql.text(UNPARTITIONED))]
        return self.dialect.write(sql.choice(*unnamed, otherwise=name))

    def filter(self, names: Collection[str]) -> Sql:
        """A range for each run of adjacent partitions, as only constant bounds on the bare column are sure to prune."""
        positions = [position for position, name in enumerate(self.ordered) if name in names]
        gaps = [(before, after) for before, after in pairwise(positions) if after > before + 1]
        gaps = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[: MAX_RANGES - 1])
        ends = [*positions[:1], *(position for gap in gaps for position in gap), *positions[-1:]]
        ranges = [self._range(self.ordered[low : high + 1]) for low, high in zip(ends[::2], ends[1::2], strict=True)]
        ranges += [self._is_unpartitioned()] if UNPARTITIONED in names else []
        return self.dialect.write(sql.any_of([*ranges, sql.is_null(self.field.sql) if NULLS in names else None]))

    def any_range(self) -> Tree:
        """A condition that meets a table's requirement of a partition filter."""
        return exp.GTE(this=self.field.sql, expression=self._constant(self.first if self.step else FIRST))

    def _start(self, name: str) -> datetime:
        return datetime.strptime(name, FORMATS[self.unit]).replace(tzinfo=UTC)

    def _constant(self, value: int | datetime) -> Tree:
        return sql.integer(value) if isinstance(value, int) else self.dialect.time(value, self.field)

    def _range(self, names: Sequence[str]) -> Tree:
        last = self.period(names[-1])
        low = self._constant(self._start(names[0]) if last else int(names[0]))
        end = self._constant(last[1] if last else min(int(names[-1]) + self.step, self.end))
        return sql.all_of([exp.GTE(this=self.field.sql, expression=low), exp.LT(this=self.field.sql, expression=end)])

    def _is_unpartitioned(self) -> Tree:
        low, end = map(self._constant, (self.first, self.end) if self.step else (FIRST, END))
        return sql.any_of([exp.LT(this=self.field.sql, expression=low), exp.GTE(this=self.field.sql, expression=end)])
