"""Odd but legal types, encodings, typing and command lines give the right answer, or an error that says why."""

import json
import operator
import os
import subprocess
import sys
from decimal import Decimal
from itertools import product
from pathlib import Path

import psycopg
import pytest

from meta_qa.language.parser import read
from meta_qa.language.unparser import with_check
from tests.warehouses import PostgresBed, meta_qa, scanned


def column(bed, type_name, values, checks, name="t"):
    rows = ", ".join(f"({value})" for value in values)
    bed.run(f"CREATE TABLE qa.{name} (c {type_name}); INSERT INTO qa.{name} VALUES {rows}")
    bed.run(f"COMMENT ON COLUMN qa.{name}.c IS $$@assert=[{checks}]$$")
    return bed.source


def counts(source, *flags):
    return [(result["status"], result["rows"], result["failed"]) for result in scanned(source, *flags)[1]]


ERROR = ("error", None, None)


def test_a_composite_with_a_null_field_is_neither_null_nor_passed_unseen(pg):
    pg.run("CREATE TYPE qa.pair AS (a int, b int); CREATE TABLE qa.parent (c qa.pair)")
    column(pg, "qa.pair", ["row(NULL, NULL)", "row(1, NULL)", "NULL"], "not_null, related_to(parent)")
    column(pg, "qa.pair[]", ["array[row(1, 2)::qa.pair, row(1, 2)::qa.pair]"], "not_duplicates", "u")
    assert counts(pg.source) == [("fail", 3, 1), ERROR, ERROR]
    assert pg.run(scanned(pg.source)[1][0]["sql"]) == [(None,)]


@pytest.mark.parametrize(
    ("encoding", "two_characters"), [("SQL_ASCII", ERROR), ("LATIN1", ("fail", 3, 2)), ("WIN1252", ("fail", 3, 2))]
)
def test_text_is_judged_by_characters_in_any_encoding(postgres_server, encoding, two_characters):
    with psycopg.connect(postgres_server.url(), autocommit=True) as server:
        server.execute(
            f"CREATE DATABASE \"{encoding}\" TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'"
            + " LOCALE_PROVIDER libc" * (server.info.server_version >= 150000)
        )
    bed = PostgresBed(postgres_server.url(encoding) + "?client_encoding=utf8")
    checks = "length(min=2), not_blank, matches('..'), matches('[^a]+'), formatted_as(email), formatted_as(digits)"
    column(bed, "text", ["'\xe9'", "'\xa0'", "'12'"], checks)
    expected = [("fail", 3, 2), ("fail", 3, 1), two_characters, ("pass", 3, 0), ("fail", 3, 3), ("fail", 3, 2)]
    assert counts(bed.source) == expected


def test_how_the_server_prints_values_changes_no_result(pg):
    column(pg, "float8", [1.4], "aggregate('max(c)', max=1)")
    column(pg, "timestamp", ["'2027-01-01 11:00'"], "fresh(hours=2)", "u")
    column(pg, "interval", ["'1 day'"], "aggregate('max(c)', max=1)", "v")
    for setting in ("extra_float_digits = -15", "DateStyle = 'German'", "IntervalStyle = 'iso_8601'"):
        pg.run(f"ALTER DATABASE {pg.source.rpartition('/')[2]} SET {setting}")
    found = [(result["status"], result["value"]) for result in scanned(pg.source)[1]]
    assert found == [("fail", 1.4), ("pass", 1.0), ("error", None)]


@pytest.mark.parametrize(
    ("flag", "text"), [("--annotations", "tables:\n  t:\n    description:\xa0'Key: one'"), ("--config", "jobs =\xa02")]
)
def test_a_no_break_space_that_breaks_a_file_is_named(duck, flag, text):
    Path("pasted").write_text(text, encoding="utf-8")
    assert "U+00A0" in meta_qa("scan", duck.source, flag, "pasted").stderr


