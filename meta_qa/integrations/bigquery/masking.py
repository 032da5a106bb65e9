"""Finds out whether the only masked columns that a job read are those that the catalog shows as tagged."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import QueryError
from meta_qa.grouping import group_by
from meta_qa.integrations.bigquery.jobs import Jobs
from meta_qa.metadata import Kind, Table
from meta_qa.sql.fields import field_of


def tags_explain(query: str, tables: Sequence[Table], jobs: Jobs, dialect: Dialect) -> bool:
    """A job does not say which column was masked, so a free dry run reads the query's untagged columns alone."""
    is_tagged = any(column.hidden for table in tables for column in table.columns)
    # The second dry run proves nothing unless the first reported the masking.
    if not is_tagged or any(table.type != "table" for table in tables) or not jobs.estimate(query).is_masked:
        return False
    selects = [select for table in tables for select in _untagged_reads(query, table, dialect)]
    try:
        return not selects or not jobs.estimate(dialect.combine(selects)).is_masked
    except QueryError:
        return False


def _untagged_reads(query: str, table: Table, dialect: Dialect) -> list[exp.Select]:
    """Selects that read each untagged value under a column that the query may name."""
    fields = [
        field_of(table, column, elements=True)
        for column in table.columns
        if not column.hidden and column.kind is not Kind.STRUCT and dialect.write(sql.quoted(column.path[0])) in query
    ]
    required = field_of(table, table.column(table.partitioned_by)) if table.needs_partition_filter else None
    return [
        sql.filtered(
            dialect.select([sql.count(field.sql) for field in group], table, arrays),
            [sql.is_null(required.sql) if required else None],
        )
        for arrays, group in group_by(fields, lambda field: field.arrays).items()
    ]
