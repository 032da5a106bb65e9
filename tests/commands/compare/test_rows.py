"""`meta-qa compare rows`: what is equal, what is not, and what is said about it."""

import signal
import subprocess
import sys
import time
from ctypes import c_float
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

import meta_qa as library
from meta_qa import engines
from meta_qa.commands.compare import differences
from meta_qa.integrations.duckdb import ENGINE
from meta_qa.integrations.duckdb.warehouse import DuckDB
from meta_qa.integrations.postgres.warehouse import Postgres
from tests.bigquery_beds import field
from tests.commands.compare.comparing import compared, counts, store
from tests.warehouses import meta_qa

# Each is a Postgres value, a DuckDB value, and whether they are equal.
VALUES = [
    ("18.00000", "18.00", True),
    ("0.71000", "0.71::DECIMAL(2, 2)", True),
    ("0.71000", "0.72", False),
    ("100.00", "100", True),
    ("100", "10.0", False),
    ("1.000000000000000000000000000001", "1.000000000000000000000000000002::DECIMAL(38, 30)", False),
    ("0.1", "0.1::DOUBLE", True),
    ("0.1::real", "0.1::DOUBLE", True),
    ("0.1::real", "0.1::FLOAT::DOUBLE", True),
    ("0.1::real", "0.100000001::DOUBLE", False),
    ("'3.4028235e38'::real", "3.4028235e38::DOUBLE", True),
    ("'1e-40'::real", "1e-40::DOUBLE", True),
    ("'-0'::float8", "0::DOUBLE", True),
    ("'NaN'::float8", "NULL::DOUBLE", False),
    ("9007199254740992", "9007199254740992::DOUBLE", True),
    ("9007199254740993", "9007199254740992::DOUBLE", False),
    ("true", "1", True),
    ("true", "2", False),
    ("'2020-01-01 09:00+09'::timestamptz", "'2020-01-01'::TIMESTAMP_S", True),
    ("'2020-01-01 00:00:00.12'::timestamp(3)", "'2020-01-01 00:00:00.120000000'::TIMESTAMP_NS", True),
    ("'2020-01-01 00:00:00.12'::timestamp", "'2020-01-01 00:00:00.120000001'::TIMESTAMP_NS", False),
    ("'2020-01-01'::date", "'2020-01-01'::TIMESTAMP", True),
    ("'2020-01-01'::date", "'2020-01-01 00:00:01'::TIMESTAMP", False),
    ("'infinity'::timestamptz", "'infinity'::TIMESTAMP", True),
    ("'0044-03-15 12:00 BC'::timestamp", "'0044-03-15 (BC) 12:00:00'::TIMESTAMP", True),
    ("'10:00:00.50'::time", "'10:00:00.5'::TIME", True),
    ("'14 months 2 days 3.5 s'::interval", "INTERVAL '1 year 2 months 2 days 3.5 seconds'", True),
    ("'1 month'::interval", "INTERVAL '30 days'", False),
    ("'ab'::char(5)", "'ab'", True),
    ("'ab'::char(5)", "'ab   '", True),
    ("'ab'::text", "'ab '", False),
    ("'ab'::text", "'aB'", False),
    ("''::text", "NULL::VARCHAR", False),
    ("'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", True),
    ("'10.0.0.1/8'::inet", "'10.0.0.1/8'", True),
    ("'10.0.0.1'::inet", "'10.0.0.1'", True),
    ("ARRAY[1.50, NULL]", "[1.5, NULL]", True),
    ("ARRAY[1, 2]", "[2, 1]", False),
    ("ARRAY['a|', 'b']", "['a', '|b']", False),
    ("ARRAY[NULL]::text[]", "[]::VARCHAR[]", False),
    ("NULL::int[]", "[]::INT[]", False),
    ("'{}'::int[]", "[]::INT[]", True),
    ("ARRAY[[1, 2], [3, 4]]", "[[1, 2], [3, 4]]", True),
    ("ARRAY[[1, 2], [3, 4]]", "[1, 2, 3, 4]", False),
    ("""'{"b": 1.0, "a": [true]}'::jsonb""", """'{"a":[true],"b":1}'::JSON""", True),
    ("""'{"a": true}'::jsonb""", """'{"a": 1}'::JSON""", False),
    ("""'{"b": "x", "a": 1}'::json""", "{'a': 1, 'b': 'x'}", True),
    ("""'{"a": 1}'::jsonb""", "MAP {'a': 2}", False),
    ("""'{"a": 1.00000000000000000001}'::jsonb""", "MAP {'a': 1.00000000000000000001}", True),
    ("'0.1'::jsonb", "'0.10000000000000000001'::JSON", False),
    ("'0.10000000000000000001'::jsonb", "'0.10000000000000000001'::JSON", True),
    ("ARRAY['0.1'::jsonb]", "['0.10000000000000000001'::JSON]", False),
    ("""ARRAY['{"a": "x"}'::jsonb, '"y"']""", """['{"a":"x"}'::JSON, '"y"']""", True),
    ("'null'::jsonb", "NULL::JSON", False),
]
# Postgres's own hashes of these types are the same for each of these pairs.
LOOK_ALIKES = [("1.5", "-1.5"), ("1::bigint", "4294967296"), ("0", "NULL::int"), ("''::text", "NULL::text")]
LOOK_ALIKES += [("0.3::float8", "0.1::float8 + 0.2::float8"), ("'-1'::bigint", "0::bigint")]


