"""Keeps the parts of a dbt manifest that a run of dbt's tests would look at, given the selected tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from meta_qa.binding.selection import Selection, matches
from meta_qa.errors import Mistake
from meta_qa.language.annotation_files import Entry, Gap
from meta_qa.language.parser import read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Catalog, Table


def selected_entries(
    entries: Sequence[tuple[str, Entry]], catalog: Catalog, selection: Selection
) -> Iterator[tuple[str, Entry]]:
    """The entries, without a manifest's missing tables and columns unless a selected test needs them.

    If the source has none of the manifest's tables, it is the wrong source, and all are kept so that this is reported.
    """
    tables = {name: _find(catalog, name) for name, entry in entries if entry.is_from_manifest}
    is_elsewhere = not any(tables.values())
    for name, entry in entries:
        if not entry.is_from_manifest or is_elsewhere:
            yield name, entry
            continue
        is_selected = selection.selects(*_names(catalog, name))
        if not is_selected:
            yield from _shared_tests(name, entry, catalog, selection)
        if (table := tables[name]) is None:
            if is_selected and _has_tests(entry):
                yield name, entry
            continue
        missing = [column for column in entry.columns if not _has_column(table, column)]
        needless = [column for column in missing if not (is_selected and _needs_column(entry, column))]
        yield name, replace(entry, columns={k: text for k, text in entry.columns.items() if k not in needless})


def _shared_tests(name: str, entry: Entry, catalog: Catalog, selection: Selection) -> Iterator[tuple[str, Entry]]:
    """The tests of an unselected table that read a selected one, each in an entry for the first such table.

    As in dbt, a test is left out if any of its tables is excluded.
    """
    for test in entry.shared:
        names = {each: _names(catalog, each) for each in (name, *test.others)}
        selected = next((each for each in test.others if selection.selects(*names[each])), None)
        if selected is None or any(matches(selection.exclude, *each) for each in names.values()):
            continue
        borrowed = Entry(is_borrowed=True, is_literal=True)
        if test.query:
            yield selected, replace(borrowed, queries={test.name: test.query._replace(column=None)})
        else:
            reason = f"it is on {name}, which is not selected. {test.lacks_query}"
            yield selected, replace(borrowed, gaps=[Gap(None, test.name, reason)])


def _names(catalog: Catalog, name: str) -> tuple[str, str]:
    """The full and the bare name of a table, which may not have been built."""
    if table := _find(catalog, name):
        return table.full_name, table.name
    parts = name.rsplit(".", 2)
    return ".".join(parts[-2:]), parts[-1]


def _find(catalog: Catalog, name: str) -> Table | None:
    try:
        return catalog.table(name)
    except Mistake:
        return None


def _has_tests(entry: Entry) -> bool:
    has_checks = any(read(text).checks for text in entry.texts.values())
    return has_checks or bool(entry.queries) or any(gap.status for gap in entry.gaps)


def _has_column(table: Table, name: str) -> bool:
    try:
        table.describable_column(name)
    except Mistake:
        return False
    return True


def _needs_column(entry: Entry, column: str) -> bool:
    """Whether the column has a check for which no compiled SQL can stand in."""
    covered = {check for test in entry.mapped if test.query for check in test.checks}
    return any((column, call.severity, call_text(call)) not in covered for call in read(entry.columns[column]).checks)
