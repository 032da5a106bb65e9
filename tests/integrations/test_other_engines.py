"""Engines with no module of their own. Real servers stand in for them, under the schemes of their relatives."""

import re
import sys

import pytest
from sqlalchemy.dialects import registry

from meta_qa.engines import built_in, engine_of
from meta_qa.errors import QueryError, TableError
from meta_qa.integrations import connect
from meta_qa.integrations.alchemy.unknown import UnknownEngine
from meta_qa.sources import resolve
from meta_qa.warehouse import Access
from tests.warehouses import CASES, meta_qa, scanned

registry.register("materialize", "sqlalchemy.dialects.postgresql.psycopg", "PGDialect_psycopg")
registry.register("singlestore", "sqlalchemy.dialects.mysql.pymysql", "MySQLDialect_pymysql")
NAMED_GAPS = ("regular expression", "as the check needs", "in the session's zone", "its own padding", "is not proved")


def unknown(source):
    return source.replace("postgresql:", "materialize:").replace("mysql:", "singlestore:")


def assert_answers_or_gaps(case, source):
    _, results = scanned(unknown(source))
    assert len(results) == len(case["expect"])
    for result, expected in zip(results, case["expect"], strict=True):
        if result["status"] == "error" and expected[3] != "error":
            assert any(gap in result["message"] for gap in NAMED_GAPS), result["message"]
        else:
            assert [result["status"], result["rows"], result["failed"]][: len(expected) - 3] == expected[3:], result


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_check_has_the_answer_of_the_case_or_a_named_error(pg, case):
    assert_answers_or_gaps(case, pg.load(case["tables"]))


@pytest.mark.full
@pytest.mark.parametrize("start", ["nulls and duplicates", "text compares", "text rules", "dates, zoned", "timestamp"])
def test_an_engine_that_ignores_case_gives_no_other_answer(mariadb, start):
    case = next(case for case in CASES if case["name"].startswith(start))
    mode = "?charset=utf8mb4&init_command=SET sql_mode=''"
    assert_answers_or_gaps(case, mariadb.load(case["tables"]) + mode)


def test_what_the_cases_prove_runs(pg):
    columns = [
        ("a", "float", "@assert=[between(min=0), not_duplicates]"),
        ("b", "timestamptz", "@assert=[fresh(hours=2)]"),
        ("c", "timestamp", "@assert=[between(max='2026-01-01')]"),
        ("d", "text", "@assert=[length(max=1)]"),
    ]
    rows = [[1, "2027-01-01T11:00:00Z", "2026-01-01 23:59:59.999999", "😀"], ["NaN", None, "2026-01-02", "ab"]]
    _, results = scanned(unknown(pg.table(columns, rows)))
    assert [(r["status"], r["failed"]) for r in results] == [
        ("fail", 1),
        ("pass", 0),
        ("pass", None),
        *[("fail", 1)] * 2,
    ]


def test_text_is_compared_only_where_the_engine_and_the_column_go_by_code_point(postgres_server, pg):
    pg.run("CREATE DATABASE by_code_point TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C'")
    plain = type(pg)(postgres_server.url("by_code_point"))
    columns = [(name, kind, "@assert=[not_duplicates]") for name, kind in (("a", "text"), ("b", "char(3)"))]
    _, results = scanned(unknown(plain.table(columns, [["a", "a"], ["A", "b"], ["a", "c"]])))
    assert [(r["status"], r["failed"]) for r in results] == [("fail", 1), ("error", None)]
    _, results = scanned(unknown(pg.table(columns, [["a", "a"]])))
    assert "it is not proved on materialize: for " in results[0]["message"]


