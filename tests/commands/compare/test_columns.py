"""`meta-qa compare columns` and `compare schema`."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

import meta_qa as library
from meta_qa.commands.compare import columns
from tests.bigquery_beds import field
from tests.commands.compare.comparing import compared, store
from tests.warehouses import meta_qa


def both(pg, duck, shape, source, target):
    store(pg, "t", shape, source)
    store(duck, "t", shape, target)
    return pg.source, duck.source


def test_sums_of_nulls_and_zeros_and_a_group_on_one_side(pg, duck):
    shape = {"g": "text", "v": "int"}
    source = [("null/null", None), ("0/0", 0), ("0/5", 0), ("null/5", None), ("alone", 1), (None, 2)]
    target = [("null/null", None), ("0/0", 0), ("0/5", 5), ("null/5", 5), (None, 2)]
    sides = both(pg, duck, shape, source, target)

    _, results = compared("columns", *sides, "--sum", "v", "--grouped-columns", "g", "--samples", 9, "--threshold", 500)

    result = results.one("sum", "v")
    assert (result["rows"], result["failed"]) == (6, 3)
    assert result["message"] == "the sum differs by more than 500% in 3 of 6 groups; 1 only in the source"
    assert [list(sample.values()) for sample in result["samples"]] == [
        ["0/5", "0", "5"],
        ["alone", "1", "no such group"],
        ["null/5", "NULL", "5"],
    ]
    statuses = [
        compared("columns", *sides, "--sum", "v", "--filters", f"g = '{group}'")[1].one("sum", "v")["status"]
        for group, _ in source[:5]
    ]
    assert statuses == ["pass", "pass", "fail", "fail", "fail"]


def test_each_aggregate_has_its_exact_value_from_one_query_a_side(pg, duck):
    shape = {"n": "decimal", "name": "text", "day": "date"}
    data = [(Decimal("1.5"), "é", date(1970, 1, 2)), (Decimal("2.5"), "abc ", None), (Decimal("3.5"), None, None)]
    sides = both(pg, duck, shape, data, data)

    run = library.compare("columns", *sides, count="name", sum="*", min="name", max="n", avg="name", std="n")

    assert (run.exit_code, run.queries) == (0, 2)
    assert [(r.column, r.message.removesuffix(" on both sides")) for r in run.results] == [
        (None, "the count of rows is 3"),
        ("name", "the count of values is 2"),
        ("n", "the sum is 7.5"),
        ("name", "the sum of the lengths is 5"),
        ("day", "the sum in seconds since 1970 is 86400"),
        ("name", "the min of the lengths is 1"),
        ("n", "the max is 3.5"),
        ("name", "the avg of the lengths is 2.5"),
        ("n", "the std is 1"),
    ]


def test_sums_do_not_overflow_and_decimals_stay_exact(pg, duck):
    top = "9" * 36 + ".99"
    for bed, last in ((pg, "0.01"), (duck, "0.02")):
        bed.run("CREATE TABLE qa.t (i BIGINT, d DECIMAL(38, 2))")
        bed.run(f"INSERT INTO qa.t VALUES ({2**63 - 1}, '{top}'), ({2**63 - 1}, '{top}'), (2, '{last}')")

    _, results = compared("columns", pg.source, duck.source, "--sum", "*", "--avg", "d")

    assert results.one("sum", "i")["message"] == f"the sum is {2**64} on both sides"
    assert [results.one(check, "d")["status"] for check in ("sum", "avg")] == ["fail", "fail"]
    assert results.one("sum", "d")["value"] == 0.01
    assert f"is 1{'9' * 36}.99 in the source and 2{'0' * 36} in the target" in results.one("sum", "d")["message"]


def test_even_the_widest_integers_have_a_sum(duck):
    duck.run(f"CREATE TABLE qa.t AS SELECT {2**127 - 1} AS v FROM range(2)")
    [_, total] = compared("columns", duck.source, duck.source, "--sum", "v")[1]
    assert total["message"] == f"the sum is {2**128 - 2} on both sides"


def test_floats_agree_in_any_order_and_nan_and_infinity_are_values(pg, duck):
    nan, inf = float("nan"), float("inf")
    shape = {"a": "float", "b": "float", "c": "float", "d": "float"}
    source = [(0.1, nan, inf, 1.0), (0.2, 1.0, 1.0, 1.0), (0.3, 1.0, 2.0, 1.0)]
    target = [(0.3, 1.0, 1.0, 1.0), (0.2, nan, 2.0, nan), (0.1, 1.0, inf, 1.0)]
    flags = [flag for name in ("sum", "min", "max", "avg", "std") for flag in (f"--{name}", "*")]

    _, results = compared("columns", *both(pg, duck, shape, source, target), *flags)

    assert {(r["column"], r["status"]) for r in results[1:]} == {
        ("a", "pass"),
        ("b", "pass"),
        ("c", "pass"),
        ("d", "fail"),
    }


def test_a_cent_shows_in_a_sum_of_many_floats_and_their_order_does_not(pg, duck):
    amounts = "SELECT i, (i * 7919 % 100000)::FLOAT8 * 1000.01::FLOAT8 AS v FROM generate_series(1, 50000) AS s(i)"
    pg.run(f"CREATE TABLE qa.t AS {amounts.replace('7919', '7919::BIGINT')}")
    duck.run(f"CREATE TABLE qa.t AS {amounts} ORDER BY v DESC")
    flags = pg.source, duck.source, "--sum", "v", "--avg", "v"
    assert compared("columns", *flags)[0] == 0

    duck.run("UPDATE qa.t SET v = v + 0.01 WHERE i = 7")
    _, results = compared("columns", *flags)

    assert [result["status"] for result in results] == ["pass", "fail", "fail"]


def test_a_sum_of_reals_meets_that_of_their_copies_and_no_other(pg, duck):
    pg.run("CREATE TABLE qa.t AS SELECT 999.9::REAL AS a, 999.9::REAL AS b, 999.9::REAL AS c")
    duck.run("CREATE TABLE qa.t AS SELECT 999.9::DOUBLE AS a, 999.9::REAL::DOUBLE AS b, 999.90001::DOUBLE AS c")
    _, results = compared("columns", pg.source, duck.source, "--sum", "*")
    assert [result["status"] for result in results[1:]] == ["pass", "pass", "fail"]


def test_infinite_times_count_in_aggregates(pg, duck):
    for bed, last in ((pg, "NULL"), (duck, "'infinity'")):
        bed.run("CREATE TABLE qa.t (a TIMESTAMP, b DATE, c TIMESTAMPTZ, d TIMESTAMP)")
        bed.run("INSERT INTO qa.t VALUES ('2020-01-01', '-infinity', 'infinity', '2020-01-01')")
        bed.run(f"INSERT INTO qa.t VALUES ('infinity', 'infinity', NULL, {last})")
    flags = [flag for name in ("sum", "min", "max", "avg", "std") for flag in (f"--{name}", "*")]

    _, results = compared("columns", pg.source, duck.source, *flags)

    broken = {key for key, status in results.statuses.items() if status != "pass"}
    assert broken == {("d", "sum"), ("d", "max"), ("d", "avg"), ("d", "std")}


def test_the_threshold_is_a_percentage_of_the_source(pg, duck):
    sides = both(pg, duck, {"v": "int"}, [(-1000,)], [(-1003,)])
    assert [compared("columns", *sides, "--sum", "v", "--threshold", t)[0] for t in (0, 0.29, 0.3)] == [1, 1, 0]
    assert compared("columns", *sides, "--sum", "v", "--threshold", 1)[1][1]["message"] == (
        "the sum is -1000 in the source and -1003 in the target, 0.3% apart, which is within the threshold of 1%"
    )
    assert meta_qa("compare", "columns", *sides, "--threshold", "nan").exit_code == 2


def test_a_bad_column_costs_only_its_own_result_and_no_rows_is_empty(duck):
    duck.run("CREATE TABLE qa.t (v INT, doc JSON)")
    status, results = compared("columns", duck.source, duck.source, "--sum", "v,doc,nope", "--max", "*")
    assert status == 3
    assert results.statuses == {
        (None, "row_count"): "empty",
        ("v", "sum"): "empty",
        ("v", "max"): "empty",
        ("doc", "sum"): "error",
        ("nope", "sum"): "error",
    }


@pytest.mark.parametrize("groups", [(), ("--grouped-columns", "g")])
def test_an_aggregate_that_the_engine_cannot_compute_costs_only_its_own_result(pg, groups):
    pg.run("CREATE TABLE qa.t AS SELECT 1 AS g, 2 AS small, 1e308::FLOAT8 AS huge FROM generate_series(1, 2)")
    _, results = compared("columns", pg.source, pg.source, "--sum", "small,huge", *groups)
    assert results.statuses == {(None, "row_count"): "pass", ("small", "sum"): "pass", ("huge", "sum"): "error"}
    assert results.one("sum", "huge")["message"].startswith("in the source: ")
    assert '"huge"' in results.one("sum", "huge")["sql"]


def test_small_tables_share_queries_and_a_broken_one_costs_only_its_own_results(pg):
    for number in range(30):
        pg.run(f"CREATE TABLE qa.a{number} AS SELECT {number}::FLOAT8 AS v FROM generate_series(0, {number})")
    pg.run("CREATE SCHEMA copy; ANALYZE")
    for number in range(30):
        pg.run(f"CREATE TABLE copy.a{number} AS SELECT * FROM qa.a{number} LIMIT 29; ANALYZE copy.a{number}")

    run = library.compare("columns", pg.source, pg.source, tables="qa.*=copy.*", sum="v")
    broken = [(r.table, r.check, r.value) for r in run.results if r.status != "pass"]
    assert (run.queries, broken) == (4, [("qa.a29", "row_count", -1), ("qa.a29", "sum", -29)])

    pg.run("UPDATE copy.a7 SET v = 1e308")
    run = library.compare("columns", pg.source, pg.source, tables="qa.*=copy.*", sum="v")
    assert run.summary == {"pass": 57, "fail": 2, "error": 1, "warn": 0, "empty": 0}

    pg.run("ALTER TABLE copy.a7 RENAME v TO w")
    run = library.compare("columns", pg.source, pg.source, tables="qa.*=copy.*", filters="v < 29")
    assert [(r.table, r.status) for r in run.results if r.status != "pass"] == [("qa.a29", "empty"), ("qa.a7", "error")]


def test_too_many_groups_are_refused(duck, monkeypatch):
    monkeypatch.setattr(columns, "MOST_CELLS", 30)
    duck.run("CREATE TABLE qa.t AS SELECT range AS id FROM range(11)")
    status, [result] = compared("columns", duck.source, duck.source, "--grouped-columns", "id")
    assert (status, result["message"]) == (3, "in the source: the rows fall into more than 10 groups.")


def failing(*arguments):
    return [r["column"] for r in compared("schema", *arguments)[1] if r["status"] != "pass"]


def test_types_match_by_meaning_and_across_engines_may_widen(pg, duck):
    types = {
        "id": ("int8 NOT NULL", "BIGINT NOT NULL"),
        "name": ("varchar(20)", "VARCHAR"),
        "wider": ("int4", "BIGINT"),
        "price": ("numeric(10, 2)", "DECIMAL(10, 2)"),
        "at": ("timestamptz", "TIMESTAMPTZ"),
        "doc": ("jsonb", "JSON"),
        "tags": ("text[]", "VARCHAR[]"),
        "narrower": ("int8", "INTEGER"),
        "unsigned": ("int2", "UBIGINT"),
        "scale": ("numeric(10, 4)", "DECIMAL(12, 2)"),
        "single": ("float8", "FLOAT"),
        "zone": ("timestamptz", "TIMESTAMP"),
        "seconds": ("timestamp", "TIMESTAMP_S"),
        "list": ("int4[]", "INTEGER"),
        "nulls": ("text NOT NULL", "VARCHAR"),
    }
    pg.run(f"CREATE TABLE qa.t ({', '.join(f'{name} {own}' for name, (own, _) in types.items())}, gone int)")
    duck.run(f"""CREATE TABLE qa.T ({", ".join(f'"{name.upper()}" {other}' for name, (_, other) in types.items())})""")

    assert failing(pg.source, duck.source) == [*list(types)[7:], "gone"]
    Path("allowed.txt").write_text("# agreed\r\ndecimal(1-18, 4):decimal(12,2)\r\ndouble precision:float32\r\n")
    flags = (
        "--allow-list",
        "int64:int32,!string:string",
        "--allow-list-file",
        "allowed.txt",
        "--exclude-columns",
        "gone",
    )
    assert failing(pg.source, duck.source, *flags) == ["unsigned", "zone", "seconds", "list"]


def test_on_one_engine_sizes_must_be_the_same_and_the_message_says_what_to_allow(pg):
    pg.run(
        "CREATE TABLE qa.a (n int NOT NULL, v varchar(9), c char(3));CREATE TABLE qa.b (n bigint, v text, c varchar(3))"
    )
    sides = pg.source, pg.source, "--table", "a=b"

    _, results = compared("schema", *sides)

    assert [r["message"] for r in results] == [
        "integer NOT NULL in the source, bigint in the target. If that is meant, add !int32:int64 to --allow-list.",
        "character varying(9) in the source, text in the target. "
        "If that is meant, add string(9):string to --allow-list.",
        "character(3) in the source, character varying(3) in the target. "
        "If that is meant, add char(3):string(3) to --allow-list.",
    ]
    assert failing(*sides, "--allow-list", "int32:int64") == ["n", "v", "c"]
    assert failing(*sides, "--allow-list", "!int32:int64,string(1-99):string,char(3):string") == []
    assert meta_qa("compare", "schema", *sides, "--allow-list", "int32").exit_code == 2


def test_broken_files_have_no_schema_to_agree_on():
    for folder in map(Path, ("old", "new")):
        folder.mkdir()
        (folder / "cut.csv").write_text('id,name\n1,"Ann\n')
        (folder / "empty.csv").touch()
    status, results = compared("schema", "old", "new")
    assert (status, [result["status"] for result in results]) == (3, ["error", "error"])
    assert "a quoted value is not closed" in results[0]["message"]


def test_fields_of_records_are_compared_and_no_row_is_read(bigquery, bq, duck):
    duck.run("CREATE TABLE qa.t (n DECIMAL(10, 2), big DECIMAL(38, 0), r STRUCT(a INT, b DATE, c TEXT)[])")
    record = field("r", "RECORD", "", field("A", "INTEGER"), field("b", "STRING"), mode="REPEATED")
    bq.add("t", [field("n", "NUMERIC"), field("big", "NUMERIC"), record])
    assert failing(duck.source, bq.source) == ["big", "r.b", "r.c"]
    assert not bigquery.jobs


@pytest.mark.parametrize(("number", "status"), [(2**53 + 1, "fail"), (2**62, "pass")])
def test_the_greatest_integer_differs_from_a_float_that_only_comes_near(pg, duck, number, status):
    pg.run(f"CREATE TABLE qa.t AS SELECT CAST({number} AS BIGINT) AS n")
    duck.run(f"CREATE TABLE qa.t AS SELECT CAST({number} AS DOUBLE) AS n")
    for sources in ((pg.source, duck.source), (duck.source, pg.source)):
        assert compared("columns", *sources, "--max", "n")[1].one("max", "n")["status"] == status
