"""Opens the source and the target, pairs their tables, and runs the comparisons, several tables at a time."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager
from functools import cached_property
from time import monotonic
from typing import ClassVar, NamedTuple, Protocol

from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import BindingOptions, take_survey
from meta_qa.commands.compare.file_types import adopt_partner_types, misfits
from meta_qa.commands.compare.pairing import OpenSource, paired_tables, split_glob
from meta_qa.commands.compare.sides import ROLES, PairPlan, Side, TablePair, take_measures
from meta_qa.commands.compare.user_sql import both_filters, query_as_table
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
from meta_qa.metadata import Table
from meta_qa.operators import Subject
from meta_qa.operators.context import require_partition_filter, row_filter
from meta_qa.results import Interrupted, Result, Run, check_id
from meta_qa.sources import resolve
from meta_qa.warehouse import Access

Filter = str | tuple[str, str]  # for both sides, or for each
SideInput = tuple[Table, Sequence[Table]]  # a table or a user's query, and the catalog's tables that it names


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


class Inputs(NamedTuple):
    """The tables or queries to compare, and the filters on their rows."""

    tables: Sequence[str] = ()
    exclude: Sequence[str] = ()
    source_query: str | None = None
    target_query: str | None = None
    filters: Sequence[Filter] = ()


class SourcePair:
    """The open source and target. It turns a comparison into tasks, and runs them."""

    def __init__(
        self, sources: Sequence[OpenSource], pool: Executor, jobs: int, terms: BindingOptions, started: float
    ) -> None:
        self.sources, self.pool, self.jobs, self.terms = sources, pool, jobs, terms
        self.warehouses = list(dict.fromkeys(source.warehouse for source in sources))
        self.started = started

    @cached_property
    def _canonicals(self) -> Sequence[Canonical]:
        return canonicals_of(*(source.warehouse for source in self.sources))

    def planned(self, comparison: Comparison, inputs: Inputs) -> list[Task | Result]:
        """A task for each pair of tables, and a failure for each table with no partner."""
        plain = [Canonical(source.warehouse.dialect) for source in self.sources]
        canonicals = self._canonicals if comparison.reads_rows else plain
        words = tuple(each if isinstance(each, str) else ":".join(dict.fromkeys(each)) for each in inputs.filters)
        steps: list[Task | Result] = []
        for partners in self._partners(inputs):
            sides = [
                Side(role, source.warehouse, canonical, *found)
                for role, source, canonical, found in zip(ROLES, self.sources, canonicals, partners, strict=True)
                if found
            ]
            if len(sides) == 1:
                steps.append(self._unmatched_table(*sides))
            else:
                pair = TablePair(sides[0], sides[1], self.pool, words, comparison.qualifiers, self._key)
                steps.append(Task(comparison, pair, inputs.filters))
        return [*steps, *self._unread(inputs)]

    def _unread(self, inputs: Inputs) -> Iterable[Result]:
        """An error for each selected table or schema that a catalog could not describe, and so left out."""
        if (inputs.source_query, inputs.target_query) != (None, None):
            return ()
        globs = [split_glob(glob) for glob in inputs.tables]
        selections = (Selection(tuple(each[index] for each in globs), tuple(inputs.exclude)) for index in (0, 1))
        found = map(Selection.unread, selections, (source.catalog for source in self.sources))
        return {result.id: result for results in found for result in results}.values()

    def _partners(self, inputs: Inputs) -> list[list[SideInput | None]]:
        queries = inputs.source_query, inputs.target_query
        if queries == (None, None):
            pairs = paired_tables(self.sources[0], self.sources[1], inputs.tables, inputs.exclude)
            return [[(table, [table]) if table else None for table in pair] for pair in pairs]
        if len(inputs.tables) != queries.count(None):
            raise MetaQaError("give a query for each side, or a query for one side and one --table for the other.")
        return [
            [
                _only_table(source, inputs.tables[0]) if query is None else query_as_table(query, role, source)
                for role, source, query in zip(ROLES, self.sources, queries, strict=True)
            ]
        ]

    def _unmatched_table(self, side: Side) -> Result:
        index = 1 - ROLES.index(side.role)
        alike = [
            table for table in self.sources[index].catalog.tables if table.name.casefold() == side.table.name.casefold()
        ]
        message = f"the table has no partner in the {ROLES[index]}."
        if alike:
            names = (side.name, alike[0].full_name) if index else (alike[0].full_name, side.name)
            message += f" If it is {alike[0].full_name}, write --table {'='.join(names)}."
        identity = check_id(side.name, "", "compare", "table_exists", side.role)
        return Result(identity, side.name, None, "table_exists", "table_exists", "fail", message=message)

    def _key(self, side: Side) -> Sequence[str]:
        catalog = self.sources[ROLES.index(side.role)].catalog
        survey = take_survey(side.warehouse, catalog, [side.table], self.terms)
        return key_names(survey.tables[0]) if survey.tables else ()

    def plan(self, task: Task) -> PairPlan:
        """Give text files their types, check the filters on each side, and plan the comparison."""
        adopt_partner_types(task.pair)
        source = task.pair.source.warehouse.dialect
        filters = [both_filters(each, source) if isinstance(each, str) else each for each in task.filters]
        for index, side in enumerate(task.pair.sides):
            subject = Subject(None, side.warehouse.dialect, self.terms.now, self.terms.sanity_start)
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
            self.terms.now,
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
    results = [*results, *misfits(pair, results)]
    hidden = pair.source.hidden(accept_hidden) or pair.target.hidden(accept_hidden)
    return [hidden.applied_to(each, "no difference was seen", "compare") for each in results] if hidden else results


@contextmanager
def open_sources(
    source: SourceName, target: SourceName, access: Access, terms: BindingOptions, jobs: int | None
) -> Iterator[SourcePair]:
    """Connect to both and read their catalogs. If the source is also the target, it is opened once."""
    started, sources = monotonic(), [resolve(source), resolve(target)]
    with ExitStack() as stack:
        warehouses = [stack.enter_context(connect(each, access)) for each in sources[: 1 + (sources[0] != sources[1])]]
        jobs = jobs or min(warehouse.jobs for warehouse in warehouses)
        pool = stack.enter_context(workers(jobs, *(warehouse.cancel for warehouse in warehouses)))
        list(pool.map(lambda warehouse: warehouse.use_file_settings(terms.file_settings), warehouses))
        opened = list(pool.map(lambda warehouse: OpenSource(warehouse, warehouse.catalog()), warehouses))
        yield SourcePair([opened[0], opened[-1]], pool, jobs, terms, started)


def _only_table(source: OpenSource, name: str) -> SideInput:
    found = source.matching(name)
    if len(found) != 1:
        raise MetaQaError(f'a query meets one table, and "{name}" matches {len(found)} in {source.warehouse.name}.')
    return found[0], found
