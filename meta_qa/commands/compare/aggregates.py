"""The statistics of `compare columns`: what each needs from a side, and how far apart two of its figures are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.commands.compare.matching import ColumnPair
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.measures import Aggregate, Count, Filled, Measure
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree, operation

FUNCTIONS = ("count", "sum", "min", "max", "avg", "std")
MEASURABLE = NUMBERS | TEXTS | TIMES | {Kind.BOOLEAN, Kind.BYTES}
EPSILON = Decimal(2) ** -52  # of a float
SINGLE_EPSILON = Decimal(2) ** -24  # what copying a REAL by its digits can change it by
FINE = 2**20  # a float's fraction is summed as a whole number of steps of 1 / FINE, and a remainder
DEVIATION_ROUNDING = Decimal("1e-9")
EXACT, WIDE = Context(prec=MAX_PREC, traps=[]), Context(prec=1000, traps=[])
NAN, INFINITIES = Decimal("NaN"), ("infinity", "-infinity")


class Figure(NamedTuple):
    """The value of a statistic on one side."""

    value: Decimal | None
    rounding: Decimal = Decimal(0)  # the most that rounding, in any order of the rows, can have changed it


@dataclass(frozen=True)
class Statistic:
    """One function of one pair of columns, such as the sum of `total`."""

    function: str
    columns: ColumnPair | None = None  # without one, the rows are counted

    @property
    def check(self) -> str:
        return self.function if self.columns else "row_count"

    @cached_property
    def is_float(self) -> bool:
        values = self.columns or ()
        return any(value.field.kind is Kind.FLOAT and not value.field.is_array for value in values)

    def measures(self, canonical: Canonical, index: int) -> Mapping[str, Measure]:
        """What to measure on one side, by name. `index` is 0 for the source and 1 for the target."""
        return _measures(self.function, self.columns[index], canonical) if self.columns else {"count": Count()}

    def figure(self, found: Mapping[str, Any]) -> Figure:
        """The statistic's value on one side, from the values of the aggregates that `measures` named."""
        if self.function == "count":
            return Figure(Decimal(found["count"]))
        if found.get("nans"):
            return Figure(NAN)
        if INFINITIES[0] in found and (infinite := self._infinite(found)) is not None:
            return Figure(infinite)
        size, count = Decimal(str(found.get("size") or 0)), found.get("count", 1)
        if self.function == "std" and size.is_infinite():
            return Figure(NAN)
        if found["value"] is None:
            return Figure(None)
        value = Decimal(str(found["value"]))
        if self.function == "std":
            rounding = value * DEVIATION_ROUNDING + size * EPSILON * (1 + Decimal(count).sqrt())
        elif size and size.is_finite():
            fractions = EXACT.add(Decimal(found["fine"]), Decimal(found["rest"]))
            value = EXACT.add(Decimal(found["value"]), WIDE.divide(fractions, FINE))
            inexact = min(size, Decimal(count) / FINE) if size * EPSILON < 1 else size
            rounding = EPSILON * (size + count * inexact)
        else:
            rounding = Decimal(0)
        assert self.columns
        if self.columns.source.by_digits and self.columns.needs_parsing and value.is_finite():
            rounding += SINGLE_EPSILON * max(size, value.copy_abs())
        if self.function == "avg":
            value, rounding = WIDE.divide(value, count), rounding / count
        elif self._is_whole_extreme(value):
            value = Decimal(found["value"])  # in all its digits, so that a float which only comes near it differs
        elif self.is_float:
            value = Decimal(repr(float(value)))
        field = self.columns.source.field
        if field.kind in TIMES and not field.is_array:
            return Figure(EXACT.scaleb(value, -6), rounding.scaleb(-6))
        return Figure(value, rounding)

    def _is_whole_extreme(self, value: Decimal) -> bool:
        """Whether this is a whole least or greatest value, in a pair of an integer column and a float one."""
        kinds = {each.field.kind for each in self.columns or ()}
        is_whole = value == value.to_integral_value()
        return self.function in ("min", "max") and kinds == {Kind.INTEGER, Kind.FLOAT} and is_whole

    def _infinite(self, found: Mapping[str, Any]) -> Decimal | None:
        """What the infinite times that were counted apart make of the figure, if they decide it."""
        infinities = [Decimal(name) for name in INFINITIES if found.get(name)]
        if not infinities:
            return None
        if self.function in ("min", "max"):
            finite = [] if found["value"] is None else [Decimal(found["value"])]
            extreme = (min if self.function == "min" else max)(infinities + finite)
            return extreme if extreme.is_infinite() else None
        return NAN if self.function == "std" or len(infinities) > 1 else infinities[0]


