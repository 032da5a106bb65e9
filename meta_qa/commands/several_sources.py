"""Scans several sources in one run. Each has a label, which starts the names of its tables: `crm:main.users`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from meta_qa.binding.entries import UnmatchedEntry
from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import AnnotatedTable, BindingOptions, Survey, unmatched_entry_result
from meta_qa.commands.source_scan import Scanned
from meta_qa.errors import MetaQaError
from meta_qa.history.combined_runs import combined
from meta_qa.history.recorder import Recorder, RunErrors, cause_of
from meta_qa.metadata import Catalog, Table
from meta_qa.results import Interrupted, Result, Run, check_id
from meta_qa.sources import Source


def scan_each(
    sources: Mapping[str, Source],
    by_engine: Mapping[str, BindingOptions],
    recorder: Recorder,
    scan: Callable[[Source, BindingOptions, Recorder], Scanned],
) -> tuple[Run, dict[str, Scanned]]:
    """The run of all the sources, and the scan of each by its label.

    A source that cannot be scanned is an error in the run, and the others are still scanned.
    """
    first = next(iter(by_engine.values()))
    selection, checks = first.selection, first.checks
    parts: dict[str, Scanned] = {}
    errors: list[Result] = []
    for label, source in sources.items():
        include, exclude, own_checks = (_for_source(globs, label, sources) for globs in (*selection[:2], checks))
        if (selection.include and not include) or (checks and not own_checks):
            continue
        named = by_engine[source.engine].entries
        entries = [(own, entry) for name, entry in named for own in _for_source([name], label, sources)]
        options = first._replace(entries=entries, selection=Selection(include, exclude, True), checks=own_checks)
        try:
            parts[label] = found = scan(source, options, recorder.for_source(label))
        except Interrupted as stopped:
            runs = {name: part.run for name, part in parts.items()} | {label: stopped.run}
            raise Interrupted(combined(runs, errors)) from None
        except Exception as error:
            errors.append(_error(label, f"it could not be scanned: {cause_of(error)}"))
            continue
        if found.run.judged_nothing:
            errors.append(_error(label, "none of its checks judged anything."))
    if not parts:
        raise MetaQaError("\n".join(["no source could be scanned.", *(error.message for error in errors)]))
    all_scanned = len(parts) == len(recorder.parts)
    if all_scanned:  # otherwise, what matched nothing may belong to a source that is down
        errors += _matching_nothing(parts, sources, selection.include, checks)
    if not errors and not any(part.run.results for part in parts.values()):
        raise MetaQaError(f"no check is selected in {', '.join(sources)}.")
    subject = repr((sorted(map(str, sources.values())), selection[:2], checks, first.files))
    recorder.run_errors = RunErrors(errors, subject, None if all_scanned else list(sources))
    recorder.run = run = combined({label: part.run for label, part in parts.items()}, errors)
    return run, parts


def _for_source(names: Sequence[str], label: str, labels: Collection[str]) -> list[str]:
    """The names that apply to one source: those with no label, and those with its own label, which is taken off."""
    others = tuple(f"{each}:" for each in labels if each != label)
    own = f"{label}:"
    return [name.removeprefix(own) for name in names if name.startswith(own) or not name.startswith(others)]


def _matching_nothing(
    parts: Mapping[str, Scanned], labels: Collection[str], tables: Sequence[str], checks: Sequence[str]
) -> Iterator[Result]:
    """An error for each glob, and each entry of an annotations file, that matches nothing in any of its sources."""
    for flag, globs in (("--table", tables), ("--check", checks)):
        for glob in globs:
            if all(
                (flag, own) in part.unmatched for at, part in parts.items() for own in _for_source([glob], at, labels)
            ):
                yield _error(glob, f"{flag} matches nothing in any source.")

    found = {}
    for part in parts.values():
        for each in part.survey.unmatched_entries:
            if each.may_be_elsewhere and all(_lacks(other, each) for other in parts.values()):
                error = unmatched_entry_result(each, part.survey.catalog)
                found[error.id] = error
    yield from found.values()


def _lacks(part: Scanned, unmatched: UnmatchedEntry) -> bool:
    """Whether this part of an entry matches nothing in a source, or the source was not given the entry at all."""
    name, entry, _, column, _, check = unmatched
    missing = {(each.column, each.check) for each in part.survey.unmatched_entries if each.name == name}
    return (name, entry) not in part.history.options.entries or bool(
        missing & {(None, None), (column, None), (column, check)}
    )


def _error(name: str, reason: str) -> Result:
    return Result(check_id(name, "", "", "source"), name, None, None, None, "error", message=f"{name}: {reason}")


def as_one_survey(parts: Mapping[str, Scanned], labels: Collection[str]) -> Survey:
    """One survey with the table names and ids of the combined run. It serves the docs, and cannot be queried."""
    surveys = {label: part.survey for label, part in parts.items()}
    tables = [_with_label(each, label) for label, survey in surveys.items() for each in survey.tables]
    shown = {each.table.full_name: each.table for each in tables}
    listed = (
        shown.get(f"{label}:{each.full_name}") or Table(each.schema, each.name, (), each.description, source=label)
        for label, survey in surveys.items()
        for each in survey.catalog.tables
    )
    schemas = {f"{label}:{name}": text for label, s in surveys.items() for name, text in s.catalog.schemas.items()}
    return Survey(
        ", ".join(labels),
        next(iter(surveys.values())).now,
        Catalog(tuple(listed), schemas=schemas),
        tables,
        [],
        frozenset(f"{label}:{name}" for label, survey in surveys.items() for name in survey.ignored),
        {f"{label}:{name}": each for label, survey in surveys.items() for name, each in survey.schemas.items()},
        selection=Selection(
            [_labelled(label, glob) for label, survey in surveys.items() for glob in survey.selection.include],
            [_labelled(label, glob) for label, survey in surveys.items() for glob in survey.selection.exclude],
        ),
        unreachable=tuple(f"{label}:" for label in labels if label not in parts),
    )


def _labelled(label: str, glob: str) -> str:
    """One source's glob, as it matches the names in the combined run."""
    return f"{label}:{glob}" if "." in glob else f"{label}:*.{glob}"


def _with_label(described: AnnotatedTable, label: str) -> AnnotatedTable:
    keys = tuple(key._replace(parent=f"{label}:{key.parent}") for key in described.table.foreign_keys)
    values: dict[str, Any] = {each.name: getattr(described.table, each.name) for each in fields(Table)}
    values.update(source=label, foreign_keys=keys)
    table = Table(**values)  # a plain one, whichever subclass the engine gave
    checks = tuple(check._replace(id=f"{label}:{check.id}", table=table) for check in described.checks)
    return described._replace(table=table, checks=checks)
