"""Measures give exact values on every engine: for each day or group, on keys of several columns, and of a new kind."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from sqlglot import exp

from meta_qa import sql
from meta_qa.commands.surveying import surveyed
from meta_qa.dialect import Dialect
from meta_qa.execution import shortcuts
from meta_qa.execution.planner import Failure, Plan
from meta_qa.execution.runner import Runner
from meta_qa.integrations.postgres.warehouse import Postgres
from meta_qa.measures import (
    ByDay,
    BySql,
    ByValue,
    Condition,
    Count,
    Greatest,
    Grouped,
    Measure,
    Need,
    Nulls,
    Orphans,
    Repeats,
)
from meta_qa.sql.fields import PARENT, field_of
from tests.engines import every_engine
from tests.warehouses import NOW, scanned

LOCAL_BIGQUERY = False
COLUMNS = [("at", "timestamp", ""), ("label", "text", ""), ("n", "int", ""), ("ok", "bool", "")]
TABLES = {
    "c": {
        "columns": COLUMNS,
        "rows": [
            ["2026-12-30T00:00:00", "a", 1, True],
            ["2026-12-30T23:59:59.999999", "a", 1, True],
            ["2026-12-31T00:00:00", "A", 1, False],
            ["2026-12-31T12:00:00", "a", 2, None],
            ["2026-12-31T13:00:00", "b", None, None],
            [None, None, 7, True],
        ],
    },
    "p": {"columns": COLUMNS[1:3], "rows": [["a", 1], ["b", 2], ["A", None], [None, 1]]},
}
FIRST, SECOND = ("2026-12-30",), ("2026-12-31",)


@pytest.fixture(params=every_engine("duck", "pg", "sqlite", "bq"))
def engine(request):
    return request.getfixturevalue(request.param)


@contextmanager
def opened(bed, tables):
    with surveyed(bed.load(tables), now=NOW) as (warehouse, survey):
        yield warehouse, *(survey.catalog.table(name) for name in tables)


def taken(warehouse, needs):
    """The values, and how many queries they took."""
    plan = Plan(needs, warehouse.dialect)
    runner = Runner(warehouse, plan, None)
    with ThreadPoolExecutor(1) as pool:
        runner.run(pool)
    return [plan.known[need] for need in needs], runner.queries


def test_measures_for_each_day_share_one_pass(engine):
    with opened(engine, TABLES) as (warehouse, table, _):
        at, label, n, _ = (field_of(table, column) for column in table.columns)
        large = Condition(warehouse.dialect.write(exp.GT(this=n.sql, expression=sql.integer(1))), frozenset(["n"]))
        figures = (Count(), Nulls(n), Greatest(n), Repeats((label,)))
        needs = [Need(table, (), (), Grouped(each, (ByDay(at),))) for each in figures]
        needs += [needs[1]._replace(conditions=(large,)), Need(table, (), (), Count())]
        values, queries = taken(warehouse, needs)
        assert [len(read) for query in Plan(needs, warehouse.dialect).next_round() for read in query.reads] == [5, 1]
        assert queries == (1 if warehouse.dialect.bills_column_once else 2)
    assert values == [
        {FIRST: 2, SECOND: 3, (None,): 1},
        {FIRST: 0, SECOND: 1, (None,): 0},
        {FIRST: 1, SECOND: 2, (None,): 7},
        {FIRST: 1, SECOND: 0, (None,): 0},
        {SECOND: 0, (None,): 0},
        6,
    ]


def test_groups_have_exact_labels_and_a_limit(engine):
    with opened(engine, TABLES) as (warehouse, table, _):
        _, label, n, ok = (field_of(table, column) for column in table.columns)
        measures = [
            Grouped(Count(), (ByValue(label), ByValue(ok))),
            Grouped(Count(), (BySql(warehouse.dialect.write(sql.minus(n.sql, sql.integer(1)))),), limit=4),
            Grouped(Count(), (ByValue(n),), limit=3),
        ]
        values, _ = taken(warehouse, [Need(table, (), (), each) for each in measures])
    assert values == [
        {("a", True): 2, ("A", False): 1, ("a", None): 1, ("b", None): 1, (None, True): 1},
        {(0,): 3, (1,): 1, (6,): 1, (None,): 1},
        Failure("the rows fall into more than 3 groups."),
    ]


def test_a_key_may_have_several_columns(engine):
    with opened(engine, TABLES) as (warehouse, table, parent):
        at, label, n, _ = (field_of(table, column) for column in table.columns)
        keys = [field_of(parent, column, alias=PARENT) for column in parent.columns]
        whole = [Orphans(label, parent, keys[0], more=((n, keys[1]),)), Repeats((label, n))]
        measures = [*whole, *(Grouped(each, (ByDay(at),)) for each in whole)]
        values, _ = taken(warehouse, [Need(table, (), (), each) for each in measures])
    assert values == [2, 1, {SECOND: 2}, {FIRST: 1}]


@pytest.mark.parametrize("name", every_engine("duck", "pg", "bq"))
def test_a_day_is_that_of_utc(name, request):
    rows = [["2026-12-31T01:00:00+02:00", "2026-12-30"], ["2026-12-31T00:30:00+00:00", "2026-12-31"]]
    tables = {"t": {"columns": [("at", "timestamptz", ""), ("day", "date", "")], "rows": rows}}
    with opened(request.getfixturevalue(name), tables) as (warehouse, table):
        needs = [Need(table, (), (), Grouped(Count(), (ByDay(field_of(table, each)),))) for each in table.columns]
        assert taken(warehouse, needs)[0] == [{FIRST: 1, SECOND: 1}] * 2


@dataclass(frozen=True)
class Groups(Measure):
    """How many groups there are: a kind of measure that the package knows nothing of."""

    by: ByDay

    def identity(self):
        return "groups", self.by

    def is_aggregate(self):
        return False

    def select(self, need, dialect):
        groups = need.rows([sql.named(sql.count(), "qa_rows")], dialect)
        groups.set("group", exp.Group(expressions=[self.by.key(dialect)]))
        return sql.select_from([sql.count()], groups)


def test_a_new_kind_of_measure_is_one_class(engine):
    with opened(engine, TABLES) as (warehouse, table, _):
        need = Need(table, (), (), Groups(ByDay(field_of(table, table.columns[0]))))
        assert taken(warehouse, [need, need.with_measure(Count())])[0] == [3, 6]


@pytest.mark.parametrize(
    ("check", "change", "expected"),
    [
        ("related_to(p)", "TRUNCATE qa.c", ["empty", 0, 0]),
        ("related_to(p, tolerance=0.3)", "DELETE FROM qa.c WHERE id = 1", ["fail", 1, 1]),
        ("not_duplicates(id, other)", "TRUNCATE qa.c", ["empty", 0, 0]),
        ("larger_than(5)", "TRUNCATE qa.c", ["empty", 0, 0]),
    ],
)
def test_a_table_that_loses_rows_between_two_statements_does_not_pass(pg, monkeypatch, check, change, expected):
    text, on_table = f"@assert=[{check}]", check.startswith("not_duplicates")
    columns = [("id", "int", "" if on_table else text), ("other", "int", "")]
    child = {"columns": columns, "rows": [[1, 1], [1, 1], [1, 1], [9, 1]], "description": text * on_table}
    pg.load({"c": child, "p": {"columns": [("id", "int", "")], "rows": [[1]]}})
    pg.run("ANALYZE")
    monkeypatch.setattr(shortcuts, "SMALL", -1)
    monkeypatch.setattr(Dialect, "max_measures", 2)
    fetch = Postgres.fetch

    def fetch_then_change(self, query):
        answer = fetch(self, query)
        pg.run(change)
        return answer

    monkeypatch.setattr(Postgres, "fetch", fetch_then_change)
    [result] = scanned(pg.source, "--jobs", 1)[1]
    assert [result["status"], result["rows"], result["failed"]] == expected
