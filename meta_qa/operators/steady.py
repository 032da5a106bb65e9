"""The operator that compares a figure with its values in earlier runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from math import isclose, isfinite
from typing import Annotated, TypeAlias

from meta_qa.errors import Mistake
from meta_qa.forecast import FEWEST_DAYS, LEAST_CHANGE, LEAST_POINTS, OUTAGE, Forecast, Kind, Range
from meta_qa.forecast.fitting import median
from meta_qa.measures import Aggregate, Count, Measure, Nulls
from meta_qa.metadata import Argument
from meta_qa.operators.arguments import Amount, WrongArgument, read_text
from meta_qa.operators.context import Context, Expression
from meta_qa.operators.definition import operator
from meta_qa.operators.expressions import as_number
from meta_qa.operators.rules import NOTHING_JUDGED, Rule, Subject, Verdict
from meta_qa.results import Point
from meta_qa.text.wording import counted, number, percent

ROWS, NULLS = "row_count", "null_share"
NAMES = {ROWS: ROWS, "rows": ROWS, NULLS: NULLS, "nulls": NULLS}
LOOKBACK = 400  # days of history, which show last year's holidays
HOUR = 1 / 24
OUTAGE_GOES_ON = "the outage goes on"
NEW_LEVEL = "a new level, which has lasted long enough to be the usual"


@dataclass(frozen=True, eq=False)
class RuleWithPast(Rule):
    """Its judge also takes `past`: the check's earlier points, oldest first."""


def read_measure(value: Argument, context: Context) -> str | Expression:
    text = read_text(value, context)
    if text.lower() in NAMES:
        return NAMES[text.lower()]
    if "(" not in text:
        raise Mistake(f"expected {ROWS}, {NULLS} or an aggregate in quotes such as 'avg(price)', not '{text}'.")
    return context.expression(text, aggregate=True)


Figure: TypeAlias = Annotated[str | Expression, read_measure]


@operator("either", whole_arrays=True, tolerant=False)
def steady(it: Subject, measure: Figure | None = None, change: Amount | None = None) -> Rule:
    """Passes when a figure, which is in `value`, is near what earlier runs lead one to expect today.

    `measure` is `row_count` (the default on a table), `null_share` (the default on a column), or an aggregate in
    quotes. The range is the [usual range](forecast.md), which allows for weekdays, days of the month, holidays, growth
    and noise. It is never narrower than 30% each way, or 5 points for `null_share`. `change` sets the width instead:
    as a share of the expected figure, or for `null_share` as the difference between the two shares.

    A bad day does not move the range, but a new level that lasts a week becomes the usual. An outage, which is a fall
    to under a tenth of the usual, never does. It needs stored runs on three days, one of them a week or more ago, and
    is `empty` until then.

        @assert=[steady(row_count, window=1), steady('avg(price)', change=0.1)]
    """
    measure = measure or (NULLS if it.field else ROWS)
    is_share = measure == NULLS
    if is_share and it.field is None:
        raise WrongArgument("measure", f"{NULLS} is of a column. Move it to that column's description.")
    if change is not None and change >= (1 if is_share else 10):
        raise WrongArgument("change", f"it is a share. For {change}%, write {number(change / 100)}.")
    allowed = change if change is not None else Decimal(str(LEAST_POINTS if is_share else LEAST_CHANGE))
    limit = f"{number(allowed * 100)} points" if is_share else percent(allowed)
    label = measure.typed if isinstance(measure, Expression) else f"the {'share of NULLs' if is_share else 'row count'}"
    is_count = measure.is_count if isinstance(measure, Expression) else not is_share
    kind: Kind = "missing_share" if is_share else "count" if is_count else "magnitude"

    def judge(*values: object, past: Sequence[Point] = ()) -> Verdict:
        today = _measured(measure, label, *values)
        if today.value is None:
            return today
        figure, found = today.value, f"{label} is {_formatted(today.value, measure)}"
        past = [point for point in past if point.value is not None]
        healthy = [float(point.value or 0) for point in past if not _is_broken(point)]
        broken = float(past[-1].value or 0) if past and _is_broken(past[-1]) else None
        # The forecast sees only the days that are still stored, and these may all lie in the outage.
        if broken is not None and _is_outage(figure, healthy, is_share) and _is_outage(broken, healthy, is_share):
            return today._replace(holds=False, message=f"{found}, so {OUTAGE_GOES_ON}")
        days = _by_day(past, it.now)
        forecast = Forecast(kind, [*days], [*days.values()], change=None if change is None else float(change))
        usual = forecast.range_on(it.now.date(), today.rows)
        is_unmoved = broken is not None and abs(figure - broken) <= margin(broken)
        if usual is None:
            if is_unmoved:
                return today._replace(holds=False, message=f"{found}, much as it was when this check last broke")
            needed = f"it needs stored runs on {FEWEST_DAYS} days, from a week ago on"
            message = f"{found}, with too little history to judge: {needed}, and has {counted(len(days), 'day')}"
            return today._replace(message=message)
        holds, message = usual.holds(figure), f"{found}, with {range_text(usual)} expected"
        # The check is no longer broken because the expectation has moved, and not the figure.
        if holds and is_unmoved and len(past) > 1 and _is_broken(past[-2]):
            before = _last_healthy(past, it.now)
            if before is None or abs(figure - before) > margin(before):
                message += f": {NEW_LEVEL}"
        return today._replace(holds=holds, message=message)

    def margin(usual: float) -> float:
        return float(allowed) * (1 if is_share else abs(usual))

    def range_text(found: Range) -> str:
        low, high = found.usual - margin(found.usual), found.usual + margin(found.usual)
        if isclose(found.high, high) and isclose(found.low, max(low, 0) if is_share else low):
            return f"{_formatted(found.usual, measure)} ± {limit}"
        return f"{_formatted(found.low, measure)} to {_formatted(found.high, measure)}"

    words = f"{label[0].upper() + label[1:] if isinstance(measure, str) else label} is within {limit} of the usual"
    if change is None:
        words += ", or more if it varies a lot"
    if isinstance(measure, Expression):
        aggregate = (Aggregate(measure.sql, measure.tree, measure.meaning), Count())
        about, fields = (measure.canonical,), measure.fields
        return RuleWithPast(words, aggregate, judge, about, fields, limits=limit, counts_arrivals=measure.is_count)
    counts: tuple[Measure, ...] = (Count(), Nulls(it.column())) if is_share else (Count(),)
    return RuleWithPast(words, counts, judge, (measure,), limits=limit, counts_arrivals=not is_share)


