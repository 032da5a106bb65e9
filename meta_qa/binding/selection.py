"""Selects a catalog's tables by globs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.metadata import Catalog, Table
from meta_qa.results import Result, check_id
from meta_qa.warehouse import Wanted


class Selection(NamedTuple):
    """Globs on `schema.table` or the bare name, in any letter case. With no `include`, everything is in."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    is_shared: bool = False  # several sources share these globs, so one may match nothing here

    def selects(self, full_name: str, name: str) -> bool:
        included = not self.include or matches(self.include, full_name, name)
        return included and not matches(self.exclude, full_name, name)

    def wanted(self, named: Collection[str] = ()) -> Wanted:
        """The tables that a catalog has to describe: those selected, and those `named` in an annotations file."""
        if not self.include and not self.exclude:
            return Wanted()
        names = {name.casefold() for name in named}
        names |= {name.partition(".")[2] for name in names if name.count(".") > 1}  # without its database
        schemas = {name.rpartition(".")[0] for name in names}  # a bare name gives "", and could be in any
        globs, schema_globs = list(filter(is_glob, names)), list(filter(is_glob, schemas))

        def schema(name: str) -> bool:
            return "" in schemas or name.casefold() in schemas or matches(schema_globs, name) or self._may_hold(name)

        def table(schema: str, name: str) -> bool:
            full_name = f"{schema}.{name}"
            is_named = full_name.casefold() in names or name.casefold() in names or matches(globs, full_name, name)
            return is_named or self.selects(full_name, name)

        return Wanted(schema, table)

    def _may_hold(self, schema: str) -> bool:
        if matches((glob for glob in self.exclude if glob.endswith(".*")), f"{schema}.*"):
            return False
        own = f"{schema}.".casefold()
        starts = (re.split(r"[*?[]", glob.casefold())[0] if "." in glob else "" for glob in self.include or "*")
        return any(own.startswith(start) or start.startswith(own) for start in starts)

    def tables_in(self, catalog: Catalog, source: str, remembered: Collection[tuple[str, str]] = ()) -> list[Table]:
        """The selected tables, by name. Each glob must match one, or a `remembered` (full name, name) now gone."""
        names = _known_names(catalog, remembered)
        for glob in () if self.is_shared else self.unmatched(catalog, remembered):
            hint = did_you_mean(glob, (name for pair in names for name in pair))
            raise MetaQaError(f'no table in {source} matches "{glob}".{hint}')
        if not (self.is_shared and names) and not any(self.selects(*pair) for pair in names):
            raise MetaQaError(f"every table of {source} is excluded." if names else f"{source} has no tables.")
        return sorted((t for t in catalog.tables if self.selects(t.full_name, t.name)), key=lambda t: t.full_name)

    def unmatched(self, catalog: Catalog, remembered: Collection[tuple[str, str]] = ()) -> list[str]:
        """The globs of `include` that match no table."""
        names = _known_names(catalog, remembered) if self.include else []
        return [glob for glob in self.include if not any(matches([glob], *pair) for pair in names)]

    def unread(self, catalog: Catalog) -> Iterator[Result]:
        """An error for each table or schema that may hold selected checks, and could not be described."""
        schemas = [glob.rpartition(".")[0] or "*" for glob in self.include]  # a bare name could be in any
        for (schema, name), reason in sorted(catalog.unread.items()):
            table = f"{schema}.{name}"
            could_hold = name == "*" and matches(schemas, schema) and not matches(self.exclude, table)
            if could_hold or self.selects(table, name):
                message = f"{table}: its checks are unknown: {reason} To leave it out, add --exclude '{table}'."
                yield Result(check_id(table, "", "", "unread"), table, None, None, None, "error", message=message)


def _known_names(catalog: Catalog, remembered: Collection[tuple[str, str]]) -> list[tuple[str, str]]:
    names = [*((table.full_name, table.name) for table in catalog.tables), *remembered]
    return names + [(f"{schema}.{name}", name) for schema, name in (*catalog.unread, *catalog.unwanted)]


def matches(globs: Iterable[str], *names: str) -> bool:
    return any(glob == name or fnmatchcase(name.casefold(), glob.casefold()) for glob in globs for name in names)


def is_glob(name: str) -> bool:
    return any(sign in name for sign in "*?[")
