"""SQLite's loose types, times as text, collations and files."""

import sqlite3
from threading import Timer

import pytest

from meta_qa.errors import QueryError, TableError
from meta_qa.integrations import connect
from meta_qa.metadata import Kind
from meta_qa.warehouse import Access
from tests.warehouses import meta_qa, scanned

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def results_of(bed, kind, checks, values):
    return scanned(bed.table([("a", kind, f"@assert=[{checks}]")], [[value] for value in values]), *bed.flags)[1]


def counts(results):
    return [(result["status"], result["rows"], result["failed"]) for result in results]


def test_one_moment_in_many_spellings_is_one_moment(sqlite):
    spellings = ["2027-01-01", "2027-01-01 00:00", "2027-01-01T00:00:00", "2027-01-01 00:00:00", "2027-01-01T00:00:00Z"]
    spellings += ["2027-01-01 00:00:00.000", "2026-12-31T16:00:00.0-08:00", "2027-01-01T09:00+09:00"]
    results = results_of(sqlite, "DATETIME", "one_of('2027-01-01'), not_duplicates, fresh(hours=12)", spellings)
    assert counts(results) == [("pass", 8, 0), ("fail", 8, 7), ("pass", None, None)]


def test_the_last_microsecond_of_a_day_is_not_rounded_into_the_next(sqlite):
    values = ["2026-06-01 23:59:59.999999", "2026-06-02T08:59:59.9999999+09:00", "2026-06-02 00:00:00.000001"]
    assert counts(results_of(sqlite, "TIMESTAMP", "between(max='2026-06-01')", values)) == [("fail", 3, 1)]


@pytest.mark.parametrize("kind", ["DATE", "DATETIME"])
@pytest.mark.parametrize("value", ["now", "", "01/02/2026", "2026-02-30", "2026-01-01 25:00", 1767225600, "12:00"])
def test_what_is_no_iso_time_is_an_error_for_the_checks_that_read_it_as_one(sqlite, kind, value):
    sanity, filled = results_of(sqlite, kind, "timestamp_sanity, not_null", ["2026-01-01", value])
    assert sanity["message"].startswith(f'"a" ({kind}) holds a value that is not an ISO')
    assert counts([sanity, filled]) == [("error", None, None), ("pass", 2, 0)]


def test_text_in_a_number_column_is_never_a_large_number_or_zero_and_typeof_finds_it(sqlite):
    checks = """larger_than(0), satisfies('a > 0'), aggregate('avg(a)', max=3), satisfies("typeof(a) = 'integer'"),
        larger_than(0, where="typeof(a) = 'integer'")"""
    results = results_of(sqlite, "INTEGER", checks, [5, "unknown"])
    assert counts(results) == [*[("error", None, None)] * 3, ("fail", 2, 1), ("pass", 1, 0)]
    assert "unknown" not in str(results)


def test_floor_passes_over_a_null(sqlite):
    assert counts(results_of(sqlite, "REAL", "satisfies('floor(a) = 1')", [1.5, None, 2.5])) == [("fail", 2, 1)]


def test_a_boolean_is_0_or_1(sqlite):
    assert "is not 0 or 1" in results_of(sqlite, "BOOLEAN", "one_of(true)", [1, "yes"])[0]["message"]


@pytest.mark.parametrize("kind", ["TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"])
def test_a_columns_collation_is_overruled(sqlite, kind):
    results = results_of(sqlite, kind, "not_duplicates, one_of(a)", ["a", "A", "a "])
    assert counts(results) == [("pass", 3, 0), ("fail", 3, 2)]


def test_a_utf16_file_is_in_order_by_code_point(sqlite):
    with sqlite3.connect(sqlite.path) as connection:
        connection.executescript("PRAGMA encoding = 'UTF-16le'; CREATE TABLE first (a)")
    source = sqlite.table([("a", "text", "@assert=[lower_than(b)]"), ("b", "text", "")], [["z", "Ā"]])
    assert counts(scanned(source, *sqlite.flags)[1]) == [("pass", 1, 0)]


def test_a_pattern_that_would_backtrack_for_ever_is_answered(sqlite):
    assert counts(results_of(sqlite, "TEXT", "matches('(a+)+b')", ["a" * 200])) == [("fail", 1, 1)]