def test_a_collation_that_reflection_does_not_show_passes_nothing(postgres_server, pg):
    pg.run("CREATE DATABASE hidden_collation TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C' ENCODING 'UTF8'")
    plain = type(pg)(postgres_server.url("hidden_collation"))
    plain.run("CREATE COLLATION qa.any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    columns = [("a", "text COLLATE qa.any_case", "@assert=[one_of(paid)]"), ("b", "text", "@assert=[one_of(paid)]")]
    _, results = scanned(unknown(plain.table(columns, [["PAID", "PAID"]])))
    assert [r["status"] for r in results] == ["error", "fail"]
    assert 'in the case "the column compares by code point"' in results[0]["message"]


@pytest.mark.parametrize(
    ("pattern", "fault", "check", "case"),
    [
        (r"(CAST\('[\d-]+' AS DATE\))", r"GREATEST(\1, DATE '1970-01-01')", "between(max='1950-01-01')", "before 1970"),
        (r"SUM\((CASE .*? END|[^()]*)\)", r"COALESCE(SUM(\1), 0)", "aggregate('sum(n)', min=0)", "no sum"),
        (
            r"SUM\((CASE .*? END|[^()]*)\)",
            r"((SUM(\1) + 2^63::numeric) % 2^64::numeric - 2^63::numeric)",
            "aggregate('sum(n)', min=0)",
            "wrap",
        ),
    ],
)
def test_an_engine_with_a_fault_runs_only_the_checks_that_it_spares(pg, monkeypatch, pattern, fault, check, case):
    fetch = UnknownEngine.fetch
    monkeypatch.setattr(UnknownEngine, "fetch", lambda self, query: fetch(self, re.sub(pattern, fault, query)))
    on_table, on_day = (f"@assert=[{check}]" * (check.startswith("aggregate") is each) for each in (True, False))
    columns = [("day", "date", on_day), ("n", "int", "@assert=[not_null, between(max=0)]")]
    _, results = scanned(unknown(pg.table(columns, [["1960-01-01", 1]], on_table)))
    assert [r["status"] for r in results] == ["error", "pass", "fail"]
    assert "it is not proved on materialize" in results[0]["message"]
    assert re.search("no sum|no row" if case == "no sum" else case, results[0]["message"])


def test_a_sqlalchemy_url_of_an_engine_that_we_know_is_opened_by_its_own_folder():
    schemes = """clickhouse+http clickhousedb+connect databricks+connector hive+http mariadb+mariadbconnector
        mysql+mysqldb postgres+pg8000 PostgreSQL+psycopg2 redshift+psycopg2 snowflake+snowflake trino+rest"""
    assert [each for each in schemes.split() if engine_of(resolve(f"{each}://qa@127.0.0.1/a")) not in built_in()] == []


def test_a_time_limit_is_refused_where_the_driver_cannot_cancel(mariadb):
    done = meta_qa("scan", unknown(mariadb.source), "--timeout", 5)
    assert done.exit_code == 2
    assert "--timeout cannot be kept on singlestore, as its driver cannot cancel a query." in done.stderr


def test_keys_and_views_are_reflected(pg):
    pg.run("CREATE TABLE qa.p (id int PRIMARY KEY); CREATE TABLE qa.c (p int REFERENCES qa.p)")
    pg.run("CREATE VIEW qa.v AS SELECT 1")
    with connect(unknown(pg.source)) as warehouse:
        table = warehouse.catalog().table
    assert (table("p").primary_key, table("p").unique, table("v").type) == (("id",), frozenset(), "view")
    assert table("c").foreign_keys == ((("p",), "qa.p", ("id",)),)


def test_nothing_is_written_no_row_is_quoted_and_a_slow_query_is_cancelled(pg):
    with connect(unknown(pg.table([("a", "text", "")], [["secret"]])), Access(timeout=0.3)) as warehouse:
        with pytest.raises(QueryError, match="must start with SELECT"):
            warehouse.fetch("/* SELECT */ DROP TABLE qa.t")
        warehouse.fetch("WITH gone AS (DELETE FROM qa.t RETURNING 1) SELECT 1")
        with pytest.raises(QueryError, match=r"^materialize refused the query \(InvalidTextRepresentation\)\. Run"):
            warehouse.fetch("SELECT a::int FROM qa.t")
        with pytest.raises(TableError, match=r"cancelled after 0\.3 s"):
            warehouse.fetch("SELECT pg_sleep(60)")
    assert pg.run("SELECT * FROM qa.t") == [("secret",)]


@pytest.mark.parametrize(
    ("source", "absent", "message"),
    [
        ("trino://127.0.0.1/hive", "trino", "pip install '.[trino]'"),
        ("mssql://127.0.0.1/shop", "pyodbc", "mssql needs its SQLAlchemy driver"),
        ("mysql://127.0.0.1/shop", "pymysql", "pip install '.[mysql]'"),
        ("oracle://127.0.0.1/shop", "meta_qa.integrations.alchemy.unknown", "pip install '.[sqlalchemy]'"),
        ("trinno://127.0.0.1/hive", "trino", 'no engine "trinno". Did you mean "trino"?'),
    ],
)
def test_a_missing_driver_is_one_line(monkeypatch, source, absent, message):
    monkeypatch.setitem(sys.modules, absent, None)
    done = meta_qa("scan", source)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
