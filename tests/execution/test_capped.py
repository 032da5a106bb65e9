"""Where a query is costly to start, small tables share one, and a table that turns out large is read again whole."""

import pytest

import meta_qa
from meta_qa.execution import shortcuts
from meta_qa.integrations.duckdb.dialect import DuckDBDialect
from meta_qa.metadata import Table
from tests.warehouses import NOW

COLUMNS = [
    ("k", "int", "@assert=[not_duplicates, not_null]"),
    ("word", "text", "@assert=[not_duplicates]"),
    ("at", "timestamp", "@assert=[fresh(hours=2)]"),
]
OLD, NEW = "2020-01-01 00:00:00", "2027-01-01 11:00:00"


@pytest.fixture(params=["duck", *(pytest.param(name, marks=pytest.mark.full) for name in ("spark", "trino"))])
def capping(request, monkeypatch):
    """A bed on which a table of more than three rows is large. DuckDB stands in for an engine that gives no sizes."""
    monkeypatch.setattr(shortcuts, "SMALL", 3)
    if request.param == "duck":
        monkeypatch.setattr(DuckDBDialect, "capped_batch", 10)
        monkeypatch.setattr(DuckDBDialect, "columnar", False)
        monkeypatch.setattr(Table, "rows", property(lambda _: None, lambda *_: None))
    return request.getfixturevalue(request.param)


def scanned(bed, tables):
    run = meta_qa.scan(bed.load(tables), now=NOW)
    return [(result.status, result.failed) for result in run.results], run.queries


def test_only_a_table_over_the_cap_is_read_again_and_its_last_row_is_judged(capping):
    first = [[1, "a", OLD], [2, "A", OLD], [3, "a ", OLD]]
    rows = {"a": first, "b": [*first, [4, "b", OLD], [4, "b", NEW]], "c": [[None, None, NEW]] * 2 + [[1, "a", OLD]]}
    found, queries = scanned(capping, {name: {"columns": COLUMNS, "rows": own} for name, own in rows.items()})
    assert found == [
        *[("pass", 0), ("pass", 0), ("pass", 0), ("fail", None)],
        *[("fail", 1), ("pass", 0), ("fail", 1), ("pass", None)],
        *[("pass", 0), ("fail", 2), ("pass", 0), ("pass", None)],
    ]
    assert queries == 2
    assert [step.certain for step in meta_qa.plan(capping.source).steps] == [True, False, False, False]


def test_a_value_that_breaks_the_shared_query_costs_only_its_own_check(capping):
    broken = [("word", "text", "@assert=[satisfies('CAST(word AS integer) > 0'), not_null]")]
    tables = {"a": {"columns": broken, "rows": [["x"]]}, "b": {"columns": broken, "rows": [["0"]]}}
    assert scanned(capping, tables)[0] == [("error", None), ("pass", 0), ("fail", 1), ("pass", 0)]
