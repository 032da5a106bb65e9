"""Move descriptions between a catalog and a file, and edit one of them in place."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from meta_qa.binding.selection import is_glob
from meta_qa.commands.annotate import applying
from meta_qa.commands.annotate import backups as backup_files
from meta_qa.commands.annotate.applying import Refused, length_test, reporting_partial_write, why_unstorable
from meta_qa.commands.annotate.removed_checks import removed_checks
from meta_qa.commands.annotate.texts import marking_removal, selected_with_schemas, texts_to_write
from meta_qa.commands.surveying import Annotations, Globs, SourceName, all_entries, selection_of
from meta_qa.config.files import read_text
from meta_qa.config.outputs import PathName, reading_own_output
from meta_qa.errors import MetaQaError, Mistake, UnknownName
from meta_qa.integrations import connect
from meta_qa.integrations.writers import opened
from meta_qa.language import annotation_files
from meta_qa.language.annotation_files import Entry
from meta_qa.language.parser import parse, read
from meta_qa.language.published import has_typed_verdict, rewritten, without_verdict
from meta_qa.language.unparser import call_text, with_check, without_check
from meta_qa.metadata import Call, Catalog
from meta_qa.sources import resolve
from meta_qa.text.wording import listed
from meta_qa.warehouse import Access
from meta_qa.writing import EDITED_MEANWHILE, Change, Outcome, Place, Unfinished, Writer, places

BUILT_IN_COMMENT = "standard public schema"  # which Postgres and Redshift put on the schema `public`


def pull(
    source: SourceName,
    *,
    tables: Globs = (),
    exclude: Globs = (),
    timeout: float | None = None,
    replacing: PathName | None = None,
) -> str:
    """The text of an annotations file with every description of the selected tables, less their verdicts.

    If `replacing` is the annotations file that the text will replace, what a catalog cannot hold is kept:
    its globs, `file:`, `queries:`, and the schemas that have no description in the source.
    """
    old = _entries_to_keep(replacing) if replacing and os.path.isfile(replacing) else {}
    with connect(source, Access(timeout)) as warehouse:
        catalog = warehouse.catalog()
        selected = selected_with_schemas(selection_of({"tables": tables, "exclude": exclude}), catalog, warehouse.name)
    selected = [each for each in selected if not each.is_schema or each.description.lower() != BUILT_IN_COMMENT]
    texts = (
        (place, text) for table in selected for place in places(table) if (text := without_verdict(place.description))
    )
    entries = backup_files.entries_for(texts)
    for name, entry in old.items():
        if entry.is_schema or (is_glob(name) and not _is_table(name, catalog)):
            entries.setdefault(name, entry)
            continue
        globs = {column: text for column, text in entry.columns.items() if is_glob(column)}
        if globs or entry.file is not None or entry.queries:
            new = entries.get(name, Entry())
            entries[name] = replace(new, columns={**globs, **new.columns}, file=entry.file, queries=entry.queries)
    return annotation_files.dumps(entries)


def _is_table(name: str, catalog: Catalog) -> bool:
    with suppress(Mistake):
        return bool(catalog.table(name))
    return False


def _entries_to_keep(path: PathName) -> dict[str, Entry]:
    """The entries of a file, if any may have to be kept. The file must then be readable."""
    with reading_own_output():
        try:
            text = read_text(path)
        except MetaQaError:  # it is not text, so it is no annotations file
            return {}
        if not re.search(r"""(?m)(?:^ +|[{,] *)["']?(?:file|queries|[^\s:#]*[*?][^\s:]*)["']? *:|^schemas:""", text):
            return {}
        return annotation_files.load(path)


def diff(
    source: SourceName, file: Annotations, *, tables: Globs = (), exclude: Globs = (), timeout: float | None = None
) -> Outcome:
    """In `changes`, what a push would write. In `failed`, the entries that have no place in the source."""
    entries, selection = all_entries(file, resolve(source).engine), selection_of({"tables": tables, "exclude": exclude})
    restoring = backup_files.read_seal(file, dict(entries)) is not None
    with connect(source, Access(timeout)) as warehouse:
        texts, unplaced, gaps = texts_to_write(entries, warehouse, warehouse.catalog(), selection, restoring)
    changes = [
        Change(place, without_verdict(text))
        for place, text in texts.items()
        if without_verdict(text) != without_verdict(place.description)
    ]
    return Outcome(changes, skipped=gaps, failed=[each.reason for each in unplaced])


def push(
    source: SourceName,
    file: Annotations,
    *,
    dry_run: bool = False,
    backups: PathName = backup_files.FOLDER,
    tables: Globs = (),
    exclude: Globs = (),
    timeout: float | None = None,
) -> Outcome:
    """Replace the descriptions that the file gives, after a lint, and after saving them in the folder `backups`.

    Raises Refused before any write if there are mistakes, and Unfinished if only a part could be written. That
    includes a file that names a table or column which the source lacks: the rest is written.
    """
    entries, selection = all_entries(file, resolve(source).engine), selection_of({"tables": tables, "exclude": exclude})
    empty = backup_files.read_seal(file, dict(entries))
    restoring = empty is not None
    with opened(resolve(source), timeout, dry_run) as (warehouse, writer):
        catalog = warehouse.catalog()
        texts, unplaced, gaps = texts_to_write(entries, warehouse, catalog, selection, restoring)
        outcome = Outcome(skipped=[each.reason for each in unplaced] if restoring else gaps)
        mistakes = [] if restoring else [each.reason for each in unplaced if not isinstance(each, UnknownName)]
        for place, text in texts.items():
            if refusal := writer.refusal(place):
                outcome.skipped.append(f"{place}: {refusal}")
            elif reason := why_unstorable(writer, place, text):
                mistakes.append(f"{place}: {reason}")
            else:
                redo = partial(_pushed, writer, place, text, restoring)
                keeps_empty = bool(empty and json.dumps(str(place)) in empty)
                outcome.changes.append(Change(place, redo(place.description), redo, keeps_empty))
        if not restoring:
            outcome.failed += [each.reason for each in unplaced if isinstance(each, UnknownName)]
            mistakes += applying.lint_push(warehouse, catalog, outcome)
        if mistakes:
            raise Refused([*mistakes, *outcome.failed])
        outcome.removed = list(removed_checks(outcome.changes))
        if outcome.changes and not dry_run:
            replaced = [change.place for change in outcome.changes]
            blank = writer.empty([place for place in replaced if not place.description])
            outcome.backup = backup_files.save(backups, replaced, blank)
            with reporting_partial_write(outcome):
                writer.write(outcome.changes, outcome, {})
        elif outcome.failed and not dry_run:
            raise Unfinished("not everything could be written.", outcome)
    return outcome


def add_check(
    source: SourceName,
    target: str,
    check: str,
    *,
    warn: bool = False,
    dry_run: bool = False,
    timeout: float | None = None,
) -> Outcome:
    """Add a check to the description of SCHEMA, TABLE or TABLE.COLUMN, and leave the rest of it as it was typed."""
    call = _call(check, "warn" if warn else "assert")
    return _edit(source, target, lambda text: with_check(text, call), dry_run, timeout)


def remove_check(
    source: SourceName, target: str, check: str, *, dry_run: bool = False, timeout: float | None = None
) -> Outcome:
    """Remove a check, however it is written. An operator's name is enough where there is one such check."""
    return _edit(source, target, partial(_without, _call(check, "assert")), dry_run, timeout)


def _edit(source: SourceName, target: str, edit: Callable[[str], str], dry_run: bool, timeout: float | None) -> Outcome:
    with opened(resolve(source), timeout, dry_run) as (warehouse, writer):
        catalog = warehouse.catalog()
        place = _target(catalog, target)

        def edited(stored: str) -> str:
            is_typed = has_typed_verdict(stored)
            text = edit(stored if is_typed else without_verdict(stored))
            if reason := writer.refusal(place) or why_unstorable(writer, place, text):
                raise MetaQaError(reason)
            return text if is_typed else rewritten(stored, text, length_test(writer, place))

        try:
            change = Change(place, edited(place.description), edited)
        except MetaQaError as error:
            raise MetaQaError(f"{place}: {error}") from None
        outcome = Outcome([change] if change.after != change.before else [])
        if mistakes := applying.caused_mistakes(warehouse, catalog, outcome.changes, whole=False):
            raise Refused([str(check.error) for check in mistakes])
        if not dry_run:
            with reporting_partial_write(outcome):
                writer.write(outcome.changes, outcome, {})
    return outcome


def _pushed(writer: Writer, place: Place, text: str, exactly: bool, stored: str) -> str:
    """The text that a push stores. It raises if anything but the verdict has changed since the catalog was read."""
    if without_verdict(stored) != without_verdict(place.description):
        raise MetaQaError(EDITED_MEANWHILE)
    return text if exactly else rewritten(stored, text, length_test(writer, place))


def _target(catalog: Catalog, target: str) -> Place:
    """Find SCHEMA, TABLE or TABLE.COLUMN. A name may hold dots, so each split is tried, full table names first.

    Where a table has the same bare name, a schema is written as `SCHEMA.*`.
    """
    parts = target.split(".")
    splits = [(".".join(parts[:at]), ".".join(parts[at:]) or None) for at in range(len(parts), 0, -1)]
    bare = {table.name.casefold() for table in catalog.tables}
    known = [split for split in splits if catalog.table_names.get(split[0])]
    known += [split for split in splits if split[0].casefold() in bare]
    if (target.endswith(".*") or not known) and (schema := catalog.schema_names.get(target.removesuffix(".*"))):
        return Place(schema)
    in_schema = any(table.schema.casefold() == parts[0].casefold() for table in catalog.tables)
    table, column = known[0] if known else splits[-2] if in_schema and len(splits) > 1 else splits[-1]
    found = catalog.table(table)
    try:
        return Place(found, None if column is None else found.describable_column(column))
    except Mistake as mistake:
        raise MetaQaError(f"{found.full_name}: {mistake}") from None


def _call(check: str, severity: str) -> Call:
    annotation = parse(f"@{severity}={check}") if check.strip() else None
    if annotation is None or annotation.params or len(annotation.checks) != 1:
        raise MetaQaError("give one check, such as not_null or 'between(min=0)'.")
    return annotation.checks[0]


def _without(unwanted: Call, stored: str) -> str:
    text = without_check(stored, Call(""))  # this removes nothing, and refuses bad syntax
    checks = read(text).checks
    found = [call for call in checks if call_text(call) == call_text(unwanted)]
    same_operator = [call for call in checks if call.name == call_text(unwanted)]
    if not found and len(same_operator) != 1:
        has = f"It has {listed(map(call_text, checks))}." if checks else "It has none."
        raise MetaQaError(f'{"more than one" if same_operator else "no"} check "{call_text(unwanted)}". {has}')
    for call in found or same_operator:
        text = without_check(text, call)
    return marking_removal(text, stored)
