"""Postgres's catalog, from the rows of catalog.sql."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from meta_qa import operators
from meta_qa.datatypes import DataType
from meta_qa.errors import Mistake
from meta_qa.integrations.catalogs import Assembler, Rows
from meta_qa.integrations.postgres.types import TYPES as COLUMN_TYPES
from meta_qa.language.parser import read
from meta_qa.language.unparser import without_param
from meta_qa.metadata import Catalog, Column, Kind

QUERIES = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
TYPES_QUERY = QUERIES.split(";\n\n")[2]
TYPES = {"v": "view", "m": "materialized view", "f": "external table"}
# An index on text can go stale when the system's collation changes, so only these are taken on trust.
TRUSTED_KEYS = (Kind.INTEGER, Kind.UUID)
ABOUT_ARRIVAL = ("fresh", "monitor")  # copies of these checks would fail every partition but the newest


def build_catalog(
    relations: Rows, attributes: Rows, types: Rows, constraints: Rows, schemas: dict[str, str], filtered: dict[int, str]
) -> Catalog:
    columns = _columns(attributes, types, partly_readable={row[0] for row in relations if not row[9]})
    names = {row[0]: f"{row[1]}.{row[2]}" for row in relations}
    descriptions = {row[0]: row[4] or "" for row in relations}
    hidden = {oid: f"row-level security on {source} may hide rows" for oid, source in filtered.items()}

    found, inherited = Assembler(), {row[0] for row in relations if row[10]}
    for oid, key, numbers, parent, parent_numbers, is_deferrable in constraints:
        if oid not in names:
            continue
        own = [columns[oid][number] for number in numbers]
        if key == "p":
            found.primary_keys[oid] = [column.name for column in own]
        if key == "f" and parent in names:
            keys = (columns[parent][number].name for number in parent_numbers)
            found.add_foreign_key(oid, (column.name for column in own), names[parent], keys)
        if key != "f" and len(own) == 1 and own[0].kind in TRUSTED_KEYS and not is_deferrable and oid not in inherited:
            found.unique[oid].add(own[0].name)

    @cache
    def annotations(oid: int) -> set[tuple[str, str]]:
        return {(c.name, without_param(c.description, "qa")) for c in columns[oid].values() if "@" in c.description}

    def has_own_annotations(partition: int, root: int) -> bool:
        """Whether they are more than the copies of its table's column comments that CREATE TABLE ... LIKE makes."""
        is_narrowed = {"where", "window", "ignore"} & read(descriptions[root]).params.keys()
        copies = set() if is_narrowed else annotations(root)
        texts = [text for name, text in annotations(partition) if (name, text) not in copies or _needs_own_run(text)]
        return any("@" in text for text in (without_param(descriptions[partition], "qa"), *texts))

    tables = []
    for oid, schema, name, kind, _, _, rows, root, partition_key, _, _, size in relations:
        # A partition is checked with its table. It is listed by itself only if it has annotations of its own.
        if root and not has_own_annotations(oid, root):
            continue
        found.columns[oid] += columns[oid].values()
        partitioned_by = columns[oid][partition_key].name if partition_key else ""
        more = {"rows": rows, "size": size, "partitioned_by": partitioned_by, "hidden": hidden.get(oid, "")}
        tables.append(found.table(oid, schema, name, descriptions[oid], TYPES.get(kind, "table"), **more))
    return Catalog(tuple(tables), relations[0][5] if relations else "", schemas=schemas)


@cache
def _needs_own_run(description: str) -> bool:
    """Whether a check here can pass on a table and fail on one partition, as one on a share or a total can."""
    for call in read(description).checks:
        with suppress(Mistake):  # which the table's own check reports
            is_about_total = not operators.find(call.name).tolerant and call.name not in ABOUT_ARRIVAL
            if is_about_total or "tolerance" in dict(call.kwargs):
                return True
    return False


def result_columns(names: list[str], spellings: Rows, types: Rows) -> tuple[Column, ...]:
    """The columns of a query, from the id and the spelling of each one's type."""
    attributes = [(0, n, names[n], *spelt, "", True, True) for n, spelt in enumerate(spellings)]
    return tuple(_columns(attributes, types, set())[0].values())


def _columns(attributes: Rows, types: Rows, partly_readable: set[int]) -> defaultdict[int, dict[int, Column]]:
    """Each relation's columns, by their numbers."""
    by_oid = {row[0]: row[1:] for row in types}

    def resolved(oid: int, spelt: str) -> DataType:
        """A type, or for a domain the type that it stands for."""
        if oid not in by_oid:  # a composite, or an array of them: with a NULL field it is neither NULL nor NOT NULL
            return DataType(Kind.OPAQUE, spelt.lower(), sql=spelt)
        _, sort, base, element, base_spelt = by_oid[oid]
        if base:
            return resolved(base, base_spelt)._replace(domain=spelt)
        if element:
            inner = resolved(element, spelt[:-2] if spelt.endswith("[]") else by_oid[element][0])
            if inner.domain and not inner.element:  # only by way of a domain can an array hold arrays
                return inner.array()._replace(domain=spelt, sql=f"{inner.sql}[]")
            return inner.array()._replace(sql=spelt)
        return DataType(Kind.TEXT, spelt.lower(), sql=spelt) if sort == "e" else COLUMN_TYPES.parse(spelt)

    @cache
    def typed(oid: int, type_name: str) -> tuple[str, DataType]:
        """A column's type as it is shown, which for a domain ends in the type that it stands for, and parsed."""
        spelt, keyword, collation = type_name.partition(" COLLATE ")
        found = resolved(oid, spelt)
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
