"""Measures of rows in order: the gaps in a run of numbers or times, and the overlaps among ranges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.measures.definition import Need
from meta_qa.measures.groups import ByValue
from meta_qa.measures.summaries import Summary, count_if, group_by, numbered, own_columns
from meta_qa.metadata import TIMES, Kind, Table
from meta_qa.sql import Part, Tree, operation
from meta_qa.sql.fields import Field

# A value has a position, which is a multiple of its period's step. Steps of 7 spare the SQL a division of integers,
# which no two engines write alike. A weekend lies just after its Friday, between two steps.
STEPS = {"": 1, "hour": 1, "day": 1, "weekday": 7, "week": 7, "month": 1}
EPOCH = date(1970, 1, 1).toordinal() - 1  # in days since 0001-01-01, which was a Monday
NAMED_GAPS = 3


@dataclass(frozen=True)
class Gaps(Summary):
    """The steps from the least value to the greatest, in units of position, and how many of the steps have a row."""

    field: Field
    every: str  # one of STEPS, of which "" is each whole number
    by: tuple[Field, ...] = ()
    span: tuple[int, int] | None = None  # a narrow range that is known to hold every value

    def identity(self) -> tuple[object, ...]:
        return "gaps", self.field, self.every, self.by

    def validate(self, table: Table, dialect: Dialect) -> None:
        self._position(dialect)

    def listed_names(self) -> tuple[str, ...]:
        return *(each.name for each in self.by), "after", "before", "missing"

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        def figures(at: Part, present: Tree) -> list[Tree]:
            first, last = (function(this=sql.tree(at)) for function in (exp.Min, exp.Max))
            steps = sql.minus(self._floor(last), self._floor(operation(exp.Sub, first, 1)))
            return [sql.named(steps, "qa_steps"), sql.named(present, "qa_present")]

        if not self.every:  # numbers seldom repeat, so to drop the repeats first would spare nothing
            number = dialect.write(self._position(dialect))
            quick = dialect.distinct_in_range(self.field, *self.span) if self.span else None
            present = quick or sql.count(exp.Distinct(expressions=[sql.tree(number)]))
            groups = group_by(need.rows(figures(number, present), dialect), map(dialect.key, self.by))
        elif self.every == "day" and dialect.has_infinite_times:
            # It is quicker to test and number the distinct days than every row. These engines enforce their keys.
            day = sql.named(dialect.day(self.field, dialect.value(self.field)), "qa_day")
            days = need.rows([*numbered("qa_key", map(dialect.key, self.by)), day], dialect).distinct(copy=False)
            is_finite = sql.call("isfinite", sql.own_column("qa_day"))
            number = dialect.write(sql.only_if(is_finite, dialect.day_number(sql.own_column("qa_day"))))
            groups = sql.select_from(figures(number, count_if(is_finite.copy())), days, "qa_u")
            group_by(groups, own_columns("qa_key", len(self.by)))
        else:
            at = sql.own_column("qa_at")
            on_step = exp.EQ(this=self._floor(at), expression=at.copy()) if self.every == "weekday" else None
            positions = self._positions(need, [], dialect)
            groups = sql.select_from(figures(dialect.write(at.copy()), count_if(on_step)), positions, "qa_u")
            group_by(groups, own_columns("qa_key", len(self.by)))
        sums = (
            sql.call("COALESCE", exp.Sum(this=sql.own_column(n)), sql.integer(0)) for n in ("qa_steps", "qa_present")
        )
        return sql.select_from(map(dialect.narrowed, sums), groups)

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        """A row for each gap, with a value from either side of it."""
        steps = operation(exp.Sub, self._last_missing(), self._floor(sql.own_column("qa_previous")))
        missing = exp.Div(this=steps, expression=sql.integer(7)) if STEPS[self.every] > 1 else steps
        shown = [*own_columns("qa_label", len(self.by)), sql.own_column("qa_after"), sql.own_column("qa_before")]
        return self._gaps(need, [*shown, sql.named(sql.cast(missing, dialect.integer_type), "qa_missing")], dialect)

    def tally(self, counts: tuple[int, int]) -> tuple[int, int]:
        """From its value: how many periods there should be, and how many of them are missing."""
        expected = counts[0] // STEPS[self.every]
        return expected, expected - counts[1]

    def period_at(self, position: int) -> str:
        """The period at a position, as a message names it."""
        if self.every == "month":
            return f"{position // 12:04}-{position % 12 + 1:02}"
        if self.every == "hour":
            return (datetime.min + timedelta(hours=position)).isoformat(" ", "minutes")
        days = position // 35 * 7 + position // 7 % 5 if self.every == "weekday" else position
        return (date.min + timedelta(days=days)).isoformat()

    def _gaps(self, need: Need, values: Sequence[Tree], dialect: Dialect, *, labelled: bool = True) -> exp.Select:
        def previous(name: str, alias: str) -> Tree:
            order = [exp.Ordered(this=sql.own_column("qa_at"), nulls_first=True)]
            lag = _window(sql.call("LAG", sql.own_column(name)), own_columns("qa_key", len(self.by)), order)
            return sql.named(lag, alias)

        labels = numbered("qa_label", (ByValue(each).label(dialect) for each in self.by))
        labels.append(sql.named(ByValue(self.field).least_label(dialect), "qa_before"))
        columns = [exp.Star(), previous("qa_at", "qa_previous"), *[previous("qa_before", "qa_after")] * labelled]
        neighbours = sql.select_from(columns, self._positions(need, labels * labelled, dialect), "qa_u")
        is_gap = exp.GT(this=self._last_missing(), expression=sql.own_column("qa_previous"))
        return sql.filtered(sql.select_from(values, neighbours), [is_gap])

    def _positions(self, need: Need, labels: Sequence[Tree], dialect: Dialect) -> exp.Select:
        keys = [*numbered("qa_key", map(dialect.key, self.by)), sql.named(self._position(dialect), "qa_at")]
        has_position = sql.call("isfinite", self.field.sql) if self.every and dialect.has_infinite_times else None
        rows = need.rows([*keys, *labels], dialect, has_position or sql.is_set(self.field.sql))
        if labels:
            return group_by(rows, map(sql.integer, range(1, len(keys) + 1)))
        rows.set("distinct", exp.Distinct())  # which Postgres plans better than GROUP BY
        return rows

    def _position(self, dialect: Dialect) -> Tree:
        field = self.field
        if not self.every:  # never the bare column, whose declared key a planner may take on trust
            return operation(exp.Add, dialect.wide_integer(field), 0)
        day = dialect.write(dialect.day(field, dialect.value(field)))
        if self.every == "month":
            months = operation(exp.Mul, dialect.date_part("YEAR", day), 12)
            return operation(exp.Add, months, operation(exp.Sub, dialect.date_part("MONTH", day), 1))
        days = dialect.write(operation(exp.Add, dialect.day_number(day), EPOCH))
        if self.every == "hour":
            hour = dialect.date_part("HOUR", dialect.utc(field, dialect.value(field)))
            return operation(exp.Add, operation(exp.Mul, days, 24), hour)
        weekday = dialect.write(operation(exp.Mod, days, 7))
        monday = operation(exp.Sub, days, weekday)
        if self.every == "weekday":
            within_week = sql.choice(
                (sql.among(weekday, [5, 6]), sql.integer(29)), otherwise=operation(exp.Mul, weekday, 7)
            )
            return operation(exp.Add, operation(exp.Mul, monday, 5), within_week)
        return monday if self.every == "week" else sql.tree(days)

    def _floor(self, position: Tree) -> Tree:
        """The last step at or before a position."""
        step = STEPS[self.every]
        return position if step == 1 else operation(exp.Sub, position, operation(exp.Mod, position.copy(), step))

    def _last_missing(self) -> Tree:
        return self._floor(operation(exp.Sub, sql.own_column("qa_at"), 1))


@dataclass(frozen=True)
class FirstGaps(Gaps):
    """The first and last missing position of each of the earliest gaps, with NULLs where there are too few."""

    width = 2 * NAMED_GAPS

    def identity(self) -> tuple[object, ...]:
        return "first", *super().identity()

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        first = operation(exp.Add, self._floor(sql.own_column("qa_previous")), STEPS[self.every])
        ends = [sql.named(first, "qa_first"), sql.named(self._last_missing(), "qa_last")]
        rank = _window(sql.call("DENSE_RANK"), [], [exp.Ordered(this=sql.own_column("qa_first"), nulls_first=True)])
        gaps = self._gaps(need, ends, dialect, labelled=False)
        values = []
        for n in range(1, NAMED_GAPS + 1):
            for name in ("qa_first", "qa_last"):
                end = sql.only_if(sql.among(sql.own_column("qa_rank"), [n]), sql.own_column(name))
                values.append(sql.cast(exp.Max(this=end), dialect.integer_type))
        return sql.select_from(values, sql.select_from([exp.Star(), sql.named(rank, "qa_rank")], gaps))


@dataclass(frozen=True)
class Overlaps(Summary):
    """How many rows there are, and how many start before an earlier row of their group has ended."""

    start: Field
    end: Field
    by: tuple[Field, ...] = ()
    allows_gaps: bool = True  # or else a row that starts after all earlier rows have ended counts too

    def identity(self) -> tuple[object, ...]:
        return "overlaps", self.start, self.end, self.by, self.allows_gaps

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        return sql.select_from([sql.count(), count_if(self._is_bad())], self._rows(need, [], dialect))

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        shown = [sql.own_column(each.alias) if each.alias else each.copy() for each in values]
        return sql.filtered(sql.select_from(shown, self._rows(need, values, dialect)), [self._is_bad()])

    def _rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        """Each row with the latest end before it, and whether an earlier one is open.

        Each window is a column of its own, since MariaDB gives wrong answers where one expression repeats a window.
        """
        start, end = map(dialect.write, dialect.pair(self.start, self.end))
        is_open = dialect.write(sql.choice((sql.is_null(end), sql.integer(1)), otherwise=sql.integer(0)))
        if highest := self._highest(dialect):  # it stands in for an open end, which spares a window and a sort key
            end = dialect.write(sql.call("COALESCE", end, highest))
        sort_keys = (start, end) if highest else (start, is_open, end)

        def greatest_earlier(value: Part) -> Tree:
            order = [exp.Ordered(this=sql.tree(each), nulls_first=True) for each in sort_keys]
            window = _window(exp.Max(this=sql.tree(value)), [*map(dialect.key, self.by)], order)
            frame = {"start": "UNBOUNDED", "start_side": "PRECEDING", "end": sql.integer(1), "end_side": "PRECEDING"}
            window.set("spec", exp.WindowSpec(kind="ROWS", **frame))
            return window

        nans = [nan for each in (self.start, self.end) if (nan := _is_nan(each, dialect))]
        columns: dict[str, Part] = {
            "qa_start": start,
            "qa_ended": greatest_earlier(end),
            "qa_open": sql.integer(0) if highest else greatest_earlier(is_open),
            "qa_nan": sql.only_if(sql.any_of(nans), sql.integer(1)) if nans else sql.integer(0),
        }
        return need.rows([*values, *(sql.named(value, name) for name, value in columns.items())], dialect)

    def _highest(self, dialect: Dialect) -> Tree | None:
        """A constant that no start or end is above, if the engine has one."""
        ends = (self.start, self.end)
        if dialect.has_infinite_times and all(each.kind in TIMES for each in ends):
            return sql.text("infinity")
        is_signed = all(each.type.lower() in ("smallint", "integer", "bigint", "int64") for each in ends)
        return sql.integer(2**63 - 1) if is_signed else None

    def _is_bad(self) -> Tree:
        start, ended = sql.own_column("qa_start"), sql.own_column("qa_ended")
        return sql.any_of(
            [
                *(sql.among(sql.own_column(name), [1]) for name in ("qa_open", "qa_nan")),
                sql.all_of([sql.is_null(start.copy()), sql.is_set(ended.copy())]),
                (exp.LT if self.allows_gaps else exp.NEQ)(this=start, expression=ended),
            ]
        )


def _is_nan(field: Field, dialect: Dialect) -> Tree | None:
    return dialect.nan(field) or (exp.NEQ(this=field.sql, expression=field.sql) if field.kind is Kind.FLOAT else None)


def _window(function: Tree, keys: Sequence[Tree], order: Sequence[Tree]) -> Tree:
    return exp.Window(this=function, partition_by=list(keys), order=exp.Order(expressions=list(order)), over="OVER")
