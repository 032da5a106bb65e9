"""`compare columns`: counts and other aggregates, measured as a scan measures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from math import isfinite
from typing import Any, ClassVar

from meta_qa import sql
from meta_qa.commands.compare.aggregates import EXACT, FUNCTIONS, MEASURABLE, Figure, Statistic, gap
from meta_qa.commands.compare.matching import (
    EVERY,
    ColumnList,
    ColumnPair,
    ColumnSpec,
    all_columns,
    column_pair,
    column_specs,
    is_excluded,
    require_exact,
)
from meta_qa.commands.compare.row_queries import shown_in_group
from meta_qa.commands.compare.row_samples import sorted_samples
from meta_qa.commands.compare.sides import ROLES, Measured, PairPlan, Side, TablePair, first_failure
from meta_qa.dialect import Dialect
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.execution.planner import Failure
from meta_qa.execution.samples import plain
from meta_qa.measures import Aggregate, BySql, Grouped, Measure
from meta_qa.metadata import TEXTS, TIMES, Kind
from meta_qa.results import Result, Status
from meta_qa.sql import Tree
from meta_qa.text.wording import counted, listed, number, percent

MOST_CELLS = 500_000  # groups times figures, on one side
BATCH = 40

Measures = Mapping[Any, Measure]  # those from which one statistic is worked out on one side, by name
ByGroup = dict[Any, dict[Any, Any]]  # their values for each group. Ungrouped rows are the one group ()


class GroupByPosition(BySql):
    """Groups by position, so that the engine hashes each row's key once, and not again for the group's label."""

    def key(self, dialect: Dialect) -> Tree:
        return sql.integer(1)

    def label(self, dialect: Dialect) -> Tree:
        return sql.tree(self.sql)


def _measures(side: Side, statistics: Sequence[Statistic], keys: Sequence[ColumnPair]) -> list[Measures]:
    """What each statistic needs from one side. The first, the row count, also takes each key's value, by position."""
    index, write = ROLES.index(side.role), side.canonical.write
    found: list[Measures] = [statistic.measures(side.canonical, index) for statistic in statistics]
    if not keys:
        return found
    labels = (sql.call("MIN", shown_in_group(side, key[index])) for key in keys)
    found[0] = {**found[0], **{place: Aggregate(write(label), label) for place, label in enumerate(labels)}}
    by = (GroupByPosition(write(side.canonical.identity([key[index] for key in keys]))),)
    limit = MOST_CELLS // (1 + len({measure for own in found for measure in own.values()}))
    return [{name: Grouped(measure, by, limit) for name, measure in own.items()} for own in found]


def _by_group(measures: Measures, measured: Measured) -> ByGroup | Failure:
    if failure := first_failure(measured[each] for each in measures.values()):
        return failure
    found = {name: measured[each] if each.groups() else {(): measured[each]} for name, each in measures.items()}
    groups = set.intersection(*map(set, found.values()))  # they differ if the table changed between two queries
    return {group: {name: values[group] for name, values in found.items()} for group in groups}


