"""Profiles tables by running trial checks as a scan would, so that what holds here passes there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from meta_qa.binding.checks import Binder, Check
from meta_qa.commands.suggest.figures import figures_of
from meta_qa.commands.suggest.ideas import Figure, Profile, Trial
from meta_qa.errors import Mistake
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.planner import Failure, Plan
from meta_qa.execution.runner import Runner
from meta_qa.execution.shortcuts import is_small
from meta_qa.execution.workers import Progress
from meta_qa.language.unparser import call_text
from meta_qa.measures import Count, Need, Orphans
from meta_qa.metadata import TIMES, Annotation, Call, Table, make_call
from meta_qa.operators import Verdict
from meta_qa.warehouse import Warehouse

SAMPLE = 50_000  # rows
LARGE = 1_000_000  # rows, past which only the recent partitions of a table are read
WINDOWS = (7, 90)  # days; the next is tried when one holds no row
ROW_COUNT: Trial = (None, make_call("row_count", min=1))
REFUTABLE = ("not_duplicates", "lower_than", "timestamp_sanity")  # one bad row ends them, and their counts are no use


class Bound(NamedTuple):
    profile: Profile
    rows: Need  # counts the rows that the table's checks judge
    checks: dict[Trial, Check]
    figures: dict[Figure, Need]


@dataclass
class Profiler:
    warehouse: Warehouse
    binder: Binder
    pool: Executor
    progress: Progress | None = None
    window: float | None = None  # days, for every table that is partitioned by time

    def run(self, trials: Mapping[Profile, Sequence[Trial]]) -> None:
        """Fill in the profiles."""
        windows = {profile: self._windows(profile) for profile in trials}
        while windows:
            for profile, own in windows.items():
                profile.window = own.pop(0)
            self._profile([bound for profile in windows if (bound := self._bind(profile, trials[profile]))])
            windows = {
                profile: own for profile, own in windows.items() if own and not profile.rows + bool(profile.problem)
            }

    def confirm(self, trials: Mapping[Profile, Sequence[Trial]]) -> None:
        """Add to profiles that have been filled in."""
        tables = [bound for profile, own in trials.items() if own and (bound := self._bind(profile, own))]
        known = self._measured(need for bound in tables for need in _needs(bound))
        for profile, _, checks, _ in tables:
            profile.verdicts |= _verdicts(checks, known)

    def _windows(self, profile: Profile) -> list[float | None]:
        """The windows to try in turn. None is the whole table."""
        table, params = profile.table, profile.annotation.params
        partitioning = table.column_names.exact.get(table.partitioned_by)
        if partitioning is None or partitioning.kind not in TIMES or "window" in params:
            return [None]
        if self.window is not None:
            return [self.window]
        if table.needs_partition_filter:
            return [None] if "where" in params and self._scope(profile).rule else [*WINDOWS]
        return [*WINDOWS, None] if self._is_large(table) else [None]

    def _is_large(self, table: Table) -> bool:
        if table.rows is not None or self.warehouse.dialect.bills_bytes:
            return table.rows is None or table.rows > LARGE
        rows = Need(replace(table, first_rows=LARGE + 1), (), (), Count())
        return bool(self._measured([rows])[rows] == LARGE + 1)

    def _own(self, profile: Profile, calls: Iterable[Call]) -> Annotation:
        params = dict(profile.annotation.params)
        if profile.window is not None:
            params |= {"window": profile.window, "time_column": profile.table.partitioned_by}
        return Annotation(params=params, checks=tuple(calls))

    def _scope(self, profile: Profile) -> Check:
        return self.binder.checks(profile.table, self._own(profile, [ROW_COUNT[1]]), {})[-1]

    def _bind(self, profile: Profile, trials: Sequence[Trial]) -> Bound | None:
        counting = self._scope(profile)
        if counting.error:
            profile.problem = counting.error.partition("row_count: ")[2].partition("\n")[0]
            return None
        calls: dict[str | None, list[Call]] = defaultdict(list)
        for column, each in dict.fromkeys(trials):
            calls[column].append(each)
        own = self._own(profile, calls.pop(None, ()))
        columns = {str(column): Annotation(checks=tuple(each)) for column, each in calls.items()}
        by_text = {(column, call_text(each)): (column, each) for column, each in trials}
        checks = {
            by_text[check.column_name, str(check.expression)]: check
            for check in self.binder.checks(profile.table, own, columns)
            if check.name != "has_type"  # a file's settings bring it, and it is no trial
            if check.rule and not self._is_hidden(check)
        }
        rows = counting.needs[0]
        figures = () if profile.rows else figures_of(profile, rows, self.binder.subject)
        hides = Visibility(self.warehouse).of_table
        return Bound(profile, rows, checks, {at: need for at, need in figures if not hides(profile.table, at[:1])})

    def _is_hidden(self, check: Check) -> bool:
        """Whether it reads rows that are filtered or values that are masked, which could make it an error in a scan."""
        visibility = Visibility(self.warehouse)
        return bool(visibility.of_check(check) or visibility.of_parent(check))

    def _profile(self, tables: Sequence[Bound]) -> None:
        # Where bytes are billed, a sample costs as much as the table.
        large = [] if self.warehouse.dialect.bills_bytes else [b for b in tables if not is_small(b.profile.table)]
        known = self._sample(large)
        known |= self._measured(need for bound in tables for need in _needs(bound) if need not in known)
        for profile, rows, checks, figures in tables:
            profile.verdicts = _verdicts(checks, known)
            profile.figures = {at: known[need] for at, need in figures.items() if not isinstance(known[need], Failure)}
            found = known[rows]
            profile.rows, profile.problem = (0, found.message) if isinstance(found, Failure) else (found, "")

    def _sample(self, tables: Sequence[Bound]) -> dict[Need, Any]:
        """Drop the trials that a table's first rows refute. Gives the values of tables that have no more rows."""
        samples = {b.profile: replace(b.profile.table, first_rows=SAMPLE, rows=SAMPLE) for b in tables}
        sizes = {profile: Need(sample, (), (), Count()) for profile, sample in samples.items()}
        twins = {
            bound.profile: {
                need: need._replace(table=samples[bound.profile])
                for need in _needs(bound)
                if not isinstance(need.measure, Orphans)
            }
            for bound in tables
        }
        found = self._measured([*sizes.values(), *(twin for own in twins.values() for twin in own.values())])
        known: dict[Need, Any] = {}
        for profile, _, checks, figures in tables:
            # What fails may fail for the sample alone, which names every column, so it is tried again.
            values = {n: found[twin] for n, twin in twins[profile].items() if not isinstance(found[twin], Failure)}
            if isinstance(size := found[sizes[profile]], int) and size < SAMPLE:
                known |= values
                continue
            # Sorting all the text of a large table is slow, and its first rows show well enough what it looks like.
            known |= {need: values[need] for need in figures.values() if isinstance(values.get(need), str)}
            profile.sampled = _verdicts(checks, values)
            for trial, verdict in profile.sampled.items():
                if verdict.holds is False and trial[1].name in REFUTABLE:
                    del checks[trial]
        return known

    def _measured(self, needs: Iterable[Need]) -> dict[Need, Any]:
        plan = Plan(needs, self.warehouse.dialect, self.warehouse.is_unchanged)
        Runner(self.warehouse, plan, self.progress).run(self.pool)
        return plan.known | {need: Failure(reason) for need, reason in plan.hidden.items()}


def _needs(bound: Bound) -> list[Need]:
    return [
        bound.rows,
        *chain(
            *(check.needs for check in bound.checks.values()),
        ),
        *bound.figures.values(),
    ]


def _verdicts(checks: Mapping[Trial, Check], known: Mapping[Need, Any]) -> dict[Trial, Verdict]:
    verdicts, unknown = {}, Failure("")
    for trial, check in checks.items():
        values = [known.get(need, unknown) for need in check.needs]
        if check.rule and not any(isinstance(value, Failure) for value in values):
            with suppress(Mistake):
                verdicts[trial] = check.rule.judge(*values[: len(check.rule.measures)])
    return verdicts
