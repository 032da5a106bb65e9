"""Tries the queries that a table's checks would send, in a form that reads no row."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.survey import AnnotatedTable
from meta_qa.errors import QueryError, TableError
from meta_qa.execution import selects
from meta_qa.execution.hidden import Visibility
from meta_qa.execution.planner import queries
from meta_qa.execution.pricing import tables_read
from meta_qa.metadata import TIMES, Table
from meta_qa.results import Status
from meta_qa.sql.fields import field_of
from meta_qa.warehouse import Warehouse


def obstacle(warehouse: Warehouse, denials: Collection[str], described: AnnotatedTable) -> tuple[Status, str] | None:
    """Why a scan could not read the table's real rows. `denials` are the catalog's reasons for denied columns."""
    table = described.table
    for check in described.checks:
        lacks_parent = check.name == "related_to" and not table.needs_partition_filter  # --window may supply a filter
        if check.error and (lacks_parent or any(denial in check.error for denial in denials)):
            return "fail", check.error.partition("\n")[0]
    has_rules = any(check.rule for check in described.checks)
    try:
        reasons = list(_hidden_from_checks(warehouse, described) if has_rules else _hidden_in(warehouse, table))
    except QueryError as error:  # short of a TableError, it may concern one column, which no check need read
        return "fail" if has_rules or isinstance(error, TableError) else "warn", str(error)
    return next((("warn", reason) for reason in reasons if reason), None)


def _hidden_from_checks(warehouse: Warehouse, described: AnnotatedTable) -> Iterator[str]:
    dialect, visibility = warehouse.dialect, Visibility(warehouse)
    for query in queries(dict.fromkeys(need for check in described.checks for need in check.needs), dialect):
        for read in query.reads:
            yield _try(warehouse, selects.measuring(read, dialect), tables_read(query))
    for check in described.checks:
        if hidden := visibility.of_check(check) or visibility.of_parent(check):
            yield hidden.reason


def _hidden_in(warehouse: Warehouse, table: Table) -> Iterator[str]:
    """For a table with no checks, every column is tried, since any may be given a check later."""
    denied = [column.denied for column in table.columns if column.denied]
    select = warehouse.dialect.select([sql.integer(1) if denied else exp.Star()], table)
    yield _try(warehouse, sql.filtered(select, [_partition_filter(warehouse, table)]), [table])
    if hidden := Visibility(warehouse).of_table(table, [column.name for column in table.columns]):
        yield hidden.reason
    yield from denied


def _try(warehouse: Warehouse, select: exp.Select, tables: list[Table]) -> str:
    """Price the select, or else ask it for no row. Returns what the engine says that it would hide."""
    if warehouse.dialect.has_dry_run:
        warehouse.cost(text := warehouse.dialect.write(select))
    else:
        select.set("limit", exp.Limit(expression=sql.integer(0)))
        warehouse.fetch(text := warehouse.dialect.write(select))
    return warehouse.hidden_from(text, tables)


def _partition_filter(warehouse: Warehouse, table: Table) -> sql.Tree | None:
    if not table.needs_partition_filter:
        return None
    field = field_of(table, table.column(table.partitioned_by))
    least = warehouse.dialect.time(datetime.now(UTC), field) if field.kind in TIMES else sql.integer(0)
    return exp.GTE(this=field.sql, expression=least)
