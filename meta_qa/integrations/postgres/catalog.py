"""Postgres's catalog, from the rows of catalog.sql."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from meta_qa import operators
from meta_qa.datatypes import DataType
from meta_qa.errors import Mistake
from meta_qa.integrations.catalogs import Assembler, Rows
from meta_qa.integrations.postgres.types import TYPES
from meta_qa.language.parser import read
from meta_qa.language.unparser import without_param
from meta_qa.metadata import Catalog, Column, Kind

QUERIES = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
TYPES_QUERY = QUERIES.split(";\n\n")[2]
TABLE_TYPES = {"v": "view", "m": "materialized view", "f": "external table"}
# An index on text can go stale when the system's collation changes, so only these are taken on trust.
TRUSTED_KEYS = (Kind.INTEGER, Kind.UUID)
FRESHNESS_CHECKS = ("fresh", "monitor")  # copies of these checks would fail every partition but the newest


class Relation(NamedTuple):
    """A row of the first query in catalog.sql."""

    oid: int
    schema: str
    name: str
    kind: str
    description: str | None
    database: str
    rows: int | None
    root: int | None  # of a partition: the table at the top of its tree
    partition_key: int | None  # the number of a column
    has_whole_grant: bool  # false if only some of its columns are granted
    is_inherited: bool  # other tables inherit from it, and its keys do not cover their rows
    size: int


def build_catalog(
    listed: Rows, attributes: Rows, types: Rows, constraints: Rows, schemas: dict[str, str], filtered: dict[int, str]
) -> Catalog:
    """The tables, from the rows of catalog.sql. `filtered` names the table whose policy filters each relation."""
    relations = {row[0]: Relation(*row) for row in listed}
    columns = _columns(attributes, types, {oid for oid, each in relations.items() if not each.has_whole_grant})

    found = Assembler()
    for oid, key, numbers, parent, parent_numbers, is_deferrable in constraints:
        if oid not in relations:
            continue
        own = [columns[oid][number] for number in numbers]
        if key == "p":
            found.primary_keys[oid] = [column.name for column in own]
        if key == "f" and parent in relations:
            keys = (columns[parent][number].name for number in parent_numbers)
            target = f"{relations[parent].schema}.{relations[parent].name}"
            found.add_foreign_key(oid, (column.name for column in own), target, keys)
        is_enforced = key != "f" and not is_deferrable and not relations[oid].is_inherited
        if is_enforced and len(own) == 1 and own[0].kind in TRUSTED_KEYS:
            found.unique[oid].add(own[0].name)

    @cache
    def annotations(oid: int) -> set[tuple[str, str]]:
        return {(c.name, without_param(c.description, "qa")) for c in columns[oid].values() if "@" in c.description}

    def has_own_annotations(partition: int, root: int) -> bool:
        """Whether they are more than the copies of its table's column comments that CREATE TABLE ... LIKE makes."""
        is_filtered = {"where", "window", "ignore"} & read(relations[root].description or "").params.keys()
        copies = set() if is_filtered else annotations(root)
        texts = [text for name, text in annotations(partition) if (name, text) not in copies or _is_per_partition(text)]
        return any("@" in text for text in (without_param(relations[partition].description or "", "qa"), *texts))

    tables = []
    for oid, each in relations.items():
        # A partition is checked with its table. It is listed by itself only if it has annotations of its own.
        if each.root and not has_own_annotations(oid, each.root):
            continue
        found.columns[oid] += columns[oid].values()
        partitioned_by = columns[oid][each.partition_key].name if each.partition_key else ""
        hidden = f"row-level security on {filtered[oid]} may hide rows" if oid in filtered else ""
        more = {"rows": each.rows, "size": each.size, "partitioned_by": partitioned_by, "hidden": hidden}
        table_type = TABLE_TYPES.get(each.kind, "table")
        tables.append(found.table(oid, each.schema, each.name, each.description, table_type, **more))
    return Catalog(tuple(tables), Relation(*listed[0]).database if listed else "", schemas=schemas)


@cache
def _is_per_partition(description: str) -> bool:
    """Whether a check here can pass on a table and fail on one partition, as one on a share or a total can."""
    for call in read(description).checks:
        with suppress(Mistake):  # which the table's own check reports
            is_about_total = not operators.find(call.name).tolerant and call.name not in FRESHNESS_CHECKS
            if is_about_total or "tolerance" in dict(call.kwargs):
                return True
    return False


def result_columns(names: list[str], spellings: Rows, types: Rows) -> tuple[Column, ...]:
    """The columns of a query, from the id and the spelling of each one's type."""
    attributes = [(0, n, names[n], *spelling, "", True, True) for n, spelling in enumerate(spellings)]
    return tuple(_columns(attributes, types, set())[0].values())


def _columns(attributes: Rows, types: Rows, partly_readable: set[int]) -> defaultdict[int, dict[int, Column]]:
    """Each relation's columns, by their numbers."""
    by_oid = {row[0]: row[1:] for row in types}

    def resolved(oid: int, spelling: str) -> DataType:
        """A type, or for a domain the type that it stands for."""
        if oid not in by_oid:  # a composite, or an array of them: with a NULL field it is neither NULL nor NOT NULL
            return DataType(Kind.OPAQUE, spelling.lower(), sql=spelling)
        _, sort, base, element, base_spelling = by_oid[oid]
        if base:
            return resolved(base, base_spelling)._replace(domain=spelling)
        if element:
            inner = resolved(element, spelling[:-2] if spelling.endswith("[]") else by_oid[element][0])
            if inner.domain and not inner.element:  # only by way of a domain can an array hold arrays
                return inner.array()._replace(domain=spelling, sql=f"{inner.sql}[]")
            return inner.array()._replace(sql=spelling)
        return DataType(Kind.TEXT, spelling.lower(), sql=spelling) if sort == "e" else TYPES.parse(spelling)

    @cache
    def typed(oid: int, type_name: str) -> tuple[str, DataType]:
        """A column's type as it is shown, which for a domain ends in the type that it stands for, and parsed."""
        spelling, keyword, collation = type_name.partition(" COLLATE ")
        found = resolved(oid, spelling)
        shown = f"{type_name} ({found.sql})" if found.domain else type_name
        return shown, found._replace(collation=collation, sql=found.sql + keyword + collation)

    columns: defaultdict[int, dict[int, Column]] = defaultdict(dict)
    for oid, number, name, type_oid, type_name, description, nullable, is_granted in attributes:
        shown, parsed = typed(type_oid, type_name)
        is_denied = oid in partly_readable and not is_granted
        denied = f'permission denied for column "{name}". Grant SELECT on it.' if is_denied else ""
        columns[oid][number] = Column(
            (name,), shown, parsed.kind, description or "", nullable, bool(parsed.element), "", denied, parsed=parsed
        )
    return columns
