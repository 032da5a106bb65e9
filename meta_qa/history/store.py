"""Reads and writes the stored runs. A series is the runs that are compared: those of one command and source."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from time import time_ns
from typing import NamedTuple

from meta_qa.history.changes import News, RunScope
from meta_qa.history.tables import Row, State, StateTable, StoreTable, storable
from meta_qa.history.timeline import OUT_OF_ORDER, USUAL, Position, StoredRun, pinned_position
from meta_qa.integrations.stores import Database
from meta_qa.reports.text import visible
from meta_qa.results import Point, Run, check_id, iso_time
from meta_qa.text.times import instant

LONGEST_MESSAGE = 300


class StoredCheck(NamedTuple):
    check_id: str
    table_name: str
    column_name: str | None
    operator: str | None
    expression: str | None
    owner: str | None


CHECKS = StateTable("meta_qa_checks", StoredCheck, ("check_id",))
RUNS = StoreTable(
    "meta_qa_runs",
    "run",
    "run:integer series run_id command source subject selection clock now:time stored_at:time seconds:float "
    "passed:integer warned:integer failed:integer errors:integer empty:integer exit_code:integer "
    "queries:integer bytes_billed:integer labels news",
)
RESULTS = StoreTable(
    "meta_qa_results",
    "run, check_id",
    "run:integer check_id status rows_judged:integer rows_failed:integer value:float message",
)


class Store:
    """An open store."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def load(self, table: StateTable[Row], *within: str) -> State[Row]:
        return State(table, *within).load(self.database)

    def series(self, command: str, source: str, subject: str = "") -> str:
        """The series that a run continues: the one under this name, or else one under another name for the source.

        So a link that is pointed at a new file each night keeps its history.
        """
        query = (
            "SELECT series, source FROM meta_qa_runs WHERE command = ? AND subject = ? "
            "GROUP BY series, source ORDER BY MAX(run) DESC"
        )
        stored, own = self.database.rows(query, command, visible(subject)), check_id(command, source, subject)
        if any(series == own for series, _ in stored):
            return own
        same_file = (series for series, name in stored if name != source and _real_name(name) == _real_name(source))
        same_name = (series for series, name in stored if name == source)
        return str(next(same_file, None) or next(same_name, own))

    def runs(self, series: str) -> list[StoredRun]:
        """The runs of a series, in the order in which they were stored."""
        query = "SELECT now, run, clock FROM meta_qa_runs WHERE series = ? ORDER BY run"
        return [StoredRun(instant(now), number, clock) for now, number, clock in self.database.rows(query, series)]

    def runs_until(self, series: str, now: datetime, track: str) -> list[StoredRun]:
        """The runs that lead up to one at this time, oldest first. A usual run ignores those that are out of order."""
        return sorted(run for run in self.runs(series) if run.now <= now and run.track in (USUAL, track))

    def position(self, series: str, now: datetime, pinned: bool) -> Position:
        """Where a run at this time would stand."""
        if not pinned:
            return Position()
        return pinned_position(now.replace(microsecond=0), self.runs(series), datetime.now(UTC))

    def has_runs(self, series: str) -> bool:
        return bool(self.database.rows("SELECT run FROM meta_qa_runs WHERE series = ? LIMIT 1", series))

    def add_run(self, series: str, run: Run, scope: RunScope, clock: str, news: Sequence[News]) -> int:
        """Append a run and its results, and give its number."""
        last = self.database.rows("SELECT MAX(run) FROM meta_qa_runs")[0][0]
        number: int = max(time_ns() // 1000, (last or 0) + 1)  # BigQuery has neither counters nor locks
        names = (series, run.id, scope.command, run.source, scope.subject, scope.selection, clock)
        times = (iso_time(run.now), iso_time(datetime.now(UTC)), round(run.seconds, 3))
        totals = (*run.summary.values(), run.exit_code, run.queries, run.bytes_billed)
        documents = (json.dumps(dict(run.labels)), json.dumps([each._asdict() for each in news]))
        self.database.insert(RUNS.name, RUNS.columns, [(number, *map(visible, names), *times, *totals, *documents)])
        results = {result.id: result for result in run.results}
        rows = [
            (number, name, r.status, r.rows, r.failed, r.value and float(r.value), _brief(r.message, r.status))
            for name, r in sorted(results.items())
        ]
        if rows:
            self.database.insert(RESULTS.name, RESULTS.columns, rows)

        checks = self.load(CHECKS, series)
        for name, r in results.items():
            checks.put(StoredCheck(name, visible(r.table), *map(storable, (r.column, r.check, r.expression, r.owner))))
        checks.save(self.database)
        return number

    def news(self, series: str, after: int, until: int) -> list[News]:
        """The news of the runs between two numbers."""
        query = "SELECT news FROM meta_qa_runs WHERE series = ? AND run > ? AND run <= ? ORDER BY run"
        return [
            News(**each) for (news,) in self.database.rows(query, series, after, until) for each in json.loads(news)
        ]

    def points(self, runs: Sequence[StoredRun], checks: Collection[str] | None = None) -> dict[str, list[Point]]:
        """What these runs found for these checks, or for all, oldest first."""
        times = {run.number: run.now for run in runs}
        query = "SELECT run, check_id, status, rows_judged, rows_failed, value FROM meta_qa_results WHERE run IN ?"
        lists = [[*times]] if checks is None else [[*times], [*checks]]
        if not all(lists):
            return {}
        found: dict[str, list[Point]] = {}
        query += " AND check_id IN ?" * (checks is not None) + " ORDER BY run"
        for number, name, status, rows, failed, value in self.database.rows(query, *lists):
            found.setdefault(name, []).append(Point(times[number], status, rows, failed, as_count(value)))
        return {name: sorted(points, key=attrgetter("now")) for name, points in found.items()}

    def delete_runs(self, numbers: Collection[int]) -> None:
        for table in (RESULTS, RUNS) if numbers else ():
            self.database.change(f"DELETE FROM {table.name} WHERE run IN ?", [*numbers])

    def thin(self, series: str, runs: int, days: int) -> None:
        """Delete all but the last `runs`, and each selection's last run on each of the last `days` that had one."""
        query = "SELECT run, now, selection, clock FROM meta_qa_runs WHERE series = ? ORDER BY run DESC"
        found = self.database.rows(query, series)
        kept: set[int] = set()
        for is_out_of_order in (False, True):
            daily: dict[object, dict[str, int]] = {}
            for number, now, selection, clock in found:
                if (clock == OUT_OF_ORDER) == is_out_of_order:
                    daily.setdefault(instant(now).date(), {}).setdefault(selection, number)
            kept.update(number for day in list(daily.values())[:days] for number in day.values())
        self.delete_runs([row[0] for row in found[runs:] if row[0] not in kept])


def as_count(value: float | None) -> int | float | None:
    """A count as an integer again, after it has been stored in a float column."""
    return int(value) if value is not None and abs(value) < 2**53 and value == int(value) else value


def _brief(message: str, status: str) -> str | None:
    """The part of a message that is stored. A pass needs none, as its counts are enough."""
    return None if status == "pass" else visible(message.partition("\n")[0][:LONGEST_MESSAGE])


def _real_name(source: str) -> str:
    """The same text for a file and for each symbolic link to it, and for each name of this machine's loopback."""
    if found := re.fullmatch(r"(\w+:///)(/.*)", source, re.DOTALL):
        return found[1] + os.path.realpath(found[2])
    return re.sub(r"(?<=[/@])(?:127\.0\.0\.1|\[::1\])(?=[:/]|$)", "localhost", source, count=1)
