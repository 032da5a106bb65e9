"""Gives a scan's monitors their memory, keeps what they learn, and notices the watched tables that are gone."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor

from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import Survey
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.reuse import Reuse
from meta_qa.history.changes import News
from meta_qa.history.monitor_states import MonitorState
from meta_qa.history.tables import State
from meta_qa.monitors import run
from meta_qa.monitors.charts import daily_rows
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.watch import Watch
from meta_qa.operators import Subject
from meta_qa.operators.monitor import Monitor
from meta_qa.reports.text import visible
from meta_qa.results import Day, Result, check_id


class Monitors:
    """The monitors of one scan. `remedy` says how to accept what a check has found, and is None with no store."""

    def __init__(
        self, states: State[MonitorState], survey: Survey, it: Subject, remedy: Callable[[str], str] | None
    ) -> None:
        self.states, self.survey, self.today, self.remedy = states, survey, it.now.toordinal(), remedy
        self.watches = run.watches(survey, it, self._recall)
        self.news: list[News] = []

    def _recall(self, name: str) -> Memory:
        state = self.states.get(name)
        if state is None or (memory := Memory.loads(state.memory)).today > self.today:
            return Memory()
        for aspect in state.accepted.split():
            run.ACCEPT[aspect](memory)
            memory.told.pop(aspect, None)
        return memory

    def run(
        self, samples: int, visibility: Visibility, pool: Executor, reuse: Reuse | None
    ) -> tuple[dict[str, Result], int]:
        results, queries = run.run(self.watches, samples, visibility, pool, reuse)
        for watch in self.watches:
            broken = {aspect: name for aspect, name in _ids(watch) if results[name].status in ("fail", "warn")}
            names, first = (visible(watch.table.full_name), visible(watch.table.name)), watch.checks[0]
            state = MonitorState(watch.id, *names, watch.packed, json.dumps(broken), "", int(first.is_by_flag))
            self.states.put(state)
            self.news += [News(text, first.owner) for text in watch.news]
            for name in broken.values():
                results[name] = self._with_remedy(results[name])
        return results, queries

    def gone(self, selection: Selection, reported: Collection[str]) -> Iterator[Result]:
        """A warning for each table that only --monitor watched and that is gone, unless it is already `reported`."""
        catalog, watched = self.survey.catalog, {watch.id for watch in self.watches}
        absent = [state for name, state in self.states.items() if name not in watched and state.by_flag]
        existing = {visible(table.full_name) for table in catalog.tables} if absent else set()
        for state in absent:
            name = state.table_name
            is_gone = name not in existing and catalog.lacks(name)
            if is_gone and name not in reported and selection.selects(name, state.bare_name):
                identity = check_id(check_id(name, "", "monitor", ""), "schema")
                self.states.put(state._replace(broken=json.dumps({"table": identity})))
                message = "the table is gone, or can no longer be seen"
                yield self._with_remedy(
                    Result(identity, name, None, "monitor", "monitor(schema)", "warn", message=message)
                )

    def tables(self, selection: Selection) -> set[str]:
        """The selected tables that are or were watched."""
        return {each.table_name for each in self.states.values() if selection.selects(each.table_name, each.bare_name)}

    def _with_remedy(self, result: Result) -> Result:
        return result._replace(message=f"{result.message}.\n{self.remedy(result.id)}") if self.remedy else result

    def charts(self) -> dict[str, list[Day]]:
        """By the id of each `monitor(volume)`, the rows of its last days with their usual ranges."""
        volumes = ((name, watch) for watch in self.watches for aspect, name in _ids(watch) if aspect == "volume")
        return {name: daily_rows(watch.memory, watch.rule.sensitivity) for name, watch in volumes}


def _ids(watch: Watch) -> list[tuple[str, str]]:
    return [(check.rule.aspects[0], check.id) for check in watch.checks if isinstance(check.rule, Monitor)]
