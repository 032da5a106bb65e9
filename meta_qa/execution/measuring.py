"""Runs the checks of a survey on an open warehouse, and gives their results."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, NamedTuple

from meta_qa.binding.checks import Check
from meta_qa.binding.survey import Survey
from meta_qa.execution.has_rows import RowsSeen, arrival_needs, rows_seen, tables_with_rows
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.planner import Failure, Plan
from meta_qa.execution.pricing import full_price
from meta_qa.execution.runner import Runner
from meta_qa.execution.samples import sampling
from meta_qa.execution.shortcuts import likely_zero
from meta_qa.execution.verdicts import Judge
from meta_qa.execution.workers import Progress, workers
from meta_qa.results import Point, Result
from meta_qa.warehouse import Warehouse

if TYPE_CHECKING:
    from meta_qa.execution.reuse import Reuse
    from meta_qa.execution.stored import Past

UNFINISHED = Failure("the scan was interrupted before this check had run.")


class History:
    """What earlier runs contribute to this one. With this base class there are none."""

    counts_arrivals = False  # count the rows that have arrived in each window
    asks_if_empty = False  # find out whether each table has any row
    failing: Collection[str] = ()  # the ids of the checks that last failed, which only guide the choice of proofs

    def baselines(self, survey: Survey) -> Mapping[str, Sequence[Point]]:
        """By id, the earlier results of each check that is judged against them."""
        return {}

    def stored_measures(self) -> Past | None:
        return None

    def run_monitors(
        self, survey: Survey, samples: int, visibility: Visibility, pool: Executor, reuse: Reuse | None
    ) -> tuple[Mapping[str, Result], int]:
        """The results of the `monitor` checks by id, and how many queries they took."""
        return {}, 0

    def new_failures(self, results: Sequence[Result]) -> Sequence[Result]:
        return ()

    def emptied_tables(self, has_rows: Mapping[str, bool]) -> Sequence[Check]:
        """A `has_rows` check for each table that had rows and has none."""
        return ()


class Measured(NamedTuple):
    results: list[Result]  # in report order
    queries: int
    interrupted: bool
    has_rows: Mapping[str, bool] = {}  # by table, if that was asked and could be told
    rows_seen: Mapping[str, RowsSeen] = {}  # by check, for those that have a window or judged nothing
    reuse: Reuse | None = None  # holds the measures to store
    full_bytes: int | None = None  # what the checks would have billed with no stored measure, if any was used
    groups: Mapping[str, Collection[tuple[object, ...] | str]] = {}  # by check, its groups' labels or their digests


def measure(
    warehouse: Warehouse,
    survey: Survey,
    history: History | None = None,
    *,
    jobs: int | None = None,
    samples: int = 0,
    accept_hidden: Sequence[str] = (),
    progress: Progress | None = None,
    full: bool = False,
) -> Measured:
    """Measure and judge every check. With `full`, all is read even where a stored measure could be used."""
    checks, history = survey.checks, history or History()
    needs = [check.needs for check in checks]
    arrivals = arrival_needs(survey, warehouse.dialect) if history.counts_arrivals else {}
    wanted = [need for own in (*needs, *arrivals.values()) for need in own]
    reuse = None
    if warehouse.tracks_changes and (stored := history.stored_measures()) is not None:
        from meta_qa.execution.reuse import Reuse

        reuse = Reuse(warehouse, survey, wanted, stored, full)
    likely = likely_zero(checks, history.failing)
    plan = Plan(reuse.needs if reuse else wanted, warehouse.dialect, warehouse.is_unchanged, likely)
    runner = Runner(warehouse, plan, progress)
    visibility = Visibility(warehouse, accept_hidden)
    judge = Judge(warehouse.dialect, survey.now, visibility, history.baselines(survey), plan.hidden, plan.row_counts)

    def judged() -> list[Result]:
        values = ([plan.known.get(need, UNFINISHED) for need in own] for own in needs)
        results = list(map(judge.result, checks, values))
        return list(map(reuse.dated, results, needs)) if reuse else results

    try:
        with workers(jobs or warehouse.jobs, warehouse.cancel) as pool:
            full_bytes = full_price(wanted, warehouse, pool) if reuse and reuse.spares_reads else None
            runner.run(pool)
            if not pool.submit(plan.confirm_keys, warehouse.lost_keys).result():
                runner.run(pool)
            if reuse and (again := reuse.settle(plan)):
                plan.take_again(again)
                runner.run(pool)
            results = judged()
            queries = runner.queries + (_add_samples(results, survey, samples, warehouse, pool) if samples else 0)
            # Monitors run last, so that the checks which someone wrote have the first claim on the budget.
            watched, sent = history.run_monitors(survey, samples, visibility, pool, reuse)
            results, queries = [watched.get(each.id, each) for each in results], queries + sent
            has_rows, asked = (
                tables_with_rows(warehouse, survey, results, plan.known, pool) if history.asks_if_empty else ({}, 0)
            )
            emptied = [judge.result(check, [0]) for check in history.emptied_tables(has_rows)]
            if new := history.new_failures(results):
                from meta_qa.execution.origins import with_origins

                results, sent = with_origins(results, new, survey, warehouse, pool)
                queries += sent
    except KeyboardInterrupt:
        results = [
            judge.result(check, [UNFINISHED]) if check.name == "monitor" else result
            for check, result in zip(checks, judged(), strict=True)
        ]
        return Measured(in_order(results, survey.unbound), runner.queries, True)
    seen = rows_seen(checks, results, arrivals, plan.known)
    groups = {
        c.id: plan.known[own[0]] for c, own in zip(checks, needs, strict=True) if c.rule and c.rule.remembers_groups
    }
    own = len(results) - len(survey.lost_checks)
    results = in_order(results[:own], [*survey.unbound, *results[own:], *emptied])
    return Measured(results, queries + asked, False, has_rows, seen, reuse, full_bytes, groups)


def in_order(results: list[Result], others: Sequence[Result]) -> list[Result]:
    """The results of checks in report order, merged with other results, such as errors about whole tables."""
    return sorted([*results, *others], key=lambda r: (r.table, r.column is not None)) if others else results


def _add_samples(results: list[Result], survey: Survey, limit: int, warehouse: Warehouse, pool: Executor) -> int:
    checks = ((check, described) for described in survey.tables for check in described.checks)
    pending = {
        position: pool.submit(found.added_to, result, warehouse)
        for position, (result, (check, described)) in enumerate(zip(results, checks, strict=False))
        if result.status in ("fail", "warn") and (found := sampling(check, described, limit, warehouse))
    }
    for position, future in pending.items():
        results[position] = future.result()
    return len(pending)