@pytest.mark.parametrize(("rights", "expected"), [("INVOKER", ERROR), ("DEFINER", ("fail", 2, 1))])
def test_row_level_security_is_seen_through_a_function_behind_a_view(pg, rights, expected):
    role = f"reader_{rights.lower()}"
    pg.run(f"""
        CREATE ROLE {role} LOGIN PASSWORD 'x'; GRANT USAGE ON SCHEMA qa TO {role};
        CREATE TABLE qa.t (c int); INSERT INTO qa.t VALUES (1), (NULL);
        ALTER TABLE qa.t ENABLE ROW LEVEL SECURITY; CREATE POLICY filled ON qa.t USING (c IS NOT NULL);
        CREATE FUNCTION qa.f() RETURNS TABLE (c int) LANGUAGE sql SECURITY {rights} AS 'SELECT * FROM qa.t';
        CREATE VIEW qa.v AS SELECT * FROM qa.f(); COMMENT ON COLUMN qa.v.c IS '@assert=not_null';
        GRANT SELECT ON qa.t, qa.v TO {role}
    """)
    [result] = scanned(pg.source.replace("postgres@", f"{role}:x@"))[1]
    assert (result["status"], result["rows"], result["failed"]) == expected
    assert ("row-level security on qa.t" in result["message"]) == (rights == "INVOKER")


@pytest.mark.parametrize("type_name", ["date", "timestamp", "timestamptz"])
def test_a_newest_time_before_the_year_one_is_stale(bed, type_name):
    ancient = "'0044-03-15 BC'" if bed.engine == "postgres" else "'0044-03-15 (BC)'"
    column(bed, type_name, [ancient], "fresh(days=1)", "ancient")
    column(bed, type_name, ["'-infinity'", "'infinity'"], "fresh(days=1)", "endless")
    found = [(result["status"], result["message"]) for result in scanned(bed.source)[1]]
    assert found == [("fail", "no c is within the last 1 day")] * 2


