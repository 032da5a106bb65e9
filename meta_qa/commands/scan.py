"""Scan a source: run the checks in its descriptions, and do with the results all that was asked."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Unpack

from meta_qa.commands import surveying
from meta_qa.commands.source_scan import Scanned, scan_source
from meta_qa.commands.surveying import SourceName, SurveyOptions
from meta_qa.config.outputs import PathName
from meta_qa.config.settings import as_tuple
from meta_qa.errors import MetaQaError
from meta_qa.execution.measuring import measure
from meta_qa.execution.workers import Progress
from meta_qa.garbage import collected_seldom
from meta_qa.history.recorder import HistoryOptions, open_recorder, split_options
from meta_qa.results import Run
from meta_qa.sources import Source, resolve, resolve_all


class Flags(SurveyOptions, HistoryOptions):
    """The keyword arguments that a scan shares with other commands."""


@collected_seldom()
def scan(
    source: SourceName | Sequence[SourceName] | Mapping[str, SourceName],
    *,
    check: str | Sequence[str] = (),
    docs: PathName | None = None,
    html: bool = False,
    publish: bool = False,
    full: bool = False,
    monitor: bool = False,
    samples: int = 0,
    jobs: int | None = None,
    accept_hidden: str | Sequence[str] = (),
    progress: Progress | None = None,
    **flags: Unpack[Flags],
) -> Run:
    """Run every check of the selected tables. The arguments are the flags of `meta-qa scan`.

    Several sources are a list, or a mapping from the labels that are to start their tables' names.

    Nothing is stored unless `store` is a path, a URL, or True for the command's own file. `say` is called with each
    message that the command writes to standard error.

    Broken data and mistaken checks are results. MetaQaError is raised when the scan cannot be done at all, and
    Undelivered, which holds the run, when the store, the docs, `publish` or an alert failed.
    """
    sources = _labelled(source)
    options, survey_options = split_options(flags)
    with open_recorder(options, "scan", ", ".join(map(str, sources.values())), html=html) as recorder:
        if html and not (docs or options.get("docs_url")):
            raise MetaQaError("--html says how to write the docs. Add --docs DIR to say where.")
        if docs:
            from meta_qa.commands.docs import check_folder, has_index

            check_folder(docs, html)
        if publish:
            from meta_qa.commands.annotate import publish as publishing

            for each in sources.values():
                publishing.check_publishable(each)

        measuring = partial(
            measure, jobs=jobs, samples=samples, accept_hidden=as_tuple(accept_hidden), progress=progress, full=full
        )
        scan_one = partial(scan_source, access=surveying.access_of(survey_options), measure=measuring, narrow=not docs)
        bindings = {  # other tools' files are read in the SQL of the source's engine
            engine: surveying.binding_options(survey_options, each)._replace(checks=as_tuple(check), monitor=monitor)
            for engine, each in {each.engine: each for each in sources.values()}.items()
        }
        if len(sources) > 1:
            from meta_qa.commands.several_sources import scan_each

            run, parts = scan_each(sources, bindings, recorder, scan_one)
        else:
            [only] = sources.values()
            parts = {"": scan_one(only, bindings[only.engine], recorder)}
            run = parts[""].run
        if docs and check and has_index(docs, html):
            recorder.say("meta-qa: the docs show whole scans, so --check has left them as they were.")
        elif docs:
            with recorder.deferring_errors("writing the docs"):
                _write_docs(docs, run, parts, list(sources), html)
        for part in (each for each in parts.values() if publish and each.run.results):
            with recorder.deferring_errors("publishing"):
                recorder.say(str(publishing.publish(part.source, part.run, **survey_options | _publish_options(part))))
        return recorder.finish(run)


def _labelled(source: SourceName | Sequence[SourceName] | Mapping[str, SourceName]) -> dict[str, Source]:
    """The sources by their labels. A single one needs none."""
    if isinstance(source, str | os.PathLike | Source):
        return resolve_all([source])
    if not source:
        raise MetaQaError("give at least one source.")
    return (
        {label: resolve(each) for label, each in source.items()} if isinstance(source, Mapping) else resolve_all(source)
    )


def _write_docs(folder: PathName, run: Run, parts: Mapping[str, Scanned], labels: Sequence[str], html: bool) -> None:
    from meta_qa.commands.docs import write_docs
    from meta_qa.commands.several_sources import as_one_survey

    survey = as_one_survey(parts, labels) if len(labels) > 1 else parts[""].survey
    histories = {label and f"{label}:": part.history for label, part in parts.items() if html}
    trends = {start + name: each for start, history in histories.items() for name, each in history.trends().items()}
    write_docs(folder, survey, run, html=html, trends=trends)


def _publish_options(part: Scanned) -> SurveyOptions:
    """The globs and annotations that apply to this source, and what is left of the budget."""
    options, left = part.history.options, part.history.warehouse.bytes_left
    tables = [glob for glob in options.selection.include if ("--table", glob) not in part.unmatched]
    annotations = [{name: entry} for name, entry in options.entries]
    return {"tables": tables, "exclude": options.selection.exclude, "annotations": annotations, "max_bytes": left}
