"""Runs the monitors of a scan in rounds: rows by day, the new days' figures, their labels, and an odd label's past."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import cast

from meta_qa.binding.checks import Check
from meta_qa.binding.survey import Survey
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.planner import Failure, Plan, Query, queries
from meta_qa.execution.reuse import Reuse
from meta_qa.execution.runner import Runner
from meta_qa.execution.verdicts import error_result, verdict_result
from meta_qa.grouping import group_by
from meta_qa.measures import Need
from meta_qa.monitors import arrival, labels, schema, values, volume
from meta_qa.monitors.distinct import MOST_LABELS
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.reading import Reading, readings
from meta_qa.monitors.watch import Count, Finding, Watch
from meta_qa.operators import Subject, Verdict
from meta_qa.operators.monitor import Monitor
from meta_qa.results import TOGETHER, Result, check_id
from meta_qa.warehouse import Warehouse

BATCH = 100  # tables whose answers are held at one time
FEWEST_TOGETHER = 3  # tables
ACCEPT: dict[str, Callable[[Memory], None]] = {
    "volume": volume.accept,
    "arrival": arrival.accept,
    "schema": schema.accept,
    "values": values.accept,
    "labels": labels.accept,
}


def _settings(check: Check) -> tuple[tuple[str, ...], tuple[str, ...], str]:
    """What the aspects of one monitor have in common: their filters, their time column, and the rest."""
    rule = cast(Monitor, check.rule)
    return check.scope.about, rule.about, rule.limits


def watches(survey: Survey, it: Subject, recall: Callable[[str], Memory] = lambda _: Memory()) -> list[Watch]:
    found, names = [], {table.name.casefold() for table in survey.catalog.tables}
    for described in survey.tables:
        own = (check for check in described.checks if isinstance(check.rule, Monitor))
        by_settings = group_by(own, _settings)
        for number, ((scope, time), alike) in enumerate(group_by(sorted(by_settings), lambda key: key[:2]).items()):
            # The memory of a table's first monitor goes by the table's name alone, so that it outlasts an edit.
            stem = check_id(described.table.full_name, *((*time, "", *scope) if number else ("",)))
            for position, key in enumerate(alike):
                name, checks = f"{stem}-{position + 1}" if position else stem, by_settings[key]
                rule = cast(Monitor, checks[0].rule)
                found.append(Watch(name, described, checks, rule, it, partial(recall, name), names))
    for each in found:
        each.tables = len(found)
    return found


def run(
    all_watches: Sequence[Watch], samples: int, visibility: Visibility, pool: Executor, reuse: Reuse | None
) -> tuple[dict[str, Result], int]:
    """The result of each of the monitors' checks by its id, and how many queries that took."""
    warehouse, judged, sent = visibility.warehouse, [], 0
    pending = readings(all_watches, warehouse, reuse)
    # Under a budget all go together, so that the cheap reads of every table come before any costly one.
    size = max(len(pending), 1) if warehouse.dialect.has_dry_run else BATCH
    for batch in (pending[start : start + size] for start in range(0, len(pending), size)):
        sent += _read(batch, warehouse, pool)
        for each in batch:
            judged.append((each, found := each.guarded(lambda own: dict(own.findings(samples))) or {}))
            for aspect in sorted(each.watch.aspects) if not each.fault else ():
                if isinstance(finding := found[aspect], Finding):
                    _tell_of_more(each.watch, aspect, finding)
            each.release()
    broken = ((aspect, f) for _, found in judged for aspect, f in found.items() if isinstance(f, Finding) and f.kind)
    together = {cause: len(alike) for cause, alike in group_by(broken, lambda pair: (pair[0], pair[1].kind)).items()}
    results = {}
    for each, found in judged:
        for check in each.watch.checks:
            aspect = check.rule.aspects[0] if isinstance(check.rule, Monitor) else ""
            results[check.id] = _result(check, aspect, each.fault or found[aspect], each, together, visibility)
    return results, sent


