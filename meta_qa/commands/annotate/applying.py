"""What all writes to a catalog share: linting the new texts first, and reporting what was written afterwards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from meta_qa.binding.checks import Check
from meta_qa.binding.schemas import passed_down
from meta_qa.binding.survey import binder_for, take_survey
from meta_qa.commands.surveying import binding_options
from meta_qa.errors import MetaQaError
from meta_qa.language.parser import read
from meta_qa.metadata import Catalog, Table
from meta_qa.text.wording import counted
from meta_qa.warehouse import Warehouse
from meta_qa.writing import Change, Outcome, Place, Unfinished, Writer


class Refused(MetaQaError):
    """Nothing was written, because of the `mistakes` in what would have been."""

    def __init__(self, mistakes: Sequence[str]) -> None:
        heading = f"nothing was written, because of {counted(len(mistakes), 'mistake')}:"
        super().__init__("\n".join([heading, *mistakes]))
        self.mistakes = mistakes


def length_test(writer: Writer, place: Place) -> Callable[[str], bool]:
    """A function that tells whether a text is short enough for this place."""
    return lambda text: not writer.excess(place, text)


def why_unstorable(writer: Writer, place: Place, text: str) -> str:
    """Why the engine cannot store this text as it is, if it cannot."""
    if excess := writer.excess(place, text):
        return f"{excess}. Shorten it, or keep its checks in a file for --annotations."
    odd = None if text.isprintable() else next((c for c in text if c == "\0" or "\ud800" <= c <= "\udfff"), None)
    return f"a description cannot hold the character U+{ord(odd):04X}. Remove it." if odd else ""


def lint_push(warehouse: Warehouse, catalog: Catalog, outcome: Outcome) -> list[str]:
    """The mistakes that stop a push. A text that names a missing table or column only moves to `outcome.failed`.

    A table's text may hold the filter of its columns' checks, so those are left out with it.
    """
    found = caused_mistakes(warehouse, catalog, outcome.changes, whole=True)
    changed = {_key(change.place) for change in outcome.changes}
    missing = [check for check in found if check.has_unknown_name and _key(check) in changed]
    if missing:
        left_out = set(map(_key, missing))
        outcome.failed += dict.fromkeys(str(check.error).partition("\n")[0] for check in missing)
        changes, outcome.changes = outcome.changes, []
        for change in changes:
            if _key(change.place) in left_out:
                continue
            if _key(Place(change.place.table)) in left_out:
                outcome.failed.append(f"{change.place}: its table's description was not written.")
            else:
                outcome.changes.append(change)
        found = caused_mistakes(warehouse, catalog, outcome.changes, whole=True)
    return [str(check.error) for check in found]


def caused_mistakes(warehouse: Warehouse, catalog: Catalog, changes: Sequence[Change], *, whole: bool) -> list[Check]:
    """The checks that the changes would break. With `whole`, also those already broken in the changed texts."""
    texts = {change.place: change.after for change in changes}
    schemas = {place.table.schema for place in texts if place.table.is_schema}
    in_schemas = (table for table in catalog.tables if table.schema in schemas)
    tables = list(dict.fromkeys([*(place.table for place in texts), *in_schemas]))
    options = binding_options({})
    binder = binder_for(warehouse, catalog, options)

    def linted(tables: Sequence[Table], texts: Mapping[Place, str]) -> list[Check]:
        edited = {table: _with_texts(table, texts) for table in tables if not table.is_schema}
        described = {**catalog.schemas, **{at.table.schema: text for at, text in texts.items() if at.table.is_schema}}
        future = replace(catalog, tables=tuple(edited.get(table, table) for table in catalog.tables), schemas=described)
        found = [
            Check(error.id, schema, None, "schema", error.id, error=error.message)
            for schema in tables
            if schema.is_schema
            for error in passed_down(schema, read(described.get(schema.schema, "")), binder)[1]
        ]
        return found + [c for c in take_survey(warehouse, future, list(edited.values()), options).checks if c.error]

    after = linted(tables, texts)
    faulty = {check.table.full_name for check in after}
    tables = [table for table in tables if table.full_name in faulty]
    before = linted(tables, {})
    # A table's broken description fails all of its checks, and so would hide what is wrong with a column's.
    broken = {check.table.full_name for check in before if check.column is None and check.name is None}
    if blanks := {Place(table): "" for table in tables if table.full_name in broken and Place(table) not in texts}:
        before, after = linted(tables, blanks), linted(tables, texts | blanks)
    known = {(_key(check), check.expression) for check in before}
    own = set(map(_key, texts)) if whole else set()
    return [check for check in after if _key(check) in own or (_key(check), check.expression) not in known]


def _key(at: Place | Check) -> tuple[str, str | None]:
    """The table and the column by name, which are the same before and after an edit."""
    return at.table.full_name, at.column_name


def _with_texts(table: Table, texts: Mapping[Place, str]) -> Table:
    columns = (each._replace(description=texts.get(Place(table, each), each.description)) for each in table.columns)
    return replace(table, description=texts.get(Place(table), table.description), columns=tuple(columns))


@contextmanager
def reporting_partial_write(outcome: Outcome) -> Iterator[None]:
    """If the write in this block fails or is interrupted, the error says what was written."""
    try:
        yield
    except MetaQaError as error:
        raise Unfinished(str(error), outcome) from None
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(str(outcome))
        raise
    if outcome.failed or outcome.doubts:
        raise Unfinished("not everything could be written.", outcome)