@lru_cache(maxsize=8192)
def _measures(function: str, value: Value, canonical: Canonical) -> Mapping[str, Measure]:
    if function != "count":
        trees = _aggregates(function, value, canonical)
    elif value.null_is_empty:
        trees = {"count": sql.count(sql.call("NULLIF", canonical.amount(value), sql.integer(0)))}
    else:
        return {"count": Filled(value.field)}
    return {name: Aggregate(canonical.write(tree), tree) for name, tree in trees.items()}


def _aggregates(function: str, value: Value, canonical: Canonical) -> dict[str, Tree]:
    field, amount = value.field, canonical.write(canonical.amount(value))
    kind = Kind.INTEGER if field.is_array else field.kind
    needs = {}
    # Engines disagree on what NaN does to an aggregate, so it is counted apart.
    if kind in NUMBERS and not field.is_array and (nan := canonical.is_nan(field)):
        is_nan = canonical.write(nan)
        needs["nans"] = sql.count(sql.only_if(is_nan, sql.integer(1)))
        amount = canonical.write(sql.only_if(sql.negated(is_nan), amount))
    for name in INFINITIES if kind in TIMES and canonical.skips_infinite_times else ():
        needs[name] = sql.count(sql.only_if(operation(exp.EQ, field.sql, sql.text(name)), sql.integer(1)))
    if function in ("min", "max"):
        return needs | {"value": sql.call(function.upper(), amount)}
    if function != "sum" or kind is Kind.FLOAT:  # an exact sum has no use for it
        needs["count"] = sql.count(amount)
    if function == "std":
        double = canonical.write(sql.cast(amount, canonical.dialect.double_type))
        is_finite = operation(exp.LT, sql.call("ABS", double), canonical.constant("Infinity"))
        needs["value"] = canonical.deviation(sql.only_if(is_finite if canonical.has_nan else None, double))
        return needs | {"size": sql.call("MAX", sql.call("ABS", double))}
    if kind is Kind.FLOAT:
        return needs | _float_sums(canonical, amount)
    return needs | {"value": canonical.total(amount, field if field.kind in NUMBERS and not field.is_array else None)}


def _float_sums(canonical: Canonical, amount: Sql) -> dict[str, Tree]:
    """Whole floats add up exactly in any order, so a float is summed in pieces, of which only the least can round."""
    whole = canonical.write(sql.call("ROUND", amount))
    fraction = canonical.write(operation(exp.Mul, operation(exp.Sub, amount, whole), FINE))
    fine = canonical.write(sql.call("ROUND", fraction))
    pieces: dict[str, Part] = {
        "value": whole,
        "fine": fine,
        "rest": operation(exp.Sub, fraction, fine),
        "size": sql.call("ABS", amount),
    }
    return {name: sql.call("SUM", piece) for name, piece in pieces.items()}


def gap(source: Figure, target: Figure) -> Decimal | None:
    """The target less the source, 0 where they agree, or None where that is no number."""
    own, other = source.value, target.value
    if own == other:
        return Decimal(0)
    if own is None or other is None or not (own.is_finite() and other.is_finite()):
        return Decimal(0) if str(own) == str(other) else None
    difference = EXACT.subtract(other, own)
    return difference if difference.copy_abs() > source.rounding + target.rounding else Decimal(0)
