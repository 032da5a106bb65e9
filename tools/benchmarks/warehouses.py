"""The same described tables on each engine, and a dbt manifest and an annotations file with more checks for them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

import duckdb
import psycopg
import sqlglot

from tools.beds.postgres import postgres

DAYS = 400  # over which each table's rows are spread, up to today
SCHEMA = "bench"
# By engine: a table with the numbers i from 1 to {0}, and the time that is {0} seconds after 1970 began.
NUMBERS = {
    "duckdb": "generate_series(1, {0}) AS g(i)",
    "postgres": "generate_series(CAST(1 AS BIGINT), {0}) AS g(i)",
    "clickhouse": "(SELECT toInt64(number + 1) AS i FROM numbers({0}))",
    "spark": "RANGE(1, {0} + 1) AS g(i)",
    "trino": "(SELECT a * 100 + b - 100 AS i FROM UNNEST(SEQUENCE(1, {0} / 100)) x(a), UNNEST(SEQUENCE(1, 100)) y(b))",
}
TIMES = {
    "duckdb": "make_timestamp(({0}) * 1000000)",
    "postgres": "to_timestamp({0}) AT TIME ZONE 'UTC'",
    "clickhouse": "toDateTime({0}, 'UTC')",
    "spark": "timestamp_seconds({0})",
    "trino": "date_add('second', {0}, TIMESTAMP '1970-01-01 00:00:00')",
}
Run = Callable[[str], object]


def columns(engine: str, n: int, rows: int) -> dict[str, tuple[str, str]]:
    """The SQL and the checks of each column of table n. They differ, so that little of one's work serves the next."""
    start, step = int((datetime.now(UTC) - timedelta(DAYS)).timestamp()), DAYS * 86400 // rows
    text = sqlglot.exp.DataType.build("TEXT").sql(engine)
    return {
        "id": ("i * 3", "not_null, not_duplicates"),
        "parent_id": (f"3 + i * 7 % {rows} * 3", f"related_to(t{n // 2}, id)"),
        "code": (f"'c' || CAST(i AS {text})", "not_blank, matches('c[0-9]+')"),
        f"amount_{n % 50}": ("CAST(i % 97 AS DECIMAL(9, 2))", f"between(0, {1000 + n % 300})"),
        "state": (f"'s' || CAST(i % 3 AS {text})", "one_of(s0, s1, s2)"),
        "line": ("i", ""),
        "created_at": (TIMES[engine].format(f"{start} + i * {step}"), "timestamp_sanity, lower_than(closed_at)"),
        "closed_at": (TIMES[engine].format(f"{start + step} + i * {step}"), ""),
    }


def statements(engine: str, tables: int, rows: int) -> Iterator[str]:
    yield f"CREATE {'DATABASE' if engine == 'clickhouse' else 'SCHEMA'} {SCHEMA}"
    storage = {"clickhouse": "ENGINE MergeTree ORDER BY ()", "spark": "USING parquet"}.get(engine, "")
    for n in range(tables):
        table, own = f"{SCHEMA}.t{n}", columns(engine, n, rows)
        values = ", ".join(f"{value} AS {name}" for name, (value, _) in own.items())
        yield f"CREATE TABLE {table} {storage} AS SELECT {values} FROM {NUMBERS[engine].format(rows)}"
        comment = {
            "clickhouse": "ALTER TABLE {0} COMMENT COLUMN {1} {2}",
            "spark": "ALTER TABLE {0} ALTER COLUMN {1} COMMENT {2}",
        }.get(engine, "COMMENT ON COLUMN {0}.{1} IS {2}")
        for name, checks in ((name, checks) for name, (_, checks) in own.items() if checks):
            yield comment.format(table, name, sqlglot.exp.Literal.string(f"The {name};@assert=[{checks}]").sql(engine))
    if engine == "postgres":
        yield "ANALYZE"


@contextmanager
def filled(engine: str, statements: Iterable[str]) -> Iterator[str]:
    """The source of a throwaway warehouse that has run these statements. Its files go into the current folder."""
    with ExitStack() as server:
        with ExitStack() as session:
            source, run = _started(engine, server, session)
            for statement in statements:
                run(statement)
        yield source


def _started(engine: str, server: ExitStack, session: ExitStack) -> tuple[str, Run]:
    if engine == "duckdb":
        return "warehouse.duckdb", session.enter_context(duckdb.connect("warehouse.duckdb")).execute
    if engine == "postgres":
        url = server.enter_context(postgres()).url("postgres")
        connection = session.enter_context(psycopg.connect(url, autocommit=True))
        return url, lambda statement: connection.execute(statement.encode())
    if engine == "clickhouse":
        import clickhouse_connect

        client = clickhouse_connect.get_client(interface="chdb", path=(path := os.path.abspath("chdb")))
        session.callback(client.close)
        return f"clickhouse:///{SCHEMA}?interface=chdb&path={path}", client.command
    if engine == "trino":
        from tools.beds.trino import run, trino_server

        port = server.enter_context(trino_server())
        return f"trino://qa@127.0.0.1:{port}/memory/{SCHEMA}", lambda statement: run(port, statement)
    from tools.beds import spark

    port = server.enter_context(spark.spark_server())
    return f"hive://qa@127.0.0.1:{port}/{SCHEMA}", session.enter_context(spark.session(port)).execute


def group_checks(tables: int) -> str:
    """An annotations file with a check of each kind on groups, on rows in order and on two tables."""
    entries = {}
    for n in range(tables):
        other = f"t{(n + 1) % tables}"
        checks = (
            f"related_to({other}, keys=[id, line]), agrees_with({other}, 'sum(line)', keys=[state]), "
            "row_count(min=1, by=state), no_overlaps(created_at, closed_at, by=state)"
        )
        entries[f"{SCHEMA}.t{n}"] = {"description": f"@assert=[{checks}]", "columns": {"line": "@assert=[no_gaps]"}}
    return json.dumps({"tables": entries})


def manifest(engine: str, tables: int) -> str:
    """What `dbt compile` writes, for models that each have four tests which become checks, and one that runs as SQL."""
    nodes: dict[str, Any] = {}
    for n in range(tables):
        name, table = f"t{n}", f"{SCHEMA}.t{n}"
        nodes[name] = {"resource_type": "model", "name": name, "schema": SCHEMA, "relation_name": table}
        for test, column, arguments, bad in (
            ("not_null", "line", {}, "line is null"),
            ("not_null", "closed_at", {}, "closed_at is null"),
            ("unique", "line", {}, f"line in (select line from {table} group by line having count(*) > 1)"),
            ("accepted_values", "state", {"values": ["s0", "s1", "s2", "s3"]}, "state not in ('s0', 's1', 's2', 's3')"),
            ("is_positive", "line", {}, "line <= 0"),
        ):
            nodes[f"{test}_{name}_{column}"] = {
                "resource_type": "test",
                "name": f"{test}_{name}_{column}",
                "attached_node": name,
                "test_metadata": {"name": test, "kwargs": {"column_name": column, **arguments}},
                "compiled_code": f"select * from {table} where {bad}",
            }
    return json.dumps({"nodes": nodes, "macros": {}, "metadata": {"adapter_type": engine}})
