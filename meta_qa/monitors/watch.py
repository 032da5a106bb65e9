"""One table under watch: which columns are read, which may be its time column, and what was found tonight."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property, partial
from math import log
from typing import Any, NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.checks import Check
from meta_qa.binding.survey import AnnotatedTable
from meta_qa.binding.time_columns import likeliest_first, named_time, partition_time, rank
from meta_qa.forecast import WEEK
from meta_qa.measures import Condition
from meta_qa.metadata import TIMES, Table
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.stand_ins import written
from meta_qa.operators import Subject
from meta_qa.operators.monitor import Monitor
from meta_qa.operators.times import before, since
from meta_qa.sql import Part, Sql
from meta_qa.sql.fields import Field, field_of

MOST_NEW_DAYS = 31  # that one scan judges
MOST_CANDIDATES = 3  # for the time column, each of which costs a count by day on the first scan


def midnight(day: int) -> datetime:
    return datetime.fromordinal(max(day, 1)).replace(tzinfo=UTC)


def day_text(day: int) -> str:
    return f"{date.fromordinal(day):%a} {date.fromordinal(day)}"


class Finding(NamedTuple):
    """The verdict on one aspect."""

    holds: bool | None  # None while there is too little past to judge by
    message: str
    rows: int | None = None
    value: int | float | None = None
    sql: str | None = None  # a query to look further
    samples: list[dict[str, Any]] | None = None
    kind: str = ""  # of the incident, by which tables that move together are found
    parts: Mapping[str, str] = {}  # the words for each thing that is wrong, by a name that lasts while it does


class Count(NamedTuple):
    """A table's rows by one time column."""

    by_day: dict[int, int]  # the days that have rows, from `start` to tomorrow
    start: int
    total: int | None  # of all rows; None, with the counts below at 0, if only these days were read
    older: int = 0
    ancient: int = 0  # before the setting `sanity_start`
    future: int = 0
    undated: int = 0


