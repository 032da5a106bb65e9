"""Scans one source: surveys it, runs the checks that --check selects, and records the run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from meta_qa.binding.selection import matches
from meta_qa.binding.survey import BindingOptions, Survey
from meta_qa.commands import surveying
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.execution.measuring import Measured
from meta_qa.history.recorder import Recorder
from meta_qa.history.scans import ScanHistory
from meta_qa.integrations import connect
from meta_qa.operators import SPELLINGS
from meta_qa.results import Run
from meta_qa.sources import Source
from meta_qa.warehouse import Access


class Scanned(NamedTuple):
    source: Source
    run: Run
    survey: Survey  # with all its checks, whatever --check selects
    history: ScanHistory
    unmatched: Collection[tuple[str, str]]  # each flag and glob that matches nothing in this source


def scan_source(
    source: Source,
    options: BindingOptions,
    recorder: Recorder,
    *,
    access: Access,
    measure: Callable[..., Measured],
    narrow: bool,
) -> Scanned:
    with ExitStack() as opened, ThreadPoolExecutor(1) as background:
        warehouse = opened.enter_context(connect(source, access))
        history, selection = ScanHistory(recorder, warehouse, options), options.selection
        whole = surveying.survey_of(warehouse, options, history.lost.known_tables, narrow=narrow)
        survey = history.with_lost_checks(whole)
        unmatched = [("--table", glob) for glob in selection.unmatched(survey.catalog, history.lost.known_tables)]
        if options.checks:
            survey, unused = _only_checks(survey, options.checks)
            unmatched += [("--check", glob) for glob in unused]
        elif survey.tables or not selection.is_shared:
            surveying.require_checks(survey)
        found = measure(warehouse, survey, history)
        closed = background.submit(opened.pop_all().close)  # an engine in this process has its memory to free
        run = history.record(history.run_of(found, survey))
        closed.result()
    return Scanned(source, run, whole, history, unmatched)


def _only_checks(survey: Survey, globs: Sequence[str]) -> tuple[Survey, list[str]]:
    """The survey with only the checks whose operator or id matches, and the globs that match none.

    An error that names no operator stays when operators are selected, as it may hide a check of one.
    """
    checks = survey.checks
    names, by_operator, unmatched = {check.name for check in checks if check.name}, False, []
    ids: set[str] = set()
    for glob in globs:
        # `f*` means `fresh`, and not ids that start so.
        operators = {name for name in names if matches([glob], name, *(k for k, v in SPELLINGS.items() if v == name))}
        own = {c.id for c in checks if (c.name in operators if operators else matches([glob], c.id))}
        if not own and not survey.selection.is_shared:
            raise MetaQaError(f'no check in {survey.source} matches "{glob}".{did_you_mean(glob, names)}')
        by_operator, ids = by_operator or bool(operators), ids | own
        unmatched += [] if own else [glob]
    ids |= {check.id for check in checks if by_operator and check.name is None}
    tables = (each._replace(checks=tuple(c for c in each.checks if c.id in ids)) for each in survey.tables)
    unbound = survey.unbound if by_operator else []
    return replace(survey, tables=[each for each in tables if each.checks], unbound=unbound), unmatched
