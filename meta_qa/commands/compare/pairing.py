"""Pairs each selected table of the source, or the user's query, with its partner in the target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from meta_qa.binding.selection import Selection, matches
from meta_qa.commands.compare.sides import ROLES
from meta_qa.commands.compare.user_sql import query_as_table
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.metadata import Catalog, Table
from meta_qa.results import Result, check_id
from meta_qa.warehouse import Warehouse

Filter = str | tuple[str, str]  # for both sides, or for each
SideInput = tuple[Table, Sequence[Table]]  # a table or a user's query, and the catalog's tables that it names
Partners = tuple[Table | None, Table | None]
BY_FULL_NAME: list[Callable[[Table], str]] = [lambda table: table.full_name, lambda table: table.full_name.casefold()]
BY_NAME: list[Callable[[Table], str]] = [lambda table: table.name, lambda table: table.name.casefold()]


class Inputs(NamedTuple):
    """The tables or queries to compare, and the filters on their rows."""

    tables: Sequence[str] = ()
    exclude: Sequence[str] = ()
    source_query: str | None = None
    target_query: str | None = None
    filters: Sequence[Filter] = ()


class OpenSource(NamedTuple):
    """A connected warehouse and its catalog."""

    warehouse: Warehouse
    catalog: Catalog

    def matching(self, glob: str) -> list[Table]:
        tables = self.catalog.tables
        exact = [table for table in tables if table.full_name == glob]  # a name may hold what a glob would expand
        within = glob.removeprefix(f"{self.catalog.database}.") if glob.count(".") > 1 else glob
        found = exact or [table for table in tables if matches([glob, within], table.full_name, table.name)]
        if found or "." not in glob or _is_pattern(glob):
            return found
        outside = self.warehouse.outside(glob.rsplit(".", 2))
        return [outside] if outside else []


def paired_inputs(sources: Sequence[OpenSource], inputs: Inputs) -> Iterator[list[SideInput] | Result]:
    """The two sides of each comparison, and a result for each table that has no partner or could not be described."""
    queries = inputs.source_query, inputs.target_query
    if queries != (None, None):
        if len(inputs.tables) != queries.count(None):
            raise MetaQaError("give a query for each side, or a query for one side and one --table for the other.")
        yield [
            _only_table(source, inputs.tables[0]) if query is None else query_as_table(query, role, *source)
            for role, source, query in zip(ROLES, sources, queries, strict=True)
        ]
        return
    for own, other in _paired_tables(sources[0], sources[1], inputs.tables, inputs.exclude):
        if own and other:
            yield [(own, [own]), (other, [other])]
        elif table := own or other:
            yield _without_partner(table, 0 if own else 1, sources)
    undescribed: dict[str, Result] = {}
    for index, source in enumerate(sources):
        selection = Selection(tuple(_split_glob(glob)[index] for glob in inputs.tables), tuple(inputs.exclude))
        undescribed |= {result.id: result for result in selection.unread(source.catalog)}
    yield from undescribed.values()


def _only_table(source: OpenSource, name: str) -> SideInput:
    found = source.matching(name)
    if len(found) != 1:
        raise MetaQaError(f'a query meets one table, and "{name}" matches {len(found)} in {source.warehouse.name}.')
    return found[0], found


def _without_partner(table: Table, index: int, sources: Sequence[OpenSource]) -> Result:
    name, message = table.full_name, f"the table has no partner in the {ROLES[1 - index]}."
    others = sources[1 - index].catalog.tables
    if alike := next((each.full_name for each in others if each.name.casefold() == table.name.casefold()), None):
        message += f" If it is {alike}, write --table {f'{alike}={name}' if index else f'{name}={alike}'}."
    identity = check_id(name, "", "compare", "table_exists", ROLES[index])
    return Result(identity, name, None, "table_exists", "table_exists", "fail", message=message)


def _paired_tables(
    source: OpenSource, target: OpenSource, globs: Sequence[str], exclude: Sequence[str]
) -> list[Partners]:
    """The selected tables by name, each with its partner or with None."""
    if source.warehouse.is_one_table and target.warehouse.is_one_table and not (globs or exclude):
        return list(zip(source.catalog.tables, target.catalog.tables, strict=True))
    found: dict[tuple[str, ...], Partners] = {}
    for glob in globs or ["*"]:
        own, other = _split_glob(glob)
        left, right = source.matching(own), target.matching(other)
        if not left and not right:
            names = (name for table in source.catalog.tables for name in (table.full_name, table.name))
            places = " or ".join(dict.fromkeys((source.warehouse.name, target.warehouse.name)))
            raise MetaQaError(f'no table in {places} matches "{glob}".{did_you_mean(own, names)}')
        is_named = len(left) == len(right) == 1 and not _is_pattern(glob)
        name_forms = BY_FULL_NAME + BY_NAME if own == other else BY_NAME
        for pair in [(left[0], right[0])] if is_named else _by_name(left, right, name_forms):
            found[tuple(table.full_name if table else "" for table in pair)] = pair
    # One --table may give a partner to a table that another left without.
    paired = {(index, name) for names in found if all(names) for index, name in enumerate(names)}
    kept = [
        (names, pair)
        for names, pair in found.items()
        if (all(names) or paired.isdisjoint(enumerate(names)))
        and not any(table and matches(exclude, table.full_name, table.name) for table in pair)
    ]
    if not kept:
        raise MetaQaError("every selected table is excluded.")
    return [pair for _, pair in sorted(kept, key=lambda each: (each[0][0] or each[0][1], each[0][1]))]


def _split_glob(glob: str) -> tuple[str, str]:
    """The source's part of GLOB[=GLOB], and the target's."""
    own, _, other = (part.strip() for part in glob.partition("="))
    return own, other or own


def _by_name(left: list[Table], right: list[Table], name_forms: Sequence[Callable[[Table], str]]) -> Iterator[Partners]:
    """Try each way to write a name in turn. Two tables pair when they alone have that name, one on each side."""
    for name_form in name_forms:
        alike: defaultdict[str, tuple[list[Table], list[Table]]] = defaultdict(lambda: ([], []))
        for index, tables in enumerate((left, right)):
            for table in tables:
                alike[name_form(table)][index].append(table)
        left, right = [], []
        for own, other in alike.values():
            if len(own) == len(other) == 1:
                yield own[0], other[0]
            else:
                left += own
                right += other
    yield from ((table, None) for table in left)
    yield from ((None, table) for table in right)


def _is_pattern(glob: str) -> bool:
    return any(mark in glob for mark in "*?[")