@dataclass
class Watch:
    """The checks of one `monitor`, which share their reads and their memory."""

    id: str
    described: AnnotatedTable
    checks: Sequence[Check]
    rule: Monitor
    it: Subject
    recall: Callable[[], Memory]
    table_names: Collection[str]  # of the catalog, in lower case
    tables: int = 1  # that this scan watches
    time: Field | None = None
    count: Count | None = None
    news: list[str] = field(default_factory=list)
    packed: str = ""  # its memory, once it has been judged

    @cached_property
    def memory(self) -> Memory:
        found = self.recall()
        found.begin(self.today)
        return found

    def go_by(self, time: Field | None, count: Count) -> None:
        """Settle on a time column, or on none."""
        had, self.time, self.count = self.memory, time, count
        self.memory = had.by(time and time.name, " and ".join(self.checks[0].scope.about))
        if self.memory is not had and self.memory.parked and (had.time or had.scope != self.memory.scope):
            name = self.table.full_name
            self.news.append(f"{name} is watched by another time column or filter, so its monitor learns afresh.")

    def note_filled_later(self, column: str) -> None:
        """It is news, as scans cannot tell it from a fault that is older than the monitor and is mended each day."""
        if column not in self.memory.unsettled:
            self.memory.unsettled.append(column)
            name = f"{self.table.full_name}.{column}"
            self.news.append(f"{name} seems to be filled in after its row is written, which is now taken as usual.")

    def pack(self) -> None:
        """Turn its memory back into text. As objects, those of many tables would slow down the garbage collector."""
        self.packed = self.memory.dumps()
        self.recall = partial(Memory.loads, self.packed)
        del self.memory

    @property
    def table(self) -> Table:
        return self.described.table

    @cached_property
    def today(self) -> int:
        return self.it.now.toordinal()

    @cached_property
    def aspects(self) -> set[str]:
        return {check.rule.aspects[0] for check in self.checks if isinstance(check.rule, Monitor)}

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The columns that can be read with one value to a row, and are not ignored."""
        table, names = self.table, self.described.columns
        columns = (each for each in table.columns if each.name in names and not (each.denied or each.repeated))
        found = (field_of(table, column) for column in columns if not self.rule.ignores(column.name))
        return {each.name: each for each in found if not each.arrays}

    @cached_property
    def named_time(self) -> Field | None:
        """The time column that the check or the table names. It may raise Mistake."""
        return self.rule.on or named_time(self.described, self.it)

    def candidates(self) -> list[Field]:
        """The columns that may be the time column, the likeliest first. One that was chosen before stays."""
        if settled := self.named_time or partition_time(self.table):
            return [settled]
        times = {name: each for name, each in self.fields.items() if each.kind in TIMES}
        if self.memory.time in times:
            return [times[self.memory.time]]
        return likeliest_first(times.values())[:MOST_CANDIDATES]

    @property
    def rows_move(self) -> bool:
        """Whether a row gets a new time when it changes, so that past days shrink in the ordinary way."""
        return self.time is not None and rank(self.time) == 4

    @cached_property
    def full_days(self) -> list[int]:
        """The days before today that have rows, in order."""
        return sorted(day for day in self.count.by_day if day < self.today) if self.count else []

    @cached_property
    def late_days(self) -> list[int]:
        """The days of the last month that have gained a tenth or more since a scan on an earlier day saw them."""
        memory, now = self.memory, self.count.by_day if self.count else {}
        reported = {day for day, _ in memory.incidents.get("volume", {}).get("days", ())}
        recent = [*enumerate(memory.counts, memory.first)][-MOST_NEW_DAYS:]
        grown = {day for day, had in recent if now.get(day, 0) > 1.1 * had} - reported
        memory.late_days = sorted({*memory.late_days, *grown} & {*now})
        return memory.late_days

    @cached_property
    def grown_from(self) -> int:
        """The first day of the last week that has gained a row since a scan on an earlier day, or else today."""
        memory, now = self.memory, self.count.by_day if self.count else {}
        grown = (day for day, had in [*enumerate(memory.counts, memory.first)][-WEEK:] if now.get(day, 0) > had)
        memory.grown_from = min(memory.grown_from or self.today, next(grown, self.today))
        return memory.grown_from

    def caution(self, columns: int = 1) -> float:
        """The factor by which the room for noise is widened, so that more tables and columns give no more alarms."""
        return 1 + 0.13 * log(max(self.tables * max(columns / 15, 1) / 3, 1))

    def between(self, first: int, last: int) -> tuple[Condition, ...]:
        """The conditions for the rows of these days, which for a table with no time column are all its rows."""
        return days_between(self.it, self.time, first, last) if self.time else ()

    def query(self, values: dict[str, Part], conditions: Sequence[Condition | Part], keys: int = 0) -> str:
        """A query for people, which is grouped and sorted by its first `keys` values."""
        dialect = self.it.dialect
        select = dialect.select([sql.named(v, name) if name else v for name, v in values.items()], self.table)
        filters = (*self.checks[0].scope.conditions, *conditions)
        sql.filtered(select, [each.sql if isinstance(each, Condition) else each for each in filters])
        if keys:
            select.set("group", exp.Group(expressions=[sql.integer(n + 1) for n in range(keys)]))
            select.set("order", exp.Order(expressions=[sql.integer(n + 1) for n in range(keys)]))
        return dialect.for_reading(select, [self.table])

    def daily_query(self, values: dict[str, Part], first: int, last: int, keys: int = 0) -> str:
        if self.time is None:
            return self.query(values, (), keys)
        day = self.it.dialect.day(self.time, self.it.dialect.value(self.time))
        return self.query({"on_day": day} | values, self.between(first, last), keys + 1)

    def on(self, day: int) -> str:
        """Words that say which rows were judged."""
        return f"on {day_text(day)} by {self.time.name}" if self.time else "in the whole table"


def days_between(it: Subject, time: Field, first: int, last: int) -> tuple[Condition, ...]:
    texts = written(_bounds, time, it, first, last)
    return tuple(Condition(text, frozenset(time.column_names), bool(time.computed)) for text in texts)


def _bounds(time: Field, it: Subject, first: int, last: int) -> list[Sql]:
    return [since(it, time, midnight(first)).sql, it.dialect.write(before(it, time, midnight(last + 1)))]
