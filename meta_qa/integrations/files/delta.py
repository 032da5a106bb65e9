"""A Delta table at its newest version. deltalake says which files that version has, and DuckDB reads them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

from deltalake import DeltaTable

from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.deletion_vectors import inside, keep_deleted_rows
from meta_qa.integrations.files.delta_commits import require_whole_commits
from meta_qa.integrations.files.parts import ParquetTable, file_list, partition_column, read_files, stored_column
from meta_qa.integrations.files.reading import Shelf, quoted, text
from meta_qa.integrations.files.storage import Entry, Storage
from meta_qa.text.redaction import masked

READER_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",  # it is often on with no such column. One that is there is refused by its type.
    "variantType-preview",
}
TYPES = {
    "binary": "BLOB",
    "boolean": "BOOLEAN",
    "byte": "TINYINT",
    "date": "DATE",
    "double": "DOUBLE",
    "float": "FLOAT",
    "integer": "INTEGER",
    "long": "BIGINT",
    "short": "SMALLINT",
    "string": "VARCHAR",
    "timestamp": "TIMESTAMPTZ",
    "timestamp_ntz": "TIMESTAMP",
    "void": "VARCHAR",
}
Json = Any  # a type or a field, as the log writes it


class Snapshot(NamedTuple):
    """What the log says of one version."""

    version: int
    description: str
    fields: list[Json]
    partitions: list[str]
    mapping: str  # of columns to those in the files: none, name or id
    files: Any  # an Arrow table with a row for each file


def read_delta(shelf: Shelf, storage: Storage, root: str) -> ParquetTable:
    log = _snapshot(storage, root)
    require_whole_commits(storage, root, log.version)
    pasted = f"SELECT * FROM delta_scan({text(root)}, version => {log.version})"
    descriptions = {path: str(field["metadata"].get("comment") or "") for path, field in _all_fields(log.fields)}
    descriptions[()] = log.description
    types = {field["name"]: _type(field["type"], is_stored=False) for field in log.fields}
    if not log.files.num_rows:
        nulls = ", ".join(f"NULL::{type_name} AS {quoted(name)}" for name, type_name in types.items())
        return ParquetTable(f"SELECT {nulls} WHERE false", pasted, 0, log.partitions, descriptions)

    vector = "deletion_vector" if "deletion_vector" in log.files.column_names else "NULL"
    values = "".join(f', "partition".{quoted(name)}::VARCHAR' for name in log.partitions)
    with shelf.holding(log.files) as listed:
        rows = shelf.fetch(f"SELECT path, size_bytes, num_records, {vector}{values} FROM {listed}")
    paths, sizes, counts, vectors, *partitions = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
    files = [Entry(inside(root, path), size=size) for path, size in zip(paths, sizes, strict=True)]
    for file in files:  # a bucket takes the log's word, and a file of another size then fails when it is read
        if (size := storage.size(file)) != file.size:
            sizes_found = f"{size:,} bytes, and its log says {file.size:,}"
            raise MetaQaError(f"its file {file.path[len(root) + 1 :]} has {sizes_found}. It was replaced or cut short.")
    storage.admit(files)

    is_mapped, stored = log.mapping != "none", [field for field in log.fields if field["name"] not in log.partitions]
    if log.mapping == "id":
        _require_stored_names(shelf, files, stored)
    columns = {name: partition_column(own, types[name]) for name, own in zip(log.partitions, partitions, strict=True)}
    for position, field in enumerate(stored):
        value = stored_column(position)
        columns[field["name"]] = _renamed(value, field["type"]) if is_mapped else value
    source = read_files(files, {_name(field, is_mapped): _type(field["type"], is_mapped) for field in stored})
    select = f"SELECT {', '.join(f'{columns[name]} AS {quoted(name)}' for name in types)} FROM {source}"
    if deleted := keep_deleted_rows(shelf, storage, root, vectors):
        select += f" ANTI JOIN {shelf.table} ON file_index = qa_file AND file_row_number = qa_row"
    return ParquetTable(select, pasted, None if None in counts else sum(counts) - deleted, log.partitions, descriptions)


def _snapshot(storage: Storage, root: str) -> Snapshot:
    options = storage.delta_options()
    with _explained(options):
        table = DeltaTable(quote(root, safe="/:=") if "://" in root else root, storage_options=options)
        protocol, metadata = table.protocol(), table.metadata()
    unknown = sorted(set(protocol.reader_features or ()) - READER_FEATURES)
    if unknown or protocol.min_reader_version > 3:
        needed = f"feature {unknown[0]}" if unknown else f"version {protocol.min_reader_version}"
        raise MetaQaError(f"it needs Delta's reader {needed}, which is not supported. Scan it through Spark or Trino.")
    is_mapped = protocol.min_reader_version == 2 or "columnMapping" in (protocol.reader_features or ())
    mapping = metadata.configuration.get("delta.columnMapping.mode", "none").lower() if is_mapped else "none"
    with _explained(options):
        fields, files = json.loads(table.schema().to_json())["fields"], table.get_add_actions()
    return Snapshot(table.version(), metadata.description or "", fields, metadata.partition_columns, mapping, files)


@contextmanager
def _explained(options: Mapping[str, str]) -> Iterator[None]:
    """deltalake raises errors of many classes. Their text may go on to quote the log, or a server's view of a login."""
    try:
        yield
    except Exception as error:
        if re.search("lacked (the necessary privileges|valid authentication)|status code: 40[13]", str(error)):
            raise MetaQaError("its Delta log cannot be read, as access is denied.") from None
        cause = re.split(r"[\n<{]", re.sub(r"\x1b\[[\d;]*m|\s*↳", "", str(error)).strip())[0].rstrip(" :.")
        secrets = (value for name, value in options.items() if re.search("key|token", name))
        raise MetaQaError(f"its Delta log cannot be read: {masked(cause, secrets)}.") from None