def _measured(measure: str | Expression, label: str, found: object, nulls: object = 0) -> Verdict:
    """Today's figure in `value`, or the whole verdict if there is none."""
    if found is None:
        return Verdict(None, f"{label} is NULL")
    figure = float(as_number(found, label))
    if not isfinite(figure):
        return Verdict(False, f"{label} is {figure}")
    if isinstance(measure, Expression):
        return Verdict(None, "", value=figure)
    rows = int(figure)
    if measure == ROWS:
        return Verdict(None, "", rows, value=rows)
    return Verdict(None, "", rows, value=float(as_number(nulls, label)) / rows) if rows else NOTHING_JUDGED


def _is_broken(point: Point) -> bool:
    return point.status in ("fail", "warn")


def _last_healthy(past: Sequence[Point], now: datetime) -> float | None:
    """The last figure that did not break the check, on this weekday if there is one."""
    healthy = [point for point in past if not _is_broken(point)]
    alike = [point for point in healthy if point.now.weekday() == now.weekday()] or healthy
    return alike[-1].value if alike else None


def _is_outage(figure: float, healthy: Sequence[float], is_share: bool) -> bool:
    """Whether next to nothing is there, going by the runs in which the check did not break."""
    if is_share:
        return figure > 1 - OUTAGE
    usual = [abs(each) for each in healthy if each]
    return not figure or (bool(usual) and abs(figure) < OUTAGE * median(usual))


def _by_day(past: Sequence[Point], now: datetime) -> dict[date, float]:
    """For each earlier day, oldest first, the figure of the run that was nearest to this time of day."""
    nearest: dict[int, tuple[float, float]] = {}
    hours = set()
    for point in past:
        age = (now - point.now) / timedelta(1)
        days, off = round(age), abs(age - round(age))
        hours.add(round(age / HOUR))
        if days > 0 and off <= nearest.get(days, (1,))[0]:
            nearest[days] = (off, float(point.value or 0))
    ages = sorted(nearest, reverse=True)
    if ages and sum(hour < 7 * 24 for hour in hours) > 10:
        # There are several runs a day. A day that has none near this hour, such as one that was thinned, would mislead.
        furthest = median([nearest[days][0] for days in ages[-7:]]) + HOUR / 2
        ages = [days for days in ages if nearest[days][0] <= furthest]
    return {now.date() - timedelta(days): nearest[days][1] for days in ages}


def _formatted(figure: float, measure: str | Expression) -> str:
    if measure == NULLS:
        return percent(min(max(figure, 0), 1))
    return f"{figure:,.0f}" if measure == ROWS or 1e4 <= abs(figure) < 1e15 else f"{figure:.5g}"
