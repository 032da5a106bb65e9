"""Opens the source and the target, pairs their tables, and runs the comparisons, several tables at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager
from functools import cached_property
from time import monotonic
from typing import ClassVar, NamedTuple, Protocol

from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import BindingOptions, take_survey
from meta_qa.commands.compare.file_types import adopt_partner_types, misfits
from meta_qa.commands.compare.pairing import OpenSource, paired_tables, split_glob
from meta_qa.commands.compare.sides import ROLES, Side, TablePair
from meta_qa.commands.compare.user_sql import both_filters, query_as_table
from meta_qa.commands.surveying import SourceName
from meta_qa.config.budget import total_billed
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.execution.samples import key_names
from meta_qa.execution.workers import Progress, workers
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

    def queries(self, pair: TablePair) -> list[str]:
        """The first query for each side, if there is any."""

    def results(self, pair: TablePair) -> list[Result]: ...

    def failure(self, pair: TablePair, reason: str) -> list[Result]: ...


class Task(NamedTuple):
    """One comparison of one pair of tables."""

    comparison: Comparison
    pair: TablePair
    filters: Sequence[Filter] = ()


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
                steps.append(
                    Task(comparison, TablePair(sides[0], sides[1], self.pool, words, self._key), inputs.filters)
                )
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

    def prepared(self, task: Task) -> TablePair:
        """The task's tables, ready to read: text files have their types, and the filters are checked on each side."""
        adopt_partner_types(task.pair)
        source = task.pair.source.warehouse.dialect
        filters = [both_filters(each, source) if isinstance(each, str) else each for each in task.filters]
        for index, side in enumerate(task.pair.sides):
            subject = self._subject(side)
            try:
                side.conditions = tuple(row_filter(each[index], side.table, subject).condition for each in filters)
            except Mistake as mistake:
                raise Mistake(f"the filter, in the {side.role}: {mistake.reason}") from None
            if task.comparison.reads_rows:
                require_partition_filter(side.table, side.conditions, "--filters on it")
        return task.pair

    def _subject(self, side: Side) -> Subject:
        return Subject(None, side.warehouse.dialect, self.terms.now, self.terms.sanity_start)

    def _results(self, task: Task, accept_hidden: Sequence[str]) -> list[Result]:
        try:
            results = task.comparison.results(self.prepared(task))
            results = [*results, *misfits(task.pair, results)]
            hidden = task.pair.source.hidden(accept_hidden) or task.pair.target.hidden(accept_hidden)
        except MetaQaError as error:
            return task.comparison.failure(task.pair, str(error))
        return [hidden.applied_to(each, "no difference was seen", "compare") for each in results] if hidden else results

    def run(
        self, steps: Sequence[Task | Result], accept_hidden: Sequence[str], progress: Progress | None = None
    ) -> Run:
        tasks = {index: step for index, step in enumerate(steps) if isinstance(step, Task)}
        done = {index: [step] for index, step in enumerate(steps) if isinstance(step, Result)}
        try:
            with workers(self.jobs, *(warehouse.cancel for warehouse in self.warehouses)) as pool:
                pending = {pool.submit(self._results, task, accept_hidden): index for index, task in tasks.items()}
                for future in as_completed(pending):
                    done[pending[future]] = future.result()
                    if progress:
                        progress(len(done), len(steps))
        except KeyboardInterrupt:
            reason = "the run was interrupted before these tables were compared."
            unfinished = {index: task.comparison.failure(task.pair, reason) for index, task in tasks.items()}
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
