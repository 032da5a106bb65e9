"""Fingerprints of tables and their partitions, from `tables.get`, a dry run and INFORMATION_SCHEMA.PARTITIONS.

Google promises none of these as a proof, so a table is left out at any doubt, and is then read as a whole.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from hashlib import sha256
from typing import TypeVar

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Disconnected, MetaQaError
from meta_qa.execution.workers import workers
from meta_qa.grouping import group_by
from meta_qa.integrations.bigquery import information_schema
from meta_qa.integrations.bigquery.jobs import PARALLEL_CALLS, Jobs
from meta_qa.integrations.bigquery.partitions import NULLS, UNPARTITIONED, Partitions
from meta_qa.integrations.bigquery.tables import Json, stored_names, table_columns, table_of
from meta_qa.metadata import Table
from meta_qa.sql.fields import ROW
from meta_qa.warehouse import Contents, Partition

T = TypeVar("T")

MAX_TABLES = 1000  # in one query of PARTITIONS, and in one dry run
# With any of these, or a streaming buffer, rows can change and leave the metadata as it was.
UNTRACKED = ("maxStaleness", "biglakeConfiguration", "tableReplicationInfo")  # the first marks change data capture
LAYOUT_KEYS = ("timePartitioning", "rangePartitioning", "defaultCollation")
OPTION_KEYS = ("description", "labels", "schema", "expirationTime", "tableConstraints")
EXPIRY_MARGIN = timedelta(days=1)  # for the length of a scan


def read_contents(tables: Sequence[Table], jobs: Jobs, dialect: Dialect) -> dict[Table, Contents]:
    stored = [table for table in tables if table.type == "table" and not table.query and table.first_rows is None]
    with workers(PARALLEL_CALLS, jobs.cancelled.set) as pool:
        calls = {
            table: {name: pool.submit(_or_none, jobs.get_table, table.database, table.schema, name) for name in names}
            for table, names in zip(stored, map(stored_names, stored), strict=True)
        }
        resources = {table: {name: call.result() or {} for name, call in own.items()} for table, own in calls.items()}
        probes = {
            table: pool.submit(_or_none, _is_fully_visible, own, jobs, dialect)
            for table, own in resources.items()
            if all(_is_tracked(each, may_stream=bool(table.shards)) for each in own.values())
        }
        tracked = [table for table, probe in probes.items() if probe.result()]
    found: dict[Table, Contents | None] = {}
    for (project, dataset), own in group_by(tracked, lambda table: (table.database, table.schema)).items():
        names = sorted({name for table in own for name in resources[table]})
        listed = _or_none(_partition_rows, project, dataset, names, jobs) or {}
        found |= {table: _contents(table, resources[table], listed, dialect) for table in own}
    return {table: contents for table, contents in found.items() if contents}


def _or_none(call: Callable[..., T], *arguments: object) -> T | None:
    """The call's result, or None if it is refused. The scan's own queries then report what is wrong with the table."""
    try:
        return call(*arguments)
    except Disconnected:
        raise
    except MetaQaError:
        return None


def _is_tracked(resource: Json, *, may_stream: bool) -> bool:
    """Whether every change to what this login reads would show in the table's metadata."""
    if resource.get("type") != "TABLE" or not {"creationTime", "lastModifiedTime", "numRows"} <= resource.keys():
        return False
    is_tagged = any(column.hidden for column in table_columns(resource))
    return not is_tagged and resource.keys().isdisjoint(UNTRACKED) and (may_stream or "streamingBuffer" not in resource)


def _is_fully_visible(resources: Mapping[str, Json], jobs: Jobs, dialect: Dialect) -> bool:
    """Whether free dry runs show that this login may read all of it, under no policy. A wildcard would not tell."""
    selects = []
    for resource in resources.values():
        member = table_of(resource)
        select = dialect.select([sql.call("TO_JSON_STRING", sql.own_column(ROW))], member)
        required = Partitions(member, resource, (), dialect).any_range() if member.needs_partition_filter else None
        selects.append(dialect.write(sql.filtered(select, [required])))
    estimates = (jobs.estimate(" UNION ALL ".join(chunk)) for chunk in _chunks(selects))
    return all(each.is_known and not each.is_masked for each in estimates)


def _chunks(items: Sequence[str]) -> list[Sequence[str]]:
    return [items[start : start + MAX_TABLES] for start in range(0, len(items), MAX_TABLES)]


