"""Runs the queries that tests need: a priority group at a time, each group side by side."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from threading import Event, Lock
from typing import Literal

from meta_qa.commands.suites.parameters import Parameters, in_sql
from meta_qa.commands.suites.policies import hidden_from_queries, tables_named
from meta_qa.commands.suites.scratch import ResultTable, ScratchDatabase
from meta_qa.config.budget import total_billed
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.execution.hidden import Hidden, Visibility
from meta_qa.execution.locks import fetch_naming_lock
from meta_qa.execution.workers import OnThisThread, Progress
from meta_qa.grouping import group_by
from meta_qa.integrations import connect
from meta_qa.metadata import Table
from meta_qa.results import Result, check_id
from meta_qa.sources import Source
from meta_qa.sql.queries import ReadOnlyQuery, read_only_query
from meta_qa.warehouse import Access, Warehouse

_SOME_TABLE = Table("", "a table", (), query="?")  # for a query that reads one only through a function
_PIG_LATIN = re.compile(r"^\s*(?:\w+\s*=\s*LOAD\b|REGISTER\s|DEFINE\s)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, eq=False)
class SuiteQuery:
    """One query of a suite file: SQL for a source, delimited text, or an HTTP request."""

    name: str
    text: str
    parameters: Parameters
    engine: Literal["sql", "csv", "rest"] = "sql"
    source: str = ""  # the name of a connection, for SQL
    metadata: Mapping[str, str] = field(default_factory=dict)
    priority: float = float("inf")
    folder: Path = Path()


def pending_result(table: str, name: str, expression: str | None) -> Result:
    """A test's result until it is judged, which is reported if the run is interrupted."""
    reason = "the run was interrupted before this test had run."
    return Result(check_id("suite", table, name), table, None, name, expression, "error", message=reason)


class QueryResults:
    """Runs queries, and keeps the result or the error of each. A source is opened once, when it is first needed."""

    def __init__(self, find_source: Callable[[str], Source], access: Access) -> None:
        self._find_source, self._access = find_source, access
        self.scratch = ScratchDatabase(access.timeout)
        self.sent: dict[SuiteQuery, ReadOnlyQuery] = {}  # the SQL, with its parameters filled in
        self.outcomes: dict[SuiteQuery, Future[ResultTable]] = {}
        self._sources: dict[str, Future[Source]] = {}
        self._warehouses: dict[str, Future[Warehouse]] = {}
        self._opening: dict[str, Lock] = {}
        self._cancelled, self._open = Event(), ExitStack()
        self._open.callback(self.scratch.close)

    def run(self, queries: Collection[SuiteQuery], pool: Executor, progress: Progress | None) -> None:
        for name in {query.source for query in queries if query.engine == "sql"}:
            self._sources[name] = OnThisThread().submit(self._find_source, name)  # it may be the caller's own function
        for _, group in groupby(sorted(queries, key=lambda query: query.priority), lambda query: query.priority):
            started = {query: pool.submit(self._run, query) for query in group}
            self.outcomes |= started
            for done, _ in enumerate(as_completed(started.values()), len(self.outcomes) - len(started) + 1):
                if progress:
                    progress(done, len(queries))

    def result_table(self, query: SuiteQuery) -> ResultTable:
        try:
            return self.outcomes[query].result()
        except MetaQaError as error:
            raise MetaQaError(f"query {query.name}: {error}") from None

    def hidden(self, accepted: Sequence[str]) -> dict[SuiteQuery, Hidden]:
        """The queries that have run, and may not have seen the real data."""
        answered = (query for query in self.sent if not self.outcomes[query].exception())
        found: dict[SuiteQuery, Hidden] = {}
        for source, own in group_by(answered, lambda query: query.source).items():
            visibility = Visibility(self._warehouse(source), accepted)
            found.update(hidden_from_queries(visibility, {each: self.sent[each] for each in own}))
        return found

    @property
    def bytes_billed(self) -> int | None:
        return total_billed(each.bytes_billed for each in self._opened())

    def cancel(self) -> None:
        self._cancelled.set()
        for each in self._opened():
            each.cancel()
        self.scratch.cancel()

    def close(self) -> None:
        self._open.close()

    def _opened(self) -> list[Warehouse]:
        return [each.result() for each in list(self._warehouses.values()) if not each.exception()]

    def _run(self, query: SuiteQuery) -> ResultTable:
        if query.engine == "csv":
            from meta_qa.commands.suites import delimited

            return delimited.read(query.text, query.metadata, query.parameters, query.folder, self.scratch)
        if query.engine == "rest":
            from meta_qa.commands.suites import rest

            answer = rest.fetch(query.text, query.metadata, query.parameters, self._access.timeout, self._cancelled)
            return self.scratch.store(answer)
        if query.source.lower() == "pig" and _PIG_LATIN.search(query.text):
            raise Mistake("Pig Latin is not supported. Rewrite it as SQL, and pass --source pig=URL.")
        warehouse = self._warehouse(query.source)
        dialect = warehouse.dialect.name
        sent = self.sent[query] = read_only_query(in_sql(query.text, query.parameters, dialect), dialect)
        return self.scratch.store(fetch_naming_lock(warehouse, sent.text, tables_named(sent) or [_SOME_TABLE]))

    def _warehouse(self, name: str) -> Warehouse:
        source = self._sources[name].result()
        key = repr((source, source.password, source.options))  # two names for one source share its budget
        with self._opening.setdefault(key, Lock()):
            if key not in self._warehouses:
                self._warehouses[key] = OnThisThread().submit(self._open.enter_context, connect(source, self._access))
        return self._warehouses[key].result()
