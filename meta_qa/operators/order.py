"""Operators that compare a value with another column, with bounds, or with a list."""

from datetime import date, datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.measures import Count, Meaning
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Argument, Kind
from meta_qa.operators.arguments import ColumnOrNumber, Constant, Flag, Limit, WrongArgument, require_bounds, shown
from meta_qa.operators.definition import operator
from meta_qa.operators.rules import Rule, Subject, Verdict, all_filled, require_comparable, row_rule, tally
from meta_qa.operators.times import after, before
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field
from meta_qa.text import wording
from meta_qa.text.intervals import Interval
from meta_qa.text.times import instant, last_instant, read_time, time_text


@operator()
def lower_than(it: Subject, other: ColumnOrNumber, or_equal: Flag = False) -> Rule:
    """A row fails unless its value is below `other`, a column or a number. Rows with a NULL on either side are not
    judged.

        @assert=[lower_than(shipped_at, or_equal=true)]
    """
    return _ordered(it, other, or_equal, lower=True)


@operator()
def larger_than(it: Subject, other: ColumnOrNumber, or_equal: Flag = False) -> Rule:
    """A row fails unless its value is above `other`, a column or a number. Rows with a NULL on either side are not
    judged.

        @assert=[larger_than(0)]
    """
    return _ordered(it, other, or_equal, lower=False)


def _ordered(it: Subject, other: Field | Decimal, or_equal: bool, *, lower: bool) -> Rule:
    field, dialect, can_tie = it.column(), it.dialect, not or_equal
    if isinstance(other, Decimal):
        field = field.taken_for(Kind.DECIMAL)
        if field.kind not in NUMBERS:
            raise WrongArgument("other", f"{field} cannot be compared with a number.")
        fields, label = [field], wording.number(other)
        fitted = dialect.fitted(other, field, ROUND_FLOOR if lower == or_equal else ROUND_CEILING)
        value, limit = map(dialect.write, (dialect.value(field), dialect.number(fitted, field)))
        can_tie &= fitted == other
    else:
        if other.path == field.path:
            raise WrongArgument("other", "it compares the column with itself. Name another one.")
        require_comparable(field, other, ordered=True)
        fields, label = [field, other], other.name
        value, limit = dialect.ordered(field, other)
    small, large = (value, limit) if lower else (limit, value)
    judged = all_filled(it, fields)

    # Where NaN is the largest number, it would pass on the larger side.
    larger_side = other if lower else field
    nan = dialect.nan(larger_side) if isinstance(larger_side, Field) else None
    bad = sql.negated((exp.LTE if or_equal else exp.LT)(this=sql.tree(small), expression=sql.tree(large)))
    equal: Tree = exp.EQ(this=sql.tree(small), expression=sql.tree(large))
    if nan is not None:
        is_nan = dialect.write(nan)
        bad = sql.any_of([bad, sql.all_of([is_nan, sql.is_set(small)])])
        equal = sql.all_of([equal, sql.negated(is_nan)])
    compared = (tuple(fields), label)
    offending = Count(dialect.write(bad), meaning=Meaning(("out of order", *compared, lower, or_equal)))
    relation = f"{'lower' if lower else 'larger'} than{' or equal to' * or_equal} {label}"

    def judge(total: int, rows: int, failed: int, ties: int = 0) -> Verdict:
        verdict = tally(rows, failed, f"are not {relation}", total=total)
        if failed and failed == ties:
            return verdict._replace(message=f"{verdict.message}; only equal values fail, which or_equal=true allows")
        return verdict

    ties = [Count(dialect.write(equal), meaning=Meaning(("equal", *compared)), at_most=offending)] if can_tie else []
    measures = (Count(), judged, offending, *ties)
    about = ("column" if len(fields) > 1 else "number", label, *["or_equal"] * or_equal)
    return Rule(relation[0].upper() + relation[1:], measures, judge, about, tuple(fields[1:]), offending)


@operator()
def between(it: Subject, min: Limit | None = None, max: Limit | None = None) -> Rule:
    """A row fails when its value is outside the inclusive bounds, which are numbers or ISO dates and times.

    One bound is enough. A date as `max` stands for its whole day. A time of day is written as `'09:30'`, and an
    interval as `'1 day 12 hours'` or `'36:00:00'`. As in SQL, an interval's month is 30 days and its year 12 months.

        @assert=[between(0, 100)]
        @assert=[between(min='2020-01-01')]
    """
    if it.column().kind in (Kind.TIME, Kind.INTERVAL):
        return _between_times_or_intervals(it, min, max)
    assert not (isinstance(min, time | Interval) or isinstance(max, time | Interval))  # `read_limit` ensures that
    field = it.column(NUMBERS | TIMES, "a number, a date or a timestamp")
    if isinstance(min, Decimal) or isinstance(max, Decimal):
        field = field.taken_for(Kind.DECIMAL)
    for name, bound in (("min", min), ("max", max)):
        if bound is not None and isinstance(bound, Decimal) != (field.kind in NUMBERS):
            noun = "a number" if isinstance(bound, Decimal) else "a time"
            raise WrongArgument(name, f"{field} cannot be compared with {noun}.")
    low = instant(min) if isinstance(min, date) else min
    high = last_instant(max) if isinstance(max, date) else max
    require_bounds(low, high)
    bad: list[Tree | None] = []
    if isinstance(low, Decimal):
        least = it.dialect.number(it.dialect.fitted(low, field, ROUND_CEILING), field)
        bad += [sql.negated(exp.GTE(this=it.dialect.value(field), expression=least)), it.dialect.nan(field)]
    elif low is not None:
        bad.append(before(it, field, low))
    if isinstance(high, Decimal):
        greatest = it.dialect.number(it.dialect.fitted(high, field, ROUND_FLOOR), field)
        bad.append(sql.negated(exp.LTE(this=it.dialect.value(field), expression=greatest)))
    elif high is not None:
        bad.append(after(it, field, high))
    span = wording.bounds(_bound_text(min), _bound_text(max))
    about = [wording.number(b) if isinstance(b, Decimal) else str(b) for b in (low, high)]
    return row_rule(it, span[0].upper() + span[1:], sql.any_of(bad), f"are not {span}", about, follows_clock=False)