def rows(source, target, *flags):
    return compared("rows", source.source, target.source, *flags)


def pair(bed, columns, source, target):
    """Tables `a` and `b`, and the arguments that compare them."""
    bed.run(f"CREATE TABLE qa.a ({columns}); INSERT INTO qa.a VALUES {source}")
    bed.run(f"CREATE TABLE qa.b ({columns}); INSERT INTO qa.b VALUES {target}")
    return bed, bed, "--table", "qa.a=qa.b"


def test_equal_values_are_equal_on_any_engine_and_different_ones_never_are(pg, duck):
    for place, bed in enumerate((pg, duck)):
        bed.run(";".join(f"CREATE TABLE qa.t{n} AS SELECT 1 AS id, {v[place]} AS v" for n, v in enumerate(VALUES)))

    _, results = rows(pg, duck, "--primary-keys", "id")

    verdicts = {int(r["table"][4:]): r["status"] for r in results if r["check"] == "changed"}
    assert {VALUES[n][:2]: status for n, status in verdicts.items()} == {
        (own, other): "pass" if equal else "fail" for own, other, equal in VALUES
    }
    assert len(results) == 3 * len(VALUES)


def test_two_postgres_tables_differ_where_its_own_hashes_would_not(pg):
    for n, (own, other) in enumerate(LOOK_ALIKES):
        pg.run(
            f"CREATE TABLE qa.a{n} AS SELECT 1 AS id, {own} AS v; CREATE TABLE qa.b{n} AS SELECT 1 AS id, {other} AS v"
        )
    pg.run("CREATE TABLE qa.c AS SELECT 1 AS id, 2 AS a, 0.1 AS b, 1.0 AS c, '-0'::float8 AS d, true AS e")
    pg.run("CREATE TABLE qa.d AS SELECT 1.0 AS id, 2::float8 AS a, 0.1::float8 AS b, 1.00 AS c, 0::real AS d, 1 AS e")
    tables = [f"--table=a{n}=b{n}" for n in range(len(LOOK_ALIKES))]

    _, results = rows(pg, pg, *tables, "--table=c=d", "--primary-keys", "id")

    assert [r["failed"] for r in results if r["check"] == "changed"] == [1] * len(LOOK_ALIKES) + [0]