def test_a_declared_foreign_key_proves_nothing_and_a_broken_view_spoils_nothing(sqlite):
    sqlite.run("CREATE TABLE Parent (x INT, y INT, PRIMARY KEY (y, x))")
    sqlite.run("CREATE TABLE c (a INT, b INT, FOREIGN KEY (a, b) REFERENCES parent)")
    sqlite.run("CREATE VIEW broken AS SELECT * FROM gone")
    assert counts(results_of(sqlite, "INT REFERENCES Parent (x)", "related_to(parent, x)", [1])) == [("fail", 1, 1)]
    with connect(sqlite.source) as warehouse:
        assert warehouse.catalog().table("c").foreign_keys == ((("a", "b"), "main.Parent", ("y", "x")),)


def test_a_missing_file_is_not_created_and_another_kind_is_named(tmp_path):
    done = meta_qa("scan", "sqlite:///absent.db")
    assert (done.exit_code, list(tmp_path.glob("absent*"))) == (2, [])
    assert 'there is no SQLite file "absent.db"' in done.stderr
    (tmp_path / "notes.db").write_text("not a database at all")
    assert "file is not a database" in meta_qa("scan", "sqlite:///notes.db").stderr


def test_a_file_with_an_odd_name_opens_by_its_path_and_is_left_as_it_was(sqlite, tmp_path):
    sqlite.table([("a", "int", "@assert=[not_null]")], [[1]])
    path = sqlite.path.rename(tmp_path / "50%20 #é.db")
    before = path.read_bytes()
    assert counts(scanned(path, *sqlite.flags)[1]) == [("pass", 1, 0)]
    with connect(path) as warehouse:
        kinds = [column.kind for column in warehouse.describe("SELECT * FROM (SELECT a, a / 2.0 FROM t) AS qa_t")]
        with pytest.raises(QueryError, match="readonly"):
            warehouse.fetch("WITH x AS (SELECT 1) DELETE FROM t")
    assert (kinds, path.read_bytes()) == ([Kind.INTEGER, Kind.FLOAT], before)


def test_a_query_stops_at_its_time_out_and_when_cancelled(sqlite):
    with connect(sqlite.source, Access(timeout=0.2)) as warehouse, pytest.raises(TableError, match="cancelled after"):
        warehouse.fetch(ENDLESS)
    with connect(sqlite.source) as warehouse, pytest.raises(TableError, match="interrupted"):
        Timer(0.3, warehouse.cancel).start()
        warehouse.fetch(ENDLESS)


@pytest.mark.parametrize(
    ("condition", "failed"),
    [
        ("datetime(a) < CURRENT_TIMESTAMP", 1),
        ("a < CURRENT_TIMESTAMP", 1),
        ("a > '2027-01-01' AND NOT a >= '2027-01-01T12:00:00Z'", 1),
        ("a BETWEEN '2027-01-01 11:00' AND datetime('now', '+1 hour')", 0),
        ("CASE WHEN a = '2027-01-01 11:00:00' THEN 1 ELSE 0 END = 1", 1),
        ("CAST(a < CURRENT_TIMESTAMP AS INT) = 1", 1),
        ("a LIKE '%T%:00' AND a <> ''", 0),
        ("a > '2027-01-01T0' || '6'", 1),
    ],
)
def test_sql_compares_times_as_times_and_can_still_read_their_text(sqlite, condition, failed):
    values = ["2027-01-01T20:00:00+09:00", "2027-01-01T05:00:00-08:00"]
    [result] = results_of(sqlite, "DATETIME", f'satisfies("{condition}")', values)
    assert (result["rows"], result["failed"]) == (2, failed)


def test_a_cast_makes_up_no_number(sqlite):
    checks = """satisfies('CAST(a AS REAL) < 9'), satisfies('CAST(a AS INTEGER) < 9', where="a <> '1x'"),
        aggregate('sum(CAST(a AS REAL))', 14.5, 14.5, where="a <> '1x'"), satisfies("CAST(a AS TEXT) <> ''")"""
    deep = f"satisfies('{'CAST(' * 14}a{' AS INT)' * 14} > 0')"
    made_up, *sound, nested = results_of(sqlite, "TEXT", f"{checks}, {deep}", ["2.50", " 12", None, "1x"])
    assert "a value is not a number" in made_up["message"] and "nest too deeply" in nested["message"]
    assert [(result["status"], result["failed"]) for result in sound] == [("fail", 1), ("pass", None), ("pass", 0)]
