"""Operators on a table's size, and on conditions and figures written in SQL."""

from dataclasses import replace
from decimal import Decimal
from math import isfinite

from meta_qa import sql as build
from meta_qa.errors import Mistake
from meta_qa.measures import Aggregate, Count, Meaning
from meta_qa.operators.arguments import (
    ColumnNames,
    Number,
    SqlAggregate,
    SqlCondition,
    Whole,
    WrongArgument,
    require_bounds,
)
from meta_qa.operators.definition import operator
from meta_qa.operators.groups import for_each_group, is_outside
from meta_qa.operators.rules import Rule, Subject, Verdict, tally
from meta_qa.text import wording


@operator("table", tolerant=False)
def row_count(
    it: Subject, min: Whole | None = None, max: Whole | None = None, *, by: ColumnNames | None = None
) -> Rule:
    """Passes when the number of rows, which is in `value`, is within the inclusive bounds.

    In a window, a row with no time, or with one more than a day after now, is not counted: it shows no arrival.
    `by` judges [each group](scanning.md#groups).

        @assert=[row_count(min=1)]
        @assert=[row_count(min=100, by=country, window=1)]
    """
    require_bounds(min or None, max)
    span = wording.bounds(*(None if bound is None else f"{bound:,}" for bound in (min, max)))

    def judge(rows: int) -> Verdict:
        return Verdict(
            is_within(rows, min, max), f"{wording.counted(rows, 'row')}, with {span} expected", rows, None, rows
        )

    words = f"The number of rows is {span}"
    rule = Rule(words, (Count(),), judge, limits=span, counts_arrivals=True)
    if not by:
        return replace(rule, expects_no_rows=max == 0)
    fault = f"do not have {span} {'row' if (max or min) == 1 else 'rows'}"
    return for_each_group(it, rule, by, {"rows": Count()}, is_outside(it, min, max), fault, remembered=bool(min))


@operator("either")
def satisfies(it: Subject, sql: SqlCondition) -> Rule:
    """A row fails when the condition is false. Where it is NULL, the row is not judged.

    @assert=[satisfies("status <> 'shipped' OR shipped_at IS NOT NULL")]
    """
    if not sql.fields:
        raise WrongArgument("sql", "it names no column, so it says the same of every row.")
    offending = Count(it.dialect.write(build.negated(sql.sql)), typed=True, meaning=Meaning(("not", sql.meaning)))

    def judge(total: int, good: int, failed: int) -> Verdict:
        return tally(good + failed, failed, f"do not satisfy {sql.typed}", noun="row", total=total)

    measures = (Count(), Count(sql.sql, typed=True, meaning=sql.meaning), offending)
    return Rule(f"Every row satisfies {sql.typed}", measures, judge, (sql.canonical,), sql.fields, offending)


@operator("either", tolerant=False)
def aggregate(
    it: Subject,
    sql: SqlAggregate,
    min: Number | None = None,
    max: Number | None = None,
    *,
    by: ColumnNames | None = None,
) -> Rule:
    """Passes when one number, which is in `value`, is within the inclusive bounds.

    NULL is `empty`. NaN and infinity fail, with no `value`. `by` judges [each group](scanning.md#groups).

        @assert=[aggregate('avg(price)', min=5, max=50)]
    """
    require_bounds(min, max)
    span = _bounds_text(min, max)

    def judge(found: object, _rows: int) -> Verdict:
        if found is None:
            return Verdict(None, f"{sql.typed} is NULL")
        return within_bounds(sql.typed, as_number(found, sql.typed), min, max)

    measure = Aggregate(sql.sql, sql.tree, sql.meaning)
    # The count tells a figure that is NULL for lack of values from one that is NULL for lack of rows.
    rule = Rule(f"{sql.typed} is {span}", (measure, Count()), judge, (sql.canonical,), sql.fields, limits=span)
    rule = replace(rule, counts_arrivals=sql.is_count and (min or 0) > 0)
    if not by:
        return rule
    return for_each_group(
        it, rule, by, {sql.typed: measure}, is_outside(it, min, max), f"do not have {sql.typed} {span}"
    )


def as_number(found: object, label: str) -> int | float | Decimal:
    if isinstance(found, bool) or not isinstance(found, int | float | Decimal):
        raise Mistake(f"{label} is not a number.")
    return found


def within_bounds(
    label: str, number: float | Decimal, low: float | Decimal | None, high: float | Decimal | None
) -> Verdict:
    """The verdict on one number, which `label` names in the message. NaN and infinity fail, with no value."""
    span = _bounds_text(low, high)
    if not isfinite(number):
        return Verdict(False, f"{label} is {float(number)}, with {span} expected")
    value = int(number) if not isinstance(number, float) and number == int(number) else float(number)
    shown = value if isinstance(value, int) else f"{value:.15g}"
    return Verdict(is_within(number, low, high), f"{label} is {shown}, with {span} expected", value=value)


def _bounds_text(*bounds: float | Decimal | None) -> str:
    return wording.bounds(*(None if bound is None else wording.number(Decimal(str(bound))) for bound in bounds))


def is_within(value: float | Decimal, low: float | Decimal | None, high: float | Decimal | None) -> bool:
    """Whether the inclusive bounds hold: exactly, but as floats against a float, so that a float 0.1 is at most 0.1."""

    def at_most(left: float | Decimal, right: float | Decimal) -> bool:
        return float(left) <= float(right) if float in (type(left), type(right)) else left <= right

    return (low is None or at_most(low, value)) and (high is None or at_most(value, high))