DUCKDB_VALUES = [
    ("-1::TINYINT", "-1::HUGEINT", True),
    ("18446744073709551615::UBIGINT", "18446744073709551615::HUGEINT", True),
    ("18446744073709551615::UBIGINT", "-1", False),
    ("18446744073709551616::HUGEINT", "18446744073709551617::HUGEINT", False),
    ("18446744073709551616::HUGEINT", "NULL::INTEGER", False),
    ("0", "NULL::INTEGER", False),
    ("false", "NULL::BOOLEAN", False),
    ("0.1::FLOAT", "0.1::DOUBLE", True),
    ("0.1::FLOAT", "0.100000001::DOUBLE", False),
    ("0.1", "0.1::DOUBLE", True),
    ("'NaN'::DOUBLE", "NULL::DOUBLE", False),
    ("DATE '2027-01-02'", "TIMESTAMPTZ '2027-01-02 01:00:00+01'", True),
    ("DATE 'infinity'", "DATE '-infinity'", False),
    ("DATE 'infinity'", "TIMESTAMP_NS 'infinity'", True),
    ("TIMESTAMPTZ '-infinity'", "TIMESTAMP_S '-infinity'", True),
    ("TIMESTAMP 'infinity'", "TIMESTAMP '-infinity'", False),
    ("TIMESTAMP 'infinity'", "NULL::TIMESTAMP", False),
    ("TIMESTAMP_NS '1960-01-02 00:00:00.001'", "TIMESTAMP_MS '1960-01-02 00:00:00.001'", True),
    ("TIMESTAMP_NS '2027-01-02 00:00:00.000000001'", "TIMESTAMP '2027-01-02'", False),
    ("TIMESTAMP_NS '2027-01-02 00:00:00.000000001'", "TIMESTAMP_NS '2027-01-02 00:00:00.000000002'", False),
    ("[1, 2]", "[1::BIGINT, 2]", True),
]


def test_two_duckdb_values_are_equal_or_different_whatever_their_types(duck):
    table = "CREATE TABLE qa.{} AS SELECT 1 AS id, {} AS v;"
    duck.run("".join(table.format(f"a{n}", a) + table.format(f"b{n}", b) for n, (a, b, _) in enumerate(DUCKDB_VALUES)))
    _, results = rows(duck, duck, *(f"--table=a{n}=b{n}" for n in range(len(DUCKDB_VALUES))), "--primary-keys", "id")
    verdicts = {DUCKDB_VALUES[int(r["table"][4:])]: r["status"] for r in results if r["check"] == "changed"}
    assert verdicts == {each: "pass" if each[2] else "fail" for each in DUCKDB_VALUES}


def test_no_two_rows_of_small_numbers_or_of_like_texts_share_a_duckdb_hash(duck):
    text = "'1234567' || chr(48 + x::INT) || '1234567' || chr(48 + y::INT) || '1234567' || chr(48 + z::INT)"
    for kind, values in (("numbers", "x, y, z"), ("texts", f"{text} AS v")):
        rows = f"SELECT {values} FROM range(20) AS a(x), range(20) AS b(y), range(20) AS c(z) WHERE (x < y)"
        duck.run(f"CREATE TABLE qa.{kind} AS {rows}; CREATE TABLE qa.other_{kind} AS {rows} = false")
        _, results = compared("rows", duck.source, duck.source, "--table", f"{kind}=other_{kind}")
        assert results.failed == {"only_in_source": 3800, "only_in_target": 4200}


def test_zero_and_nan_have_no_sign(bed):
    sides = pair(bed, "id INT PRIMARY KEY, v FLOAT8", "(1, '0'), (2, 'NaN')", "(1, '-0'), (2, -('NaN'::FLOAT8))")
    assert rows(*sides)[1].failed == counts()


def test_postgres_databases_of_different_encodings_are_equal(pg, postgres_server):
    pg.run("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc")
    latin = type(pg)(postgres_server.url("latin") + "?client_encoding=utf8")
    for bed in (pg, latin):
        bed.run("CREATE TABLE qa.t (id text PRIMARY KEY); INSERT INTO qa.t VALUES ('café')")
    assert rows(pg, latin)[1].failed == counts()


def test_moving_a_letter_between_columns_or_swapping_values_between_rows_is_a_change(bed):
    columns = "id INT PRIMARY KEY, x TEXT, y TEXT"
    source = "(1, 'ab', 'c'), (2, 'p', 'q'), (3, 'r', 'q'), (4, NULL, 'z'), (5, 'm', 'n')"
    target = "(1, 'a', 'bc'), (2, 'r', 'q'), (3, 'p', 'q'), (4, 'z', NULL), (5, 'n', 'm')"
    assert rows(*pair(bed, columns, source, target))[1].failed == counts(changed=5)


