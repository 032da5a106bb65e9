"""`doctor` names what a source lacks, and proves the operators' SQL on constant rows."""

import json
import math
import re
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from sqlglot import exp

import meta_qa as library
from meta_qa.integrations.duckdb.dialect import DuckDBDialect
from meta_qa.integrations.duckdb.warehouse import DuckDB
from meta_qa.operators import BUILT_IN
from tests.bigquery_beds import field
from tests.engines import every_engine
from tests.warehouses import meta_qa

LOCAL_BIGQUERY = False
BOOK = yaml.safe_load((files("meta_qa.execution") / "cases.yaml").read_text(encoding="utf-8"))
SHIPPED = [*BOOK["cases"], *BOOK["extremes"], BOOK["monitor"]]
WITHOUT_NAN = ["sqlite", "mariadb", "mysql"]
TABLE = {"t": {"columns": [["a", "int", "@assert=[not_null]"]], "rows": [[1]]}}


def answers(cases):
    return sum(row[3] != "error" for case in cases for row in case["expect"])


def problems(run):
    return [
        (r.check, r.status, r.table, r.expression, r.message) for r in run.results if r.status not in ("pass", "empty")
    ]


def steps(done):
    return dict(re.findall(r"(?m)^(?=\w+ +([a-z ]+?)  )(\w+)", done.stdout))


def test_the_shipped_cases_break_every_operator():
    rows = [row for case in (*SHIPPED, BOOK["arrays"]) for row in case["expect"] if row[3] != "error"]
    assert {row[2] for row in rows if row[3] != "pass"} == set(BUILT_IN)


@pytest.mark.parametrize("engine", every_engine("duck", "pg", "bq", "redshift", "snowflake", without=WITHOUT_NAN))
def test_every_known_answer_is_given(request, engine):
    run = library.doctor(request.getfixturevalue(engine).load(TABLE))
    assert [each for each in problems(run) if each[0] != "writing"] == []
    assert sum(result.check == "operators" for result in run.results) == answers(SHIPPED)


@pytest.mark.parametrize("engine", ["sqlite", "mariadb", pytest.param("mysql", marks=pytest.mark.full)])
def test_an_engine_without_nan_is_spared_those_cases_and_what_it_declines_is_a_warning(request, engine):
    run = library.doctor(request.getfixturevalue(engine).load(TABLE))
    assert [each[3] for each in problems(run)] == (["between(max=9007199254740992.5)"] if engine == "sqlite" else [])
    assert all(each[1] == "warn" and "not supported here" in each[4] for each in problems(run))
    asked = answers(case for case in SHIPPED if "NaN" not in case["name"])
    assert (run.exit_code, sum(result.check == "operators" for result in run.results)) == (0, asked)


ARRAY_COLUMNS = {
    "duck": "(a TEXT[])",
    "pg": "(a text[])",
    "clickhouse": "(a Array(String)) ENGINE = Memory",
    "trino": "(a ARRAY(VARCHAR))",
    "spark": "(a ARRAY<STRING>) USING parquet",
}


@pytest.mark.parametrize("engine", every_engine("duck", "pg", "bq", without=["redshift", "snowflake", *WITHOUT_NAN]))
def test_checks_on_arrays_are_tried_where_a_table_has_one(request, engine):
    if engine == "bq":
        bigquery = request.getfixturevalue("bigquery")
        bigquery.add_table("shop.t", [field("a", "STRING") | {"mode": "REPEATED"}])
        source = f"bigquery://{bigquery.project}/shop"
    else:
        bed = request.getfixturevalue(engine)
        bed.run(f"CREATE TABLE qa.t {ARRAY_COLUMNS[engine]}")
        source = bed.source
    found = [result for result in library.doctor(source).results if result.table == "arrays"]
    assert [(each.status, each.message) for each in found] == [("pass", "")] * answers([BOOK["arrays"]])


def test_a_folder_of_files_is_read_and_cannot_be_written():
    Path("data").mkdir()
    Path("data/t.csv").write_text("a\n1\n")
    done = meta_qa("doctor", "data")
    assert steps(done) == {
        **dict.fromkeys(["login", "catalog", "reading", "operators"], "ok"),
        **dict.fromkeys(["dry run", "writing"], "skip"),
    }
    assert done.exit_code == 0


def test_wrong_sql_is_shown_with_both_answers(duck, monkeypatch):
    def count_bytes(self, field):
        return exp.Anonymous(this="strlen", expressions=[field.sql])

    monkeypatch.setattr(DuckDBDialect, "length", count_bytes)
    done = meta_qa("doctor", duck.load(TABLE))
    assert (done.exit_code, steps(done)["operators"]) == (1, "FAIL")
    assert (
        'length(max=2) in "text rules": the answer was fail (4 of 5 rows failing), and should be fail (3 of'
        in done.stdout
    )
    assert re.match(r"meta-qa [\d.]+ on Python .*\n.*duckdb [\d.]+.*sqlglot [\d.]+", done.stdout)


def test_a_monitor_that_puts_rows_into_the_wrong_days_is_shown(duck, monkeypatch):
    class DayLate(DuckDBDialect):
        def day(self, field, value):
            return exp.paren(super().day(field, value) + 1)

    monkeypatch.setattr(DuckDB, "dialect", DayLate())
    wrong = problems(library.doctor(duck.load(TABLE)))
    assert ("operators", "fail", "four weeks of days", "monitor(volume)") in [each[:4] for each in wrong]


