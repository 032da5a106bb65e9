"""Where a query is costly to start, tables share one, and each value keeps its own type and its own table."""

import pytest

import meta_qa
from meta_qa.execution import pools, unions
from meta_qa.integrations.duckdb.dialect import DuckDBDialect
from meta_qa.integrations.duckdb.warehouse import DuckDB
from tests.oracle import random_case
from tests.warehouses import NOW

KEYS = [("k", "int", "@assert=[not_duplicates, not_null]"), ("at", "timestamp", "@assert=[fresh(hours=2)]")]
OLD, NEW = "2020-01-01 00:00:00", "2027-01-01 11:00:00"
SERVERS = [pytest.param(name, marks=pytest.mark.full) for name in ("trino", "spark")]


@pytest.fixture
def uniting_duck(duck, monkeypatch):
    """DuckDB stands in for such an engine."""
    monkeypatch.setattr(DuckDBDialect, "union_batch", 10)
    return duck


@pytest.fixture
def pooling_duck(uniting_duck, monkeypatch):
    monkeypatch.setattr(DuckDBDialect, "pools_rows", True)
    monkeypatch.setattr(DuckDBDialect, "columnar", False)
    monkeypatch.delattr(DuckDBDialect, "count_if")
    return uniting_duck


@pytest.fixture(params=["uniting_duck", "pooling_duck", *SERVERS])
def uniting(request):
    return request.getfixturevalue(request.param)


def scanned(bed, tables):
    run = meta_qa.scan(bed.load(tables), now=NOW)
    return [(result.status, result.failed) for result in run.results], run.queries


def test_tables_of_different_shapes_share_one_query(uniting):
    exact = f"@assert=[aggregate('max(n)', max={2**53})]"  # it would pass if the union made a float of it
    tables = {
        "a": {"columns": KEYS, "rows": [[1, OLD], [2, OLD]]},
        "b": {"columns": KEYS, "rows": [[4, OLD], [4, NEW], [None, None]]},
        "c": {"columns": [("n", "int", "")], "rows": [[2**53 + 1]], "description": exact},
        "d": {"columns": [("n", "float", "")], "rows": [[0.5]], "description": exact},
        "e": {"columns": KEYS[:1], "rows": []},
    }
    found, queries = scanned(uniting, tables)
    assert found[:8] == [
        *[("pass", 0), ("pass", 0), ("fail", None)],
        *[("fail", 1), ("fail", 1), ("pass", None)],
        *[("fail", None), ("pass", None)],
    ]
    assert ([status for status, _ in found[8:]], queries) == (["empty", "empty"], 1)


def test_keys_and_times_of_one_table_are_not_mixed_with_anothers(uniting):
    def table(kind, keys, time="timestamp", at=NEW, check="not_duplicates"):
        columns = [("k", kind, f"@assert=[{check}]"), ("at", time, "@assert=[fresh(days=2)]")]
        return {"columns": columns, "rows": [[key, at] for key in keys]}

    tables = {
        "a": table("int", [2**53, 2**53 + 1, None, None]),  # these would be one key as floats
        "b": table("int", [2**53, 7, 7], "date", "2020-01-01"),
        "c": table("float", [0.5, 0.25]),
        "d": table("float", [0.5, 0.5, 0.5], at=OLD),
        "e": table("int", []),
        "f": table("int", [7, 7, 8, 8, 8], check="not_duplicates(where='k > 7'), not_duplicates(where='k > 8')"),
    }
    found, queries = scanned(uniting, tables)
    assert queries == (2 if uniting.engine == "spark" else 1)
    assert [status if status == "empty" else (status, failed) for status, failed in found] == [
        *[("pass", 0), ("pass", None)],
        *[("fail", 1), ("fail", None)],
        *[("pass", 0), ("pass", None)],
        *[("fail", 2), ("fail", None)],
        *["empty", ("fail", None)],
        *[("fail", 2), "empty", ("pass", None)],
    ]


@pytest.mark.parametrize("seed", range(3))
def test_pooled_random_tables_give_the_counts_of_plain_python(pooling_duck, seed, monkeypatch):
    answered, values_of = [], unions.values_of
    monkeypatch.setattr(unions, "values_of", lambda reads, rows: answered.extend(reads) or values_of(reads, rows))
    monkeypatch.setattr(unions, "MAX_MEASURES", 1000)
    case = random_case(f"pool {seed}")
    found = [[r.status, r.rows, r.failed] for r in meta_qa.scan(pooling_duck.load(case["tables"]), now=NOW).results]
    expected = [each[3:] for each in case["expect"]]
    assert [own[: len(each)] for own, each in zip(found, expected, strict=True)] == expected
    assert sum(bool(pools.key_types(read)) for read in answered) > 1  # a query that fails is split, and passes too


def test_text_keys_are_counted_again_only_where_their_hashes_repeat(uniting):
    key = [("k", "text", "@assert=[not_duplicates]")]
    tables = {"a": {"columns": key, "rows": [["x"], ["X"], ["x "], [None], [None]]}}
    assert scanned(uniting, tables) == ([("pass", 0)], 1)
    found, queries = scanned(uniting, {"b": {"columns": key, "rows": [["x"], ["y"], ["x"], ["x"]]}})
    assert (found, queries) == ([("pass", 0), ("fail", 2)], 1 if uniting.engine == "duckdb" else 2)


def test_a_value_that_breaks_the_shared_query_costs_only_its_own_check(uniting):
    broken = [("word", "text", "@assert=[satisfies('CAST(word AS integer) > 0'), not_null]")]
    tables = {"a": {"columns": broken, "rows": [["x"]]}, "b": {"columns": broken, "rows": [["0"]]}}
    assert scanned(uniting, tables)[0] == [("error", None), ("pass", 0), ("fail", 1), ("pass", 0)]


def test_a_policy_that_the_shared_query_met_is_laid_only_on_its_own_table(uniting_duck, monkeypatch):
    monkeypatch.setattr(DuckDB, "hidden_from", lambda _, query, tables: "b has a row filter" * ('"b"' in query))
    tables = {name: {"columns": [("k", "int", "@assert=[not_null]")], "rows": [[1]]} for name in "abc"}
    assert scanned(uniting_duck, tables)[0] == [("pass", 0), ("error", None), ("pass", 0)]
