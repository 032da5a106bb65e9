"""Write a source's documentation, with a scan's results or with none."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Unpack

from meta_qa.binding.survey import Survey
from meta_qa.commands.docs import folders, saved_index
from meta_qa.commands.docs.pages import gone_row, pages_of
from meta_qa.commands.result_files import read_results
from meta_qa.commands.surveying import SourceName, SurveyOptions, surveyed
from meta_qa.config.outputs import PathName
from meta_qa.history.combined_runs import part_of
from meta_qa.language.parser import read
from meta_qa.reports.documentation import Documentation
from meta_qa.reports.pages import IndexRow, page_path
from meta_qa.results import Run, Trend, iso_time

__all__ = ["check_folder", "docs", "has_index", "page_path", "write_docs"]


def docs(
    source: SourceName,
    folder: PathName,
    results: Run | PathName | None = None,
    html: bool = False,
    **options: Unpack[SurveyOptions],
) -> Path:
    """Document the selected tables, and return the path of the index. No row is read.

    `results` is a run, or a file from `meta-qa scan --format json`. A check with no result shows as not run.
    """
    check_folder(folder, html)
    run = results if results is None or isinstance(results, Run) else read_results(results)
    with surveyed(source, **options) as (_, survey):
        if run:  # a report on several sources holds this one's results under its label
            run = next((part_of(run, at) for at, name in run.sources.items() if name == survey.source), run)
        return write_docs(folder, survey, run, html=html)


def check_folder(folder: PathName, html: bool = False) -> None:
    """Refuse a folder that is sure to be refused later, before a scan spends anything."""
    with folders.explaining_errors(Path(folder)):
        folders.refuse_foreign(Path(folder), [*_renderer(html).FIXED_FILES, saved_index.file_name(html)])


def has_index(folder: PathName, html: bool) -> bool:
    return Path(folder, _renderer(html).INDEX).exists()


def write_docs(
    folder: PathName,
    survey: Survey,
    run: Run | None = None,
    *,
    html: bool = False,
    trends: Mapping[str, Trend] | None = None,
) -> Path:
    """Bring the folder up to date, and return the path of the index. Tables outside the selection keep their pages."""
    folder, renderer = Path(folder), _renderer(html)
    ignored = _ignored(survey)
    results = run.results if run else []
    if not html:  # a fault is new for one run only, and a committed page should change only with its data
        results = [result._replace(change=None) if result.change in ("new", "still") else result for result in results]
        results = [result._replace(read_at=None) if result.read_at else result for result in results]
    scanned = iso_time(run.now) if run else ""
    pages, missing = pages_of(survey, results, ignored, scanned)
    paths, index_file = {page_path(page.name, html) for page in pages}, saved_index.file_name(html)
    with folders.explaining_errors(folder):
        folders.refuse_foreign(folder, [*renderer.FIXED_FILES, index_file, *sorted(paths)])
        others = folders.own_pages(folder, Path(renderer.INDEX).suffix, but=paths)
        is_partial = others or survey.unreachable or any(survey.selection)
        saved = saved_index.load(folder / index_file) if is_partial else {}
        existing = {*survey.catalog.table_names.exact, *(name for name in saved if name.startswith(survey.unreachable))}
        kept = {name for name in existing - ignored if page_path(name, html) in others} if others else set()
        shown = {*kept, *ignored, *(page.name for page in pages), *(row.name for row in missing)}
        unseen = [*_not_looked_for(saved, shown, survey)]
        earlier = [*(saved.get(name) or IndexRow(name) for name in kept), *(row for row in unseen if row.is_missing)]
        dropped = (row for row in unseen if row.states and not row.is_missing and row.name not in existing)
        missing += (gone_row(row, scanned) for row in dropped if not survey.catalog.family_of(row.name))
        content = Documentation(pages, earlier, missing, run, trends or {}, _schema_prose(survey))
        folders.write(folder, _relinked(folder, content, sorted(kept & saved.keys()), html))
        folders.write(folder, renderer.files(content))
        folders.write(folder, [(index_file, saved_index.file_text(content.rows, html))])
        for path in others - {page_path(name, html) for name in kept}:
            (folder / path).unlink(missing_ok=True)
        folders.remove_temporary_files(folder)
    return folder / str(renderer.INDEX)


def _not_looked_for(saved: Mapping[str, IndexRow], shown: Collection[str], survey: Survey) -> Iterator[IndexRow]:
    """The saved rows of tables that have no page or other row, and that this run left out."""
    for name in saved.keys() - shown:
        if not survey.selection.selects(name, name.rpartition(".")[2]) or name.startswith(survey.unreachable):
            yield saved[name]


def _schema_prose(survey: Survey) -> dict[str, str]:
    own = {name: read(description) for name, description in survey.catalog.schemas.items()}
    return {name: annotation.prose for name, annotation in {**own, **survey.schemas}.items()}


def _relinked(folder: Path, content: Documentation, tables: Sequence[str], html: bool) -> Iterator[tuple[str, str]]:
    """The pages that stay, where this run has changed their relationships, such as by failing a child's link."""
    for table in tables:
        path = page_path(table, html)
        text = folders.read(folder, path)
        if (relinked := _renderer(html).with_relationships(text, table, content)) != text:
            yield path, relinked


def _ignored(survey: Survey) -> frozenset[str]:
    """The tables under @ignore, with those outside the selection, to which a page could link."""
    shown = {described.table for described in survey.tables}
    others = (table for table in survey.catalog.tables if table not in shown)
    return survey.ignored | {table.full_name for table in others if read(table.description).params.get("ignore")}


def _renderer(html: bool) -> ModuleType:
    return import_module("meta_qa.reports.site" if html else "meta_qa.reports.markdown_docs")
