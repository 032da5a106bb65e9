"""Makes a survey: the selected tables of a catalog, each with its annotations and checks. No row is read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import cache, partial, reduce
from typing import TYPE_CHECKING, NamedTuple

from meta_qa.binding.checks import Binder, Check
from meta_qa.binding.entries import Layers, UnmatchedEntry, match_entries, tables_of
from meta_qa.binding.schemas import inheriting, passed_down
from meta_qa.binding.selection import Selection
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake, UnknownName, did_you_mean
from meta_qa.language.parser import read
from meta_qa.metadata import Annotation, Call, Catalog, Table
from meta_qa.operators import Subject
from meta_qa.results import Result, check_id
from meta_qa.text.wording import place_name
from meta_qa.warehouse import Warehouse

if TYPE_CHECKING:
    from meta_qa.config.file_settings import FileSettings
    from meta_qa.language.annotation_files import Entry

MONITOR = Call("monitor", severity="warn")  # what --monitor gives to a table that has no monitor


class AnnotatedTable(NamedTuple):
    """A table with its checks, and with its annotations from both the catalog and the annotations files."""

    table: Table
    annotation: Annotation
    columns: Mapping[str, Annotation]  # every column that is not ignored, by name
    checks: tuple[Check, ...]
    wrong_types: Collection[tuple[str, str]] = ()  # each column, and a glob's operator that does not fit its type


@dataclass(frozen=True)
class Survey:
    """All that is known of a source before a row is read."""

    source: str
    now: datetime
    catalog: Catalog  # whole, whatever the selection, unless the survey was narrow
    tables: list[AnnotatedTable]  # selected and not ignored, by name
    unbound: list[Result]  # for what could not become a check, such as an unread table or an entry that names none
    ignored: frozenset[str] = frozenset()  # the full names of selected tables under @ignore
    schemas: Mapping[str, Annotation] = field(default_factory=dict)  # of the selected tables, with the files merged in
    unmatched_entries: Sequence[UnmatchedEntry] = ()  # each also has its error in `unbound`
    selection: Selection = field(default_factory=Selection)
    unreachable: tuple[str, ...] = ()  # in a survey of several sources, the "label:" of each that could not be read
    lost_checks: Sequence[Check] = ()  # a `has_checks` from history for each description that has lost its checks

    @property
    def checks(self) -> list[Check]:
        return [*(check for described in self.tables for check in described.checks), *self.lost_checks]


class BindingOptions(NamedTuple):
    """The options that decide which checks a warehouse has, besides its descriptions."""

    now: datetime
    sanity_start: datetime
    window: Decimal | None = None
    entries: Sequence[tuple[str, Entry]] = ()  # of annotations files, by table name as typed; later ones win
    files: str | None = None  # the paths of those files, "" if the entries come from no file, or None if there are none
    selection: Selection = Selection()
    checks: Sequence[str] = ()  # the globs of --check
    monitor: bool = False
    given: Collection[str] = ()  # which of `now` and `sanity_start` the user gave

    def subject(self, dialect: Dialect) -> Subject:
        return Subject(None, dialect, self.now, self.sanity_start)

    @property
    def file_settings(self) -> list[tuple[str, FileSettings]]:
        return [(name, entry.file) for name, entry in self.entries if entry.file is not None]

    def file_settings_in(self, catalog: Catalog) -> list[tuple[str, FileSettings]]:
        """The `file:` settings by table name. Those from globs come first, so that a table's own win."""
        found: dict[bool, list[tuple[str, FileSettings]]] = {True: [], False: []}
        for name, entry in self.entries:
            with suppress(Mistake):  # the survey reports it
                if entry.file is not None:
                    tables, is_globbed = tables_of(name, entry, catalog)
                    found[is_globbed] += [(table.name, entry.file) for table in tables]
        return found[True] + found[False]

    @property
    def has_queries(self) -> bool:
        return any(entry.queries or entry.mapped for _, entry in self.entries)


