"""The history that only scans and contract tests keep: baselines, lost checks and rows, measures and monitors."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from meta_qa.binding.checks import Check
from meta_qa.binding.survey import BindingOptions, Survey
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.measuring import History, Measured, in_order
from meta_qa.history import stored_measures
from meta_qa.history.changes import PROBLEMS, Problem, RunScope, will_be_new
from meta_qa.history.empty_checks import CHECK_STATES, EmptyChecks
from meta_qa.history.lost_checks import LostChecks
from meta_qa.history.lost_groups import GROUP_STATES, with_lost_groups
from meta_qa.history.monitor_states import MONITOR_STATES
from meta_qa.history.recorder import Recorder
from meta_qa.history.store import Store
from meta_qa.history.table_states import TABLE_STATES
from meta_qa.history.tables import State
from meta_qa.history.timeline import OUT_OF_ORDER, Position, StoredRun
from meta_qa.integrations.stores import store_label
from meta_qa.operators.steady import LOOKBACK, RuleWithPast
from meta_qa.results import Interrupted, Point, Result, Run, Trend
from meta_qa.text.times import instant, shifted
from meta_qa.warehouse import Warehouse

if TYPE_CHECKING:
    from meta_qa.execution.reuse import Reuse
    from meta_qa.execution.stored import Past
    from meta_qa.history.monitors import Monitors

TREND_RUNS = 30


class CheckHistory(History):
    """What a source's checks judged in earlier runs. It is empty if there is no store, or the store is down."""

    def __init__(
        self, recorder: Recorder, warehouse: Warehouse, options: BindingOptions, command: str, subject: str = ""
    ) -> None:
        self.recorder, self.warehouse, self.options = recorder, warehouse, options
        self.scope = RunScope(command, subject, "now" in options.given)
        self.series = series = recorder.series(command, warehouse.name, subject)
        self.position = recorder.with_store(lambda s: s.position(series, options.now, self.scope.pinned), Position())
        self.is_in_order = self.position.track != OUT_OF_ORDER
        self.terms = ["--window", f"{float(options.window):g}"] if options.window is not None else []
        self.terms += ["--monitor"] * options.monitor
        self.terms += ["--annotations", options.files] if options.files is not None else []
        self.lost = LostChecks(recorder.load(TABLE_STATES, series), options.files, self._remedy)
        checks = recorder.load(CHECK_STATES, series)
        self.empty = EmptyChecks(checks, options.now, shlex.join(self.terms), not self.is_in_order, self._remedy)
        self.counts_arrivals = recorder.is_storing

    def baselines(self, survey: Survey) -> dict[str, list[Point]]:
        """The earlier results of each `steady`, back to when a new level was last accepted."""
        names = [check.id for check in survey.checks if isinstance(check.rule, RuleWithPast)]
        if not names:
            return {}
        start, stored_ids = shifted(survey.now, -LOOKBACK), [self.lost.former_ids.get(name, name) for name in names]
        points: dict[str, list[Point]] = self.recorder.with_store(
            lambda store: store.points([run for run in self._runs(store) if run.now >= start], stored_ids), {}
        )
        for name, own in points.items():
            if (state := self.empty.states.get(name)) and state.accepted_at:
                own[:] = [point for point in own if point.now > instant(state.accepted_at)]
        return {name: points.get(stored_id, []) for name, stored_id in zip(names, stored_ids, strict=True)}

    def run_of(self, found: Measured, survey: Survey) -> Run:
        """The run with these results. If the checks were interrupted, it is raised inside Interrupted."""
        options, billed = self.options, self.warehouse.bytes_billed
        run = Run(
            self._results(found, survey) if self.recorder.address and not found.interrupted else found.results,
            survey.source,
            survey.now,
            monotonic() - self.recorder.started,
            queries=found.queries,
            bytes_billed=billed,
            window=None if options.window is None else float(options.window),
            sanity_start=options.sanity_start.isoformat() if "sanity_start" in options.given else None,
            news=found.reuse.news if found.reuse else (),
            bytes_saved=max((found.full_bytes or 0) - (billed or 0), 0) or None,
            checks=options.checks,
        )
        if found.interrupted:
            raise Interrupted(run)
        return run

    def _results(self, found: Measured, survey: Survey) -> list[Result]:
        """The results, with each check broken that has lost the rows or the groups that it had before."""
        results = self.empty.judged(found, survey.checks, self.lost.former_columns)
        if not (found.groups and self.is_in_order):
            return results
        found, states = found._replace(results=results), self.recorder.load(GROUP_STATES, self.series)
        return with_lost_groups(found, survey.checks, states, self.empty.states, survey.now, self._remedy)

    def _runs(self, store: Store) -> list[StoredRun]:
        return store.runs_until(self.series, self.options.now, self.position.track)

    def _remedy(self, place: str) -> str:
        """The sentence that says how to accept a loss at a table, a column or a check."""
        words, note = ["meta-qa", "history", "accept", place, "--source", self.warehouse.name], ""
        if (address := self.recorder.address) and not self.recorder.is_default_store:
            if address.password or address.options:
                note = "  # add this scan's --store"
            else:
                words += ["--store", store_label(address)]
        return f"If that is meant, run:\n    {shlex.join(words)}{note}"


