"""Runs a plan's queries side by side, and splits one that fails until the measures that cause it are found."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import NamedTuple

from meta_qa.errors import Locked, OverBudget, QueryError, TableError
from meta_qa.execution import pricing
from meta_qa.execution.locks import after_waiting, announce_waits
from meta_qa.execution.planner import Failure, Plan, Query, parents_of
from meta_qa.execution.shortcuts import is_small
from meta_qa.execution.workers import Progress
from meta_qa.grouping import group_by
from meta_qa.measures import Count, Need
from meta_qa.metadata import Table
from meta_qa.warehouse import Answer, Warehouse

FEW_MEASURES = 2  # so few cost no more to try one by one than to test their rows first


@dataclass
class Split:
    """The parts of a failed query, while they run."""

    size: int
    finished: int = 0
    failed: list[tuple[Query, str]] = field(default_factory=list)  # each with its message


class Job(NamedTuple):
    query: Query
    text: str
    split: Split | None  # of which it is a part
    waits: bool  # for a lock


class Runner:
    """Only the queries run on other threads. All else happens on the caller's, while they do."""

    def __init__(
        self,
        warehouse: Warehouse,
        plan: Plan,
        progress: Progress | None,
        advice: Callable[[Query], str] = pricing.saving,
    ) -> None:
        """`advice` says what to do about a query that is over the budget."""
        self.warehouse, self.dialect, self.plan, self.progress = warehouse, warehouse.dialect, plan, progress
        self.advice = advice
        self.queries = 0
        self._unreadable: dict[Table, str] = {}
        self._counted: dict[Need, Failure | None] = {}  # how each plain count of some rows fared
        self._locked: list[Query] = []
        self._running: dict[Future[Answer], Job] = {}
        self._finished: SimpleQueue[Future[Answer]] = SimpleQueue()

    def run(self, pool: Executor) -> None:
        """Give every need of the plan its value, or a Failure. Locked tables are waited for when all else is done."""
        while (round := self.plan.next_round()) or self._locked:
            if not round:
                self._start_waiting(pool)
                self._drain(pool)
                continue
            for wave in self._waves(round, pool) if self.dialect.has_dry_run else [round]:
                self._start(wave, pool)
                self._drain(pool)

    def _waves(self, round: Sequence[Query], pool: Executor) -> Iterator[list[Query]]:
        """What to run side by side, in turn, so that no costly query takes a cheap one's share of the budget."""
        found = pricing.schedule(round, self.warehouse, pool)
        for query, refusal in found.refused:
            self.plan.fail(query, refusal)
        for wave in (found.fitting, *([each] for each in found.doubtful), found.unknown):
            yield [each.query for each in wave]

    def _start_waiting(self, pool: Executor) -> None:
        locked, self._locked = self._locked, []
        own = {query.tables[0] for query in locked if len(pricing.tables_read(query)) == 1}
        suspects = (pricing.tables_read(query) for query in locked)
        unclear = {tuple(tables) for tables in suspects if own.isdisjoint(tables)}
        announce_waits([*unclear, *([table] for table in own)])
        self._start(locked, pool, waits=True)

    def _start(self, queries: Sequence[Query], pool: Executor, split: Split | None = None, waits: bool = False) -> None:
        for query in queries:
            job = Job(query, query.sql(self.dialect), split, waits)
            future = pool.submit(self._fetch, job)
            self._running[future] = job
            future.add_done_callback(self._finished.put)

    def _fetch(self, job: Job) -> Answer:
        for table in job.query.tables:
            if table in self._unreadable:
                raise TableError(self._unreadable[table])
        self.queries += 1
        if job.waits:
            return self.warehouse.fetch(job.text)
        return self.warehouse.fetch_measures(job.text, pricing.tables_read(job.query))

    def _drain(self, pool: Executor) -> None:
        while self._running:
            if self.progress:
                self.progress(len(self.plan.known), self.plan.size)
            future = self._finished.get()
            job = self._running.pop(future)
            split = job.split or Split(1)
            self._finish(job, split, future, pool)
            split.finished += 1
            if split.finished == split.size:
                self._split_again(split, pool)
            if not is_small(job.query.tables[0]) and not self.dialect.has_dry_run:
                self._start_unblocked(pool)

    def _start_unblocked(self, pool: Executor) -> None:
        """If no query is queued, start what waited for those that have ended, so that no worker sits out the round."""
        last = next(reversed(self._running), None)
        if last and (last.running() or last.done()):
            # The plan may ask the engine for its snapshot. On a worker, that opens no connection beyond --jobs.
            self._start(pool.submit(self.plan.next_round).result(), pool)

    def _finish(self, job: Job, split: Split, future: Future[Answer], pool: Executor) -> None:
        """Record what a query found, or what became of it."""
        query = job.query
        try:
            rows = future.result().rows
        except TableError as error:
            self._start(self._after_table_error(job, error), pool)
        except QueryError as error:
            if len(query.needs) > 1:
                split.failed.append((query, str(error)))
            else:
                self.plan.fail(query, Failure(str(error), job.text))
        else:
            if hidden := self.warehouse.hidden_from(job.text, pricing.tables_read(query)):
                if query.is_union(self.dialect) and len(query.tables) > 1:  # to find out from which of them
                    self._start(query.parts(self.dialect), pool)
                    return
                self.plan.mark_hidden(query.needs, hidden)
            values, row_counts = query.values(rows, self.dialect)
            self.plan.record(query.needs, values)
            self.plan.row_counts |= row_counts

    def _split_again(self, split: Split, pool: Executor) -> None:
        """Split the failed parts again, without the measures whose rows cannot be read at all."""
        broken: dict[Need, Failure] = {}
        for message, alike in group_by(split.failed, lambda each: each[1]).items():
            if len(alike) > 1:
                broken |= self._broken_rows([query for query, _ in alike], message, pool)
        self.plan.record(broken, broken.values())
        for query, _ in split.failed:
            if any(need in broken for need in query.needs):
                parts = [part for part in query.split(broken.__contains__) if part.needs[0] not in broken]
            else:
                parts = query.parts(self.dialect)
            self._start(parts, pool, Split(len(parts)))

    def _broken_rows(self, alike: Sequence[Query], message: str, pool: Executor) -> dict[Need, Failure]:
        """The measures, of queries that failed alike, whose rows cannot even be counted for the same reason.

        Two faulty measures may fail with one message, so that alone says nothing against the others.
        """
        broken: dict[Need, Failure] = {}
        by_rows = group_by((need for query in alike for need in query.needs), lambda need: need.with_measure(Count()))
        for count, needs in by_rows.items():
            if count not in self._counted and len(needs) > FEW_MEASURES:
                self._counted[count] = self._failure_of(Query(((count,),)), pool)
            if (failure := self._counted.get(count)) and failure.message == message:
                broken |= dict.fromkeys(needs, failure)
        return broken

    def _failure_of(self, query: Query, pool: Executor) -> Failure | None:
        job = Job(query, query.sql(self.dialect), None, False)
        try:
            pool.submit(self._fetch, job).result()
        except QueryError as error:
            return Failure(str(error), job.text)
        return None

    def _after_table_error(self, job: Job, error: TableError) -> Sequence[Query]:
        """The queries to try next. If this one read several tables, it is split to find out which is at fault."""
        query, message = job.query, str(error)
        parts = query.parts(self.dialect) if len(query.tables) > 1 else query.split(parents_of)
        if len(parts) > 1:
            return parts
        if isinstance(error, Locked) and not job.waits:
            self._locked.append(query)
            return ()
        if isinstance(error, OverBudget):
            self.queries -= 1
            self.plan.fail(query, Failure(f"{error} {self.advice(query)}"))
            return ()
        if not query.reads[0][0].measure.parents():
            self._unreadable.setdefault(query.tables[0], message)
        if job.waits:
            message = after_waiting(pricing.tables_read(query), message)
        self.plan.fail(query, Failure(message))
        return ()
