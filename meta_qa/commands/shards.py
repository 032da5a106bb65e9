"""Adds to a catalog the sharded tables that a user names: one day of `events_*`, or an `events_*` with one day."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from meta_qa.binding.selection import matches
from meta_qa.errors import Mistake
from meta_qa.metadata import Catalog
from meta_qa.warehouse import Warehouse


def with_one_shard_families(catalog: Catalog, names: Iterable[str], warehouse: Warehouse) -> Catalog:
    """The catalog, in which a name such as `events_*` is a family even if it has only one shard today."""
    for name in (catalog.local_name(name) for name in names if name.endswith("*")):
        dated = [table for table in catalog.tables if re.search(r"\D[0-9]{8}$", table.name)]
        for table in (each for each in dated if name in (f"{each.full_name[:-8]}*", f"{each.name[:-8]}*")):
            with suppress(Mistake):  # the entry is then reported as one that names nothing
                if (family := warehouse.outside((table.schema, f"{table.name[:-8]}*"))) and family.shards:
                    catalog = replace(catalog, tables=tuple(family if t is table else t for t in catalog.tables))
    return catalog


def with_named_shards(catalog: Catalog, globs: Sequence[str]) -> Catalog:
    """The catalog with each shard that a glob names in full. It has its family's columns and descriptions."""
    shards = [
        replace(family, name=family.name[:-1] + day, shards=(day,))
        for day in dict.fromkeys(glob[-8:] for glob in globs)
        for family in catalog.tables
        if day in family.shards
    ]
    named = [
        each for each in shards if matches([g for g in globs if g[-8:] == each.shards[0]], each.full_name, each.name)
    ]
    return replace(catalog, tables=(*catalog.tables, *named)) if named else catalog
