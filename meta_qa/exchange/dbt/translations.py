"""Translates each test of dbt and dbt_utils into our checks."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

from meta_qa.exchange import fragments
from meta_qa.exchange.dbt.arguments import Arguments, Translation, operand
from meta_qa.exchange.documents import number_in, text
from meta_qa.exchange.drafts import Inexact, with_filter
from meta_qa.exchange.fragments import Limits, aggregate_within, count_where
from meta_qa.metadata import Call, make_call

_TEXT_TYPE = re.compile(r"(n?(var)?char|character|text|string)\b", re.IGNORECASE)
_NUMBER_TYPE = re.compile(r"((tiny|small|big)?int(eger|\d+)?|numeric|number|decimal)\b", re.IGNORECASE)
_PERIODS = {"week": ("days", 7), "day": ("days", 1), "hour": ("hours", 1)}


def holds(condition: str) -> Translation:
    """The translation of a test that every row meets a condition."""
    return Translation([make_call("satisfies", condition)], count_where(f"NOT ({condition})"))


def not_null(a: Arguments) -> Translation:
    plain = holds(f"{a.tested.sql} IS NOT NULL")
    return Translation([make_call("not_null")], f"count(*) - count({a.tested.sql})") if a.tested.column else plain


def unique(a: Arguments) -> Translation:
    if a.tested.column:
        return Translation([make_call("not_duplicates")])
    return Translation(aggregate_within(f"count({a.tested.sql}) - count(DISTINCT {a.tested.sql})", fragments.NONE))


def _listed(a: Arguments, name: str, quote: str) -> tuple[str, Call | None]:
    """The values as dbt writes them, and as `one_of` where that does not depend on the engine's casts."""
    typed = [str(fragments.constant(value)) for value in a.items(name)]
    numbers = [number_in(value) for value in typed]
    as_numbers = make_call("one_of", *numbers) if None not in numbers else None
    if not a.flag(quote, True):
        return fragments.row_sql(", ".join(typed)), as_numbers
    # dbt puts quotes around each as it stands, so people double the quotes inside.
    texts = [value.replace("''", "'") for value in typed]
    written = ", ".join("'" + value.replace("'", "''") + "'" for value in texts)
    if as_numbers and _NUMBER_TYPE.match(a.data_type):
        return written, as_numbers
    may_be_cast = as_numbers or {value.lower() for value in typed} <= {"true", "false", "t", "f"}
    is_unsure = "\\" in written or (may_be_cast and not _TEXT_TYPE.match(a.data_type))
    return written, None if is_unsure else make_call("one_of", *texts)


def accepted_values(a: Arguments, name: str = "values", quote: str = "quote") -> Translation:
    written, one_of = _listed(a, name, quote)
    calls = [one_of] if one_of and a.tested.column else holds(f"{a.tested.sql} IN ({written})").calls
    return Translation(calls, count_where(f"{a.tested.sql} NOT IN ({written})", a.tested.sql, distinct=True))


def refused_values(a: Arguments, name: str, quote: str) -> Translation:
    return Translation(holds(f"{a.tested.sql} NOT IN ({_listed(a, name, quote)[0]})").calls)


def relationships(a: Arguments, parent_filter: str | None = None) -> Translation:
    a.require_column()
    return Translation([make_call("related_to", a.table("to"), a.operand("field").name, target_where=parent_filter)])


def relationships_where(a: Arguments) -> Translation:
    return Translation([with_filter(relationships(a, a.sql("to_condition")).calls[0], a.sql("from_condition"))])


def unique_together(a: Arguments, name: str, ignored: str = "") -> Translation:
    quoted = a.flag("quote_columns")
    parts = [operand(text(each, f'each of its "{name}"'), a.engine, quoted) for each in a.items(name)]
    names = [part.name for part in parts]
    call = make_call("not_duplicates", *names)
    if ignored == "any_value_is_missing" or set(names) <= a.required or (ignored and len(names) == 1):
        return Translation([call])
    if len(names) == 1:
        return Translation([call, make_call("row_count", max=1, where=f"{parts[0].sql} IS NULL")])
    some = " OR ".join(f"{part.sql} IS NOT NULL" for part in parts) if ignored else None
    return Translation([make_call("not_duplicates", *names, nulls_equal=True, where=some)])


