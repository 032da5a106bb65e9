"""Tries `monitor` on some weeks of constant rows, as a first scan would run it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.survey import Survey, take_survey
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.measuring import History, measure
from meta_qa.execution.reuse import Reuse
from meta_qa.execution.trials import Trial, Trials
from meta_qa.metadata import Catalog, Table
from meta_qa.monitors import run
from meta_qa.operators import Subject
from meta_qa.results import Result
from meta_qa.sql.fields import field_of
from meta_qa.text.times import shifted


class _FirstScan(History):
    def run_monitors(
        self, survey: Survey, samples: int, visibility: Visibility, pool: Executor, reuse: Reuse | None
    ) -> tuple[Mapping[str, Result], int]:
        subject = Subject(None, visibility.warehouse.dialect, survey.now, survey.now)
        return run.run(run.watches(survey, subject), samples, visibility, pool, reuse)


def monitor_trials(trials: Trials) -> Iterator[tuple[Trial, Result]]:
    """The trial and the result of each aspect, on a table whose last day is odd and on one where it is usual."""
    case, now = trials.book["monitor"], trials.terms.now
    *earlier, last = (shifted(now, -age) for age in range(case["days"], 0, -1))
    past, tables = _days(trials, earlier, case["usual"]), []
    for name in ("odd", "usual"):
        query = f"{past.query} UNION ALL {_days(trials, [last], case[name]).query}"
        tables.append(replace(past, name=name, description=case["description"], query=query))
    survey = take_survey(trials.constants, Catalog(tuple(tables)), tables, trials.terms)
    found = measure(trials.constants, survey, _FirstScan())
    if found.interrupted:
        raise KeyboardInterrupt
    for check, row, result in zip(survey.checks, case["expect"], found.results, strict=True):
        yield Trial(case["name"], check, row[3:], may_be_refused=False), result


def _days(trials: Trials, times: Sequence[datetime], rows: Sequence[Sequence[Any]]) -> Table:
    """A table with copies of these rows at each of these times. It is a cross join, so that its SQL stays short."""
    case, dialect = trials.book["monitor"], trials.constants.dialect
    days = trials.table("qa_days", {"columns": [["created_at", "timestamp", ""]], "rows": [[each] for each in times]})
    values = trials.table("qa_values", {"columns": case["columns"], "rows": rows})
    copies = trials.table("qa_copies", {"columns": [["n", "int", ""]], "rows": [[n] for n in range(case["copies"])]})
    fields = [field_of(table, column, alias=table.name) for table in (days, values) for column in table.columns]
    named = (exp.Alias(this=each.sql, alias=sql.quoted(each.name)) for each in fields)
    select = dialect.select(named, days, alias=days.name)
    for table in (values, copies):
        select.append(
            "joins", exp.Join(this=dialect.select([], table, alias=table.name).args["from_"].this, kind="CROSS")
        )
    return replace(days, columns=days.columns + values.columns, query=dialect.write(select), rows=None)
