"""Works out the descriptions that a push of annotations files would leave in a catalog."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from meta_qa.binding.entries import match_entries
from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import binder_for
from meta_qa.commands.surveying import binding_options
from meta_qa.errors import Mistake
from meta_qa.language.annotation_files import Entry
from meta_qa.language.parser import parameters, parse, read
from meta_qa.language.published import without_verdict
from meta_qa.language.unparser import with_check, with_param
from meta_qa.metadata import Catalog, Table
from meta_qa.text.wording import place_name
from meta_qa.warehouse import Warehouse
from meta_qa.writing import Place


class Texts(NamedTuple):
    texts: dict[Place, str]  # those that differ from the catalog's
    unplaced: list[Mistake]  # the entries that match no table or column, or cannot be read
    gaps: list[str]  # what the files hold that cannot be stored in a catalog


def selected_with_schemas(selection: Selection, catalog: Catalog, source: str) -> list[Table]:
    """The schemas of which every table is selected, and then the selected tables."""
    tables = selection.tables_in(catalog, source)
    partly_selected = {table.schema for table in set(catalog.tables) - set(tables)}
    return [*(each for each in catalog.schema_names.exact.values() if each.schema not in partly_selected), *tables]


def texts_to_write(
    entries: Sequence[tuple[str, Entry]], warehouse: Warehouse, catalog: Catalog, selection: Selection, restoring: bool
) -> Texts:
    """A text that names its place replaces the stored one, and a glob's is added to it. A backup is taken as it is."""
    selected = set(selected_with_schemas(selection, catalog, warehouse.name))
    entries = [(name, replace(entry, is_literal=True)) for name, entry in entries] if restoring else entries
    layers, unplaced = match_entries(entries, catalog, binder_for(warehouse, catalog, binding_options({})), selected)
    found = Texts({}, [], [])
    for name, entry, table, column, mistake, _ in unplaced:
        name = table.full_name if table else f"{name}*" if entry.is_schema else name
        if table in selected if table else selection.selects(name, name.rpartition(".")[2]):
            found.unplaced.append(mistake.reworded(f"{place_name(name, column)}: {mistake}"))
    for table, own in layers.items():
        if table not in selected:
            continue
        name = table.full_name
        for entry in own.entries:
            found.gaps.extend(f"{place_name(name, gap.column)}: {gap.rule}: {gap.reason}" for gap in entry.gaps)
            found.gaps.extend(f"{name}: query {each}: a query is never put in the catalog." for each in entry.queries)
        for column in own.named | own.globbed:
            place = Place(table, None if column is None else table.column(column))
            stored = place.description if restoring else without_verdict(place.description)
            named = own.named.get(column, [])
            try:
                if len(set(named)) > 1:
                    raise Mistake("the file describes it twice, under two spellings. Keep one.")
                text = named[0] if restoring else _wanted(named, own.globbed.get(column, []), stored)
            except Mistake as mistake:
                found.unplaced.append(mistake.reworded(f"{place}: {mistake}"))
                continue
            if text != stored:
                found.texts[place] = text
    return found


def _wanted(named: Sequence[str], globbed: Sequence[str], stored: str) -> str:
    text = without_verdict(_with_prose(named[0], stored)) if named else stored
    for convention in reversed(globbed):
        text = _with_defaults(text, convention)
    return marking_removal(text, stored)


def _with_defaults(text: str, convention: str) -> str:
    """The text as it was typed, with a glob's checks, and with the glob's prose and parameters where it has none."""
    own, default = read(text), parse(convention)
    if not text:
        return without_verdict(convention)
    if default.prose and not own.prose:
        text = _with_prose(text, default.prose)
    for name, value in default.params.items():
        if name not in own.params:
            text = with_param(text, name, value)
    for call in default.checks:
        text = with_check(text, call)
    return text


def marking_removal(text: str, stored: str) -> str:
    """When the last check is removed, leave `@assert=[]`, so that later scans do not report the checks as lost."""

    def has_list(description: str) -> bool:
        return any(each.mark.name in ("assert", "warn") for each in parameters(description))

    new = read(text)
    if has_list(text) or not has_list(stored) or new.mistake or new.params.get("ignore"):
        return text
    return f"{text};@assert=[]" if text else "@assert=[]"


def _with_prose(text: str, stored: str) -> str:
    """If the new text has only checks and parameters, put the stored prose in front of it."""
    if text == stored or not stored or not (new := parameters(text)) or text[: new[0].mark.start].strip():
        return text
    old = parameters(stored)
    prose = stored[: old[0].mark.start] if old else stored
    return f"{prose};{text[new[0].mark.at :]}" if prose.strip() else text