def test_the_three_results_have_counts_and_samples_only_when_asked(bed):
    sides = pair(
        bed,
        "id INT PRIMARY KEY, name TEXT, price DECIMAL(6, 2)",
        "(1, 'Ann', 1), (2, 'Bob', 2), (3, 'Cy', 3), (4, 'Di', 4)",
        "(1, 'Ann', 1), (2, 'Bob', 2.5), (9, 'Zed', 9)",
    )
    status, results = rows(*sides, "--samples", 5)

    assert status == 1
    assert [(r["table"], r["expression"], r["rows"], r["failed"], r["samples"]) for r in results] == [
        ("qa.a", "only_in_source(qa.b)", 4, 2, [{"id": 3}, {"id": 4}]),
        ("qa.a", "only_in_target(qa.b)", 3, 1, [{"id": 9}]),
        ("qa.a", "changed(qa.b)", 2, 1, [{"id": 2, "differences": {"price": {"source": "2.00", "target": "2.50"}}}]),
    ]
    assert results[0]["message"] == "2 of 4 rows of the source are missing from the target"
    assert len(rows(*sides, "--samples", 1)[1][0]["samples"]) == 1
    assert "samples" not in rows(*sides)[1][2]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], counts(1, 1, 2)),
        (["--case-insensitive-match"], counts(changed=1)),
        (["--ignore-trailing-spaces"], counts(1, 1, 1)),
        (["--ignore-trailing-spaces", "--case-insensitive-match"], counts()),
    ],
)
def test_case_and_trailing_spaces_can_be_relaxed(pg, duck, flags, expected):
    store(pg, "t", {"id": "text", "v": "text"}, [("a", "École"), ("b", "x"), ("c", "y")])
    store(duck, "t", {"id": "text", "v": "text"}, [("a", "éCOLE"), ("b", "x  "), ("C", "y")])
    assert rows(pg, duck, "--primary-keys", "id", *flags)[1].failed == expected


def test_repeated_and_null_keys_are_reported_even_when_both_sides_have_them(bed):
    same = "(1, 'a'), (1, 'a'), (1, 'b'), (NULL, 'c'), (2, 'd')"
    status, results = rows(*pair(bed, "id INT, v TEXT", same, same), "--primary-keys", "id", "--samples", 9)

    assert (status, results.failed) == (1, counts(duplicate_keys=4, null_keys=2))
    assert results.one("duplicate_keys")["samples"] == [
        {"id": 1, "rows in the source": 3},
        {"id": 1, "rows in the target": 3},
    ]


def test_the_key_is_the_declared_one_or_a_not_duplicates_check(duck):
    sides = pair(duck, "a INT, b INT, v INT", "(1, 1, 1), (1, 2, 1)", "(1, 1, 1), (1, 2, 5)")
    assert rows(*sides)[1].failed == {"only_in_source": 1, "only_in_target": 1}
    duck.run("COMMENT ON TABLE qa.b IS '@assert=[not_duplicates(a, b)]'")
    assert rows(*sides)[1].failed == counts(changed=1)
    assert 'no column "c"' in rows(*sides, "--primary-keys", "c")[1][0]["message"]


def test_columns_can_be_chosen_and_none_is_left_out_in_silence(duck):
    duck.run("CREATE TABLE qa.a AS SELECT 1 AS id, 1 AS Same, 1 AS differs, 1 AS gone, 1.5 AS odd")
    duck.run("CREATE TABLE qa.b AS SELECT 2 AS differs, 1 AS SAME, 1 AS ID, 1 AS added, DATE '2020-01-01' AS odd")
    sides = duck, duck, "--table", "a=b", "--primary-keys", "id"

    _, results = rows(*sides)

    assert {key: status for key, status in results.statuses.items() if status != "pass"} == {
        (None, "changed"): "fail",
        ("gone", "column_exists"): "fail",
        ("added", "column_exists"): "fail",
        ("odd", "changed"): "error",
    }
    assert rows(*sides, "--comparison-fields", "same")[0] == 0
    assert rows(*sides, "--comparison-fields", "same", "--exclude-columns", "same")[0] == 3
    assert rows(*sides, "--exclude-columns", "differs, gone", "--exclude-columns", "*dd*")[0] == 0
    assert rows(*sides, "--comparison-fields", "same,gone")[1][0]["message"] == 'in the target: no column "gone".'