def _name(field: Json, is_stored: bool) -> str:
    """A field's name, or with `is_stored` the name that column mapping gives it in the files."""
    return str(field["metadata"]["delta.columnMapping.physicalName"] if is_stored else field["name"])


def _type(delta: Json, is_stored: bool) -> str:
    """DuckDB's name for a type."""
    match delta:
        case {"fields": fields}:
            members = (f"{quoted(_name(each, is_stored))} {_type(each['type'], is_stored)}" for each in fields)
            return f"STRUCT({', '.join(members)})"
        case {"elementType": element}:
            return f"{_type(element, is_stored)}[]"
        case {"keyType": key, "valueType": value}:
            return f"MAP({_type(key, is_stored)}, {_type(value, is_stored)})"
    if delta not in TYPES and not re.fullmatch(r"decimal\(\d+, ?\d+\)", delta):
        raise MetaQaError(f"it has a column of Delta's type {delta}, which is not supported.")
    return str(TYPES.get(delta, delta))


def _renamed(value: str, delta: Json, depth: int = 0) -> str:
    """SQL for a stored value in which each field has its own name again."""
    item = f"qa_item{depth}"
    match delta:
        case {"fields": fields}:
            members = (
                f"{quoted(each['name'])} := {_renamed(f'({value}).{quoted(_name(each, True))}', each['type'], depth)}"
                for each in fields
            )
            return f"CASE WHEN {value} IS NOT NULL THEN struct_pack({', '.join(members)}) END"
        case {"elementType": dict(element)}:
            return f"[{_renamed(item, element, depth + 1)} FOR {item} IN {value}]"
        case {"keyType": key, "valueType": element}:
            keys = _renamed(f"map_keys({value})", {"elementType": key}, depth)
            return f"map({keys}, {_renamed(f'map_values({value})', {'elementType': element}, depth)})"
    return value


def _fields_in(delta: Json) -> list[Json]:
    """The fields of a record, or of the records in an array or a map."""
    if isinstance(delta, str):
        return []
    inner = (delta[part] for part in ("elementType", "keyType", "valueType") if part in delta)
    return [*delta.get("fields", ()), *(field for each in inner for field in _fields_in(each))]


def _all_fields(fields: Sequence[Json], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    for field in fields:
        yield (own := (*path, field["name"])), field
        yield from _all_fields(_fields_in(field["type"]), own)


def _require_stored_names(shelf: Shelf, files: Sequence[Entry], fields: Sequence[Json]) -> None:
    """Columns are found by name. Under mapping by id, that is right only if each file pairs names and ids alike."""
    ids = {_name(field, True): field["metadata"]["delta.columnMapping.id"] for _, field in _all_fields(fields)}
    numbers = set(ids.values())
    query = f"SELECT DISTINCT name, field_id FROM parquet_schema({file_list(files)}) WHERE column_id > 0"
    for name, number in shelf.fetch(query):
        if (name in ids or number in numbers) and ids.get(name) != number:
            raise MetaQaError("it maps columns by id to files that name them otherwise, which is not supported.")
