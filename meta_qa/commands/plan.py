"""Plan a scan: the SQL that it would send, and its cost where the engine can tell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Unpack

from meta_qa.binding.checks import Check
from meta_qa.binding.survey import Survey
from meta_qa.commands.lint import mistakes
from meta_qa.commands.surveying import (
    SourceName,
    SurveyOptions,
    binding_options,
    opened,
    require_checks,
    survey_of,
)
from meta_qa.dialect import Dialect
from meta_qa.execution.has_rows import arrival_needs, possible_queries
from meta_qa.execution.measuring import in_order
from meta_qa.execution.planner import Plan, Query
from meta_qa.execution.pricing import Priced, Schedule, full_price, saving, schedule, total
from meta_qa.execution.shortcuts import likely_zero
from meta_qa.execution.verdicts import error_result
from meta_qa.execution.workers import workers
from meta_qa.integrations.stores import StoreName
from meta_qa.measures import Need
from meta_qa.operators import Subject
from meta_qa.results import Result
from meta_qa.text.wording import place_name
from meta_qa.warehouse import Warehouse

if TYPE_CHECKING:
    from meta_qa.execution.reuse import Reuse


class Step(NamedTuple):
    """One query that a scan would send."""

    tables: list[str]
    sql: str
    bytes: int | None = None  # that it would bill, where the engine can tell
    certain: bool = True  # False if what earlier queries find may narrow it or make it needless
    warning: str = ""  # that it does not fit in the budget, and what to do


class Planned(NamedTuple):
    steps: list[Step]
    mistakes: list[Result]  # checks that cannot run, and so have no SQL
    table_bytes: dict[str, int | None]  # where bytes are billed: for each table if it were scanned alone
    budget: int | None = None  # what is left of it once the catalog has been read
    full_bytes: int | None = None  # what a scan with no stored measure would bill, if this one would use any


def plan(
    source: SourceName, *, store: StoreName | None = None, monitor: bool = False, **options: Unpack[SurveyOptions]
) -> Planned:
    """What a scan with this store would send. No row is read, and the store is not changed."""
    binding = binding_options(options, source)._replace(monitor=monitor)
    with opened(source, options) as warehouse, workers(warehouse.jobs, warehouse.cancel) as pool:
        survey = survey_of(warehouse, binding, narrow=True)
        require_checks(survey)
        dialect, checks = warehouse.dialect, survey.checks
        needs = [*(check.needs for check in checks), *arrival_needs(survey, dialect).values()]
        wanted, full_bytes = [need for own in needs for need in own], None
        sent: dict[Need, Need] = {}
        reuse = None
        if store and warehouse.tracks_changes:
            from meta_qa.commands.history import stored_rows
            from meta_qa.execution.reuse import Reuse
            from meta_qa.history.stored_measures import MEASURES, past_of

            reuse = Reuse(warehouse, survey, wanted, past_of(stored_rows(store, MEASURES, warehouse.name)))
            full_bytes = full_price(wanted, warehouse, pool) if reuse.spares_reads else None
            wanted, sent = reuse.needs, reuse.sent_for()
        planned = Plan(wanted, dialect, warehouse.is_unchanged, likely_zero(checks))
        first = planned.next_round()
        has_monitors = any(check.name == "monitor" for check in checks)
        watching = _monitor_queries(survey, warehouse, binding.subject(dialect), store, reuse) if has_monitors else []
        later = [_step(query, dialect)._replace(certain=False) for query in planned.undecided()]
        for name, text in possible_queries(survey, dialect).items():
            is_free = survey.catalog.table_names.exact[name].type == "table" or not dialect.has_dry_run
            later.append(Step([name], text, 0 if is_free else None, certain=False))
        if not dialect.has_dry_run:
            steps = (_step(query, dialect) for round in (first, *watching) for query in round)
            return Planned([*steps, *later], mistakes(survey), {})
        found = schedule(first, warehouse, pool)
        for round in watching:
            found = _followed_by(found, schedule(round, warehouse, pool), warehouse.bytes_left)
        errors = in_order(mistakes(survey), [*_refused(found, planned, checks, sent)])
        return Planned(
            [*_priced_steps(found, dialect), *later], errors, _by_table(found.apart), warehouse.bytes_left, full_bytes
        )


def _followed_by(first: Schedule, then: Schedule, budget: int | None) -> Schedule:
    """Two rounds of queries as one schedule. The second gets what the first leaves of the budget."""
    fitting, doubtful = list(first.fitting), [*first.doubtful, *then.doubtful]
    for each in then.fitting:
        (fitting if budget is None or total([*fitting, each]) <= budget else doubtful).append(each)
    refused = [Priced(query) for query, _ in then.refused]
    unknown, apart = [*first.unknown, *then.unknown, *refused], [*first.apart, *then.apart, *refused]
    return Schedule(fitting, doubtful, unknown, first.refused, apart)


def _monitor_queries(
    survey: Survey, warehouse: Warehouse, it: Subject, store: StoreName | None, reuse: Reuse | None
) -> list[list[Query]]:
    """The queries of the monitors, round by round."""
    from meta_qa.commands.history import stored_rows
    from meta_qa.history.monitor_states import MONITOR_STATES
    from meta_qa.history.monitors import Monitors
    from meta_qa.monitors.run import planned_queries

    states = stored_rows(store, MONITOR_STATES, warehouse.name)
    return planned_queries(Monitors(states, survey, it, None).watches, warehouse, reuse)


def _step(query: Query, dialect: Dialect, cost: int | None = None) -> Step:
    return Step([table.full_name for table in query.tables], query.sql(dialect, pretty=True), cost)


def _priced_steps(found: Schedule, dialect: Dialect) -> Iterator[Step]:
    for each in found.fitting:
        yield _step(each.query, dialect, each.bytes)
    for each in found.doubtful:
        warning = f"It does not fit in --max-bytes. {saving(each.query)}"
        yield _step(each.query, dialect, each.bytes)._replace(warning=warning)
    for each in found.unknown:
        yield _step(each.query, dialect)


def _refused(found: Schedule, planned: Plan, checks: Sequence[Check], sent: Mapping[Need, Need]) -> Iterator[Result]:
    """An error for each check whose query the dry run refused. `sent` gives the need that stands in for another."""
    for query, refusal in found.refused:
        planned.fail(query, refusal)
    planned.next_round()  # passes each failure on to what waited for it
    for check in checks:
        if failure := next(filter(None, (planned.known.get(sent.get(need, need)) for need in check.needs)), None):
            place = place_name(check.table.full_name, check.column_name)
            yield error_result(check, f"{place}: {check.name}: {failure.message}", failure.sql)


def _by_table(priced: Sequence[Priced]) -> dict[str, int | None]:
    costs: dict[str, int | None] = {}
    for each in priced:
        name = each.query.tables[0].full_name
        so_far = costs.get(name, 0)
        costs[name] = None if so_far is None or each.bytes is None else so_far + each.bytes
    return costs
