"""Turns the JSON that BigQuery's API gives for a table into our Table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias

from meta_qa.datatypes import DataType
from meta_qa.integrations.bigquery.types import TYPES
from meta_qa.integrations.catalogs import Assembler
from meta_qa.metadata import TIMES, Column, Kind, Table

Json: TypeAlias = dict[str, Any]

LEGACY_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
TABLE_TYPES = {"VIEW": "view", "MATERIALIZED_VIEW": "materialized view", "EXTERNAL": "external table"}
STATUS, LAST_SCAN = "qa_status", "qa_last_scan"  # the labels that `publish` writes

# A shard's suffix is text, but checks read it as a date.
SUFFIX = Column(("_TABLE_SUFFIX",), "STRING as YYYYMMDD", Kind.DATE)
BY_PERIOD = "TIMESTAMP by "  # and HOUR, DAY, MONTH or YEAR: the start of an ingestion-time partition
STREAMED = "partition time with a streaming buffer"  # a type, whose argument is the buffer's `oldestEntryTime`


def table_of(resource: Json, shards: Sequence[str] = ()) -> Table:
    """A table or, given the suffixes of its `shards`, the family of which it is the newest."""
    reference, keys = resource["tableReference"], resource.get("tableConstraints") or {}
    columns = table_columns(resource)
    partitioned_by, pseudo_columns = _partitioning(resource)
    hive = resource.get("externalDataConfiguration", {}).get("hivePartitioningOptions", {})
    settings = (resource, resource.get("timePartitioning", {}), hive)
    is_required = any(each.get("requirePartitionFilter") for each in settings)
    # A filter on any key of a hive layout skips files, and meets the requirement. The first time is the default.
    hive_keys = [column for key in hive.get("fields", ()) for column in columns if column.name == key]
    hive_keys.sort(key=lambda column: column.kind not in TIMES)
    if hive_keys:
        partitioned_by, is_required = hive_keys[0].name, is_required and len(hive_keys) == 1
    clustered_by = (*resource.get("clustering", {}).get("fields", ()), *(column.name for column in hive_keys[1:]))
    exact_names = {column.name.casefold(): column.name for column in columns + pseudo_columns}
    partitioned_by = exact_names.get(partitioned_by.casefold(), "")
    is_counted = "numRows" in resource and resource.get("type") not in TABLE_TYPES and not shards
    found, name = Assembler(), reference["tableId"]
    found.columns[name] += columns
    found.primary_keys[name] = keys.get("primaryKey", {}).get("columns", ())
    for key in keys.get("foreignKeys", ()):
        pairs = key["columnReferences"]
        children, parents = [pair["referencingColumn"] for pair in pairs], [pair["referencedColumn"] for pair in pairs]
        found.add_foreign_key(name, children, "{datasetId}.{tableId}".format_map(key["referencedTable"]), parents)
    return found.table(
        name,
        reference["datasetId"],
        f"{name.removesuffix(shards[-1])}*" if shards else name,
        resource.get("description"),
        TABLE_TYPES.get(resource.get("type", ""), "table"),
        database=reference["projectId"],
        rows=int(resource["numRows"]) if is_counted else None,
        size=int(resource["numBytes"]) if is_counted and "numBytes" in resource else None,
        labels={key: value for key, value in (resource.get("labels") or {}).items() if key not in (STATUS, LAST_SCAN)},
        partitioned_by=SUFFIX.name if shards else partitioned_by,
        clustered_by=(*clustered_by, *([partitioned_by] if shards else ())),
        needs_partition_filter=is_required and bool(partitioned_by) and not shards,
        pseudo_columns=(*pseudo_columns, SUFFIX) if shards else pseudo_columns,
        shards=tuple(shards),
    )


def stored_names(table: Table) -> list[str]:
    """The names of a family's shards, oldest first, or a plain table's own."""
    return [prefix_of(table) + suffix for suffix in table.shards] or [table.name]


def prefix_of(family: Table) -> str:
    """What the names of a family's shards start with. A family that is cut down to one shard has that shard's name."""
    return family.name.removesuffix("*" if family.name.endswith("*") else family.shards[0])


def has_policy(field: Json) -> bool:
    """Whether a field has any of the tags and policies by which BigQuery denies or masks a column."""
    return bool(
        field.get("policyTags", {}).get("names")
        or field.get("dataPolicies")
        or field.get("dataPolicyList", {}).get("dataPolicies")
        or field.get("dataGovernanceTagsInfo", {}).get("dataGovernanceTags")
    )


def columns_of(fields: Sequence[Json], parent: tuple[str, ...] = ()) -> Iterator[Column]:
    for field in fields:
        path, mode = (*parent, field["name"]), (field.get("mode") or "").upper()
        name = LEGACY_TYPES.get(field["type"].upper(), field["type"].upper())
        if sizes := field.get("maxLength") or field.get("precision"):
            name = f"{name}({sizes})" if field.get("scale") is None else f"{name}({sizes}, {field['scale']})"
        type_name = f"{name} COLLATE '{field['collation']}'" if field.get("collation") else name
        type_name = f"ARRAY<{type_name}>" if mode == "REPEATED" else type_name
        parsed = TYPES.parse(type_name)
        hidden = f'"{".".join(path)}" has a policy tag or data policy, which may mask it' if has_policy(field) else ""
        description, is_array = field.get("description") or "", mode == "REPEATED"
        yield Column(path, type_name, parsed.kind, description, mode != "REQUIRED", is_array, hidden, parsed=parsed)
        if members := field.get("fields"):
            yield from columns_of(members, path)


def _partitioning(resource: Json) -> tuple[str, tuple[Column, ...]]:
    """The name of the partition column, and the pseudo-columns of a table that is partitioned by ingestion time."""
    scheme = resource.get("timePartitioning") or resource.get("rangePartitioning")
    if not scheme:
        return "", ()
    if scheme.get("field"):
        return scheme["field"], ()
    period = scheme.get("type", "DAY")
    columns = [Column(("_PARTITIONTIME",), BY_PERIOD + period, Kind.TIMESTAMPTZ)]
    columns += [Column(("_PARTITIONDATE",), "DATE", Kind.DATE)] if period == "DAY" else []
    if oldest := resource.get("streamingBuffer", {}).get("oldestEntryTime"):
        columns = [each._replace(parsed=DataType(each.kind, STREAMED, arguments=(oldest,))) for each in columns]
    return columns[0].name, tuple(columns)


def buffered_since(data_type: DataType) -> datetime | None:
    """When the streaming buffer's oldest row arrived. This stands in for a partition time, which is NULL there.

    Google does not promise how soon rows leave the buffer, so they are known to be that new, and no newer.
    """
    return datetime.fromtimestamp(int(data_type.arguments[0]) // 1000, UTC) if data_type.name == STREAMED else None


def table_columns(resource: Json) -> tuple[Column, ...]:
    return tuple(columns_of(resource.get("schema", {}).get("fields", ())))
