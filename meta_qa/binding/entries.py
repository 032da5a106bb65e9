"""Matches the entries of annotations files to a catalog's schemas, tables and columns, by name or by glob."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from meta_qa import operators
from meta_qa.binding.checks import COMMON_ARGUMENTS, Binder
from meta_qa.binding.selection import is_glob, matches
from meta_qa.errors import Mistake, UnknownName
from meta_qa.language.parser import read
from meta_qa.language.unparser import call_text, without_check, without_param
from meta_qa.metadata import Call, Catalog, Column, Kind, Table
from meta_qa.operators.context import Context
from meta_qa.sql.fields import field_of

if TYPE_CHECKING:
    from meta_qa.language.annotation_files import Entry

# A name that could be a family's is never a glob: its meaning would change as the family came and went.
_FAMILY = re.compile(r"[^*?[]*[^*?[.]\*")


@dataclass
class Layers:
    """What the files say of one table or schema. Texts are by column, with None for its own, and later ones win."""

    entries: list[Entry] = field(default_factory=list)  # those that name it or match it
    named: dict[str | None, list[str]] = field(default_factory=dict)  # these lie over the catalog's description
    globbed: dict[str | None, list[str]] = field(default_factory=dict)  # these lie under it, as defaults
    wrong_types: set[tuple[str, str]] = field(default_factory=set)  # each column, and a glob's operator that misfits it


class UnmatchedEntry(NamedTuple):
    """A part of an entry that has no place in the catalog."""

    name: str  # of the entry, as typed
    entry: Entry
    table: Table | None  # the one that the entry names, if it names one
    column: str | None  # as typed
    mistake: Mistake
    check: str | None = None  # one that fits none of the columns that its glob matches

    @property
    def may_be_elsewhere(self) -> bool:
        """Whether it could belong to another source, in a scan of several."""
        return self.table is None and (isinstance(self.mistake, UnknownName) or self.name.count(".") > 1)


class Matched(NamedTuple):
    layers: dict[Table, Layers]
    unplaced: list[UnmatchedEntry]


def tables_of(name: str, entry: Entry, catalog: Catalog) -> tuple[list[Table], bool]:
    """The tables that an entry is about, and whether it is by a glob. A real name, such as `events_*`, is no glob."""
    name = name.removesuffix(".") if entry.is_schema else name
    try:
        return [catalog.schema_names.find(name) if entry.is_schema else catalog.table(name)], False
    except Mistake:
        if entry.is_literal or not is_glob(name):
            raise
    if entry.is_schema:
        found = [each for each in catalog.schema_names.exact.values() if matches([name], each.schema)]
    else:
        found = [each for each in catalog.tables if matches([catalog.local_name(name)], each.full_name, each.name)]
    if not found:
        raise UnknownName(f'no {"schema" if entry.is_schema else "table"} matches "{name}".')
    if catalog.has_families and not entry.is_schema and _FAMILY.fullmatch(catalog.local_name(name)):
        raise Mistake(f'no family of shards "{name}". To match every table whose name starts so, write "{name}*".')
    return found, True


def match_entries(
    entries: Sequence[tuple[str, Entry]], catalog: Catalog, binder: Binder, selected: Collection[Table]
) -> Matched:
    """A glob is applied to the selected tables, but it is a mistake only if it has no place in any table."""
    matcher = _Matcher(binder, Matched({}, []))
    for name, entry in entries:
        try:
            tables, is_globbed = tables_of(name, entry, catalog)
        except Mistake as mistake:
            matcher.found.unplaced.append(UnmatchedEntry(name, entry, None, None, mistake))
            continue
        if is_globbed:
            chosen = [table for table in tables if table in selected or table.is_schema]
            matcher.add_glob(name, entry, chosen, tables)
        else:
            matcher.add_named(name, entry, tables[0])
    return matcher.found


@dataclass
class _Matcher:
    binder: Binder
    found: Matched
    _misfits: dict[tuple[Any, ...], bool] = field(default_factory=dict)
    _matches: dict[tuple[str, str], bool] = field(default_factory=dict)

    def add_named(self, name: str, entry: Entry, table: Table) -> None:
        layers = self.found.layers.setdefault(table, Layers())
        layers.entries.append(entry)
        for column, text in entry.texts.items():
            try:
                own = None if column is None else table.describable_column(column).name
                layers.named.setdefault(own, []).append(text)
            except Mistake as mistake:
                blank = UnmatchedEntry(name, entry, table, column, mistake)
                if column and is_glob(column) and not entry.is_literal and isinstance(mistake, UnknownName):
                    self._spread(blank, column, text, [table], [table])
                else:
                    self.found.unplaced.append(blank)

    def add_glob(self, name: str, entry: Entry, chosen: Sequence[Table], tables: Sequence[Table]) -> None:
        for table in chosen:
            layers = self.found.layers.setdefault(table, Layers())
            layers.entries.append(entry)
            if (text := entry.description) is not None:
                takes_window = table.is_schema or "window" not in read(text).params or table.has_times
                layers.globbed.setdefault(None, []).append(text if takes_window else without_param(text, "window"))
        if entry.queries:
            mistake = Mistake("a query belongs to one table. Put it under that table's name, and not under a glob.")
            self.found.unplaced.append(UnmatchedEntry(name, entry, None, None, mistake))
        for column, text in entry.columns.items():
            self._spread(UnmatchedEntry(name, entry, None, column, Mistake("")), column, text, chosen, tables)

    def _spread(
        self, at: UnmatchedEntry, glob: str, text: str, chosen: Sequence[Table], tables: Sequence[Table]
    ) -> None:
        """Give a text to each column of the chosen tables that matches, less the checks that its type does not fit."""
        calls, is_matched = read(text).checks, False
        unused = set(calls)
        for table, column in self._columns(glob, chosen):
            misfits = [call for call in calls if self._is_misfit(table, column, call)]
            is_matched, unused = True, unused.intersection(misfits)
            self.found.layers[table].wrong_types.update((column.name, call.name) for call in misfits)
            if not calls or len(misfits) < len(calls):
                fitted = text
                for call in misfits:
                    fitted = without_check(fitted, call)
                self.found.layers[table].globbed.setdefault(column.name, []).append(fitted)
        for table, column in self._columns(glob, tables) if len(chosen) < len(tables) else ():
            is_matched, unused = True, {call for call in unused if self._is_misfit(table, column, call)}
            if not unused:
                break
        if not is_matched:
            self.found.unplaced.append(at._replace(mistake=UnknownName(f'no column matches "{glob}".')))
        for check in sorted(map(call_text, unused)) if is_matched else ():
            mistake = UnknownName(f'{check} fits the type of no column that matches "{glob}".')
            self.found.unplaced.append(at._replace(mistake=mistake, check=check))

    def _columns(self, glob: str, tables: Sequence[Table]) -> Iterator[tuple[Table, Column]]:
        for table in tables:
            exact = [column for column in table.columns if column.name == glob]
            for column in exact or table.columns:
                key = (glob, column.name)
                if key not in self._matches:
                    self._matches[key] = matches([glob], column.name)
                if self._matches[key]:
                    yield table, column

    def _is_misfit(self, table: Table, column: Column, call: Call) -> bool:
        """Whether only its type keeps a column from a check. Any other mistake stays, for the scan to report."""
        arguments = (*call.args, *(value for _, value in call.kwargs))
        names_more = any(isinstance(each, str) for each in arguments)  # it may depend on the table's other columns
        typed = (column.type, column.kind, column.repeated, column.untyped, column.denied, bool(column.written))
        key = (call, call.spot, *typed, table if names_more else None)
        if key not in self._misfits:
            others = (
                column._replace(kind=kind, type=kind.value, parsed=None, repeated=repeated, written="")
                for repeated in (False, True)
                for kind in Kind
            )
            self._misfits[key] = not self._binds(table, column, call) and any(
                self._binds(table, other, call) for other in others
            )
        return self._misfits[key]

    def _binds(self, table: Table, column: Column, call: Call) -> bool:
        try:
            operator = operators.find(call.name)
            subject = self.binder.subject._replace(field=field_of(table, column, elements=not operator.whole_arrays))
            values = operator.arguments(call, Context(table, subject, None, self.binder.find_table), COMMON_ARGUMENTS)
            for measure in operator.rule(call, subject, values).measures:
                measure.validate(table, subject.dialect)
        except Exception:  # a plug-in may raise anything
            return False
        return not call.mistake