@dataclass(frozen=True)
class ColumnComparison:
    """Compares aggregates of two tables' columns. Each field is the flag of the same name."""

    count: ColumnList = ()
    sum: ColumnList = ()
    min: ColumnList = ()
    max: ColumnList = ()
    avg: ColumnList = ()
    std: ColumnList = ()
    grouped_columns: ColumnList = ()
    exclude_columns: ColumnList = ()
    threshold: float = 0
    samples: int = 0

    reads_rows: ClassVar[bool] = True
    checks: ClassVar[Sequence[str]] = ("row_count",)

    def __post_init__(self) -> None:
        if not (isfinite(self.threshold) and self.threshold >= 0):
            raise MetaQaError(f"the threshold is a percentage, 0 or more, not {self.threshold}.")

    @property
    def qualifiers(self) -> list[str]:
        return [f"by={spec.source}" for spec in column_specs(self.grouped_columns)]

    @property
    def batch(self) -> int:
        return 1 if self.grouped_columns else BATCH  # groups may fill the memory

    def plan(self, pair: TablePair) -> PairPlan:
        statistics, left_out = self._statistics(pair)
        keys = [column_pair(pair, spec) for spec in column_specs(self.grouped_columns)]
        require_exact(keys, "rows cannot be grouped by it")
        sides = [_measures(side, statistics, keys) for side in pair.sides]
        measures = [[measure for own in side for measure in own.values()] for side in sides]

        def results(*measured: Measured) -> list[Result]:
            values = [list(map(_by_group, both, measured)) for both in zip(*sides, strict=True)]
            return [*map(partial(self._judged, pair, keys, values[0]), statistics, values), *left_out]

        return PairPlan(results, lambda: map(Side.first_query, pair.sides, measures), measures)

    def _judged(
        self,
        pair: TablePair,
        keys: Sequence[ColumnPair],
        counts: Sequence[Any],
        statistic: Statistic,
        both: Sequence[Any],
    ) -> Result:
        """`counts` and `both` hold what each side measured for the row count, and for this statistic."""
        result = partial(pair.result, statistic.check, column=statistic.columns and statistic.columns.name)
        if failure := first_failure([*counts, *both]):
            return result("error", failure.message, sql=failure.sql)
        if not any(group["count"] for side in counts for group in side.values()):
            return result("empty", "there is no row on either side")
        source, target = ({group: statistic.figure(values) for group, values in side.items()} for side in both)
        if not keys:
            message, value = self._described(source[()], target[()])
            status: Status = "pass" if self._agree(source[()], target[()]) else "fail"
            return result(status, f"{_subject(statistic)} is {message}", value=value)
        groups, failing = source | target, []
        for group in groups:
            if not self._agree(source.get(group), target.get(group)):
                labels = counts[0].get(group) or counts[1].get(group) or {}
                figures = {"in the source": _text(source.get(group)), "in the target": _text(target.get(group))}
                failing.append({key.name: plain(labels.get(place)) for place, key in enumerate(keys)} | figures)
        within = f" by more than {self.threshold:g}%" if self.threshold else ""
        share = f"{f'{len(failing):,}' if failing else 'none'} of {counted(len(groups), 'group')}"
        message = f"{_subject(statistic)} differs{within} in {share}"
        for role, other in zip(ROLES, (target, source), strict=True):
            if lone := len(groups) - len(other):
                message += f"; {lone:,} only in the {role}"
        samples = sorted_samples(failing)[: self.samples] or None
        return result("fail" if failing else "pass", message, rows=len(groups), failed=len(failing), samples=samples)

    def _statistics(self, pair: TablePair) -> tuple[list[Statistic], list[Result]]:
        """The statistics that can be computed, and a result for each that cannot."""
        statistics = [Statistic("count")]
        left_out: dict[str, Result] = {}
        for function in FUNCTIONS:
            for spec in column_specs(getattr(self, function)):
                wanted = [] if is_excluded(spec.source, self.exclude_columns) else [spec]
                if spec.source == EVERY:
                    shared, unmatched = all_columns(pair, self.exclude_columns)
                    wanted = [each for each in shared if function == "count" or _is_measurable(pair, each)]
                    left_out |= {result.id: result for result in unmatched}
                for each in wanted:
                    try:
                        statistics.append(_statistic(pair, function, each))
                    except Mistake as mistake:
                        result = pair.result(function, "error", mistake.reason, each.source)
                        left_out[result.id] = result
        return list(dict.fromkeys(statistics)), list(left_out.values())

    def _agree(self, source: Figure | None, target: Figure | None) -> bool:
        difference = gap(source, target) if source and target else None
        if not difference:
            return difference is not None
        assert source and source.value is not None
        allowed = EXACT.multiply(source.value.copy_abs(), Decimal(str(self.threshold)).scaleb(-2))
        return difference.copy_abs() <= allowed

    def _described(self, source: Figure, target: Figure) -> tuple[str, int | float | None]:
        """The two figures in words, and the target less the source."""
        if (difference := gap(source, target)) == 0:
            return f"{_text(source)} on both sides", 0
        message = f"{_text(source)} in the source and {_text(target)} in the target"
        if difference and source.value:
            message += f", {percent(float(abs(difference / source.value)))} apart"
            if self.threshold:
                side = "within" if self._agree(source, target) else "over"
                message += f", which is {side} the threshold of {self.threshold:g}%"
        return message, _number(difference)


def _is_measurable(pair: TablePair, spec: ColumnSpec) -> bool:
    columns = pair.source.table.column(spec.source), pair.target.table.column(spec.target)
    return any(column.repeated or column.kind in MEASURABLE for column in columns)


def _statistic(pair: TablePair, function: str, spec: ColumnSpec) -> Statistic:
    match = column_pair(pair, spec)
    fields = [value.field for value in match]
    units = {_unit(field.kind, field.is_array) for field in fields}
    if function != "count" and (len(units) > 1 or not all(f.is_array or f.kind in MEASURABLE for f in fields)):
        raise Mistake(f"there is no {function} of {listed(dict.fromkeys(map(str, fields)), 'to compare with one of')}.")
    return Statistic(function, match)


def _unit(kind: Kind, is_array: bool) -> str:
    if is_array or kind in TEXTS or kind is Kind.BYTES:
        return " of the lengths"
    return " in seconds since 1970" if kind in TIMES else ""


def _subject(statistic: Statistic) -> str:
    if statistic.columns is None or statistic.function == "count":
        return "the count of values" if statistic.columns else "the count of rows"
    field = statistic.columns.source.field
    return f"the {statistic.function}{_unit(field.kind, field.is_array)}"


def _text(figure: Figure | None) -> str:
    if figure is None or figure.value is None:
        return "NULL" if figure else "no such group"
    value = figure.value
    if not value.is_finite():
        return str(value)
    is_endless = len(value.as_tuple().digits) > 200  # a mean such as a third
    return f"{value:.20g}" if is_endless or abs(value.adjusted()) > 80 else number(value)


def _number(value: Decimal | None) -> int | float | None:
    if value is None or not isfinite(float(value)):
        return None
    return int(value) if value == int(value) and value.copy_abs() < 2**53 else float(value)
