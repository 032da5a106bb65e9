"""The daily figures of a column by which its values are watched, and how each is put in SQL and in words."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from math import exp as power
from math import sqrt
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.time_columns import words_in
from meta_qa.metadata import NUMBERS, TIMES, Kind
from meta_qa.monitors.stand_ins import written
from meta_qa.operators import Subject
from meta_qa.operators.times import before
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field
from meta_qa.text.times import shifted
from meta_qa.text.wording import percent

# Words in the names of columns whose numbers measure nothing, or follow the calendar.
IDENTIFIERS = {"id", "key", "code", "no", "nr", "uuid", "guid", "pk", "sk", "fk", "zip", "ref", "reference"}
CALENDAR = {"year", "quarter", "month", "week", "day", "weekday", "dow", "date", "yr", "period", "epoch", "timestamp"}
STAGES = {"status", "state", "stage", "phase"}  # words for a label that a row passes through
SIZE, SPREAD, LENGTH, NEGATIVE = "size", "spread", "length", "negative"
SHARES = {
    "nulls": "NULL",
    "zeros": "zero",
    NEGATIVE: "negative",
    "unreal": "NaN, infinite or extreme",
    "blanks": "blank",
    "ancient": "from before 1971",
    "upper": "without small letters",
    "lower": "without capitals",
}
FLOODS = SHARES.keys() - {NEGATIVE}  # the shares that are odd only if they rise
# Their totals count the rows that are not so.
COUNTED_BY_OTHERS = {"nulls": "filled", "zeros": "not_zero", "unreal": "ordinary"}
SIZE_STEP = 0.125  # a size is kept only this roughly, so that it is no value even of a constant column
FEWEST_VALUES = 3  # for a figure that is no share, apart from a size in a daily summary


class Figure(NamedTuple):
    """A share of a column's rows, the mean or the spread of the logarithms of its numbers, or its mean length."""

    name: str  # its kind, a colon and its column
    kind: str
    column: str
    total: Sql
    among: Sql  # the count that the total is divided by

    def value(self, total: float | None, among: int, logs: float | None, is_summary: bool) -> float | None:
        """A spread's total is the sum of the squares, so it also needs the sum of the `logs`."""
        if self.kind in SHARES:
            counted = among - (total or 0) if self.kind in COUNTED_BY_OTHERS else total or 0
            return (round(float(counted) / among, 4) or 0) if among else None
        if total is None or among < (1 if self.kind == SIZE and is_summary else FEWEST_VALUES):
            return None
        mean = float(total) / among
        if self.kind == SPREAD:
            variance = mean - (float(logs or 0) / among) ** 2  # the sums are inexact, so a constant gives only nearly 0
            return float(f"{sqrt(variance):.2g}") if variance > 1e-8 else 0
        return round(mean / SIZE_STEP) * SIZE_STEP if self.kind == SIZE else round(mean, 2)

    @property
    def shown(self) -> dict[str, Part]:
        """Its total under a name that says what it is, for a query that people read."""
        names = COUNTED_BY_OTHERS | {SIZE: "sum_of_logs", SPREAD: "sum_of_squared_logs"}
        return {names.get(self.kind, f"{self.kind}_total"): self.total}

    def words(self, value: float, usual: float) -> str:
        if self.kind in SHARES:
            seen, usually = (percent(round(each, 3)) for each in (value, usual))
            return f"{self.column} is {SHARES[self.kind]} in {seen} of rows, with {usually} usual"
        if self.kind == SPREAD:
            return f"{self.column} is the same in all rows that have a number other than zero, and usually varies"
        if self.kind == LENGTH:
            return f"{self.column} is {value:.1f} characters long on average, with {usual:.1f} usual"
        factor = float(f"{power(min(abs(value - usual), 700)):.2g}")
        return f"{self.column} is about {factor:,g} times {'larger' if value > usual else 'smaller'} than usual"


class Odd(NamedTuple):
    day: int
    column: str
    kind: str
    words: str
    values: dict[str, Part]  # for a query that shows it


def is_calendar(name: str, *others: str) -> bool:
    """Whether a column follows the calendar, going by its name. A `price_per_day` does not."""
    words = words_in(name)
    return bool(words & {*CALENDAR, *others}) and "per" not in words


def figures_of(field: Field, it: Subject, is_key: bool) -> list[Figure]:
    name, words = field.name, words_in(field.name)
    parts = written(_parts, field, it, is_calendar(name), is_key or bool(words & IDENTIFIERS))
    triples = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return [Figure(f"{kind}:{name}", kind, name, total, among) for kind, total, among in triples]


def _parts(field: Field, it: Subject, is_dated: bool, is_key: bool) -> list[str]:
    """Each figure's kind, total and count, one after the other.

    The figures share their counts, because on a small table the number of aggregates decides a query's time.
    """
    write = it.dialect.write
    filled = write(sql.count(it.dialect.present(field)))
    found = [("nulls", sql.tree(filled), write(sql.count())), *_others(field, it, is_dated, is_key, filled)]
    return [part for kind, total, among in found for part in (kind, write(total), among)]


def _others(field: Field, it: Subject, is_dated: bool, is_key: bool, filled: Sql) -> Iterator[tuple[str, Tree, Sql]]:
    dialect, count_if = it.dialect, partial(it.dialect.count_if, scope=None)
    if field.kind in TIMES:
        yield "ancient", count_if(before(it, field, shifted(it.sanity_start, -1))), filled
    elif is_dated:
        return
    elif field.kind in NUMBERS:
        value, zero = dialect.write(dialect.value(field)), dialect.number(Decimal(0), field)
        is_real = dialect.write(exp.NEQ(this=sql.tree(value), expression=zero))
        yield "zeros", count_if(is_real), filled
        if not is_key:
            size = dialect.write(sql.call("ABS", sql.cast(value, dialect.double_type)))
            if field.kind is Kind.FLOAT or dialect.nan(field):  # the bounds also leave out the infinities and NaN
                low, high = (exp.Literal(this=bound, is_string=False) for bound in ("1e-30", "1e30"))
                not_zero = dialect.write(count_if(is_real))
                is_real = dialect.write(exp.Between(this=sql.tree(size), low=low, high=high))
                yield "unreal", count_if(is_real), not_zero
            real, logarithm = dialect.write(count_if(is_real)), dialect.write(sql.call("LN", size))
            square = sql.call("POWER", logarithm, sql.integer(2))
            yield NEGATIVE, count_if(exp.LT(this=sql.tree(value), expression=zero)), filled
            yield SIZE, exp.Sum(this=sql.only_if(is_real, logarithm)), real
            yield SPREAD, exp.Sum(this=sql.only_if(is_real, square)), real
    elif field.kind is Kind.TEXT:
        text = dialect.write(dialect.text(field))
        yield "blanks", count_if(exp.EQ(this=sql.call("TRIM", text), expression=dialect.string(""))), filled
        for kind, function in (("upper", "UPPER"), ("lower", "LOWER")):
            yield kind, count_if(exp.EQ(this=sql.tree(text), expression=sql.call(function, text))), filled
        yield LENGTH, exp.Sum(this=sql.cast(dialect.length(field), dialect.double_type)), filled
