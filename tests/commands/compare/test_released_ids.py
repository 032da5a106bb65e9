"""Comparisons and suites keep the ids that release 0.1.0 gave them. That release wrote released_ids.json."""

import json
from pathlib import Path

import duckdb

import meta_qa

PINNED = Path(__file__).with_name("released_ids.json")
TABLES = {
    "old.duckdb": """CREATE TABLE t (id INT, g TEXT, v INT, gone INT); CREATE TABLE lone (id INT);
        INSERT INTO t VALUES (1, 'a', 1, 0), (1, 'b', 2, 0), (NULL, 'b', 3, 0)""",
    "new.duckdb": """CREATE TABLE t (id INT, g TEXT, v BIGINT); INSERT INTO t VALUES (1, 'a', 5);
        CREATE TABLE renamed AS FROM t""",
}
QUERY = "select id,  v FROM t -- all\n WHERE v > 0;"
COMPARISONS = [
    ("schema", {}),
    ("columns", {"tables": "t", "count": "g", "sum": "*", "min": "v", "max": "nope", "avg": "v", "std": "v"}),
    ("columns", {"tables": "t=renamed", "sum": "v", "grouped_columns": "g,id", "filters": ["v > 0", "id = 1:id < 2"]}),
    ("columns", {"source_query": QUERY, "target_query": "SELECT id, v FROM t", "sum": "v"}),
    ("columns", {"tables": "t", "filters": "nope > 1"}),
    ("rows", {"tables": "t", "primary_keys": "id"}),
    ("rows", {"tables": "t=renamed", "primary_keys": "g", "shard": "1/2", "filters": "v < 9", "exclude_columns": "id"}),
    ("rows", {"tables": "renamed", "source_query": QUERY, "primary_keys": "v"}),
]
SUITES = {
    "asserts.yaml": """
name: Shop
queries: [{name: A, engine: old, value: SELECT count(*) AS n FROM t}]
tests: [{name: twice, asserts: [A.n == 3]}, {name: twice, asserts: [A.n == 4]}, {asserts: [B.n == 1]}]""",
    "threshold.yaml": "{task_id: total, conn_id: old, sql: SELECT sum(v) FROM t, min_threshold: 1}",
    "unnamed.yaml": "{conn_id: old, sql: SELECT 1, max_threshold_sql: SELECT 2}",
    "broken.yaml": "nothing: here",
    "dvt.yaml": """
source: old
target: new
result_handler: {type: BigQuery}
validations:
  - {type: Column, table_name: t, aggregates: [{type: sum, source_column: v}],
     filters: [{type: custom, source: v > 0, target: v > 1}]}
  - {type: Row, table_name: t, target_table_name: renamed, primary_keys: [{source_column: g}], hash: v}
  - {type: Other, table_name: t}""",
}


def ids():
    for name, statements in TABLES.items():
        with duckdb.connect(name) as database:
            database.execute(statements)
    for name, text in SUITES.items():
        Path(name).write_text(text, encoding="utf-8")
    runs = [meta_qa.compare(kind, *TABLES, **flags) for kind, flags in COMPARISONS]
    runs.append(meta_qa.suite(list(SUITES), sources={"old": "old.duckdb", "new": "new.duckdb"}))
    return [[f"{r.id} {r.table} {r.column} {r.expression} {r.status}" for r in run.results] for run in runs]


def settled(runs):
    """A shard's status is left out, since which shard holds a key depends on the version."""
    return [[line.rpartition(" ")[0] if "shard=" in line else line for line in run] for run in runs]


def test_comparisons_and_suites_keep_their_ids():
    assert settled(ids()) == settled(json.loads(PINNED.read_text(encoding="utf-8")))
