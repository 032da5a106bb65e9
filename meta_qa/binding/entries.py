"""Matches the entries of annotations files to a catalog's schemas, tables and columns, by name or by glob."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from meta_qa.binding.checks import Binder
from meta_qa.binding.selection import is_glob, matches
from meta_qa.errors import Mistake, UnknownName
from meta_qa.language.parser import read
from meta_qa.language.unparser import call_text, without_check, without_param
from meta_qa.metadata import Call, Catalog, Column, Kind, Table

if TYPE_CHECKING:
    from meta_qa.language.annotation_files import Entry

# A name that could be a family's is never a glob: its meaning would change as the family came and went.
_FAMILY = re.compile(r"[^*?[]*[^*?[.]\*")


@dataclass
class Layers:
    """What the files say of one table or schema. Texts are by column, with None for its own, and later ones win."""

    entries: list[Entry] = field(default_factory=list)  # those that name it or match it
    named: dict[str | None, list[str]] = field(default_factory=dict)  # these win over the catalog's description
    globbed: dict[str | None, list[str]] = field(default_factory=dict)  # defaults, which the catalog's wins over
    wrong_types: set[tuple[str, str]] = field(default_factory=set)  # each column and glob's operator that do not fit


class UnmatchedEntry(NamedTuple):
    """A part of an entry that matches nothing in the catalog."""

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
) -> tuple[dict[Table, Layers], list[UnmatchedEntry]]:
    """A glob is applied to the selected tables, but it is a mistake only if it matches in no table at all."""
    matcher = _Matcher(binder)
    for name, entry in entries:
        try:
            tables, is_globbed = tables_of(name, entry, catalog)
        except Mistake as mistake:
            matcher.unmatched.append(UnmatchedEntry(name, entry, None, None, mistake))
            continue
        if is_globbed:
            matcher.add_glob(name, entry, [table for table in tables if table in selected or table.is_schema], tables)
        else:
            matcher.add_named(name, entry, tables[0])
    return dict(matcher.layers), matcher.unmatched


class _Matcher:
    def __init__(self, binder: Binder) -> None:
        self.binder = binder
        self.layers: dict[Table, Layers] = defaultdict(Layers)
        self.unmatched: list[UnmatchedEntry] = []
        self._wrong_types: dict[tuple[Any, ...], bool] = {}
        self._matches = cache(lambda glob, name: matches([glob], name))

    def add_named(self, name: str, entry: Entry, table: Table) -> None:
        self.layers[table].entries.append(entry)
        for column, text in entry.texts.items():
            try:
                own = None if column is None else table.describable_column(column).name
                self.layers[table].named.setdefault(own, []).append(text)
            except Mistake as mistake:
                if column and is_glob(column) and not entry.is_literal and isinstance(mistake, UnknownName):
                    mistakes = self._add_to_columns(column, text, [table], [table])
                else:
                    mistakes = [(mistake, None)]
                self.unmatched += [UnmatchedEntry(name, entry, table, column, *each) for each in mistakes]

    def add_glob(self, name: str, entry: Entry, selected: Sequence[Table], tables: Sequence[Table]) -> None:
        for table in selected:
            layers = self.layers[table]
            layers.entries.append(entry)
            if (text := entry.description) is not None:
                takes_window = table.is_schema or "window" not in read(text).params or table.has_times
                layers.globbed.setdefault(None, []).append(text if takes_window else without_param(text, "window"))
        if entry.queries:
            mistake = Mistake("a query belongs to one table. Put it under that table's name, and not under a glob.")
            self.unmatched.append(UnmatchedEntry(name, entry, None, None, mistake))
        for column, text in entry.columns.items():
            mistakes = self._add_to_columns(column, text, selected, tables)
            self.unmatched += [UnmatchedEntry(name, entry, None, column, *each) for each in mistakes]

    def _add_to_columns(
        self, glob: str, text: str, selected: Sequence[Table], tables: Sequence[Table]
    ) -> list[tuple[Mistake, str | None]]:
        """Give the text to each matching column of the selected tables, without the checks that do not fit its type.

        Returns a mistake if no column of any table matches, or else one for each check that fits none, with that check.
        """
        calls, is_matched = read(text).checks, False
        unused = set(calls)
        for table, column in self._columns(glob, selected):
            unfit = [call for call in calls if self._has_wrong_type(table, column, call)]
            is_matched, unused = True, unused.intersection(unfit)
            self.layers[table].wrong_types.update((column.name, call.name) for call in unfit)
            if not calls or len(unfit) < len(calls):
                self.layers[table].globbed.setdefault(column.name, []).append(reduce(without_check, unfit, text))
        for table, column in self._columns(glob, tables) if len(selected) < len(tables) else ():
            is_matched, unused = True, {call for call in unused if self._has_wrong_type(table, column, call)}
            if not unused:
                break
        if not is_matched:
            return [(UnknownName(f'no column matches "{glob}".'), None)]
        checks = sorted(map(call_text, unused))
        return [(UnknownName(f'{check} fits the type of no column that matches "{glob}".'), check) for check in checks]

    def _columns(self, glob: str, tables: Sequence[Table]) -> Iterator[tuple[Table, Column]]:
        for table in tables:
            exact = [column for column in table.columns if column.name == glob]
            yield from ((table, column) for column in exact or table.columns if self._matches(glob, column.name))

    def _has_wrong_type(self, table: Table, column: Column, call: Call) -> bool:
        """Whether only the column's type stops the check from binding. Any other mistake is left for the scan."""
        arguments = (*call.args, *(value for _, value in call.kwargs))
        may_name_columns = any(isinstance(each, str) for each in arguments)
        typed = (column.type, column.kind, column.repeated, column.untyped, column.denied, bool(column.written))
        key = (call, call.spot, *typed, table if may_name_columns else None)
        if key not in self._wrong_types:
            others = (
                column._replace(kind=kind, type=kind.value, parsed=None, repeated=repeated, written="")
                for repeated in (False, True)
                for kind in Kind
            )
            accepts = partial(self.binder.accepts, table, call=call)
            self._wrong_types[key] = not accepts(column) and any(map(accepts, others))
        return self._wrong_types[key]