def test_postgres_names_the_missing_grants(pg):
    pg.load({**TABLE, "u": TABLE["t"]})
    role = f"r_{pg.source.rpartition('/')[2]}"
    pg.run(f"CREATE ROLE {role} LOGIN PASSWORD 'sesame'; GRANT USAGE ON SCHEMA qa TO {role}")
    pg.run(f"ALTER TABLE qa.t OWNER TO {role}")
    source = pg.source.replace("postgres@", f"{role}:sesame@")
    run = library.doctor(source)
    assert [each[:3] for each in problems(run)] == [("reading", "fail", "qa.u"), ("writing", "warn", "qa.u")]
    assert "Grant SELECT" in problems(run)[0][4] and "GRANT the owner's role" in problems(run)[1][4]
    assert (run.exit_code, library.doctor(source, tables="t").exit_code) == (1, 0)
    assert "sesame" not in json.dumps(run.to_dict())


def test_a_failed_login_ends_the_steps_and_shows_no_password(pg):
    done = meta_qa("doctor", pg.source.replace("postgres@", "nobody:sesame@"))
    assert (done.exit_code, list(steps(done).values())) == (1, ["FAIL", *["skip"] * 5])
    assert "password authentication failed" in done.stdout and "sesame" not in done.stdout + done.stderr


def test_the_operators_are_tried_on_a_source_with_no_tables(duck):
    done = meta_qa("doctor", duck.source)
    assert (done.exit_code, steps(done)["catalog"], steps(done)["operators"]) == (1, "FAIL", "ok")


def test_bigquery_bills_nothing_writes_nothing_and_names_its_roles(bigquery):
    fields = [field("day", "DATE"), field("a", "INTEGER", "not_null")]
    partitioned = {"timePartitioning": {"type": "DAY", "field": "day"}, "requirePartitionFilter": True}
    bigquery.add_table("shop.open", fields, **partitioned)
    bigquery.add_table("shop.closed", fields)
    bigquery.fail("POST .*closed`", 403, math.inf, message="Access Denied: Table shop.closed")
    bigquery.fail("closed:testIamPermissions", 200, reason="none")
    run = library.doctor(f"bigquery://{bigquery.project}/shop")
    assert [each[:3] for each in problems(run)] == [
        ("reading", "fail", "shop.closed"),
        ("writing", "warn", "shop.closed"),
    ]
    assert "roles/bigquery.dataViewer" in problems(run)[0][4] and "bigquery.tables.update" in problems(run)[1][4]
    assert run.bytes_billed == 0
    assert not [job.sql for job in bigquery.jobs.values() if not job.dry_run and bigquery.engine.scans(job.sql)]
    assert {request.method for request in bigquery.requests} == {"GET", "POST"}


def test_bigquery_without_the_right_to_run_jobs_stops_at_the_dry_run(bigquery):
    bigquery.add_table("shop.t", [field("a", "INTEGER")])
    bigquery.fail("POST .*/(jobs|queries)", 403, math.inf, message="User does not have bigquery.jobs.create permission")
    done = meta_qa("doctor", f"bigquery://{bigquery.project}/shop")
    assert list(steps(done).values()) == ["ok", "ok", "FAIL", "skip", "ok", "skip"]
    assert (done.exit_code, "roles/bigquery.jobUser" in done.stdout) == (1, True)


def test_postgres_is_tried_for_the_columns_and_parents_that_the_checks_read(pg):
    role = f"r_{pg.source.rpartition('/')[2]}"
    pg.run(f"""
        CREATE ROLE {role} LOGIN PASSWORD 'sesame'; GRANT USAGE ON SCHEMA qa TO {role}; CREATE SCHEMA far;
        CREATE TABLE far.parent (a int); CREATE TABLE qa.child (a int); GRANT SELECT ON qa.child TO {role};
        CREATE TABLE qa.enough (a int, b int); CREATE TABLE qa.short (a int, b int);
        GRANT SELECT (a) ON qa.enough, qa.short TO {role};
        COMMENT ON COLUMN qa.child.a IS '@assert=[related_to(far.parent)]';
        COMMENT ON COLUMN qa.enough.a IS '@assert=[not_null]'; COMMENT ON COLUMN qa.short.b IS '@assert=[not_null]'
    """)
    run = library.doctor(pg.source.replace("postgres@", f"{role}:sesame@"), tables="qa.*")
    child, short = (each for each in problems(run) if each[0] == "reading")
    assert (child[1:3], "GRANT USAGE ON SCHEMA far" in child[4]) == (("fail", "qa.child"), True)
    assert (short[1:3], 'permission denied for column "b"' in short[4]) == (("fail", "qa.short"), True)


def test_bigquery_warns_of_a_row_policy_and_of_a_mask_in_an_older_shard(bigquery):
    for name in ("filtered", "e_20261230", "e_20261231"):
        bigquery.add_table(f"shop.{name}", [field("a", "INTEGER", "not_null")])
    bigquery.policies.filtered.add("shop.filtered")
    bigquery.policies.masked.add("shop.e_20261230.a")
    assert [each[1:3] + each[4:] for each in problems(library.doctor(f"bigquery://{bigquery.project}/shop"))] == [
        ("warn", "shop.e_*", "a column that its query reads is masked"),
        ("warn", "shop.filtered", "a row access policy may hide rows"),
    ]
