"""What `history accept` can accept, and how each kind of loss is then taken out of the store."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from meta_qa.binding.selection import matches
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.history.changes import HAS_ROWS, PROBLEMS
from meta_qa.history.empty_checks import BREAKING_STATES, CHECK_STATES
from meta_qa.history.lost_checks import result_id
from meta_qa.history.lost_groups import GROUP_STATES
from meta_qa.history.monitor_states import MONITOR_STATES
from meta_qa.history.store import Store
from meta_qa.history.table_states import TABLE_STATES
from meta_qa.history.timeline import USUAL
from meta_qa.results import iso_time
from meta_qa.text.wording import place_name


class Loss(NamedTuple):
    """Something that keeps a scan red until it is back or accepted."""

    table: str
    column: str
    check_id: str  # empty for lost checks and rows, which belong to no one check
    what: str  # completes "Accepted that"
    accept: Callable[[], None]
    needs_id: bool = False  # naming its table or column does not accept it

    @property
    def place(self) -> str:
        return place_name(self.table, self.column)


class Losses:
    """The losses in one series that can be accepted. With `for_good`, accepted rows and values may be lost again."""

    def __init__(self, store: Store, series: str, for_good: bool) -> None:
        self.store, self.series, self.accepted_state = store, series, "any" if for_good else "none"
        self.tables, self.checks = store.load(TABLE_STATES, series), store.load(CHECK_STATES, series)
        self.groups, self.monitors = store.load(GROUP_STATES, series), store.load(MONITOR_STATES, series)
        self.ended: set[str] = set()  # the ids of the problems that end with the accepted losses
        self.pending = [*self._of_tables(), *self._of_checks()]

    def accept(self, chosen: Sequence[Loss]) -> None:
        for loss in chosen:
            loss.accept()
        for state in (self.tables, self.checks, self.groups, self.monitors):
            state.save(self.store.database)
        if ended := self.ended | {loss.check_id for loss in chosen if loss.check_id}:
            delete = "DELETE FROM meta_qa_problems WHERE series = ? AND check_id IN ?"
            self.store.database.change(delete, self.series, [*ended])

    def _of_tables(self) -> Iterator[Loss]:
        for key, table in self.tables.items():
            name, is_whole = table.table_name, table.lost and len(table.losses) == len(table.by_column)
            for column in table.losses:
                what = f"{name if is_whole else place_name(name, column)} has lost its checks"
                yield Loss(name, column, "", what, partial(self._forget_checks, key, column))
            if table.contents == "emptied":
                yield Loss(name, "", "", f"{name} has lost its rows", partial(self._forget_rows, name))

    def _of_checks(self) -> Iterator[Loss]:
        for name, groups in self.groups.items():
            if groups.missing:
                accept = partial(self.groups.put, groups._replace(vanished="", unmatched=0))
                yield Loss(groups.table_name, "", name, f"{groups.table_name} has lost its groups", accept)
        for key, monitor in self.monitors.items():
            for aspect, name in json.loads(monitor.broken).items():
                what = "is gone" if aspect == "table" else f"has changed its {aspect}, as `monitor` found"
                accept = partial(self._accept_aspect, key, aspect)
                yield Loss(monitor.table_name, "", name, f"{monitor.table_name} {what}", accept)
        problems = self.store.load(PROBLEMS, self.series, USUAL)
        for name, state in self.checks.items():
            table, column = state.table_name, state.column_name or ""
            if state.state in BREAKING_STATES:
                accept = partial(self.checks.put, state._replace(state=self.accepted_state))
                yield Loss(table, column, name, f"{place_name(table, column)} has nothing to judge", accept)
            elif (problem := problems.get(name)) and problem.operator == "steady" and problem.verdict:
                what = f"{place_name(table, column)} has a new level, which `steady` now learns afresh"
                yield Loss(table, column, name, what, partial(self._accept_level, name), needs_id=True)

    def _forget_checks(self, key: tuple[str, str], column: str) -> None:
        old = self.tables[key]
        new = self.tables[key] = old.without_column(column)
        self.ended |= {result_id(old.table_name, column), *old.by_column[column].ids.values()}
        if not new.lost:
            self.ended.add(result_id(old.table_name, ""))
        if not new.checks:
            del self.tables[key]

    def _forget_rows(self, name: str) -> None:
        for table in [each for each in self.tables.values() if each.table_name == name]:
            self.tables.put(table._replace(contents=self.accepted_state))
        self.ended.add(result_id(name, "", HAS_ROWS))

    def _accept_level(self, name: str) -> None:
        last = max(run for run in self.store.runs(self.series) if run.track == USUAL)
        self.checks.put(self.checks[name]._replace(accepted_at=iso_time(last.now)))

    def _accept_aspect(self, key: str, aspect: str) -> None:
        """Mark the aspect, so that the next scan takes its change as normal. A table that is gone is forgotten."""
        state = self.monitors.pop(key)
        if aspect != "table":
            broken = json.dumps({each: name for each, name in json.loads(state.broken).items() if each != aspect})
            self.monitors.put(state._replace(broken=broken, accepted=f"{state.accepted} {aspect}".strip()))


def names_of(table: str, column: str | None) -> list[str]:
    """What a user may type for a table and for one of its columns: each with and without the schema."""
    tables = [table, table.partition(".")[2]]
    return tables + [f"{each}.{column}" for each in tables if column]


def losses_named(name: str, pending: Sequence[Loss]) -> list[Loss]:
    """The losses that a name stands for. It is a check's id, a table, a column, or a glob of tables or columns."""
    by_place = [loss for loss in pending if not loss.needs_id]

    def is_matched(loss: Loss) -> bool:
        # A glob with no dot is a table's bare name, and must not reach the columns of other tables.
        return matches([name], *names_of(loss.table, loss.column if "." in name else None))

    found = (
        [loss for loss in pending if loss.check_id and loss.check_id == name]
        or [loss for loss in by_place if name in (loss.table, loss.place)]  # even if it reads as a glob
        or list(filter(is_matched, by_place))
    )
    if not found:
        hint = did_you_mean(name, (loss.place for loss in by_place))
        raise MetaQaError(f'the last scan found nothing to accept in "{name}".{hint}')
    return found