@pytest.mark.parametrize(
    ("type_name", "values"),
    [
        ("decimal(38, 18)", ["-" + "9" * 20 + "." + "9" * 18, "0", "0.000000000000000001", "0.1", "9" * 20]),
        ("decimal(38, 0)", ["-" + "9" * 38, "0", "1", "9" * 38]),
        ("decimal(38, 38)", ["0", "0.1", "0.1" + "0" * 36 + "1"]),
        ("bigint", [-(2**63), 0, 1, 2**63 - 1]),
        ("hugeint", [-(2**127), 0, 1, 2**127 - 1]),
        ("uhugeint", [0, 1, 2**128 - 2, 2**128 - 1]),
    ],
)
def test_a_constant_is_exact_however_many_digits_it_has_beside_its_column(duck, type_name, values):
    constants = ["1e30", "-1e60", "0.5", "1e-30", "-1e-45", "0.1", "0.1" + "0" * 44 + "1", "1." + "0" * 40, values[-1]]
    rules = {
        "lower_than({})": operator.lt,
        "lower_than({}, true)": operator.le,
        "larger_than({})": operator.gt,
        "larger_than({}, true)": operator.ge,
        "between(min={})": operator.ge,
        "between(max={})": operator.le,
        "one_of({})": operator.eq,
    }
    cases = list(product(rules, dict.fromkeys(map(Decimal, constants))))
    checks = ", ".join(rule.format(constant) for rule, constant in cases)
    found = counts(column(duck, type_name, [f"'{value}'" for value in values], checks))
    expected = [sum(not rules[rule](Decimal(value), constant) for value in values) for rule, constant in cases]
    assert [failed for *_, failed in found] == expected


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_a_value_an_hour_old_by_the_real_clock_is_fresh_in_any_zone(pg, zone):
    pg.run(f"ALTER DATABASE {pg.source.rpartition('/')[2]} SET TimeZone = '{zone}'")
    column(pg, "timestamptz", ["now() - INTERVAL '1 hour'"], "fresh(hours=2)", "zoned")
    column(pg, "timestamp", ["now() AT TIME ZONE 'UTC' - INTERVAL '1 hour'"], "fresh(hours=2)", "plain")
    command = [sys.executable, "-m", "meta_qa", "scan", pg.source, "--format", "json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"TZ": zone})
    assert [(r["status"], round(r["value"], 1)) for r in json.loads(done.stdout)["results"]] == [("pass", 1)] * 2


def test_a_day_as_an_upper_bound_lasts_to_its_last_nanosecond(duck):
    values = ["'2026-01-01 23:59:59.999999999'", "'2026-01-02'"]
    assert counts(column(duck, "TIMESTAMP_NS", values, "between(max='2026-01-01')")) == [("fail", 2, 1)]


def test_a_dotted_column_keeps_its_checks_beside_a_field_of_that_path(duck):
    duck.run("""CREATE TABLE qa.t ("a.b" int, a STRUCT(b int)); INSERT INTO qa.t VALUES (NULL, {b: 1})""")
    duck.run("""COMMENT ON COLUMN qa.t."a.b" IS '@assert=not_null'""")
    assert counts(duck.source) == [("fail", 1, 1)]


def test_a_number_is_no_condition_however_its_name_is_typed(duck):
    assert counts(column(duck, "int", [1], "satisfies(C), not_null(where='(\"c\")')")) == [ERROR, ERROR]


def test_a_number_is_no_condition_on_any_engine(bed):
    numbers = ["c + 1", "(-c)", "abs(c)", "c = 5 OR 2", "c > 0 AND NOT (c % 2)", "c BETWEEN 0 AND 1 AND 3"]
    conditions = ["c + 1 > 0", "c NOT BETWEEN -1 AND 0 AND (c - 1) IN (0)", "NOT c = 2 OR FALSE", "(abs(c) = 1)"]
    checks = ", ".join(f"satisfies('{text}')" for text in numbers + conditions)
    source = column(bed, "int", [1], f"not_null(where='c - 1'), {checks}")
    assert counts(source) == [ERROR] * 7 + [("pass", 1, 0)] * 4
    assert meta_qa("lint", source).stdout.count("a value stands where a condition belongs") == 7


def test_a_function_under_a_built_ins_name_is_not_called(pg):
    pg.run("""
        CREATE FUNCTION public.lower(varchar) RETURNS text LANGUAGE sql AS $$ SELECT 'theirs' $$;
        CREATE FUNCTION public.substring(varchar, int) RETURNS text LANGUAGE sql AS $$ SELECT 'theirs' $$;
        CREATE AGGREGATE public.max(varchar) (sfunc = textcat, stype = text, initcond = 'theirs')
    """)
    checks = """satisfies("lower(c) = 'ab' AND substring(c, 2) = 'B' AND substring(c FROM 2) = 'B'"),
        aggregate("length(max(c))", max=2, where="c <> ''")"""
    assert counts(column(pg, "varchar", ["'AB'"], checks)) == [("pass", 1, 0), ("pass", None, None)]


def test_a_no_break_space_after_a_key_is_named_on_its_own_line(duck):
    Path("a.yaml").write_text("tables:\n  qa.t:\n    description:\xa0Words\n    columns: {}\n", encoding="utf-8")
    told = meta_qa("scan", duck.source, "--annotations", "a.yaml").stderr
    assert "a.yaml, line 3: " in told and "U+00A0" in told


def test_on_must_name_a_time_even_with_no_window(duck):
    [result] = scanned(column(duck, "int", [1], "not_null(on=nope)"))[1]
    assert result["message"].startswith('qa.t.c: not_null: no column "nope".')


@pytest.mark.parametrize("typed", ["\u2018l\u2019eau\u2019", "\u2019l\u2019eau\u2019", "\u2018l\u2019eau\u2018"])
def test_sql_takes_curly_quotes_either_way_and_with_an_apostrophe(duck, typed):
    source = column(duck, "text", ["'l\u2019eau'", "'x'"], f"satisfies(\u201cc = {typed}\u201d)")
    assert counts(source) == [("fail", 2, 1)]


@pytest.mark.parametrize("text", ["Key;assert: [not_null]", "Key;@asert [not_null]", "Key @wran: ['not_null']"])
def test_a_list_of_checks_behind_two_slips_is_a_mistake(text):
    assert meta_qa("parse", text).exit_code == 3


@pytest.mark.parametrize("text", ["Ask @ann [see wiki]", "Levels; warn [between two and four]", "@bob [length]"])
def test_prose_with_brackets_stays_prose(text):
    assert json.loads(meta_qa("parse", text).stdout)["prose"] == text


def test_an_invisible_character_is_named():
    assert "U+200B" in meta_qa("parse", "@assert=[not_null]\u200b").stderr


def test_a_null_filter_in_the_file_lifts_the_catalogs(duck, tmp_path):
    duck.table([["c", "int", "@assert=not_null"]], [[1], [None]], "@where=c = 1;@window=3")
    (tmp_path / "a.yaml").write_text('tables: {t: {description: "@where=null;@window=null"}}')
    assert counts(duck.source, "--annotations", tmp_path / "a.yaml") == [("fail", 2, 1)]


def test_the_docs_show_a_number_as_it_was_typed(duck, tmp_path):
    meta_qa("docs", duck.table([["c", "int", ""]], [], "@title=1.10;@version=2.50"), tmp_path / "docs")
    page = (tmp_path / "docs/tables/qa.t.md").read_text(encoding="utf-8").replace("\\", "")
    assert "1.10" in page
    assert "2.50" in page


def test_a_check_with_its_arguments_out_of_order_is_not_taken_for_the_sound_one(duck):
    results = scanned(column(duck, "int", [1], "between(max=1,0), between(0,max=1)"))[1]
    assert [(each["expression"], each["status"]) for each in results] == [
        ("between(max=1, 0)", "error"),
        ("between(0, max=1)", "pass"),
    ]
    [sound] = read("@assert=between(0, max=1)").checks
    assert with_check("@assert=[between(max=1, 0)]", sound) == "@assert=[between(max=1, 0), between(0, max=1)]"


@pytest.mark.parametrize(("name", "value"), [("id", [1]), ("message", None), ("expression", 5), ("owner", {})])
def test_results_with_a_field_of_the_wrong_type_are_refused(duck, tmp_path, name, value):
    report = json.loads(meta_qa("scan", column(duck, "int", ["NULL"], "not_null"), "--format", "json").stdout)
    report["results"][0][name] = value
    (tmp_path / "r.json").write_text(json.dumps(report))
    done = meta_qa("docs", duck.source, tmp_path / "docs", "--results", tmp_path / "r.json")
    assert (done.exit_code, f'"{name}" cannot be {value}' in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["scan", "lint", "plan"])
def test_a_report_never_replaces_a_file_that_the_command_reads(duck, tmp_path, command):
    notes = tmp_path / "a.yaml"
    notes.write_text("tables: {t: {}}")
    for path in (Path(column(duck, "int", [1], "not_null")), notes):
        before = path.read_bytes()
        done = meta_qa(command, duck.source, "--annotations", notes, "--output", path)
        assert (done.exit_code, path.read_bytes()) == (2, before)


@pytest.mark.parametrize("url", ["postgresql://qa:hunter2@127.0.0.1/db", "postgresql://127.0.0.1/db?password=hunter2"])
@pytest.mark.parametrize("before", [[], ["lint", "a.duckdb"], ["scan", "a.duckdb", "--annotations"]])
def test_a_url_in_the_wrong_place_keeps_its_password(before, url):
    done = meta_qa(*before, url)
    assert (done.exit_code, "***" in done.stderr, "hunter2" in done.output) == (2, True, False)


def test_a_path_that_is_not_utf8_is_refused_with_its_cause(duck, tmp_path):
    odd = os.fsdecode(os.fsencode(tmp_path) + b"/caf\xe9")
    os.rename(duck.source, odd + ".duckdb")
    for arguments in (["scan", odd + ".duckdb"], ["demo", odd]):
        done = meta_qa(*arguments)
        assert (done.exit_code, "is not UTF-8" in done.stderr) == (2, True)


@pytest.mark.parametrize("redirection", ["x >&-", "- <&-"])
def test_a_closed_stream_is_named(redirection):
    done = subprocess.run(["sh", "-c", f'"$0" -m meta_qa parse {redirection}', sys.executable], capture_output=True)
    assert (done.returncode, b"is closed" in done.stderr) == (2, True)


def test_a_scan_needs_no_standard_error(duck):
    source = duck.load({"t": {"columns": [("k", "int", "@assert=[not_null]")], "rows": [[1]]}})
    done = subprocess.run(["sh", "-c", '"$0" -m meta_qa scan "$1" 2>&-', sys.executable, source], capture_output=True)
    assert (done.returncode, done.stdout[:8]) == (0, b"1 passed")
