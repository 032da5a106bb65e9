"""Parquet files as one table. A folder of parts takes its columns from their footers and its partitions from paths."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import duckdb

from meta_qa.datatypes import Kind
from meta_qa.errors import MetaQaError
from meta_qa.integrations.duckdb.types import TYPES
from meta_qa.integrations.files.reading import Shelf, quoted, text
from meta_qa.integrations.files.storage import Entry

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
PARTITION_TYPES = {
    "BIGINT": r"\d\d?|-?[1-9]\d{0,17}",  # month=01 is a number, and zip=01234 is not
    "BOOLEAN": "true|false",
    "DATE": r"\d{4}-\d\d-\d\d",
    "TIMESTAMP": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6}0*)?",
    "TIMESTAMPTZ": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6}0*)?(Z|[-+]\d\d(:?\d\d)?)",
}


class ParquetTable(NamedTuple):
    select: str  # gives its rows in this command's DuckDB
    pasted: str  # gives them in any DuckDB, and does not grow with the number of files
    rows: int | None = None
    partitions: Sequence[str] = ()  # the columns
    descriptions: Mapping[tuple[str, ...], str] = {}  # by a field's path, which for the table itself is empty


def file_list(files: Sequence[Entry]) -> str:
    return f"[{', '.join(text(glob.escape(file.path)) for file in files)}]"


def read_files(files: Sequence[Entry], types: Mapping[str, str]) -> str:
    """SQL that reads these columns by name, as `stored_column` calls them. One that a file lacks is NULL there.

    As the types are given, DuckDB opens no file until it needs its rows.
    """
    columns = (
        f"{text(name)}: {{name: '{stored_column(position)}', type: {text(type_name)}, default_value: NULL}}"
        for position, (name, type_name) in enumerate(types.items())
    )
    return f"read_parquet({file_list(files)}, schema = MAP {{{', '.join(columns)}}}, hive_partitioning = false)"


def stored_column(position: int) -> str:
    return f"qa_column{position}"  # under its own name, a column could hide DuckDB's file_index


def partition_column(values: Sequence[str | None], type_name: str) -> str:
    """SQL for a column that has one value for each file. A filter on it spares DuckDB the files that fail it."""
    listed = ", ".join("NULL" if value is None else text(value) for value in values)
    return f"([{listed}]::{type_name}[])[file_index::BIGINT + 1]"


def read_file(shelf: Shelf, path: str) -> ParquetTable:
    select = f"SELECT * FROM read_parquet({text(glob.escape(path))}, hive_partitioning = false)"
    return ParquetTable(select, select, shelf.over(select).totals(["count(*)"])[0])


def read_parts(shelf: Shelf, root: str, parts: Sequence[Entry]) -> ParquetTable:
    names = [part.path[len(root) + 1 :] for part in parts]
    schemas, rows = _footers(shelf, parts, names)
    types, partitions = _merged(shelf, schemas), _partitions(names)
    columns = {name: stored_column(position) for position, name in enumerate(types)}
    spellings = {name.lower(): name for name in types}
    for key, values in partitions.items():
        # Where every part holds the column too, that is what is read.
        if not all(key.lower() in map(str.lower, schema) for schema in schemas.values()):
            columns[spellings.get(key.lower(), key)] = partition_column(values, _partition_type(shelf, values))
    listed = ", ".join(f"{value} AS {quoted(name)}" for name, value in columns.items())
    patterns = ", ".join(text(f"{glob.escape(root)}/{each}") for each in sorted(set(map(_pattern, names))))
    pasted = f"read_parquet([{patterns}], union_by_name = true, hive_partitioning = {str(bool(partitions)).lower()})"
    keys = [spellings.get(key.lower(), key) for key in partitions]
    return ParquetTable(f"SELECT {listed} FROM {read_files(parts, types)}", f"SELECT * FROM {pasted}", rows, keys)


def _pattern(name: str) -> str:
    """A glob for the parts that are as deep as this one and end alike. It leaves out hidden files."""
    *folders, file = name.split("/")
    levels = [f"{glob.escape(each.partition('=')[0])}=*" if "=" in each else "[!._]*" for each in folders]
    return "/".join([*levels, f"[!._]*{os.path.splitext(file)[1]}"])


def _footers(shelf: Shelf, parts: Sequence[Entry], names: Sequence[str]) -> tuple[dict[str, dict[str, str]], int]:
    """Each distinct set of columns and types, by the first part that has it, and the number of rows in all."""
    fields = "[(field.name, field.num_children, field.duckdb_type) FOR field IN parquet_schema]"
    query = (
        f"SELECT min(parquet_file_metadata[1].file_name) AS part, {fields}, sum(parquet_file_metadata[1].num_rows)"
        f" FROM parquet_full_metadata({file_list(parts)}) GROUP BY ALL ORDER BY part"
    )
    try:
        found = shelf.fetch(query)
    except duckdb.InvalidInputException as error:
        if bad := [name for part, name in zip(parts, names, strict=True) if f"{part.path}'" in str(error)]:
            raise MetaQaError(f"its part {bad[0]} is empty, cut short or not Parquet.") from None
        raise
    name_of = {part.path: name for part, name in zip(parts, names, strict=True)}
    return {name_of.get(path, path): _top_level(fields) for path, fields, _ in found}, sum(row[2] for row in found)


def _top_level(fields: Sequence[tuple[str, int | None, str]]) -> dict[str, str]:
    """A footer lists its root, and then each column followed by all that is inside it."""
    columns, inside = {}, 0
    for name, children, type_name in fields[1:]:
        if not inside:
            columns[name] = type_name
        inside += (children or 0) - bool(inside)
    if len({name.lower() for name in columns}) < (fields[0][1] or 0):
        raise MetaQaError("a part has two columns whose names differ in nothing but letter case.")
    return columns


def _merged(shelf: Shelf, schemas: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Every column of any part, with a type that holds each part's values unchanged."""
    (first, first_columns), *_ = schemas.items()
    spellings: dict[str, str] = {}
    found: dict[str, dict[str, str]] = {}  # for each column, a part that has each of its types
    for part, columns in schemas.items():
        if set(map(str.lower, first_columns)).isdisjoint(map(str.lower, columns)):
            raise MetaQaError(f"its parts {first} and {part} have no column in common, so they are not one table.")
        for name, type_name in columns.items():
            found.setdefault(spellings.setdefault(name.lower(), name), {}).setdefault(type_name, part)
    merged = {}
    for name, parts in found.items():
        if not (type_name := _common_type(shelf, list(parts))):
            places = " and ".join(f"{each} in {part}" for each, part in parts.items())
            raise MetaQaError(f'its parts disagree on the column "{name}", which is {places}. Write them as one type.')
        merged[name] = type_name
    return merged


