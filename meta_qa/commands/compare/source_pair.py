"""Opens the source and the target, and runs the comparisons between them, several tables at a time."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from typing import ClassVar, NamedTuple, Protocol

from meta_qa.binding.survey import BindingOptions, take_survey
from meta_qa.commands.compare.file_types import adopt_partner_types, type_failures
from meta_qa.commands.compare.pairing import Filter, Inputs, OpenSource, SideInput, paired_inputs
from meta_qa.commands.compare.sides import ROLES, PairPlan, Side, TablePair, take_measures
from meta_qa.commands.compare.user_sql import both_filters
from meta_qa.commands.surveying import SourceName
from meta_qa.config.budget import total_billed
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.execution.samples import key_names
from meta_qa.execution.shortcuts import is_small
from meta_qa.execution.workers import Progress, workers
from meta_qa.grouping import group_by
from meta_qa.integrations import connect
from meta_qa.integrations.canonical import canonicals_of
from meta_qa.integrations.canonical.standard import Canonical
from meta_qa.operators import Subject
from meta_qa.operators.context import require_partition_filter, row_filter
from meta_qa.results import Interrupted, Result, Run
from meta_qa.sources import resolve
from meta_qa.warehouse import Access, Warehouse


class Comparison(Protocol):
    """A comparison of schemas, columns or rows. A MetaQaError from a method affects only that pair of tables."""

    reads_rows: ClassVar[bool]
    checks: ClassVar[Sequence[str]]  # those that are errors if a pair cannot be compared

    @property
    def qualifiers(self) -> Sequence[str]:
        """The flags that are part of its checks' ids."""

    @property
    def batch(self) -> int:
        """How many pairs of small tables to measure together."""

    def plan(self, pair: TablePair) -> PairPlan: ...


class Task(NamedTuple):
    """One comparison of one pair of tables."""

    comparison: Comparison
    pair: TablePair
    filters: Sequence[Filter]

    def errors(self, reason: str) -> list[Result]:
        return [self.pair.result(check, "error", reason) for check in self.comparison.checks]


