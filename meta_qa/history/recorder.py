"""Compares a finished run with earlier ones, stores it, and sends its alerts. Every command with results uses it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple, TypedDict, TypeVar, cast

from meta_qa.config.outputs import reserved
from meta_qa.config.settings import as_tuple
from meta_qa.errors import MetaQaError
from meta_qa.history import schema
from meta_qa.history.alerts import ALERTS, Alerts, Destination, LastAlert, RunView, could_not_run, view_for
from meta_qa.history.changes import PROBLEMS, News, Problem, RunScope, mark_changes
from meta_qa.history.combined_runs import combined
from meta_qa.history.store import Store
from meta_qa.history.tables import Row, State, StateTable
from meta_qa.history.timeline import Position
from meta_qa.integrations.stores import StoreName, address_of, file_of, open_database, store_label
from meta_qa.results import STATUSES, Interrupted, Result, Run, Undelivered, check_id
from meta_qa.text.redaction import masked

T = TypeVar("T")
KEPT_RUNS, KEPT_DAYS = 20, 70  # in the default store, for each series: two months show a monthly habit


class HistoryOptions(TypedDict, total=False):
    """The keyword arguments of every command with results. By default nothing is stored and no alert is sent."""

    fail_on: str | Sequence[str]
    labels: Mapping[str, str] | None
    store: StoreName | None  # True is the file in the user's state folder
    notify: str | Sequence[str]
    notify_on: str
    docs_url: str | None
    say: Callable[[str], None] | None  # is called with each message that the command writes to standard error


class RunErrors(NamedTuple):
    """The errors of a run of several sources that are in no source's history, such as a source that is down."""

    results: Sequence[Result] = ()
    subject: str = ""  # the same for runs with the same sources and selection
    covered: Collection[str] | None = None  # the names whose errors this run could find, or None for all


def split_options(flags: Mapping[str, Any]) -> tuple[HistoryOptions, Any]:
    """The keyword arguments of HistoryOptions, and the others."""
    own = {name: value for name, value in flags.items() if name in HistoryOptions.__optional_keys__}
    return cast(HistoryOptions, own), {name: value for name, value in flags.items() if name not in own}


def labelled(run: Run, options: HistoryOptions) -> Run:
    """The run with the `fail_on` that was asked for, and with its labels, in which passwords are masked."""
    labels = dict(_masked_label(*pair) for pair in {**run.labels, **(options.get("labels") or {})}.items())
    return replace(run, labels=labels, fail_on=as_tuple(options.get("fail_on")))


def _masked_label(key: str, value: str) -> tuple[str, str]:
    """The key and the value are masked as one text, since the key may show that the value is a password."""
    text = f"{key}={value}"
    return (key, value) if masked(text) == text else masked(text).partition("=")[::2]


def record_run(
    work: Callable[[], Run], options: HistoryOptions, command: str, subject: str, *, pinned: bool = False
) -> Run:
    """Do the work, and give its run with `change` and `since` filled in.

    It is compared with earlier runs of the same command, source and subject. `pinned` says that --now was given.
    """
    with open_recorder(options, command, subject) as recorder:
        try:
            run = work()
        except Undelivered as error:
            run = error.run
            recorder.failures.append(str(error))
        return recorder.finish(recorder.record(run, RunScope(command, subject, pinned)))


@contextmanager
def open_recorder(options: HistoryOptions, command: str, subject: str, *, html: bool = False) -> Iterator[Recorder]:
    """A recorder for one run. If the block raises before there is a run, an alert says that it could not run."""
    recorder, heading = None, f"{command} {subject}".strip()
    notify, say = as_tuple(options.get("notify")), options.get("say")
    try:
        if unknown := set(as_tuple(options.get("fail_on"))) - set(STATUSES):
            raise MetaQaError(f'fail_on is warn or empty, not "{min(unknown)}".')
        alerts = Alerts(notify, options.get("notify_on", "change"), options.get("docs_url"), html, heading)
        recorder = Recorder(options, alerts)
        file = recorder.address and file_of(recorder.address)
        with reserved({"--store": file} if file else {}):
            yield recorder
    except Undelivered:
        raise
    except (Exception, KeyboardInterrupt) as error:
        if recorder and recorder.run and isinstance(error, KeyboardInterrupt):
            stopped = Interrupted(recorder.run)
            stopped.__notes__ = getattr(error, "__notes__", [])  # such as what a publish had written
            raise stopped from None
        if isinstance(error, Interrupted):
            error.run = labelled(error.run, options)
        unsent = could_not_run(notify, heading, cause_of(error))
        if recorder and isinstance(error, Exception):
            recorder.remember_no_run()
        if unsent and isinstance(error, MetaQaError):
            raise MetaQaError("\n".join([str(error), *unsent])) from None
        if unsent and say:
            say("\n".join(unsent))
        raise
    finally:
        if recorder:
            recorder.close()