def test_filters_narrow_both_sides_or_each(bed):
    sides = pair(
        bed, "id INT PRIMARY KEY, hour TIME, v TEXT", "(1, '10:00', 'a%'), (2, '11:00', 'b')", "(1, '10:00', 'a%')"
    )
    assert rows(*sides, "--filters", "hour < '10:30'::time AND v LIKE 'a%'")[1].failed == counts()
    assert rows(*sides, "--filters", "id = 2 : id = 1")[1].failed == counts(1, 1)
    assert set(rows(*sides, "--filters", "id > 5")[1].statuses.values()) == {"empty"}
    assert rows(*sides, "--filters", "1 = 1; DROP TABLE qa.a")[0] == 3


def test_queries_stand_in_for_tables(pg, duck):
    store(pg, "t", {"id": "int", "cents": "int"}, [(1, 150), (2, 299)])
    store(duck, "t", {"id": "int", "price": "decimal"}, [(1, Decimal("1.5")), (2, Decimal(3))])
    Path("old.sql").write_text("\ufeff-- in euros\r\nSELECT id, cents / 100.0 AS price FROM qa.t; -- that's all\r\n")
    source = "--source-query-file", "old.sql", "--primary-keys", "id"

    assert rows(pg, duck, *source, "--target-query", "FROM qa.t")[1].failed == counts(changed=1)
    assert rows(pg, duck, *source, "--table", "qa.t", "--filters", "price < 2")[1].failed == counts()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--source-query", "SELECT 1"], "give a query for each side"),
        (
            ["--source-query", "SELECT 1; DROP TABLE qa.t", "--table", "t"],
            "the source query: the SQL has more than one statement",
        ),
        (["--source-query", "SELECT 1) AS x, (SELECT 2", "--table", "t"], "the source query: the brackets"),
        (["--target-query", "SELECT 'a", "--table", "t"], "the target query: the SQL has a quote"),
        (["--target-query", "SELECT nope FROM qa.t", "--table", "t"], "the target query: Binder Error"),
        (["--target-query-file", "none.sql"], "cannot read none.sql"),
        (["--table", "qa.tt"], 'matches "qa.tt". Did you mean "qa.t"?'),
        (["--exclude", "*"], "every selected table is excluded"),
        (["--shard", "0/4"], "a shard is I/N"),
    ],
)
def test_what_cannot_be_compared_at_all_is_refused(duck, flags, message):
    store(duck, "t", {"id": "int"}, [(1,)])
    done = meta_qa("compare", "rows", duck.source, duck.source, "--no-store", *flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_globs_pair_tables_by_name_and_a_table_with_no_partner_fails(pg, duck):
    for bed, names in ((pg, "qa.one qa.two qa.old qa.skip"), (duck, 'main."ONE" qa.two main.two qa.new')):
        bed.run(";".join(f"CREATE TABLE {name} (id INT PRIMARY KEY)" for name in names.split()))

    def found(*flags):
        _, results = rows(pg, duck, *flags)
        return [(r["table"], r["expression"]) for r in results if r["check"] in ("changed", "table_exists")]

    assert found("--exclude", "skip") == [
        ("main.two", "table_exists"),
        ("qa.new", "table_exists"),
        ("qa.old", "table_exists"),
        ("qa.one", "changed(main.ONE)"),
        ("qa.two", "changed"),
    ]
    assert found("--table", "qa.t*=main.t*") == [("qa.two", "changed(main.two)")]
    assert found("--table", "qa.ol*", "--table", "old=new") == [("qa.old", "changed(qa.new)")]
    status, [lone] = rows(pg, duck, "--table", "qa.one")
    assert (status, lone["message"]) == (
        1,
        "the table has no partner in the target. If it is main.ONE, write --table qa.one=main.ONE.",
    )


def test_integer_keys_of_any_size_are_matched_between_engines(pg, duck):
    keys = [-(2**63), -1, 0, 1, 2**31 - 1, 2**31, 2**38 - 1, 2**38, 2**63 - 1]
    store(pg, "t", {"id": "int", "n": "int"}, [[key, 0] for key in [*keys, 7, -7]])
    store(duck, "t", {"id": "int", "n": "int"}, [[key, 1] for key in [*keys, None]])
    _, results = compared("rows", pg.source, duck.source, "--table", "t", "--primary-keys", "id", "--samples", "20")
    assert results.failed == counts(2, 1, len(keys), null_keys=1)
    assert [sample["id"] for sample in results.one("changed")["samples"]] == keys


def test_keys_of_two_integers_of_any_size_are_matched_between_engines(pg, duck):
    numbers = [None, -1, 0, 1, 2, 2**24 - 4, 2**24 - 3, 2**24 - 2, 2**38 - 1, 2**38, 2**63 - 1]
    keys = [(first, second) for first in numbers for second in numbers]
    shape = {"a": "int", "b": "int", "v": "int"}
    store(pg, "t", shape, [(*key, 0) for key in keys[:100:2] + keys[100:]])
    store(duck, "t", shape, [(*key, 1) for key in keys[1:100:2] + keys[100:]])
    failed = compared("rows", pg.source, duck.source, "--primary-keys", "a,b")[1].failed
    assert failed == counts(50, 50, 21, null_keys=22)


def test_shards_add_up_to_the_whole(pg, duck):
    pg.run("CREATE TABLE qa.t AS SELECT i AS id, 0 AS v FROM generate_series(1, 900) AS s(i)")
    duck.run("CREATE TABLE qa.t AS SELECT i AS id, (i % 9 = 0)::INT AS v FROM generate_series(10, 920) AS s(i)")
    shards = [rows(pg, duck, "--primary-keys", "id", "--shard", f"{n}/3")[1] for n in (1, 2, 3)]

    assert [sum(shard[place]["failed"] for shard in shards) for place in range(3)] == [9, 20, 99]
    assert all(250 < shard[0]["rows"] < 350 for shard in shards)
    assert len({result["id"] for shard in shards for result in shard}) == 9


@pytest.fixture
def fetched(monkeypatch):
    """The characters of each answer that Postgres gives to a comparison."""
    sizes, fetch = [], Postgres.fetch

    def counting(self, query):
        answer = fetch(self, query)
        sizes.extend([sum(len(str(value)) for row in answer.rows for value in row)] if "qa_key" in query else [])
        return answer

    monkeypatch.setattr(Postgres, "fetch", counting)
    return sizes


def test_equal_tables_move_kilobytes_and_few_changes_move_few_rows(pg, fetched, monkeypatch):
    monkeypatch.setattr(differences, "PAGE", 1000)
    pg.run("CREATE TABLE qa.a AS SELECT i AS id, md5(i::text) AS v FROM generate_series(1, 60000) AS i")
    pg.run("CREATE TABLE qa.b AS TABLE qa.a; ANALYZE")

    def compare():
        fetched.clear()
        return library.compare("rows", pg.source, pg.source, tables="a=b", primary_keys="id")

    run = compare()
    assert (run.exit_code, run.queries) == (0, 2)
    assert max(fetched) < 20_000
    pg.run("UPDATE qa.b SET v = '' WHERE id % 600 = 0")
    run = compare()
    assert (run.results[2].failed, run.queries) == (100, 8)  # checksums, a page, finer checksums, a page


def test_a_clean_result_behind_row_level_security_is_an_error(pg, postgres_server):
    pair(pg, "id INT PRIMARY KEY", "(1)", "(1), (2)")
    pg.run("ALTER TABLE qa.b ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON qa.b USING (id = 1)")
    pg.run("CREATE USER comparer PASSWORD 'hush'; GRANT USAGE ON SCHEMA qa TO comparer")
    pg.run("GRANT SELECT ON ALL TABLES IN SCHEMA qa TO comparer")
    url = postgres_server.url(pg.source.rpartition("/")[2], "comparer", "hush")

    status, results = compared("rows", url, url, "--table", "a=b")
    assert status == 3
    assert "in the target row-level security on qa.b may hide rows" in results[0]["message"]
    assert compared("rows", url, url, "--table", "a", "--target-query", "TABLE qa.b")[0] == 3
    assert compared("rows", url, url, "--table", "a=b", "--accept-hidden", "qa.b")[0] == 0


def test_a_table_that_cannot_be_read_costs_only_its_own_results(duck):
    pair(duck, "id INT", "(1)", "(1)")
    duck.run("CREATE VIEW qa.v AS SELECT ('secret' || id)::INT AS id FROM qa.a")
    status, results = rows(duck, duck, "--table", "a=b", "--table", "v", "--primary-keys", "id")
    assert (status, [r["status"] for r in results]) == (3, ["pass"] * 3 + ["error"] * 3)
    assert "secret" not in str(results)
    assert '"qa"."v"' in results[3]["sql"]


def test_a_real_equals_its_copy_by_digits_or_by_bits_on_an_engine_with_no_reals(pg, sqlite):
    pg.run("CREATE TABLE qa.t AS SELECT i AS id, 1.2345678::real AS v FROM generate_series(1, 3) AS i")
    store(sqlite, "t", {"id": "int", "v": "float"}, [(1, 1.2345678), (2, c_float(1.2345678).value), (3, 1.23456781)])
    _, results = rows(pg, sqlite, "--primary-keys", "id", "--samples", 9)
    assert (results.failed, results[2]["samples"][0]["id"]) == (counts(changed=1), 3)
    assert compared("columns", pg.source, sqlite.source, "--sum", "v", "--min", "v", "--filters", "id < 3")[0] == 0


def test_an_engine_with_no_spelling_compares_only_its_schema(duck, monkeypatch):
    monkeypatch.setattr(engines, "built_in", lambda: [ENGINE._replace(canonical=None)])
    store(duck, "t", {"id": "int"}, [(1,)])
    done = meta_qa("compare", "rows", duck.source, duck.source)
    assert (done.exit_code, "only the schema of duckdb:///" in done.stderr) == (2, True)
    assert compared("schema", duck.source, duck.source)[0] == 0


def test_a_file_is_a_side(duck):
    Path("people.csv").write_text("id,born,name\n1,1990-05-01,Ann\n2,1985-01-02,Bob\n")
    people = [(1, date(1990, 5, 1), "Ann"), (2, date(1985, 1, 2), "Rob")]
    store(duck, "people", {"id": "int", "born": "date", "name": "text"}, people)
    assert compared("rows", "people.csv", duck.source, "--primary-keys", "id")[1].failed == counts(changed=1)


def test_two_files_meet_whatever_their_names():
    Path("old.csv").write_text("id,name\n1,Ann\n2,Bob\n")
    Path("new.csv").write_text("id,name\n2,Rob\n1,Ann\n")
    assert compared("rows", "old.csv", "new.csv", "--primary-keys", "id")[1].failed == counts(changed=1)


def test_two_databases_of_one_table_each_still_pair_by_name(duck, tmp_path):
    other = type(duck)(tmp_path / "other.duckdb")
    for bed, name in ((duck, "t"), (other, "u")):
        store(bed, name, {"id": "int"}, [(1,)])
    status, results = rows(duck, other, "--primary-keys", "id")
    assert (status, [result["check"] for result in results]) == (1, ["table_exists"] * 2)


def test_a_selected_table_that_cannot_be_described_is_an_error(duck, monkeypatch):
    store(duck, "t", {"id": "int"}, [(1,)])
    catalog, unread = DuckDB.catalog, {("qa", "denied"): "access is denied."}
    monkeypatch.setattr(DuckDB, "catalog", lambda self: replace(catalog(self), unread=unread))
    status, results = compared("schema", duck.source, duck.source)
    assert (status, [result["table"] for result in results if result["status"] == "error"]) == (3, ["qa.denied"])
    assert compared("schema", duck.source, duck.source, "--table", "t")[0] == 0


def test_records_and_arrays_on_bigquery_meet_duckdbs(bq, duck):
    item = field(
        "items", "RECORD", "", field("sku", "STRING"), field("sizes", "FLOAT", mode="REPEATED"), mode="REPEATED"
    )
    place = field("place", "RECORD", "", field("city", "STRING"), field("since", "DATE"))
    one = {"items": [{"sku": "a", "sizes": [0.1, 2.0]}, {"sku": None, "sizes": []}], "place": {"city": "Oslo"}}
    bq.add("t", [field("id", "INTEGER"), item, place], [{"id": n, **one} for n in (1, 2, 3)] + [{"id": 4, "items": []}])
    duck.run("""
        CREATE TABLE qa.t (id INT, items STRUCT(sizes DOUBLE[], SKU TEXT)[], place STRUCT(since DATE, city TEXT));
        INSERT INTO qa.t VALUES (1, [([0.1, 2], 'a'), (NULL, NULL)], (NULL, 'Oslo')),
            (2, [([2, 0.1], 'a'), ([], NULL)], (NULL, 'Oslo')),
            (3, [([0.1, 2], 'a'), ([], NULL)], NULL), (4, NULL, NULL)
    """)
    _, results = rows(bq, duck, "--primary-keys", "id", "--samples", 9)

    assert results.failed == counts(changed=2)
    assert [(each["id"], list(each["differences"])) for each in results[2]["samples"]] == [
        (2, ["items"]),
        (3, ["place"]),
    ]


def test_json_inside_a_record_is_read_as_json_and_a_field_can_be_left_out(duck):
    def events(doc, day):
        return f"[{{'doc': '{doc}'::JSON, 'day': {day}}}, NULL]"

    source = events('{"a": "|^0", "b": 1}', "DATE '2020-01-01'")
    targets = [
        events(f'{{"b":1.0,"a":"{a}"}}', f"TIMESTAMP '2020-01-0{day}'") for a, day in (("|^0", 1), ("|", 1), ("|^0", 2))
    ]
    duck.run(f"CREATE TABLE qa.a AS SELECT range AS id, {source} AS events FROM range(3)")
    duck.run(
        f"CREATE TABLE qa.b AS FROM (VALUES {', '.join(f'({n}, {t})' for n, t in enumerate(targets))}) AS v(id, events)"
    )
    sides = duck, duck, "--table", "a=b", "--primary-keys", "id", "--samples", 9

    assert [each["id"] for each in rows(*sides)[1][2]["samples"]] == [1, 2]
    assert [each["id"] for each in rows(*sides, "--exclude-columns", "events.day")[1][2]["samples"]] == [1]


def test_bigquery_is_read_once_when_equal_and_never_in_a_dry_run(bigquery, bq, duck):
    partitioned = {"timePartitioning": {"type": "DAY", "field": "day"}, "requirePartitionFilter": True}
    bq.add("t", [field("id", "INTEGER"), field("day", "DATE")], [(1, date(2027, 1, 1))], **partitioned)
    store(duck, "t", {"id": "int", "day": "date"}, [(1, date(2027, 1, 1))])
    flags = "--primary-keys", "id", "--filters", "day >= '2027-01-01'"

    done = meta_qa("compare", "rows", bq.source, duck.source, *flags, "--dry-run")
    assert (done.exit_code, done.stdout.count("SELECT (MOD(qa_key") + done.stdout.count("SELECT (qa_key")) == (0, 2)
    assert done.stdout.startswith("-- source qa.t: 10.0 MiB\n")
    assert all(job.dry_run for job in bigquery.jobs.values())
    assert 'a filter on "day". Add --filters' in rows(bq, duck, *flags[:2])[1][0]["message"]
    assert "--max-bytes allows" in rows(bq, duck, *flags, "--max-bytes", "1")[1][0]["message"]
    assert rows(bq, duck, *flags)[0] == 0
    assert sum(not job.dry_run for job in bigquery.jobs.values()) == 1


def test_history_marks_a_new_difference(duck):
    _, _, *tables = pair(duck, "id INT PRIMARY KEY, v INT", "(1, 1)", "(1, 1)")
    assert meta_qa("compare", "rows", duck.source, duck.source, *tables).exit_code == 0
    duck.run("UPDATE qa.b SET v = 2")
    assert "1 new" in meta_qa("compare", "rows", duck.source, duck.source, *tables, "--samples", 1).stdout


def test_the_library_shares_the_commands_history(duck):
    pair(duck, "id INT PRIMARY KEY, v INT", "(1, 1)", "(1, 2)")
    done = meta_qa("compare", "rows", duck.source, duck.source, "--table", "a=b", "--store", "kept.db")
    assert done.exit_code == 1
    duck.run("UPDATE qa.b SET v = 1")
    run = library.compare("rows", duck.source, duck.source, tables="a=b", store="kept.db")
    assert [result.check for result in run.results if result.change == "fixed"] == ["changed"]


def test_ctrl_c_cancels_the_queries_of_both_sides(pg):
    pg.run("CREATE VIEW qa.t AS SELECT 1 AS id FROM pg_sleep(60)")
    running = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    command = [sys.executable, "-m", "meta_qa", "compare", "rows", pg.source, pg.source, "--primary-keys", "id"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while pg.run(running) != [(2,)] and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=30)
    assert (process.returncode, pg.run(running)) == (130, [(0,)])
    assert "interrupted before these tables were compared" in output