def _between_times_or_intervals(it: Subject, low: Limit | None, high: Limit | None) -> Rule:
    require_bounds(low, high)
    field, bad, about = it.column(), [], []
    for bound, within in ((low, exp.GTE), (high, exp.LTE)):
        if isinstance(bound, time | Interval):
            constant = it.dialect.time_of_day(bound) if isinstance(bound, time) else it.dialect.interval(bound.seconds)
            bad.append(sql.negated(within(this=it.dialect.value(field), expression=constant)))
        about.append(wording.number(bound.seconds) if isinstance(bound, Interval) else str(bound))
    span = wording.bounds(*(None if bound is None else str(bound) for bound in (low, high)))
    return row_rule(it, span[0].upper() + span[1:], sql.any_of(bad), f"are not {span}", about, follows_clock=False)


def _bound_text(bound: Decimal | date | datetime | None) -> str | None:
    return None if bound is None else wording.number(bound) if isinstance(bound, Decimal) else time_text(bound)


@operator()
def one_of(it: Subject, *values: Constant) -> Rule:
    """A row fails when its value is not listed. The values may also come as one list.

    `accepted_values` is another name for it, and gives the same id.

        @assert=[one_of('new', 'paid', 'shipped')]
    """
    if not values:
        raise Mistake("it cannot pass with no values. List those that are allowed.")
    field, constants = listed_constants(it, values)
    if constants.keys() == {"true", "false"}:
        raise Mistake("it cannot fail, as a boolean is always true or false. To refuse NULL, use not_null.")
    value = it.dialect.text(field) if field.kind in TEXTS else it.dialect.value(field)
    possible = [constant for constant in constants.values() if constant is not None]
    bad = sql.negated(exp.In(this=value, expressions=possible)) if possible else sql.is_set(field.sql)
    labels = list(constants)
    brief = wording.listed([*labels[:8], f"{len(labels) - 8} more"] if len(labels) > 10 else labels, "or")
    return row_rule(
        it, f"One of {wording.listed(labels, 'or')}", bad, f"are not {brief}", sorted(labels), follows_clock=False
    )


def listed_constants(it: Subject, values: tuple[Argument, ...]) -> tuple[Field, dict[str, Tree | None]]:
    """The checked column in the form that is compared with these values, and each value's SQL by its text."""
    field = it.column(NUMBERS | TEXTS | TIMES | {Kind.BOOLEAN}, "text, a number, a boolean, a date or a timestamp")
    if not isinstance(values[0], str):
        field = field.taken_for(Kind.BOOLEAN if isinstance(values[0], bool) else Kind.DECIMAL)
    elif field.kind not in TIMES:
        field = field.as_written
    return field, dict(_constant(it, field, value) for value in values)


def _constant(it: Subject, field: Field, value: Argument) -> tuple[str, Tree | None]:
    """A listed value in words, and in SQL unless the column could never hold it."""
    if value is None:
        raise Mistake("None cannot be listed: NULLs are not judged. Remove it.")
    if isinstance(value, bool):
        if field.kind is Kind.BOOLEAN:
            return str(value).lower(), it.dialect.boolean(value)
    elif isinstance(value, int | Decimal) and field.kind in NUMBERS:
        fitted = it.dialect.fitted(Decimal(value), field, ROUND_FLOOR)
        return wording.number(value), it.dialect.number(fitted, field) if fitted == value else None
    elif isinstance(value, str) and field.kind in TEXTS:
        text = value.lower() if field.kind is Kind.UUID else value
        return shown(text), it.dialect.string(text)
    elif isinstance(value, str) and field.kind in TIMES:
        try:
            when = read_time(value)
        except ValueError:
            raise Mistake(f"{shown(value)} is not an ISO date or time.") from None
        if field.kind is not Kind.DATE or not isinstance(when, datetime):
            return time_text(when), it.dialect.time(instant(when), field)
    hint = f" For text, write '{value}'." if field.kind in TEXTS and not isinstance(value, tuple) else ""
    raise Mistake(f"{field} cannot be compared with {shown(value)}.{hint}")
