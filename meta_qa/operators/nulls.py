"""Operators on missing values."""

from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.measures import Count, Nulls
from meta_qa.operators.arguments import Amount, ColumnNames, OtherTimeColumn, Share, WrongArgument
from meta_qa.operators.definition import operator
from meta_qa.operators.groups import exact, figure, for_each_group
from meta_qa.operators.rules import Rule, Subject, Verdict, every_row_rule, tally
from meta_qa.operators.times import since, until
from meta_qa.text.times import shifted
from meta_qa.text.wording import counted, number, percent


@operator(whole_arrays=True)
def not_null(it: Subject) -> Rule:
    """A row fails when its value is NULL. Every row is judged.

    On an array it judges the array. BigQuery stores a NULL array as an empty one, so there an empty array fails.

        @assert=[not_null]
    """
    return every_row_rule("Never NULL", Nulls(it.column()), "are NULL")


@operator(tolerant=False)
def not_percentile_null(it: Subject, q: Share = Decimal("0.05"), *, by: ColumnNames | None = None) -> Rule:
    """Passes when no value is NULL, or the share of NULLs is below `q`. Every row is judged.

    `by` judges [each group](scanning.md#groups).

        @assert=[not_percentile_null(0.1)]
    """
    return _null_share(it, q, by)


@operator(tolerant=False, windowed=False)
def not_window_percentile_null(
    it: Subject,
    days: Amount = Decimal(90),
    q: Share = Decimal("0.05"),
    *,
    on: OtherTimeColumn,
    by: ColumnNames | None = None,
) -> Rule:
    """As `not_percentile_null`, over the rows whose time is from `days` ago up to now.

    The time column is never the checked column, whose NULLs would fall outside the window.

        @assert=[not_window_percentile_null(days=30, q=0.1, on=created_at)]
    """
    if on.column_names == (it.column().name,):
        reason = f'it cannot fail, as a row with no "{it.column().name}" is in no window.'
        raise WrongArgument("on", f"{reason} Name another time column with on=.")
    period = f"the last {counted(days, 'day')} by {on.name}"
    rule = _null_share(it, q, by, f" in {period}")
    window = (since(it, on, shifted(it.now, -days)), until(it, on, it.now))
    return replace(rule, about=(on.name, number(days), *rule.about), fields=(on, *rule.fields), within=window)


def _null_share(it: Subject, q: Decimal, by: ColumnNames | None, period: str = "") -> Rule:
    nulls = Nulls(it.column())
    limit = f"under {percent(q)}" if q else "none"

    def judge(rows: int, failed: int) -> Verdict:
        verdict = tally(rows, failed, "are NULL", noun="row")
        message = verdict.message + period
        if not failed:
            return Verdict(verdict.holds, message, rows, failed)
        share = percent(failed / max(rows, failed))
        return Verdict(failed < q * rows, f"{message}: {share}, with {limit} allowed", rows, failed)

    rule = Rule(f"NULL in {limit} of the rows{period}", (Count(), nulls), judge, offending=nulls, limits=limit)
    if not by:
        return rule
    allowed = sql.operation(exp.Mul, figure(1), exact(it, q))
    bad = sql.all_of([exp.GT(this=figure(), expression=sql.integer(0)), exp.GTE(this=figure(), expression=allowed)])
    fault = f"have {f'{percent(q)} or more' if q else 'some'} NULLs{period}"
    return for_each_group(it, rule, by, {"NULLs": nulls, "rows": Count()}, bad, fault)
