"""What is new, still broken or fixed in a run, against what was broken before it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from meta_qa.grouping import group_by
from meta_qa.history.tables import StateTable
from meta_qa.operators.steady import NEW_LEVEL
from meta_qa.reports import wording
from meta_qa.reports.text import one_line
from meta_qa.results import Result, Run, iso_time

HAS_CHECKS, HAS_ROWS = "has_checks", "has_rows"  # the `check` of results that come from history, not from a description
FIXED = {HAS_CHECKS: "has checks again", HAS_ROWS: "has rows again"}
GROWTH = 10  # a failure is reported anew once this many times as many rows fail


class RunScope(NamedTuple):
    """What a run looked at. It decides whether a check that has no result is gone, or was only left out."""

    command: str
    subject: str = ""
    pinned: bool = False  # --now was given
    tables: Collection[str] | None = None  # the selected ones; None is those that have a result
    terms: str = ""  # the flags that decide which checks a table has: --window, --monitor and --annotations
    selection: str = ""  # those and the flags that select tables
    accepted: Collection[str] = ()  # the ids of problems that end because a description says the loss is on purpose


class News(NamedTuple):
    """A sentence on a change that no result shows, and the owner who is alerted to it."""

    text: str
    owner: str | None = None


class Problem(NamedTuple):
    """A check that broke, and has not passed since."""

    check_id: str
    table_name: str
    label: str
    operator: str | None
    status: str  # in the last run that had it
    verdict: str | None  # the last `fail` or `warn`, which a later `error` or `empty` does not clear
    since: str
    terms: str  # as in RunScope. Only a run with the same terms can tell that the check is gone
    rows_failed: int | None = None  # when it was last reported as new
    skipped_under: str | None = None  # the terms of the last run that was reported to leave it out


PROBLEMS = StateTable(
    "meta_qa_problems", Problem, ("check_id",), ("series", "audience"), since="time", rows_failed="integer"
)


def mark_changes(run: Run, problems: dict[str, Problem], scope: RunScope) -> tuple[Run, bool]:
    """The run with `change`, `since` and its news filled in, from the problems that were open before it.

    `problems` is brought up to date. The second value is False if a failure has left the run without passing.
    """
    broken, results, news = {"fail", "warn", "error", *run.fail_on}, [], list(run.news)
    dropped, is_all_clear = _follow_changed_ids(problems, run.results), True
    for result in run.results:
        old = problems.get(result.id)
        if result.status in broken:
            is_new = _is_new(result, old)
            if old and not is_new and _has_grown(result, old):
                is_new = True
                news.append(f"{_label(result)} has grown from {old.rows_failed:,} to {result.failed:,} failing rows.")
            problem = problems[result.id] = _problem(result, old, iso_time(run.now), scope.terms, is_new)
            result = result._replace(change="new" if is_new else "still", since=problem.since)
        elif old and result.status == "pass":
            del problems[result.id]
            if old.verdict and old.label != _label(result):  # what passes is another check, which has taken its id
                dropped.append(old)
            elif result.check in ("steady", "monitor") and NEW_LEVEL in result.message:
                news.append(f"{old.label} has settled at a new level, and has not gone back to the old one.")
            else:
                result = result._replace(change="fixed", since=old.since)
        elif old:
            problems[result.id], is_all_clear = old._replace(status=result.status), False
        results.append(result)

    for problem in _absent(run, problems, scope):
        if problem.terms == scope.terms:
            del problems[problem.check_id]
            if problem.check_id in scope.accepted:
                is_all_clear &= not problem.verdict
            elif problem.operator in FIXED:
                place = problem.label.removesuffix(f" {problem.operator}")
                news.append(f"{place} is fixed: it {FIXED[problem.operator]}.")
            elif problem.verdict:
                dropped.append(problem)
            elif problem.status == "error":
                news.append(f"The error in {problem.label} is gone.")
        elif _is_newly_skipped(problem, scope):
            problems[problem.check_id] = problem._replace(skipped_under=scope.terms)
            dropped.append(problem)

    # A check that was edited, or whose column was renamed, is already reported as new if it still fails.
    newly_failing = {(one_line(r.table), r.check) for r in results if r.change == "new" and r.status != "error"}
    dropped = [each for each in dropped if (each.table_name, each.operator) not in newly_failing]
    news += [f"{each.label} was failing, and was changed or switched off before it passed." for each in dropped]
    return replace(run, results=results, news=news), is_all_clear and not dropped


def _follow_changed_ids(problems: dict[str, Problem], results: Sequence[Result]) -> list[Problem]:
    """Move each problem to the id that its check has now, and give the failures whose ids were taken by that.

    Checks that differ only in a threshold or a severity are numbered, as in `id` and `id-2`. Adding or removing one
    renumbers the others.
    """
    base_ids = {name.partition("-")[0] for name in problems}
    ids = group_by(
        (r for r in results if r.id.partition("-")[0] in base_ids), lambda r: (r.id.partition("-")[0], _label(r))
    )
    moved = {}
    for name, problem in list(problems.items()):
        same = [result.id for result in ids.get((name.partition("-")[0], problem.label), ())]
        if same and name not in same:
            moved[same[0]] = problems.pop(name)._replace(check_id=same[0])
    displaced = [old for name, new in moved.items() if (old := problems.get(name)) and old.label != new.label]
    problems |= moved
    return [problem for problem in displaced if problem.verdict]


def will_be_new(result: Result, problems: Mapping[str, Problem]) -> bool:
    """Whether a broken result will be marked as new, given the problems that were open before it."""
    old = problems.get(result.id)
    return _is_new(result, old) or (old is not None and _has_grown(result, old))


def _is_new(result: Result, old: Problem | None) -> bool:
    if old is None:
        return True
    is_milder = (old.verdict, result.status) == ("fail", "warn")
    return result.status not in (old.status, old.verdict) and not is_milder


def _has_grown(result: Result, old: Problem) -> bool:
    return old.rows_failed is not None and (result.failed or 0) >= max(GROWTH * old.rows_failed, 1)


def _label(result: Result) -> str:
    return one_line(f"{wording.place(result)} {wording.check_label(result)}".strip())


def _problem(result: Result, old: Problem | None, now: str, terms: str, is_new: bool) -> Problem:
    """The problem of a broken result. `old` is the one that it had before this run."""
    is_verdict = result.status in ("fail", "warn")
    verdict = result.status if is_verdict else old.verdict if old else None
    since = min(old.since, now) if old and (old.verdict or not is_verdict) else now
    terms = terms and (old.terms if old else terms)  # one run with other flags does not change them
    reported_rows = old.rows_failed if old else None
    if result.failed is not None and (is_new or reported_rows is None):
        reported_rows = int(result.failed)
    check = (result.id, one_line(result.table), _label(result), result.check)
    return Problem(*check, result.status, verdict, since, terms, reported_rows, old.skipped_under if old else None)


def _absent(run: Run, problems: Mapping[str, Problem], scope: RunScope) -> list[Problem]:
    """The problems that have no result, although this run looked at their tables and could read the checks there."""
    if not problems:
        return []
    present = {result.id for result in run.results}
    tables = {result.table for result in run.results} if scope.tables is None else scope.tables
    covered = set(map(one_line, tables))
    # A check that now has a mistake, or whose table has lost all its checks, may come back as broken as it was.
    with_errors = {one_line(result.table) for result in run.results if result.status == "error"}
    without_checks = {
        one_line(result.table) for result in run.results if result.check == HAS_CHECKS and not result.column
    }

    def is_absent(problem: Problem) -> bool:
        may_be_hidden = problem.verdict and problem.operator != HAS_ROWS
        is_readable = problem.table_name in covered and problem.table_name not in (
            with_errors if may_be_hidden else without_checks
        )
        return is_readable and problem.check_id not in present

    return list(filter(is_absent, problems.values()))


def _is_newly_skipped(problem: Problem, scope: RunScope) -> bool:
    """Whether annotations files that this run adds have switched off a failing check, and that is not yet reported."""
    had, has = (
        set(os.pathsep.join(shlex.split(terms)).split(os.pathsep)) - {""} for terms in (problem.terms, scope.terms)
    )
    return bool(problem.verdict) and "--annotations" in has and had < has and problem.skipped_under != scope.terms
