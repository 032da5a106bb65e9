"""Operators on time, and the conditions that compare a date or timestamp with a moment."""

from datetime import date, datetime, time

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.measures import Condition, Count, Meaning, Newest
from meta_qa.metadata import TIMES, Kind
from meta_qa.operators.arguments import Amount, ColumnNames, Flag, Moment, TimeColumn, WrongArgument
from meta_qa.operators.definition import operator
from meta_qa.operators.groups import figure, for_each_group
from meta_qa.operators.rules import Rule, Subject, Verdict, row_rule
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field
from meta_qa.text.times import FIRST, LAST, instant, last_instant, live_sql, read_time, shifted, time_text
from meta_qa.text.wording import counted, listed


def _time(it: Subject, field: Field, moment: datetime) -> Tree:
    """The moment in the field's own type: as a constant, or in an export as an offset from the engine's clock."""
    constant = it.dialect.time(moment, field)
    live = live_sql(moment, zoned=field.kind is Kind.TIMESTAMPTZ)
    if live is None:
        return constant
    exact = moment.date() if field.kind is Kind.DATE else moment
    if not isinstance(constant, exp.Cast) or read_time(constant.name) != exact:  # a shard's or a partition's period
        raise Mistake(f"{field} cannot be compared with the engine's clock.")
    return exp.Cast(this=live, to=constant.to)


def moment_meaning(it: Subject, word: str, field: Field, moment: datetime) -> Meaning:
    """A moment is named by its distance from now, which is the same in every run, or else as an end of the calendar."""
    if moment in (FIRST, LAST):
        return Meaning((word, field, moment.isoformat()))
    return Meaning((word, field, str(moment - it.now)), follows_clock=True, moments=((field, moment),))


def before(it: Subject, field: Field, moment: datetime) -> Tree:
    """The value is earlier than the moment. A date is its midnight."""
    within_the_day = field.kind is Kind.DATE and moment.time() != time()
    return (exp.LTE if within_the_day else exp.LT)(this=it.dialect.value(field), expression=_time(it, field, moment))


def after(it: Subject, field: Field, moment: datetime) -> Tree:
    return exp.GT(this=it.dialect.value(field), expression=_time(it, field, moment))


def since(it: Subject, field: Field, moment: datetime, *, or_null: bool = False) -> Condition:
    """The value is the moment or later. A date stands for its whole day."""
    is_filled = it.dialect.fills_null_times(field)  # the column must stay bare, so that partitions are skipped
    recent = exp.GTE(this=field.sql if is_filled else it.dialect.value(field), expression=_time(it, field, moment))
    either = sql.any_of([recent, sql.is_null(field.sql) if or_null or is_filled else None])
    meaning = moment_meaning(it, "since or null" if or_null else "since", field, moment)
    return Condition(it.dialect.write(either), frozenset(field.column_names), bool(field.computed), meaning)


def until(it: Subject, field: Field, moment: datetime) -> Condition:
    so_far = exp.LTE(this=it.dialect.value(field), expression=_time(it, field, moment))
    meaning = moment_meaning(it, "until", field, moment)
    return Condition(it.dialect.write(so_far), frozenset(field.column_names), bool(field.computed), meaning)


@operator()
def timestamp_sanity(it: Subject, start: Moment | None = None) -> Rule:
    """A row fails when its time is more than a day before `start`, or more than a day after now.

    `start` is by default the setting `sanity_start`, or else 1971-01-01, which catches zero epochs.

        @assert=[timestamp_sanity(start='2015-01-01')]
    """
    field = it.column(TIMES, "a date or a timestamp")
    first = instant(start) if start else it.sanity_start
    earliest, latest = shifted(first, -1), shifted(it.now, 1)
    if earliest > latest:
        raise WrongArgument("start", f"it cannot pass, as its start, {time_text(first)}, is in the future.")
    bad = sql.any_of([before(it, field, earliest), after(it, field, latest)])
    fault = f"before {time_text(first)} or in the future"
    words = f"Never {fault}, give or take a day"
    return row_rule(it, words, bad, f"are {fault}", [time_text(first)], follows_clock=True, moments=((field, latest),))


@operator("either", tolerant=False, windowed=False)
def fresh(
    it: Subject,
    days: Amount | None = None,
    hours: Amount | None = None,
    *,
    on: TimeColumn,
    whole_day: Flag = True,
    by: ColumnNames | None = None,
) -> Rule:
    """Passes when the newest time is at most `days` plus `hours` old. `value` is its age in hours.

    Times more than a day after now are left out, and with no time at all it fails. A date stands for its whole day,
    or for its midnight with `whole_day=false`. On a column, that column is `on`.
    `by` judges [each group](scanning.md#groups).

        @assert=[fresh(hours=26, on=loaded_at)]
    """
    if it.field and it.column(TIMES, "a date or a timestamp").path != on.path:
        raise WrongArgument("on", "on a column it checks that column. Remove on=, or move the check to the table.")
    if days is None and hours is None:
        raise Mistake("it needs an age. Give days=, hours= or both.")
    oldest = shifted(it.now, -(days or 0), -(hours or 0))
    age = listed(counted(amount, unit) for amount, unit in ((days, "day"), (hours, "hour")) if amount is not None)
    real = [until(it, on, shifted(it.now, 1)), *([since(it, on, FIRST)] if it.dialect.has_ancient_times else [])]
    is_real = it.dialect.write(sql.all_of(each.sql for each in real))
    newest = Newest(on, is_real, None if by else since(it, on, oldest), Meaning(tuple(real)))

    def judge(found: date | datetime | None) -> Verdict:
        if found is None:
            return Verdict(False, f"no {on.name} is within the last {age}")
        try:
            latest = last_instant(instant(found).date()) if on.kind is Kind.DATE and whole_day else instant(found)
        except ValueError:
            raise Mistake(f"the newest {on.name} is not a time from the year 1 on.") from None
        old = max(0.0, (it.now - latest).total_seconds() / 3600)
        shown = f"{old / 24:,.1f} days" if old >= 48 else f"{old:.1f} hours"
        return Verdict(
            latest >= oldest, f"the newest {on.name} is {shown} old, with {age} allowed", value=round(old, 3)
        )

    words = f"The newest {on.name} is at most {age} old"
    rule = Rule(words, (newest,), judge, (on.name,), (on,), limits=f"{age} {whole_day}")
    if not by:
        return rule
    is_recent = since(it, on, oldest).sql if whole_day else sql.negated(before(it, on, oldest))
    recent = Count(it.dialect.write(sql.all_of([is_real, is_recent])), meaning=Meaning(("recent", on), True))
    figures, fault = {f"newest {on.name}": newest, "": recent}, f"have no {on.name} within the last {age}"
    return for_each_group(it, rule, by, figures, sql.among(figure(1), [0]), fault, remembered=True)
