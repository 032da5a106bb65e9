"""Makes one run of the runs of several sources, and takes one source's run out of it again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from uuid import uuid4

from meta_qa.config.budget import total_billed
from meta_qa.results import Result, Run


def combined(runs: Mapping[str, Run], errors: Sequence[Result] = ()) -> Run:
    """One run in which each source's label starts its tables, ids and news. `errors` are about the run as a whole."""
    parts = list(runs.values())
    return replace(
        parts[0],
        results=[*errors, *(_renamed(each, "", f"{label}:") for label, run in runs.items() for each in run.results)],
        source=", ".join(run.source for run in parts),
        seconds=sum(run.seconds for run in parts),
        queries=sum(run.queries for run in parts),
        bytes_billed=total_billed(run.bytes_billed for run in parts),
        bytes_saved=sum(run.bytes_saved or 0 for run in parts) or None,
        id=str(uuid4()),
        news=[f"{label}: {sentence}" for label, run in runs.items() for sentence in run.news],
        sources={label: run.source for label, run in runs.items()},
    )


def part_of(run: Run, label: str) -> Run:
    """The run of the source with this label, under its own names and ids."""
    start = f"{label}:"
    results = [_renamed(each, start, "") for each in run.results if each.id.startswith(start)]
    news = [sentence.removeprefix(f"{start} ") for sentence in run.news if sentence.startswith(start)]
    return replace(run, results=results, source=run.sources[label], news=news, sources={})


def _renamed(result: Result, old: str, new: str) -> Result:
    name, table, message = (new + text.removeprefix(old) for text in (result.id, result.table, result.message))
    return result._replace(
        id=name, table=table, message=message if result.message.startswith(result.table) else result.message
    )
