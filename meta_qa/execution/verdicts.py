"""Judges a check by the values of its measures, and gives its result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from meta_qa.binding.checks import Check
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.execution import selects
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.planner import Failure
from meta_qa.measures import Need
from meta_qa.operators import Rule, Verdict
from meta_qa.operators.steady import RuleWithPast
from meta_qa.results import Point, Result, Status
from meta_qa.text.times import time_text
from meta_qa.text.wording import percent


class Judge(NamedTuple):
    dialect: Dialect
    now: datetime
    visibility: Visibility
    past: Mapping[str, Sequence[Point]] = {}  # what earlier runs found, by check
    hidden: Mapping[Need, str] = {}  # what the engine said that it hid, as it took a measure
    row_counts: Mapping[Need, int] = {}  # for a count of faults, the rows that its own statement saw

    def result(self, check: Check, values: Sequence[Any]) -> Result:
        result = self._result(check, values)
        if not check.dbt_tests:
            return result
        first, newline, rest = result.message.partition("\n")
        return result._replace(message=f"{first} (dbt: {', '.join(check.dbt_tests)}){newline}{rest}")

    def _result(self, check: Check, values: Sequence[Any]) -> Result:
        if check.rule is None:
            return error_result(check, check.error or "")
        for value in values:
            if isinstance(value, Failure):
                return error_result(check, value.message, value.sql and self.dialect.pasteable(value.sql))
        try:
            result = self._judged(check, check.rule, values)
        except Mistake as mistake:
            return error_result(check, mistake.reason)
        except Exception as error:  # a plug-in's verdict may raise anything, and may quote a value that it was given
            has_only_counts = all(each.is_count for each in check.rule.measures)
            cause = f"{type(error).__name__}: {error}" if has_only_counts else type(error).__name__
            return error_result(check, f"the operator {check.name} broke as it gave its verdict ({cause}).")
        if result.status in ("fail", "warn") and (parent := self.visibility.of_parent(check)):
            return parent.error(result, result.message)
        reported = [self.hidden.get(need, "") for need in check.needs] if self.hidden else ()
        hidden = self.visibility.of_check(check, reported)
        return hidden.applied_to(result) if hidden else result

    def _judged(self, check: Check, rule: Rule, values: Sequence[Any]) -> Result:
        values, counts = values[: len(rule.measures)], values[len(rule.measures) :]
        if self.row_counts and (need := check.offending) and (rows := self.row_counts.get(need)) is not None:
            values = _within(rows, rule, values)
        if isinstance(rule, RuleWithPast):
            verdict = rule.judge(*values, past=self.past.get(check.id, ()))
        else:
            verdict = rule.judge(*values)
        notes = [each.words(count) for each, count in zip(check.scope.skipped, counts, strict=True) if count]
        result = verdict_result(check, verdict, self.now, notes)
        if result.status in ("fail", "warn") and (need := check.offending):
            tables = [need.table, *(parent.table for parent in need.measure.parents())]
            return result._replace(sql=self.dialect.for_reading(selects.offending(need, self.dialect), tables))
        return result


def verdict_result(check: Check, verdict: Verdict, now: datetime, notes: Sequence[str] = ()) -> Result:
    """The result that a verdict gives, whether it comes from an operator, from a monitor or from history."""
    status, message = _status(check, verdict, now)
    message = "; ".join((message, *notes)) + (f" (only rows {check.scope.words})" if check.scope.words else "")
    return Result(*_heading(check), status, verdict.rows, verdict.failed, verdict.value, message, owner=check.owner)


def _status(check: Check, verdict: Verdict, now: datetime) -> tuple[Status, str]:
    """The status and the message that a verdict has under the check's tolerance, severity and muting."""
    holds, message, rows, failed, _ = verdict
    if holds is None:
        return "empty", message
    if holds:
        return "pass", message
    if check.tolerance and rows and failed:
        tolerated = failed <= check.tolerance * rows
        side = "within" if tolerated else "over"
        message += f"; {percent(failed / rows)} is {side} the tolerance of {percent(check.tolerance)}"
        if tolerated:
            return "pass", message
    if check.severity == "warn":
        return "warn", message
    if check.mute_until and now < check.mute_until:
        return "warn", f"{message}; muted until {time_text(check.mute_until)}"
    return "fail", message


def _within(rows: int, rule: Rule, values: Sequence[Any]) -> Sequence[Any]:
    """The values, with no count over `rows` if the table lost rows before its faults were counted.

    A table that was emptied between two statements has no faults, and must not pass on the strength of its old rows.
    """
    if rule.row_count_at is None or 0 < rows >= values[rule.row_count_at]:
        return values
    return [min(value, rows) if each.is_count else value for each, value in zip(rule.measures, values, strict=True)]


def error_result(check: Check, message: str, sql: str | None = None) -> Result:
    return Result(*_heading(check), "error", message=message, sql=sql, owner=check.owner)


def _heading(check: Check) -> tuple[str, str, str | None, str | None, str | None]:
    return check.id, check.table.full_name, check.column.name if check.column else None, check.name, check.expression
