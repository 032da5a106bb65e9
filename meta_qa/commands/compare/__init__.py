"""Compare the tables of two sources: their schemas, aggregates of their columns, or their rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any, NamedTuple

from meta_qa.commands.compare.columns import ColumnComparison
from meta_qa.commands.compare.pairing import Inputs
from meta_qa.commands.compare.rows import RowComparison
from meta_qa.commands.compare.schema import SchemaComparison
from meta_qa.commands.compare.source_pair import Comparison, SourcePair, Task, open_sources
from meta_qa.commands.surveying import Annotations, SourceName, binding_options
from meta_qa.config.settings import as_tuple
from meta_qa.errors import MetaQaError
from meta_qa.execution.workers import Progress
from meta_qa.history.recorder import record_run, split_options
from meta_qa.results import Result, Run, check_id
from meta_qa.sources import resolve
from meta_qa.warehouse import Access

KINDS: dict[str, Callable[..., Comparison]] = {
    "schema": SchemaComparison,
    "columns": ColumnComparison,
    "rows": RowComparison,
}
# These have no bearing on what is compared, so runs that differ only in them share a history.
NOT_IN_FINGERPRINT = {"samples", "jobs", "timeout", "max_bytes", "now", "annotations"}


class FirstQuery(NamedTuple):
    """A query that a comparison would send."""

    role: str
    table: str
    sql: str
    bytes: int | None


def compare(
    kind: str,
    source: SourceName,
    target: SourceName,
    *,
    accept_hidden: str | Sequence[str] = (),
    progress: Progress | None = None,
    **flags: Any,
) -> Run:
    """Compare "schema", "columns" or "rows". The arguments are the flags of `meta-qa compare`.

    Differences, and tables that cannot be compared, are results. MetaQaError is raised only when nothing can be.
    `store`, `notify` and `say` are as for `scan`.
    """
    source, target = resolve(source), resolve(target)
    history_options, flags = split_options(flags)

    def work() -> Run:
        with _tasks(kind, source, target, **flags) as (opened, steps):
            return opened.run(steps, as_tuple(accept_hidden), progress)

    subject = f"{kind} of {source} and {target} ({_fingerprint(flags)})"
    return record_run(work, history_options, "compare", subject, pinned=flags.get("now") is not None)


def _fingerprint(flags: Mapping[str, Any]) -> str:
    """A short hash of the flags that decide what is compared. The command line and Python give the same one."""
    chosen = (
        f"{name}={as_tuple(value) if isinstance(value, Sequence) else value}"
        for name, value in sorted(flags.items())
        if value and name not in NOT_IN_FINGERPRINT
    )
    return check_id(*chosen)[:8]


def dry_run(kind: str, source: SourceName, target: SourceName, **flags: Any) -> tuple[list[FirstQuery], list[Result]]:
    """The first query for each side of each pair, and the results of the tables that have none. No row is read."""
    queries: list[FirstQuery] = []
    with _tasks(kind, source, target, **flags) as (opened, steps):
        problems = [step for step in steps if isinstance(step, Result)]
        for task in (step for step in steps if isinstance(step, Task)):
            try:
                for side, query in zip(task.pair.sides, opened.plan(task).first_queries(), strict=False):
                    queries.append(FirstQuery(side.role, side.name, query, side.warehouse.cost(query)))
            except MetaQaError as error:
                problems += task.errors(str(error))[:1]
    return queries, problems


@contextmanager
def _tasks(
    kind: str,
    source: SourceName,
    target: SourceName,
    *,
    tables: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    source_query: str | None = None,
    target_query: str | None = None,
    filters: str | Sequence[str] = (),
    annotations: Annotations | Sequence[Annotations] | None = None,
    now: datetime | date | str | None = None,
    timeout: float | None = None,
    max_bytes: int | None = None,
    jobs: int | None = None,
    **flags: Any,
) -> Iterator[tuple[SourcePair, list[Task | Result]]]:
    if kind not in KINDS:
        raise MetaQaError(f'compare takes "schema", "columns" or "rows", not "{kind}".')
    comparison = KINDS[kind](**flags)
    inputs = Inputs(as_tuple(tables), as_tuple(exclude), source_query, target_query, as_tuple(filters))
    options = binding_options({"annotations": annotations, "now": now}, source)
    with open_sources(source, target, Access(timeout, max_bytes), options, jobs) as opened:
        yield opened, opened.tasks(comparison, inputs)