def expression_is_true(a: Arguments) -> Translation:
    expression = fragments.row_sql(a.text("expression"))
    found = holds(f"{a.tested.sql} {expression}" if a.subject else expression)
    return Translation([with_filter(found.calls[0], a.sql("condition"))]) if a.get("condition") else found


def in_range(a: Arguments, strict: bool) -> Translation:
    sides = {sign: a.get(name) for sign, name in ((">", "min_value"), ("<", "max_value")) if a.get(name) is not None}
    if not sides:
        raise Inexact("it has no bound.")
    comparisons = (f"{a.tested.sql} {sign}{'=' * (not strict)} {bound}" for sign, bound in sides.items())
    found = holds(fragments.row_sql(" AND ".join(comparisons)))
    if a.tested.column and all(number_in(bound) is not None for bound in sides.values()):
        return found._replace(calls=fragments.values_within(limits_of(a, strict)))
    return found


def limits_of(a: Arguments, strict: bool | None = None) -> Limits:
    strict = a.flag("strictly") if strict is None else strict
    limits = Limits(a.bound("min_value"), a.bound("max_value"), strict, strict)
    if limits.low is None and limits.high is None:
        raise Inexact("it has no bound.")
    return limits


def in_each_group(a: Arguments, figure: str, limits: Limits, groups: str = "group_by_columns") -> Translation:
    """The test that an aggregate is within the limits: in each group, if the argument `groups` names any columns."""
    by = a.columns(groups)
    calls = aggregate_within(figure, limits)
    return Translation([replace(call, kwargs=(*call.kwargs, ("by", by))) if by else call for call in calls])


def distinct_count(a: Arguments, limits: Limits, groups: str = "group_by") -> Translation:
    return in_each_group(a, f"count(DISTINCT {a.tested.sql})", limits.of_count(), groups)


def not_null_proportion(a: Arguments) -> Translation:
    least, most = a.number("at_least"), a.number("at_most", 1)
    column = None if a.get("group_by_columns") else a.tested.column
    if column and most >= 1 and (least == 1 or "." not in column):  # NULL records count among the rows
        return Translation([make_call("not_null", tolerance=1 - least or None)] if least > 0 else [])
    return in_each_group(a, f"1.0 * count({a.tested.sql}) / nullif(count(*), 0)", Limits(least, most))


def not_constant(a: Arguments) -> Translation:
    return distinct_count(a, Limits(Decimal(1), Decimal(1), outside=True), "group_by_columns")


def not_empty_string(a: Arguments) -> Translation:
    return holds(f"trim({a.tested.sql}) <> ''" if a.flag("trim_whitespace", True) else f"{a.tested.sql} <> ''")


def recent(time: str, amount: Decimal, period: str, by: tuple[str, ...] | None = None) -> Call:
    """A `fresh` check that, like dbt, reads a date as its midnight."""
    period = period.lower()
    if period == "minute":  # twelve places of an hour are finer than any engine's times
        return make_call("fresh", hours=round(amount / 60, 12).normalize(), on=time, by=by, whole_day=False)
    if period not in _PERIODS:
        raise Inexact(f'"fresh" counts days and hours, and a {period} is no fixed number of them.')
    unit, size = _PERIODS[period]
    return make_call("fresh", **{unit: amount * size}, on=time, by=by, whole_day=False)