class ScanHistory(CheckHistory):
    """A scan also remembers each table's checks and rows, its measures, and what its monitors have learnt."""

    def __init__(self, recorder: Recorder, warehouse: Warehouse, options: BindingOptions) -> None:
        super().__init__(recorder, warehouse, options, "scan")
        self.monitors: Monitors | None = None
        has_states = bool(self.lost.states or self.empty.states)
        self.has_past = has_states or recorder.with_store(lambda store: store.has_runs(self.series), False)
        track = self.position.compared_with
        self.failing: dict[str, Problem] = {} if track is None else recorder.read(PROBLEMS, self.series, track)
        self.asks_if_empty = recorder.is_storing

    def with_lost_checks(self, survey: Survey) -> Survey:
        """The survey with a `has_checks` for each description that has lost its checks. --check looks for none."""
        self._survey = survey
        if self.options.checks or not self.recorder.address:
            return survey
        return replace(survey, lost_checks=self.lost.compare_descriptions(survey))

    def emptied_tables(self, has_rows: Mapping[str, bool]) -> list[Check]:
        return list(self.lost.compare_rows(has_rows, self._survey))

    def stored_measures(self) -> Past | None:
        self._measures = self.recorder.load(stored_measures.MEASURES, self.series)
        return stored_measures.past_of(self._measures) if self.recorder.is_storing else None

    def run_monitors(
        self, survey: Survey, samples: int, visibility: Visibility, pool: Executor, reuse: Reuse | None
    ) -> tuple[Mapping[str, Result], int]:
        """In a run that is out of order, monitors start with no memory and store none."""
        if not self.options.monitor and all(check.name != "monitor" for check in survey.checks):
            return {}, 0
        from meta_qa.history.monitors import Monitors

        states = self.recorder.load(MONITOR_STATES, self.series) if self.is_in_order else State(MONITOR_STATES)
        remedy = self._remedy if self.is_in_order and self.recorder.is_storing else None
        self.monitors = Monitors(states, survey, self.options.subject(self.warehouse.dialect), remedy)
        return self.monitors.run(samples, visibility, pool, reuse)

    def new_failures(self, results: Sequence[Result]) -> list[Result]:
        """The results with failing rows that will be marked as new, which is none if there is no store."""
        failures = [result for result in results if result.failed and result.status in ("fail", "warn")]
        return [result for result in failures if will_be_new(result, self.failing)] if self.recorder.is_storing else []

    def _results(self, found: Measured, survey: Survey) -> list[Result]:
        if found.reuse:
            stored_measures.update(self._measures, found.reuse.packed())
        results = super()._results(found, self._survey)
        if not (self.monitors and self.options.monitor) or self.options.checks:
            return results
        reported = {check.table.full_name for check in survey.lost_checks}
        return in_order(results, list(self.monitors.gone(survey.selection, reported)))

    def trends(self) -> dict[str, Trend]:
        """Each check's latest results, or a monitor's days. A run repeated with the same --now replaces its point."""
        found: dict[str, list[Point]] = self.recorder.with_store(lambda s: s.points(self._runs(s)[-TREND_RUNS:]), {})
        runs = {name: list({point.now: point for point in points}.values()) for name, points in found.items()}
        return {**runs, **(self.monitors.charts() if self.monitors else {})}

    def record(self, run: Run) -> Run:
        """Store the scan, and give it with its changes marked."""
        survey, selection, checks = self._survey, self.options.selection, self.options.checks
        tables = {each.table.full_name for each in survey.tables} | survey.ignored | {r.table for r in survey.unbound}
        tables |= {f"{schema}.*" for schema in survey.schemas}
        tables |= {name for name, bare_name in self.lost.known_tables if selection.selects(name, bare_name)}
        tables |= self.monitors.tables(selection) if self.monitors else set()
        flags = {"--table": selection.include, "--exclude": selection.exclude, "--check": checks}
        globs = [word for flag, own in flags.items() for glob in own for word in (flag, glob)]
        scope = self.scope._replace(
            tables=() if checks else tables,
            terms=shlex.join(self.terms),
            selection=shlex.join(globs + self.terms),
            accepted=self.lost.accepted,
        )
        self.lost.update_states()
        news = [*self.lost.news, *self.empty.news, *(self.monitors.news if self.monitors else ())]
        run = self.recorder.record(run, scope, list(dict.fromkeys(news)))
        if self.recorder.is_storing and (self.lost.has_new_files or not self.has_past):
            scan = f"scan of {run.source}{' with these annotations' if self.has_past else ''}"
            self.recorder.say(f"meta-qa: no earlier {scan} is stored, so this one cannot tell what has been lost.")
        return run