def _read(batch: Sequence[Reading], warehouse: Warehouse, pool: Executor) -> int:
    """Take these monitors through their rounds. Gives how many queries that took."""
    sent = 0
    for step in (Reading.counts, Reading.figures, Reading.rest, Reading.longer_past):
        asked = [each.guarded(step) or {} for each in batch]
        plan = Plan((need for needs in asked for need in needs.values()), warehouse.dialect)
        runner = Runner(warehouse, plan, None, advice)
        runner.run(pool)
        sent += runner.queries
        for each, needs in zip(batch, asked, strict=True):
            each.found |= {name: plan.known[need] for name, need in needs.items()}
            each.hidden += filter(None, map(plan.hidden.get, needs.values())) if plan.hidden else ()
            if step is Reading.counts:
                each.guarded(Reading.choose_time)
    return sent


def _tell_of_more(watch: Watch, aspect: str, found: Finding) -> None:
    """A result that is still broken raises no alert, so a further incident within it is told as news."""
    told = watch.memory.told
    if found.holds:
        told.pop(aspect, None)
    elif more := {name: words for name, words in found.parts.items() if name not in told.get(aspect, ())}:
        if aspect in told:
            words = schema.few([*dict.fromkeys(more.values())])
            watch.news.append(f"{watch.table.full_name} monitor({aspect}) has found more: {words}.")
        told[aspect] = [*told.get(aspect, ()), *more]


def _result(
    check: Check,
    aspect: str,
    found: Finding | Failure,
    reading: Reading,
    together: Mapping[tuple[str, str], int],
    visibility: Visibility,
) -> Result:
    watch = reading.watch
    if isinstance(found, Failure):
        return error_result(check, found.message, found.sql and watch.it.dialect.pasteable(found.sql))
    message = found.message
    if (tables := together.get((aspect, found.kind), 0)) >= FEWEST_TOGETHER and aspect != "schema":
        message = f"{tables:,} {TOGETHER}, so look for one cause. In {watch.table.full_name}: {message}"
    result = verdict_result(check, Verdict(found.holds, message, found.rows, None, found.value), watch.it.now)
    result = result._replace(sql=found.sql, samples=found.samples)
    if aspect == "schema":
        return result
    read = {"values": watch.fields.values(), "labels": reading.label_fields}.get(aspect, ())
    columns = (name for each in (*read, watch.time, *check.scope.fields) if each for name in each.column_names)
    hidden = visibility.of_table(watch.table, columns, reading.hidden)
    return hidden.applied_to(result) if hidden else result


def advice(query: Query) -> str:
    """What to do about a monitor's query that is over the budget."""
    name = query.tables[0].full_name
    return f"Partition {name} by time, leave large columns out of its monitor with ignore=, or raise the budget."


def planned_queries(all_watches: Sequence[Watch], warehouse: Warehouse, reuse: Reuse | None) -> list[list[Query]]:
    """The queries of each round, as far as they are known before a row is read.

    Every day is taken to have rows, and the likeliest time column to be chosen. On a first scan, any column that could
    hold labels is taken to.
    """
    rounds: list[list[Need]] = [[], [], []]
    for each in readings(all_watches, warehouse, reuse):
        watch = each.watch
        rounds[0] += (each.guarded(Reading.counts) or {}).values()
        if each.fault or watch.aspects == {"schema"}:
            continue
        time = next(iter(each.candidates), None)
        every_day = Count(dict.fromkeys(range(each.start, watch.today), 1), each.start, None)
        watch.go_by(time, each.found.get(time, every_day))
        second = each.figures()
        rounds[1] += second.values()
        if "breakdown" not in second:
            watch.memory.labels = [name for name, field in watch.fields.items() if field.kind in MOST_LABELS]
            rounds[2] += each.breakdown().values()
    return [queries(needs, warehouse.dialect) for needs in rounds]
