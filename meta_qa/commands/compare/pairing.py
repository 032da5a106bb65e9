"""Pairs each selected table of the source with a table of the target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from meta_qa.binding.selection import matches
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.metadata import Catalog, Table
from meta_qa.warehouse import Warehouse

Partners = tuple[Table | None, Table | None]
BY_FULL_NAME: list[Callable[[Table], str]] = [lambda table: table.full_name, lambda table: table.full_name.casefold()]
BY_NAME: list[Callable[[Table], str]] = [lambda table: table.name, lambda table: table.name.casefold()]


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


def paired_tables(
    source: OpenSource, target: OpenSource, globs: Sequence[str], exclude: Sequence[str]
) -> list[Partners]:
    """The selected tables by name, each with its partner or with None."""
    if source.warehouse.is_one_table and target.warehouse.is_one_table and not (globs or exclude):
        return list(zip(source.catalog.tables, target.catalog.tables, strict=True))
    found: dict[tuple[str, ...], Partners] = {}
    for glob in globs or ["*"]:
        own, other = split_glob(glob)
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
    settled = {(index, name) for names in found if all(names) for index, name in enumerate(names)}
    kept = [
        (names, pair)
        for names, pair in found.items()
        if (all(names) or settled.isdisjoint(enumerate(names)))
        and not any(table and matches(exclude, table.full_name, table.name) for table in pair)
    ]
    if not kept:
        raise MetaQaError("every selected table is excluded.")
    return [pair for _, pair in sorted(kept, key=lambda each: (each[0][0] or each[0][1], each[0][1]))]


def split_glob(glob: str) -> tuple[str, str]:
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
