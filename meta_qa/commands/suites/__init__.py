"""Run query suites: YAML files of tests that do not fit in a description."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, TypeAlias, Unpack

from meta_qa.commands.suites import thresholds, validatar
from meta_qa.commands.suites.parameters import Parameters
from meta_qa.commands.suites.queries import QueryResults, SuiteQuery
from meta_qa.config import yaml_files
from meta_qa.config.budget import total_billed
from meta_qa.config.files import yaml_files_in
from meta_qa.config.outputs import PathName
from meta_qa.config.settings import Settings, as_tuple
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.execution.workers import Progress, workers
from meta_qa.history.recorder import HistoryOptions, labelled, record_run, split_options
from meta_qa.results import Interrupted, Result, Run, Undelivered, check_id
from meta_qa.sources import Source, resolve
from meta_qa.warehouse import Access

SuiteTest: TypeAlias = validatar.AssertsTest | thresholds.ThresholdTest
JOBS = 8


def suite(
    paths: PathName | Sequence[PathName],
    *,
    sources: Mapping[str, PathName | Source] | Callable[[str], Source] | None = None,
    parameters: Mapping[str, object] | None = None,
    samples: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
    max_bytes: int | None = None,
    accept_hidden: str | Sequence[str] = (),
    mail_server: str | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    **flags: Unpack[HistoryOptions],
) -> Run:
    """Run the tests in some files and folders. The arguments are the flags of `meta-qa suite`.

    `sources` may also be a function, which finds a source by its name.

    A broken query, test or file is an `error` result. MetaQaError is raised only when no test can be read.
    """
    history_options, unknown = split_options(flags)
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    named = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    subject = " ".join(sorted(map(os.path.abspath, named)))
    values = {name: str(value) for name, value in (parameters or {}).items()}

    def work() -> Run:
        started = monotonic()
        find_source = sources if callable(sources) else _source_finder(sources or {}, settings or Settings.load())
        tests, comparisons, unread = _read(suite_files(named), values)
        results, access = [test.result for test in tests], Access(timeout, max_bytes)
        parts: list[Run] = []
        interrupted = False
        with closing(QueryResults(find_source, access)) as queries:
            try:
                with workers(jobs or JOBS, queries.cancel) as pool:
                    queries.run(dict.fromkeys(query for test in tests for query in test.queries()), pool, progress)
                    hidden = queries.hidden(as_tuple(accept_hidden))
                    for position, test in enumerate(tests):
                        result = pool.submit(test.judge, queries, samples).result()
                        doubt = next((hidden[query] for query in test.queries() if query in hidden), None)
                        results[position] = doubt.applied_to(result) if doubt else result
                for path, document in comparisons.items():
                    from meta_qa.commands.compare import dvt

                    try:
                        parts.append(dvt.run(document, find_source, path.name, samples, jobs, access, accept_hidden))
                    except MetaQaError as error:
                        unread.append(_unread(path, error))
            except KeyboardInterrupt as stop:
                interrupted = True
                parts += [stop.run] if isinstance(stop, Interrupted) else []
            parts.append(Run(results + unread, "", queries=len(queries.outcomes), bytes_billed=queries.bytes_billed))
        run = replace(_merged(parts, subject), seconds=monotonic() - started)
        if interrupted:
            raise Interrupted(run)
        return _send_mail(labelled(run, history_options), tests, results, mail_server)

    return record_run(work, history_options, "suite", subject)


def suite_files(paths: PathName | Iterable[PathName]) -> list[Path]:
    """The files that `suite` would run: those named, and the YAML files below the folders, except hidden ones."""
    files: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not os.path.exists(path):
            raise MetaQaError(f'there is no file or folder "{path}".')
        if not (found := yaml_files_in(path) if path.is_dir() else [path]):
            raise MetaQaError(f"there is no .yaml or .yml file in {path}.")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _source_finder(given: Mapping[str, PathName | Source], settings: Settings) -> Callable[[str], Source]:
    if not all(re.fullmatch(r"[\w. -]+", name) for name in given):  # such a name is a URL, with its password
        raise MetaQaError("write each source as NAME=URL, where NAME is the suite's engine or conn_id.")
    known = {**{each: each for each in settings.sources}, **given}
    in_any_case = {name.lower(): source for name, source in known.items()}

    def find(name: str) -> Source:
        if (source := known.get(name, in_any_case.get(name.lower()))) is None:
            advice = f"Pass --source {name}=URL, or add it under [sources] in {settings.path}."
            raise MetaQaError(f'no source "{name}". {advice}{did_you_mean(name, known)}')
        return resolve(source, settings)

    return find


def _read(files: Sequence[Path], parameters: Parameters) -> tuple[list[SuiteTest], dict[Path, Any], list[Result]]:
    """The tests, the Data Validation Tool's files, and an error for each file that cannot be read."""
    tests: list[SuiteTest] = []
    comparisons: dict[Path, Any] = {}
    unread: list[Result] = []
    all_queries: list[SuiteQuery] = []
    for path in files:
        try:
            data = yaml_files.load(path, as_text=True)
            keys = data.keys() if isinstance(data, dict) else set()
            if keys & {"queries", "tests"}:
                tests += validatar.read(data, path, parameters, all_queries)
            elif keys & {"sql", "conn_id", *thresholds.SECTIONS}:
                tests.append(thresholds.read(data, path, parameters))
            elif "validations" in keys:
                comparisons[path] = yaml_files.load(path)
            else:
                raise MetaQaError(f'{path} is not a suite: it has no "tests", "sql" or "validations".')
        except MetaQaError as error:
            unread.append(_unread(path, error))
    if not tests and not comparisons:
        raise MetaQaError(unread[0].message if unread else "no test found. Add one under tests.")
    return tests, comparisons, unread


def _unread(path: Path, error: MetaQaError) -> Result:
    return Result(check_id("suite", path.name), path.stem, None, None, None, "error", message=str(error))


def _merged(parts: Sequence[Run], source: str) -> Run:
    """Join several runs into one. A result that repeats another's id gets an id of its own."""
    seen: Counter[str] = Counter()
    results = []
    for result in sorted((result for part in parts for result in part.results), key=lambda result: result.table):
        seen[result.id] += 1
        results.append(result._replace(id=check_id(result.id, seen[result.id])) if seen[result.id] > 1 else result)
    return Run(
        results,
        source,
        labels={key: value for part in parts for key, value in part.labels.items()},
        queries=sum(part.queries for part in parts),
        bytes_billed=total_billed(part.bytes_billed for part in parts),
    )


def _send_mail(run: Run, tests: Sequence[SuiteTest], results: Sequence[Result], server: str | None) -> Run:
    """Each recipient gets one message, with just the broken tests that name them."""
    broken: dict[str, list[Result]] = {}
    for test, result in zip(tests, results, strict=True):
        for address in dict.fromkeys(test.recipients) if result.status in ("fail", "error") else ():
            broken.setdefault(address, []).append(result)
    if not broken:
        return run
    if not server:
        return replace(run, news=[f"No e-mail went to {', '.join(broken)}: there is no --mail-server."])
    from meta_qa.history.alerts import mail
    from meta_qa.reports.alert import message

    failures = []
    for address, theirs in broken.items():
        try:
            mail(server, [address], *message(replace(run, results=theirs), "suite"))
        except MetaQaError as error:
            failures.append(str(error))
    if failures:
        raise Undelivered(" ".join(dict.fromkeys(failures)), run)
    return run
