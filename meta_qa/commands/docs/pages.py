"""Joins a survey's tables and checks with a run's results, into the pages of the documentation."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from meta_qa.binding.checks import Check
from meta_qa.binding.survey import AnnotatedTable, Survey
from meta_qa.execution.verdicts import error_result
from meta_qa.grouping import group_by
from meta_qa.history.changes import HAS_CHECKS
from meta_qa.history.lost_checks import result_id
from meta_qa.language.parser import param_text
from meta_qa.measures import Nulls
from meta_qa.metadata import Annotation, Table
from meta_qa.reports import wording
from meta_qa.reports.pages import CheckRow, ColumnRow, IndexRow, Link, Page, owners_in, worst
from meta_qa.results import BROKEN, Result

HIDDEN_PARAMS = ("title", "ignore", "qa")


def pages_of(
    survey: Survey, results: Iterable[Result], ignored: Collection[str], scanned: str
) -> tuple[list[Page], list[IndexRow]]:
    """A page for each table, and a row of the index for each that has broken results but is not in the source."""
    by_table: dict[str, dict[str, Result]] = {}
    for result in (*survey.unbound, *results):
        # Docs get committed and published, so they hold no row's values.
        by_table.setdefault(result.table, {})[result.id] = result._replace(samples=None) if result.samples else result
    pages = [_page(each, by_table.get(each.table.full_name, {}), ignored, scanned) for each in survey.tables]
    missing = []
    for name in sorted(by_table.keys() - survey.catalog.table_names.exact.keys()):
        if rows := [_unmatched_row(result) for result in by_table[name].values() if result.status in BROKEN]:
            missing.append(Page(name, owners=_owners(row.owner for row in rows), own_checks=rows, scanned=scanned))
    return pages, [page.index_row for page in missing]


def gone_row(earlier: IndexRow, scanned: str) -> IndexRow:
    """The row of a table that had checks and was dropped outside the selection, so that no result reports it."""
    message, owner = "it had checks, and is gone or can no longer be seen.", ", ".join(earlier.owners) or None
    name = earlier.name
    result = Result(result_id(name, ""), name, None, HAS_CHECKS, HAS_CHECKS, "error", message=message, owner=owner)
    return Page(name, owners=earlier.owners, own_checks=[_unmatched_row(result)], scanned=scanned).index_row


def _page(described: AnnotatedTable, results: dict[str, Result], ignored: Collection[str], scanned: str) -> Page:
    table, own, annotations, checks, _ = described
    scanned = scanned if results else ""
    rows = [_check_row(check, results) for check in checks]
    null_shares = dict(_null_shares(checks, rows))
    links = [link for link in _links(table, checks, rows, annotations) if link.parent not in ignored]
    left_out = {column.name for column in table.columns} - annotations.keys()
    # What `_check_row` left matches no check. Such a pass shows nothing about today's checks, but a fault must be seen.
    unmatched = (result for result in results.values() if result.status in BROKEN and result.column not in left_out)
    rows += map(_unmatched_row, unmatched)
    by_column = group_by(rows, lambda row: row.column if row.column in annotations else None)
    columns = [
        ColumnRow(
            name,
            column.type,
            *_texts(annotations[name]),
            name in table.primary_key,
            by_column.get(name, ()),
            null_shares.get(name),
        )
        for column in table.columns
        if (name := column.name) in annotations
    ]
    named = (param_text(annotation, "owner") for annotation in (own, *annotations.values()) if annotation.params)
    owners = _owners([*named, *(row.owner for row in rows)])
    return Page(table.full_name, *_texts(own), owners, columns, by_column.get(None, ()), links, table, scanned)


def _check_row(check: Check, results: dict[str, Result]) -> CheckRow:
    """The check with its result, which is taken out of `results`."""
    result = results.get(check.id)
    # A check keeps its id when its threshold changes, but a pass under the old one says nothing of the new.
    if result and result.expression == check.expression:
        del results[check.id]
    else:
        result = error_result(check, check.error) if check.error else None
    words = check.words if check.rule else ""
    return CheckRow(check.id, check.column_name, check.expression or "", words, result, check.owner)


def _unmatched_row(result: Result) -> CheckRow:
    return CheckRow(result.id, result.column, wording.check_label(result), "", result, result.owner)


def _null_shares(checks: Sequence[Check], rows: Sequence[CheckRow]) -> Iterator[tuple[str | None, float]]:
    """Each column whose NULLs were counted among all of the table's rows, with their share."""
    for check, (_, column, _, _, result, _) in zip(checks, rows, strict=True):
        counts_nulls = check.rule and isinstance(check.rule.offending, Nulls) and not check.scope.conditions
        if counts_nulls and result and result.rows and result.failed is not None and result.status != "error":
            yield column, min(result.failed / result.rows, 1)


def _links(table: Table, checks: Sequence[Check], rows: Sequence[CheckRow], shown: Collection[str]) -> Iterator[Link]:
    declared = [
        (", ".join(key.columns), key.parent, ", ".join(key.parent_columns))
        for key in table.foreign_keys
        if all(column in shown for column in key.columns)
    ]
    checked: dict[tuple[str, str, str], list[CheckRow]] = {}
    for check, row in zip(checks, rows, strict=True):
        if check.rule and (target := check.target):
            own, parent_key = check.rule.link or (row.column, target[1])
            if own:
                checked.setdefault((own, table.sibling(target[0].full_name), parent_key), []).append(row)
    for ends in sorted({*declared, *checked}):
        yield Link(table.full_name, *ends, ends in declared, worst(row.state for row in checked.get(ends, ())))


def _texts(annotation: Annotation) -> tuple[str, str, dict[str, str]]:
    """The title, the prose, and the other parameters."""
    if not annotation.params:
        return "", annotation.prose, {}
    params = {name: param_text(annotation, name) or "" for name in annotation.params if name not in HIDDEN_PARAMS}
    return (param_text(annotation, "title") or "").strip(), annotation.prose, params


def _owners(owners: Iterable[str | None]) -> list[str]:
    """Each name once, whatever its letter case."""
    return [name for _, name in sorted({name.lower(): name for each in owners for name in owners_in(each)}.items())]
