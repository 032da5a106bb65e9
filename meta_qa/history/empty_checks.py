"""Notices the checks that judged rows in earlier scans and now judge none."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from meta_qa.binding.checks import Check
from meta_qa.execution.has_rows import RowsSeen
from meta_qa.execution.measuring import Measured
from meta_qa.execution.verdicts import verdict_result
from meta_qa.grouping import group_by
from meta_qa.history.changes import News
from meta_qa.history.tables import State, StateTable, storable
from meta_qa.operators import Verdict
from meta_qa.operators.steady import OUTAGE_GOES_ON
from meta_qa.reports import wording
from meta_qa.reports.text import visible
from meta_qa.results import Result, iso_time
from meta_qa.text.times import instant

# Seven nightly runs span six days. The two hours allow for a scan that starts late, or a change of the clocks.
WEEK_OF_RUNS = timedelta(days=6, hours=-2)
NO_VALUES, NO_ARRIVALS = "no_values", "no_arrivals"
BREAKING_STATES = {
    NO_VALUES: "it judged values in earlier runs, and now they are all NULL or missing",
    NO_ARRIVALS: "its window had rows in every run for a week, and now has none",
}
STRICTEST_FIRST = (*BREAKING_STATES, "regular", "some", "unmatched", "none", "any")


class CheckState(NamedTuple):
    """Whether a check had rows to judge in earlier scans."""

    check_id: str
    table_name: str
    column_name: str | None
    operator: str | None
    # `some`: it judged rows. `regular`: its window has had rows for a week. `unmatched`: its filter finds no row.
    # One of BREAKING_STATES: it fails. `none`: that was accepted. `any`: it was accepted for good.
    state: str
    since: str  # the time of the run from which the state has held
    terms: str  # the --window and --annotations of the last run that had the check
    accepted_at: str | None = None  # for `steady`: the runs up to this time are no longer its baseline


CHECK_STATES = StateTable("meta_qa_check_states", CheckState, ("check_id",), since="time", accepted_at="time")


class EmptyChecks:
    """Compares one scan's results with the stored states of their checks, updates those, and gathers `news`.

    A run that is out of order, such as a backfill, does not change the state of a check with a window or a filter.
    """

    def __init__(
        self, states: State[CheckState], now: datetime, terms: str, is_out_of_order: bool, remedy: Callable[[str], str]
    ) -> None:
        self.states, self.now, self.terms = states, now, terms
        self.is_out_of_order, self.remedy = is_out_of_order, remedy
        self.news: list[News] = []

    def judged(
        self, found: Measured, checks: Sequence[Check], former_columns: Mapping[tuple[str, str], str]
    ) -> list[Result]:
        """The results, in which each check that has lost its rows fails or warns."""
        by_id = {check.id: check for check in checks}
        inherited = self._inherited_states(checks, former_columns)
        judged = []
        for result in found.results:
            check = by_id.get(result.id)
            if check and check.rule and check.rule.measures and not (self.is_out_of_order and _is_filtered(check)):
                old, has_rows = self.states.get(check.id) or inherited.get(check.id), found.has_rows.get(result.table)
                if state := self._state(check, result, old, has_rows, found.rows_seen.get(check.id)):
                    since = old.since if old and old.state == state else iso_time(self.now)
                    names = (visible(result.table), storable(result.column), check.name)
                    self.states.put(
                        CheckState(check.id, *names, state, since, self.terms, old.accepted_at if old else None)
                    )
                if state in BREAKING_STATES and result.status in ("empty", "pass") and has_rows is not False:
                    verdict = Verdict(False, BREAKING_STATES[state], result.rows, result.failed, result.value)
                    result = verdict_result(check, verdict, self.now)
                    result = result._replace(message=f"{result.message}.\n{self.remedy(wording.place(result))}")
            if result.check == "steady" and OUTAGE_GOES_ON in result.message and not self.is_out_of_order:
                result = result._replace(message=f"{result.message}.\n{self.remedy(result.id)}")
            judged.append(result)
        return judged

    def _inherited_states(
        self, checks: Sequence[Check], former_columns: Mapping[tuple[str, str], str]
    ) -> dict[str, CheckState]:
        """For each new check, the state that it takes over from one that its column had before.

        Editing a check, its table's filter or its column's name gives it a new id, but brings no row back. The states
        of checks that are gone are deleted.
        """
        ids = {check.id for check in checks}
        absent = (state for state in self.states.values() if state.check_id not in ids)
        by_place = group_by(absent, lambda state: (state.table_name, state.column_name or ""))
        inherited = {}
        for (table, column), own in group_by(checks if by_place else (), _place).items():
            former = by_place.get((visible(table), visible(former_columns.get((table, column), column))), [])
            for check in own:
                # That another operator had something to judge says nothing of this one: `not_null` judges NULLs.
                if alike := [each for each in former if each.operator == check.name or each.state in BREAKING_STATES]:
                    inherited[check.id] = min(alike, key=lambda each: STRICTEST_FIRST.index(each.state))
            if not self.is_out_of_order and all(check.rule for check in own):
                for each in former:
                    if each.terms == self.terms:
                        self.states.pop(each.check_id, None)
        return inherited

    def _state(
        self, check: Check, result: Result, old: CheckState | None, has_rows: bool | None, seen: RowsSeen | None
    ) -> str | None:
        """The check's state after this run, or None if it has never judged a row."""
        before = old.state if old else None
        if result.status == "error" or before == "any":
            return before
        if seen is None or seen.has_values:
            if not _has_window(check):
                return "some"
            has_lasted = old and before == "some" and self.now - instant(old.since) >= WEEK_OF_RUNS
            return "regular" if has_lasted or before in ("regular", NO_ARRIVALS) else "some"
        if before in (None, "none", *BREAKING_STATES) or has_rows is False:  # `has_rows` reports an emptied table
            return before
        if seen.has_rows or not _is_filtered(check):
            return NO_VALUES
        if before == "regular":
            return NO_ARRIVALS
        if before == "some" and not _has_window(check):
            label = f"{wording.place(result)} {wording.check_label(result)}"
            self.news.append(News(f"{label} now judges nothing: its filter matches no row.", result.owner))
        return "unmatched"


def _place(check: Check) -> tuple[str, str]:
    return check.table.full_name, check.column_name or ""


def _has_window(check: Check) -> bool:
    return check.scope.has_window or bool(check.rule and check.rule.within)


def _is_filtered(check: Check) -> bool:
    return bool(check.scope.words) or _has_window(check)
