"""The step of `doctor` that runs every operator's SQL on constant rows. No table is read."""

from __future__ import annotations

from itertools import starmap

from meta_qa.binding.checks import Check
from meta_qa.commands.doctor.daily_rows import monitor_trials
from meta_qa.execution.trials import Trial, Trials
from meta_qa.results import Result, Status, check_id
from meta_qa.warehouse import Warehouse

STEP = "operators"


def known_answers(warehouse: Warehouse, has_arrays: bool) -> list[Result]:
    """A result for each check of the cases: `fail` for a wrong answer, and `warn` if it is not supported."""
    trials = Trials(warehouse)
    found, declined = trials.of_cases()
    gaps = [_result(case, None, "warn", f"not supported here: {reason}") for case, reason in declined.items()]
    found += trials.of_arrays() if has_arrays else []
    return [*gaps, *map(_compared, found, trials.run(found)), *starmap(_compared, monitor_trials(trials))]


def _compared(trial: Trial, found: Result) -> Result:
    if found.status == "error" and trial.may_be_refused:
        return _result(trial.case, trial.check, "pass", "")
    if trial.check.error:
        return _result(trial.case, trial.check, "warn", f"not supported here: {trial.check.error.splitlines()[0]}")
    if found.status == "error":
        return _result(trial.case, trial.check, "error", found.message, found.sql)
    wrong = trial.discrepancy(found)
    return _result(trial.case, trial.check, "fail" if wrong else "pass", wrong, found.sql if wrong else None)


def _result(case: str, check: Check | None, status: Status, message: str, query: str | None = None) -> Result:
    expression, name = (check.expression, check.id) if check else (None, "")
    return Result(check_id(STEP, case, name), case, None, STEP, expression, status, message=message, sql=query)
