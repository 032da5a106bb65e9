"""The report of `doctor`: the versions in use, then each step with the causes of any failure."""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import packages_distributions, requires, version
from re import split

from meta_qa.grouping import group_by
from meta_qa.reports import wording
from meta_qa.reports.text import one_line
from meta_qa.results import WORST_FIRST, Result, Run

LABELS = {"pass": "ok", "empty": "skip", "warn": "WARN", "fail": "FAIL", "error": "ERROR"}
MAX_NAMED = 3  # tables that share a cause
MAX_CAUSES = 10  # of one step


def checkup(run: Run, steps: Sequence[str]) -> str:
    by_step = group_by(run.results, lambda result: result.check)
    lines = [_versions(), ""]
    for step in steps:
        status, (first, *others) = _step(by_step.get(step, []))
        lines += [f"{LABELS[status]:<6}{step:<11}{first}", *(" " * 17 + line for line in others)]
    return "\n".join(lines) + "\n"


def _step(results: Sequence[Result]) -> tuple[str, list[str]]:
    if not results:
        return "empty", ["not tried, as an earlier step failed"]
    status = min((result.status for result in results), key=WORST_FIRST.index)
    if not any(result.expression for result in results):
        return status, list(_causes(results))
    right = sum(result.status == "pass" for result in results)
    summary = f"{right} of {len(results)} checks on constant rows gave the known answer"
    return status, [summary, *_causes([result for result in results if result.status != "pass"])]


def _causes(results: Sequence[Result]) -> Iterator[str]:
    causes = list(group_by(sorted(results, key=lambda r: WORST_FIRST.index(r.status)), lambda r: r.message).items())
    for message, alike in causes[:MAX_CAUSES]:
        names = (f'{r.expression} in "{r.table}"' if r.expression else r.table for r in alike)
        where = wording.shortlist(names, MAX_NAMED)
        yield one_line(f"{where}: {message}" if where and not message.startswith(where) else message)
    if len(causes) > MAX_CAUSES:
        yield f"{len(causes) - MAX_CAUSES} more are in --format json, with their SQL."


def _versions() -> str:
    """Our version, and those of the dependencies that this run has loaded, which include the engine's driver."""
    declared = {split(r"[^\w-]", requirement)[0].lower() for requirement in requires("meta-qa") or ()}
    loaded = {
        name.lower().replace("_", "-")
        for module, names in packages_distributions().items()
        if module in sys.modules
        for name in names
    }
    libraries = ", ".join(f"{name} {version(name)}" for name in sorted(declared & loaded))
    return f"meta-qa {version('meta-qa')} on Python {platform.python_version()}, {platform.system()}\n{libraries}"