def _common_type(shelf: Shelf, types: Sequence[str]) -> str:
    if len(types) == 1:
        return types[0]
    try:
        union = " UNION ALL ".join(f"SELECT NULL::{each}" for each in types)
        [common] = shelf.over(union).types().values()
    except duckdb.BinderException:
        return ""
    return common if all(_holds(duckdb.sqltype(common), duckdb.sqltype(each)) for each in types) else ""


def _holds(wide: Any, narrow: Any) -> bool:
    """Whether a value keeps its meaning in the wider of two DuckDB types. DuckDB alone would turn numbers into text."""
    if wide == narrow or narrow.id == "null":
        return True
    if {wide.id, narrow.id} & {"list", "struct", "map"}:
        inner = {name.lower(): each for name, each in wide.children} if wide.id == narrow.id else {}
        return bool(inner) and all(_holds(inner[name.lower()], each) for name, each in narrow.children)
    one, other = TYPES.parse(str(wide)), TYPES.parse(str(narrow))
    keeps_digits = one.kind is not Kind.DECIMAL or (one.scale or 0) >= (other.scale or 0)
    return one.kind is other.kind and one.kind not in (Kind.OTHER, Kind.OPAQUE) and keeps_digits


def _partitions(names: Sequence[str]) -> dict[str, list[str | None]]:
    """For each key of folders such as day=2027-01-31, its value for each part."""
    found = [[each.split("=", 1) for each in name.split("/")[:-1] if "=" in each] for name in names]
    keys = [key for key, _ in found[0]]
    for name, pairs in zip(names, found, strict=True):
        if [key for key, _ in pairs] != keys:
            raise MetaQaError(f"its parts {names[0]} and {name} are not partitioned by the same columns.")
    if len({key.lower() for key in keys}) < len(keys):
        raise MetaQaError(f"the path of its part {names[0]} names a partition column twice.")
    # Older versions of DuckDB write NULL for a NULL. From any other writer, that is a text.
    nulls = (NULL_PARTITION, "NULL") if os.path.basename(names[0]).startswith("data_") else (NULL_PARTITION,)
    return {
        unquote(key): [None if pairs[at][1] in nulls else unquote(pairs[at][1]) for pairs in found]
        for at, key in enumerate(keys)
    }


def _partition_type(shelf: Shelf, values: Sequence[str | None]) -> str:
    distinct = sorted({value for value in values if value is not None})
    for type_name, form in PARTITION_TYPES.items():
        if distinct and all(re.fullmatch(form, value, re.ASCII) for value in distinct):
            cells = shelf.over(f"SELECT unnest([{', '.join(map(text, distinct))}]) AS cell")
            return type_name if cells.first_row(f"try_cast(cell AS {type_name}) IS NULL") is None else "VARCHAR"
    return "VARCHAR"