def recency(a: Arguments) -> Translation:
    field, amount, period = a.operand("field"), a.number("interval"), a.text("datepart")
    if not a.flag("ignore_time_component"):
        return Translation([recent(field.text, amount, period, a.columns("group_by_columns"))], is_exact=False)
    if period.lower() not in ("day", "week"):
        raise Inexact(f"it ignores the time of day, and counts by the {period}.")
    days = amount * _PERIODS[period.lower()][1]
    recent_rows = count_where(f"CAST({field.sql} AS DATE) >= CURRENT_DATE - {days}")
    return in_each_group(a, recent_rows, Limits(Decimal(1)))._replace(is_exact=False)


def exclusive_ranges(a: Arguments) -> Translation:
    """dbt_utils also fails a range that lacks a bound or runs backwards, whereas to `no_overlaps` NULL is open."""
    start, end, gaps = a.operand("lower_bound_column"), a.operand("upper_bound_column"), a.text("gaps", "allowed")
    if gaps not in ("allowed", "not_allowed"):
        raise Inexact(f'no check has gaps "{gaps}".')
    order = f"{start.sql} {'<=' if a.flag('zero_length_range_allowed') else '<'} {end.sql}"
    is_range = make_call("satisfies", f"{start.sql} IS NOT NULL AND {end.sql} IS NOT NULL AND {order}")
    refuses_gaps = {"gaps": False} if gaps == "not_allowed" else {}
    no_overlaps = make_call("no_overlaps", start.name, end.name, by=a.columns("partition_by"), **refuses_gaps)
    return Translation([is_range, no_overlaps])


def equal_rowcount(a: Arguments) -> Translation:
    """dbt_utils passes a group, or a whole table, that has no rows on one side. `agrees_with` fails it."""
    call = make_call("agrees_with", a.table("compare_model"), keys=a.columns("group_by_columns"))
    return Translation([call], is_exact=False, fail_calc="sum(coalesce(diff_count, 0))")


def sequential_values(a: Arguments) -> Translation:
    """Each value is one step after the one before, so none is missing and none repeats."""
    column, by, period = a.require_column(), a.columns("group_by_columns"), str(a.get("datepart", "")).lower()
    if a.number("interval", 1) != 1 or period not in ("", "day"):
        raise Inexact("no check has its step, which is not 1 or one day.")
    value = a.tested.sql
    once = make_call("not_duplicates", *by, column, nulls_equal=True, where=f"{value} IS NOT NULL") if by else None
    calls = [make_call("no_gaps", by=by), once or make_call("not_duplicates")]
    if not period or a.data_type.lower() == "date":
        return Translation(calls)
    # Times must be exactly a day apart. They are if all are at midnight, though any one time of day would do.
    at_midnight = f"CAST({value} AS TIMESTAMP) = CAST(CAST({value} AS DATE) AS TIMESTAMP)"
    return Translation([*calls, make_call("satisfies", at_midnight)], is_exact=False)


TRANSLATIONS: dict[str, Callable[[Arguments], Translation]] = {
    "not_null": not_null,
    "unique": unique,
    "accepted_values": accepted_values,
    "relationships": relationships,
    "dbt_utils.accepted_range": lambda a: in_range(a, not a.flag("inclusive", True)),
    "dbt_utils.at_least_one": lambda a: in_each_group(a, f"count({a.tested.sql})", Limits(Decimal(1))),
    "dbt_utils.equal_rowcount": equal_rowcount,
    "dbt_utils.expression_is_true": expression_is_true,
    "dbt_utils.mutually_exclusive_ranges": exclusive_ranges,
    "dbt_utils.not_accepted_values": partial(refused_values, name="values", quote="quote"),
    "dbt_utils.not_constant": not_constant,
    "dbt_utils.not_empty_string": not_empty_string,
    "dbt_utils.not_null_proportion": not_null_proportion,
    "dbt_utils.recency": recency,
    "dbt_utils.relationships_where": relationships_where,
    "dbt_utils.sequential_values": sequential_values,
    "dbt_utils.unique_combination_of_columns": partial(unique_together, name="combination_of_columns"),
}