def take_survey(warehouse: Warehouse, catalog: Catalog, tables: Sequence[Table], options: BindingOptions) -> Survey:
    """Bind the checks of these tables."""
    warehouse.use_file_settings(options.file_settings_in(catalog))
    binder = binder_for(warehouse, catalog, options)
    families = {table: family for table in tables if table.shards and (family := catalog.family_of(table.full_name))}
    layers, unmatched = match_entries(options.entries, catalog, binder, {*tables, *families.values()})
    is_shared = options.selection.is_shared
    unbound = [unmatched_entry_result(each, catalog) for each in unmatched if not (is_shared and each.may_be_elsewhere)]
    schemas, inherited = {}, {}
    for name in dict.fromkeys(table.schema for table in tables):
        schema = catalog.schema_names.exact.get(name) or Table(name, "*", ())
        schemas[name] = _merged(schema.description, None, [layers[schema]] if schema in layers else [])
        inherited[name], errors = passed_down(schema, schemas[name], binder)
        unbound += errors
    described = []
    for table in tables:
        # A shard also gets what the files say of its family.
        own_layers = [layers[each] for each in (families.get(table), table) if each and each in layers]
        for entry in layers[table].entries if table in layers else ():
            unbound += _gap_results(table.full_name, entry)
        annotation = inheriting(table, _merged(table.description, None, own_layers), inherited[table.schema])
        if not annotation.params.get("ignore"):
            columns = _column_annotations(table, own_layers)
            checks = binder.checks(table, annotation, columns)
            if options.monitor and all(call.name != MONITOR.name for call in annotation.checks):
                added = binder.checks(table, replace(annotation, checks=(MONITOR,)), {})
                checks = (*(each._replace(is_by_flag=True) for each in added if each.name == MONITOR.name), *checks)
            wrong_types = [pair for each in own_layers for pair in each.wrong_types]
            described.append(AnnotatedTable(table, annotation, columns, checks, wrong_types))
    if options.has_queries:
        from meta_qa.binding.queries import with_queries

        described = with_queries(described, layers, binder, warehouse, catalog)
    ignored = frozenset({table.full_name for table in tables} - {each.table.full_name for each in described})
    unbound = list({each.id: each for each in unbound}.values())  # two files may make the same mistake
    return Survey(warehouse.name, options.now, catalog, described, unbound, ignored, schemas, unmatched)


def binder_for(warehouse: Warehouse, catalog: Catalog, options: BindingOptions) -> Binder:
    find_table = partial(_related_table, catalog, cache(warehouse.outside))
    return Binder(options.subject(warehouse.dialect), find_table, options.window, warehouse.vet)


def _column_annotations(table: Table, own_layers: Sequence[Layers]) -> dict[str, Annotation]:
    annotations = {}
    ignored: set[tuple[str, ...]] = set()
    for column in table.columns:
        name = column.name
        annotation = _merged(column.description, name, own_layers) if own_layers else read(column.description)
        if annotation.params.get("ignore") or (ignored and column.path[:-1] in ignored):
            ignored.add(column.path)
        else:
            annotations[name] = annotation
    return annotations


def _merged(description: str, column: str | None, own_layers: Sequence[Layers]) -> Annotation:
    """One annotation from all the texts. A glob's yields to the catalog's, and that to one given by name."""
    texts = [text for each in own_layers for text in each.globbed.get(column, ())]
    texts += [description, *(text for each in own_layers for text in each.named.get(column, ()))]
    return reduce(lambda under, annotation: annotation.over(under), map(read, texts))


def _gap_results(table: str, entry: Entry) -> Iterator[Result]:
    """A result for each rule of another tool's file that could not become a check."""
    for column, rule, reason, status in entry.gaps:
        if status:
            name = check_id(table, column or "", rule, "gap", reason)
            message = f"{place_name(table, column)}: {rule} was not run: {reason}"
            yield Result(name, table, column, "not_carried", rule, status, message=message)


def unmatched_entry_result(unmatched: UnmatchedEntry, catalog: Catalog) -> Result:
    name, entry, found, column, mistake, check = unmatched
    table = found.full_name if found else f"{name}*" if entry.is_schema else catalog.local_name(name)
    message = f"{place_name(table, column)}: in the annotations file: {mistake.reason}"
    result_id = check_id(table, column or "", check or "", "annotations file")
    return Result(result_id, table, column, None, None, "error", message=message)


def _related_table(
    catalog: Catalog, outside: Callable[[tuple[str, ...]], Table | None], name: str, child: Table
) -> Table:
    """The table that a check on `child` names. One in the child's own schema comes first."""
    names, parts = catalog.table_names, tuple(name.rsplit(".", 2))
    within = ".".join(parts[1:]) if len(parts) == 3 and parts[0] == child.database else catalog.local_name(name)
    found = (
        names.get(f"{child.schema}.{name}")
        or names.get(within)
        or outside(parts if len(parts) > 1 else (child.schema, name))
        or (outside(parts[1:]) if within != name else None)
    )
    if found is None:
        nearby = [table.name if table.schema == child.schema else table.full_name for table in catalog.tables]
        nearby += [other if schema == child.schema else f"{schema}.{other}" for schema, other in catalog.unwanted]
        elsewhere = [table.full_name for table in catalog.tables if table.name.casefold() == name.casefold()]
        raise UnknownName(f'no table "{name}".{did_you_mean(elsewhere[0] if elsewhere else name, nearby)}')
    return found