@dataclass
class SourcePair:
    """The open source and target. It turns a comparison into tasks, and runs them."""

    sources: Sequence[OpenSource]
    pool: Executor  # for the target's queries
    jobs: int
    options: BindingOptions
    started: float

    @property
    def warehouses(self) -> list[Warehouse]:
        return list(dict.fromkeys(source.warehouse for source in self.sources))

    @cached_property
    def _canonicals(self) -> Sequence[Canonical]:
        return canonicals_of(*(source.warehouse for source in self.sources))

    def tasks(self, comparison: Comparison, inputs: Inputs) -> list[Task | Result]:
        """A task for each pair of tables, and a result for each table that is in no pair."""
        warehouses = [source.warehouse for source in self.sources]
        canonicals = self._canonicals if comparison.reads_rows else [Canonical(each.dialect) for each in warehouses]
        words = [each if isinstance(each, str) else ":".join(dict.fromkeys(each)) for each in inputs.filters]

        def task(found: Sequence[SideInput]) -> Task:
            source, target = map(Side, ROLES, warehouses, canonicals, *zip(*found, strict=True))
            pair = TablePair(source, target, self.pool, words, comparison.qualifiers, self._annotated_key)
            return Task(comparison, pair, inputs.filters)

        return [each if isinstance(each, Result) else task(each) for each in paired_inputs(self.sources, inputs)]

    def _annotated_key(self, side: Side) -> Sequence[str]:
        catalog = self.sources[ROLES.index(side.role)].catalog
        survey = take_survey(side.warehouse, catalog, [side.table], self.options)
        return key_names(survey.tables[0]) if survey.tables else ()

    def plan(self, task: Task) -> PairPlan:
        """Give text files their types, check the filters on each side, and plan the comparison."""
        adopt_partner_types(task.pair)
        source = task.pair.source.warehouse.dialect
        filters = [both_filters(each, source) if isinstance(each, str) else each for each in task.filters]
        for index, side in enumerate(task.pair.sides):
            subject = Subject(None, side.warehouse.dialect, self.options.now, self.options.sanity_start)
            try:
                side.conditions = tuple(row_filter(each[index], side.table, subject).condition for each in filters)
            except Mistake as mistake:
                raise Mistake(f"the filter, in the {side.role}: {mistake.reason}") from None
            if task.comparison.reads_rows:
                require_partition_filter(side.table, side.conditions, "--filters on it")
        return task.comparison.plan(task.pair)

    def _compare(self, batch: Mapping[int, Task], accept_hidden: Sequence[str]) -> dict[int, list[Result]]:
        """The results of each task, by its position. All their measures are taken first, on both sides at once."""
        tasks = batch.values()
        try:
            plans = list(map(self.plan, tasks))
            sources, targets = ([task.pair.sides[index] for task in tasks] for index in (0, 1))
            pending = self.pool.submit(take_measures, targets, [plan.measures[1] for plan in plans])
            measured = zip(take_measures(sources, [plan.measures[0] for plan in plans]), pending.result(), strict=True)
            return {
                position: _completed(task.pair, plan.results(*values), accept_hidden)
                for (position, task), plan, values in zip(batch.items(), plans, measured, strict=True)
            }
        except MetaQaError as error:
            if len(batch) == 1:
                return {position: task.errors(str(error)) for position, task in batch.items()}
        return {position: self._compare({position: task}, accept_hidden)[position] for position, task in batch.items()}

    def run(
        self, steps: Sequence[Task | Result], accept_hidden: Sequence[str], progress: Progress | None = None
    ) -> Run:
        tasks = {index: step for index, step in enumerate(steps) if isinstance(step, Task)}
        done = {index: [step] for index, step in enumerate(steps) if isinstance(step, Result)}
        try:
            with workers(self.jobs, *(warehouse.cancel for warehouse in self.warehouses)) as pool:
                for future in as_completed(
                    [pool.submit(self._compare, each, accept_hidden) for each in _batches(tasks)]
                ):
                    done |= future.result()
                    if progress:
                        progress(len(done), len(steps))
        except KeyboardInterrupt:
            reason = "the run was interrupted before these tables were compared."
            unfinished = {index: task.errors(reason) for index, task in tasks.items()}
            raise Interrupted(self._run(unfinished | done, tasks.values())) from None
        return self._run(done, tasks.values())

    def _run(self, done: Mapping[int, list[Result]], tasks: Iterable[Task]) -> Run:
        return Run(
            [result for index in sorted(done) for result in done[index]],
            " -> ".join(source.warehouse.name for source in self.sources),
            self.options.now,
            monotonic() - self.started,
            queries=sum(side.queries for task in tasks for side in task.pair.sides),
            bytes_billed=total_billed(warehouse.bytes_billed for warehouse in self.warehouses),
        )


def _batches(tasks: Mapping[int, Task]) -> Iterator[dict[int, Task]]:
    """Pairs of small tables go together, if they are of one comparison and so have the same filters."""

    def batch_key(position: int) -> Hashable:
        comparison, pair, _ = tasks[position]
        return id(comparison) if all(is_small(side.table) for side in pair.sides) else (position,)

    for group in group_by(tasks, batch_key).values():
        size = tasks[group[0]].comparison.batch
        for start in range(0, len(group), size):
            yield {position: tasks[position] for position in group[start : start + size]}


def _completed(pair: TablePair, results: list[Result], accept_hidden: Sequence[str]) -> list[Result]:
    """Add the values of text files that did not fit their types, and apply the rule for hidden data."""
    results = [*results, *type_failures(pair, results)]
    hidden = pair.source.hidden(accept_hidden) or pair.target.hidden(accept_hidden)
    return [hidden.applied_to(each, "no difference was seen", "compare") for each in results] if hidden else results


@contextmanager
def open_sources(
    source: SourceName, target: SourceName, access: Access, options: BindingOptions, jobs: int | None
) -> Iterator[SourcePair]:
    """Connect to both and read their catalogs. If the source is also the target, it is opened once."""
    started, sources = monotonic(), [resolve(source), resolve(target)]
    with ExitStack() as stack:
        warehouses = [stack.enter_context(connect(each, access)) for each in sources[: 1 + (sources[0] != sources[1])]]
        jobs = jobs or min(warehouse.jobs for warehouse in warehouses)
        pool = stack.enter_context(workers(jobs, *(warehouse.cancel for warehouse in warehouses)))
        list(pool.map(lambda warehouse: warehouse.use_file_settings(options.file_settings), warehouses))
        opened = list(pool.map(lambda warehouse: OpenSource(warehouse, warehouse.catalog()), warehouses))
        yield SourcePair([opened[0], opened[-1]], pool, jobs, options, started)