def _partition_rows(project: str, dataset: str, names: Sequence[str], jobs: Jobs) -> dict[str, list[Json]]:
    """The rows of PARTITIONS for each table, with the login and the time."""
    if not jobs.can_afford(len(_chunks(names))):
        return {}
    columns = ("table_name", "partition_id", "total_rows", "total_logical_bytes", "last_modified_time")
    session = [sql.named(sql.call("SESSION_USER"), "login"), sql.named(exp.CurrentTimestamp(), "taken_at")]
    values = [*map(sql.own_column, columns), *session]
    queries = (information_schema.query(project, dataset, "PARTITIONS", chunk, values) for chunk in _chunks(names))
    rows = [row for query in queries for row in jobs.fetch(query).records()]
    return group_by(rows, lambda row: row["table_name"])


def _contents(
    table: Table, resources: Mapping[str, Json], listed: Mapping[str, list[Json]], dialect: Dialect
) -> Contents | None:
    """A table's partitions, from the API's JSON and the rows of PARTITIONS. It is None if they cannot be trusted."""
    rows = [row for name in resources for row in listed.get(name, ())]
    newest = [*resources.values()][-1]
    current = table_of(newest, table.shards)
    # The two sources must agree with each other, and with the catalog from which the checks were made.
    counts = ((each["numRows"], listed.get(name, ())) for name, each in resources.items())
    if not rows or any(int(count) != sum(row["total_rows"] or 0 for row in own) for count, own in counts):
        return None
    if current.partitioned_by != table.partitioned_by:
        return None
    taken_at: datetime = rows[0]["taken_at"]
    if table.shards:
        partitioning, partitions = Partitions(table, newest, table.shards, dialect), {}
        for suffix, (name, resource) in zip(table.shards, resources.items(), strict=True):
            partitions[suffix] = _partition(listed.get(name, []), partitioning.period(suffix), _definition(resource))
            if "streamingBuffer" in resource or _expiration(resource):
                partitions[suffix] = partitions[suffix]._replace(fingerprint="")
    elif table.partitioned_by:
        by_name = group_by(rows, lambda row: row["partition_id"] or "")
        # Rows that have no partition time yet are filed under UNPARTITIONED, though their time is NULL.
        unexpected = by_name.keys() - (() if table.pseudo_columns else (NULLS, UNPARTITIONED))
        if any(row["total_rows"] for name in unexpected if not _is_number(name) for row in by_name[name]):
            return None
        names = [name for name in by_name if name not in unexpected or _is_number(name)]
        partitioning = Partitions(table, newest, names, dialect)
        partitions = {name: _partition(by_name[name], partitioning.period(name)) for name in names}
        # An expired partition leaves queries at once, and the metadata days later.
        for name, each in partitions.items() if (expiration := _expiration(newest)) else ():
            if each.period is None or taken_at + EXPIRY_MARGIN - each.period[0] >= expiration:
                partitions[name] = each._replace(fingerprint="")
    else:
        partitions = {"": _partition(rows, None)}
    return Contents(
        partitions,
        partitioning if table.partitioned_by else None,
        taken_at,
        _digest(rows[0]["login"], None if table.shards else _definition(newest)),
        _digest([each["lastModifiedTime"] for each in resources.values()]),
        _digest([[each.get(key) for key in OPTION_KEYS] for each in resources.values()]),
    )


def _partition(rows: Sequence[Json], period: tuple[datetime, datetime] | None, *more: object) -> Partition:
    """A partition with its fingerprint. A deletion may leave its time as it was, so rows and bytes count too."""
    facts = [[row[key] for key in ("last_modified_time", "total_rows", "total_logical_bytes")] for row in rows]
    is_known = all(None not in each for each in facts)
    fingerprint = _digest(sorted(map(str, facts)), *more) if is_known else ""
    return Partition(sum(row["total_rows"] or 0 for row in rows), fingerprint, period)


def _definition(resource: Json) -> object:
    columns = [(each.path, each.type) for each in table_columns(resource)]
    return resource["creationTime"], columns, [resource.get(key) for key in LAYOUT_KEYS]


def _expiration(resource: Json) -> timedelta:
    """How long a partition is kept, or 0 if that is for ever."""
    return timedelta(milliseconds=int(resource.get("timePartitioning", {}).get("expirationMs") or 0))


def _is_number(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


def _digest(*facts: object) -> str:
    return sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