def cause_of(error: BaseException) -> str:
    """An error as a message may show it. Only our own messages are known to hold no secret."""
    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted."
    return str(error) if isinstance(error, MetaQaError) else f"unexpected {type(error).__name__}."


def _may_exist(path: str) -> bool:
    folder = os.path.dirname(path)
    return os.path.lexists(path) or (os.path.isdir(folder) and not os.access(folder, os.X_OK))


class Recorder:
    """Stores one run and sends its alerts. A step that fails stops no other, and its error is raised at the end."""

    def __init__(self, options: HistoryOptions, alerts: Alerts) -> None:
        self.options, self.alerts, self.started = options, alerts, monotonic()
        self.say = options.get("say") or (lambda message: None)
        store = options.get("store")
        self.address, self.is_default_store = address_of(store) if store else None, store is True
        # With no default store yet, no history is lost if one cannot be made, as in a container with no home folder.
        self._is_optional = store is True and not _may_exist(address_of(True).database)
        self.failures: list[str] = []
        self.run: Run | None = None  # once the checks are done
        self._store: Store | None = None
        self.is_storing = self.address is not None
        self._series_by_name: dict[tuple[str, str, str], str] = {}
        self._states: list[State[Any]] = []
        self._scope, self._series, self._number, self._position = RunScope(""), "", 0, Position()
        self._news: Sequence[News] = ()
        self.parts: dict[str, Recorder] = {}  # in a run of several sources, the recorder of each by its label
        self.run_errors = RunErrors()

    def for_source(self, label: str) -> Recorder:
        """The recorder for one of several sources. It keeps that source's history, and this one sends the alerts."""
        part = self.parts[label] = Recorder(self.options, self.alerts)
        part.failures = self.failures
        return part

    def with_store(self, use: Callable[[Store], T], otherwise: T) -> T:
        """Call `use` with the store. Give `otherwise` if there is no store, or once any use of it has failed."""
        if not self.is_storing or self.address is None:
            return otherwise
        try:
            if self._store is None:
                self._store = Store(open_database(self.address))
                schema.prepare(self._store.database)
            return use(self._store)
        except Exception as error:
            self.is_storing = False
            message = f"history could not be kept in {store_label(self.address)}: {cause_of(error)}"
            if self._is_optional and self.options.get("say"):
                self.say(f"meta-qa: {message}")
            else:
                self.failures.append(message)
            return otherwise

    @contextmanager
    def deferring_errors(self, step: str) -> Iterator[None]:
        """For a step after the checks, such as the docs, whose failure must not cost the report or the alerts."""
        try:
            yield
        except Exception as error:
            self.failures.append(str(error) if isinstance(error, MetaQaError) else f"{step} failed: {cause_of(error)}")

    def series(self, command: str, source: str, subject: str = "") -> str:
        """The stored series that a run of this source continues."""
        name = (command, source, subject)
        if name not in self._series_by_name:
            self._series_by_name[name] = self.with_store(lambda store: store.series(*name), "")
        return self._series_by_name[name]

    def load(self, table: StateTable[Row], *within: str) -> State[Row]:
        """A feature's rows, which are none if there is no store. `record` saves the changes that are made to them."""
        self._states.append(state := self.read(table, *within))
        return state

    def read(self, table: StateTable[Row], *within: str) -> State[Row]:
        """As `load`, for rows that `record` is not to save."""
        return self.with_store(lambda store: store.load(table, *within), State(table, *within))

    def record(self, run: Run, scope: RunScope, news: Sequence[News] = ()) -> Run:
        """Store the run and all that was loaded in one transaction, and give the run with its changes marked."""
        self._series = series = self.series(scope.command, run.source, scope.subject)
        self._scope, self._news = scope, [*map(News, run.news), *news]
        self.run = run = replace(labelled(run, self.options), news=[each.text for each in self._news])

        def append(store: Store) -> int:
            with store.database.transaction():
                self._position = store.position(series, run.now, scope.pinned)
                problems = self._open_problems(store, audience="")
                self.run = mark_changes(run, problems, scope)[0]
                for state in (problems, *self._states):
                    state.save(store.database)
                number = store.add_run(series, run, scope, self._position.clock, self._news)
                if self.is_default_store:
                    store.thin(series, KEPT_RUNS, KEPT_DAYS)
            return number

        self._number = self.with_store(append, 0)
        return self.run

    def _open_problems(self, store: Store, audience: str) -> State[Problem]:
        """The problems that this run starts from: those of the reports, or those that one destination was told of."""
        _, track, compared_with = self._position
        problems = store.load(PROBLEMS, self._series, track + audience)
        if compared_with != track:
            problems.clear()
            if compared_with is not None:
                problems.update(store.load(PROBLEMS, self._series, compared_with + audience))
        return problems

    def finish(self, run: Run) -> Run:
        """Send the alerts. Then give the run, or raise Undelivered with it if any step has failed."""
        failed_steps = list(dict.fromkeys(self.failures))
        for destination in self.alerts.destinations:
            with self.deferring_errors("an alert"):
                self._alert(destination, run, failed_steps)
        if self.failures:
            raise Undelivered("\n".join(dict.fromkeys(self.failures)), run)
        return run

    def _alert(self, destination: Destination, run: Run, failed_steps: Sequence[str]) -> None:
        with ExitStack() as stack:
            if self.parts:
                parts = {
                    label: stack.enter_context(part._view(destination, part.run))
                    for label, part in self.parts.items()
                    if part.run
                }
                runs, changes, all_clears = zip(*parts.values(), strict=True)
                errors = stack.enter_context(self._view_of_errors(destination, run))
                whole = combined(dict(zip(parts, runs, strict=True)), errors.run.results)
                whole = replace(whole, news=[*errors.run.news, *whole.news])
                view = RunView(whole, any(changes) or errors.has_changed, all(all_clears))
            else:
                view = stack.enter_context(self._view(destination, run))
            alerted = self._alerted_of_no_run()
            if alerted.pop(destination.key, None):
                news = ["It has run again, after an attempt that could not run.", *view.run.news]
                view = view._replace(run=replace(view.run, news=news), has_changed=True)
            self.alerts.send(destination, view, failed_steps)
            if view.has_changed:
                self._save(alerted)

    def remember_no_run(self) -> None:
        """Note that each destination was told that the command could not run, so that it is told when it runs again."""
        if self.alerts.destinations:
            alerted = self._alerted_of_no_run()
            for destination in self.alerts.destinations:
                alerted.put(LastAlert(destination.key, 0))
            self._save(alerted)

    def _alerted_of_no_run(self) -> State[LastAlert]:
        return self.read(ALERTS, check_id("could not run", self.alerts.heading))

    def _save(self, *states: State[Any]) -> None:
        def save(store: Store) -> None:
            with store.database.transaction():
                for state in states:
                    state.save(store.database)

        self.with_store(save, None)

    @contextmanager
    def _view_of_errors(self, destination: Destination, run: Run) -> Iterator[RunView]:
        """As `_view`, for the errors that belong to no source. Every destination is told when they begin and end."""
        results, subject, covered = self.run_errors
        problems = self.read(PROBLEMS, check_id("several sources", subject), destination.key)
        names = [each.table_name for each in problems.values()] if covered is None else covered
        errors, scope = replace(run, results=list(results), news=[]), RunScope("scan", tables=names)
        yield view_for(destination._replace(owner=None), errors, problems, scope, self.is_storing)
        self._save(problems)

    @contextmanager
    def _view(self, destination: Destination, run: Run) -> Iterator[RunView]:
        """The run as a destination sees it. Its changes are stored as sent only if the block succeeds."""
        series, audience, number = self._series, destination.key, self._number
        problems = self.with_store(lambda store: self._open_problems(store, audience), State(PROBLEMS))
        last_alerts = self.read(ALERTS, series)
        last = last_alerts.setdefault(audience, LastAlert(audience, number - 1))
        news = self.with_store(lambda store: store.news(series, last.run, number), list(self._news))
        run = replace(run, news=[each.text for each in news if destination.wants(each.owner)])
        to_save: list[State[Any]] = [last_alerts]
        try:
            yield view_for(destination, run, problems, self._scope, self.is_storing)
            last_alerts.put(LastAlert(audience, number))
            to_save.append(problems)
        finally:
            self._save(*to_save)

    def close(self) -> None:
        for part in self.parts.values():
            part.close()
        if self._store:
            with suppress(MetaQaError):
                self._store.database.close()
