"""What is particular to Trino, on a real server. The shared cases and the random tables run on it elsewhere."""

import time
from pathlib import Path

import pytest

import meta_qa as library
from meta_qa.errors import QueryError, TableError
from meta_qa.integrations import connect
from meta_qa.warehouse import Access
from tests.commands.compare.comparing import compared, counts
from tests.commands.suites.running import query, verdicts
from tests.oracle import random_case
from tests.warehouses import assert_case, assert_listed, meta_qa, scanned

pytestmark = pytest.mark.full
ENDLESS = "SELECT MAX(a * b + c) FROM " + ", ".join(f"UNNEST(SEQUENCE(1, 9999)) AS t{n}({n})" for n in "abc")


def found(results):
    return [(r["column"], r["check"], r["status"], r["failed"]) for r in results]


def test_random_tables_give_the_counts_of_plain_python(iceberg):
    case = random_case("trino")
    assert_case(case, iceberg.load(case["tables"]))


def test_a_row_filter_or_a_mask_is_no_pass_even_beneath_a_view(trino):
    for name in ("with_row_filter", "with_column_mask"):
        trino.load({"t": {"columns": [("id", "int", "@assert=[not_null]")], "rows": [[1], [None]]}})
        trino.run(f"ALTER TABLE qa.t RENAME TO qa.{name}")  # a row that the filter hides cannot be inserted
    for name, query_text in [("over", "id FROM qa.with_row_filter"), ("own", "id FROM (VALUES 1) t(id) WHERE id > 0")]:
        trino.run(f"CREATE VIEW qa.{name} AS SELECT {query_text}")
        trino.run(f"COMMENT ON COLUMN qa.{name}.id IS '@assert=[not_null]'")
    over, own, masked, filtered = scanned(trino.source)[1]
    assert [r["status"] for r in (over, own, masked, filtered)] == ["error", "pass", "error", "error"]
    assert all("qa.with_row_filter has a row filter" in r["message"] for r in (over, filtered))
    assert "qa.with_column_mask.id, which has a column mask" in masked["message"]
    assert [r["status"] for r in scanned(trino.source, "--accept-hidden", "*")[1]] == ["pass"] * 4


def test_a_column_that_trino_hides_from_the_user_may_have_checks(trino):
    seen, secret = ("id", "int", "@assert=[not_null]"), ("secret", "int", "@assert=[not_null]")
    tables = {"open": [seen, ("n", "int", "")], "with_denied": [seen, secret], "old": [("id", "int", ""), secret]}
    source = trino.load({name: {"columns": own, "rows": [[1, None]]} for name, own in tables.items()})
    trino.run("CREATE VIEW qa.broken AS SELECT id FROM qa.old")
    trino.run("ALTER TABLE qa.old RENAME TO qa.with_denied_alone")
    source = source.replace("qa@", "analyst@")
    whole, partial, bare = scanned(source)[1]
    assert [r["status"] for r in (whole, partial, bare)] == ["pass", "error", "error"]
    assert "qa.with_denied has columns that are not granted" in partial["message"]
    assert "qa.with_denied_alone: its checks are unknown: some of its columns are not granted" in bare["message"]
    assert scanned(source, "--accept-hidden", "with_denied", "--exclude", "*alone")[0] == 0


def test_a_query_whose_record_cannot_be_read_is_no_pass(trino, monkeypatch):
    from trino.client import TrinoRequest

    def get_url(self, path, real=TrinoRequest.get_url):
        return real(self, path.replace("/v1/query/2", "/v1/query/1"))  # the id of a query that the server never ran

    monkeypatch.setattr(TrinoRequest, "get_url", get_url)
    [result] = scanned(trino.table([("a", "int", "@assert=[not_null]")], [[1]]))[1]
    assert (result["status"], "whether a policy hides data is unknown" in result["message"]) == ("error", True)


def test_only_queries_of_rows_have_their_record_read(trino, monkeypatch):
    asked = []
    monkeypatch.setattr("meta_qa.integrations.trino.warehouse.applied_policy", lambda cursor: asked.append(1) or "")
    run = library.scan(trino.table([("a", "int", "@assert=[not_null]")], [[1]]))
    assert ([r.status for r in run.results], run.queries, len(asked)) == (["pass"], 1, 1)


def test_a_window_goes_by_the_partition_column_and_the_key_is_counted_apart(iceberg):
    columns = "id bigint COMMENT '@assert=[not_null, not_duplicates]', made timestamp(6), seen timestamp(6)"
    iceberg.run(f"CREATE TABLE qa.t ({columns}) WITH (partitioning = ARRAY['bucket(id, 2)', 'day(seen)'])")
    iceberg.run("CREATE TABLE qa.plain (seen timestamp(6))")
    iceberg.run("INSERT INTO qa.t VALUES (NULL, DATE '2027-01-01', DATE '2020-01-01'), (1, NULL, DATE '2027-01-01')")
    with connect(iceberg.source) as warehouse:
        assert {t.name: t.partitioned_by for t in warehouse.catalog().tables} == {"plain": "", "t": "seen"}
    run = library.scan(iceberg.source, window=3, now="2027-01-01T12:00:00Z")
    assert ([(r.status, r.rows) for r in run.results], run.queries) == ([("pass", 1), ("pass", 1)], 2)


def test_a_table_that_has_lost_its_metadata_is_an_error_and_the_others_are_checked(iceberg):
    shape = {"columns": [("id", "int", "@assert=[not_null]")], "rows": [[1]]}
    source = iceberg.load({"broken": shape, "sound": shape})
    [(part,)] = iceberg.run('SELECT "$path" FROM qa.broken')
    metadata = Path(part.removeprefix("file:")).parent.with_name("metadata")
    moved = metadata.rename(metadata.with_name("moved"))
    try:
        code, results = scanned(source)
    finally:
        moved.rename(metadata)
    assert (code, sorted((r["table"], r["status"]) for r in results)) == (
        3,
        [("qa.broken", "error"), ("qa.sound", "pass")],
    )


def test_fields_of_records_and_elements_of_arrays_are_checked(iceberg):
    iceberg.run('CREATE TABLE qa.t (buyer row("e mail" varchar), lines array(row(n bigint, sku varchar)))')
    iceberg.run("INSERT INTO qa.t VALUES (ROW('a'), ARRAY[ROW(1, 'x'), ROW(0, NULL)]), (ROW(NULL), ARRAY[ROW(2, 'y')])")
    Path("a.yaml").write_text("""tables:
      qa.t:
        columns:
          buyer.e mail: "@assert=[not_null]"
          lines: "@assert=[length(max=1)]"
          lines.n: "@assert=[larger_than(0)]"
          lines.sku: "@assert=[not_null, contains(x)]"
    """)
    _, results = scanned(iceberg.source, "--annotations", "a.yaml", "--samples", 5)
    assert [(r["status"], r["rows"], r["failed"]) for r in results] == [("fail", n, 1) for n in (2, 2, 3, 3, 2)]
    assert_listed(iceberg, results)


def test_types_and_patterns_that_trino_treats_in_its_own_way(trino):
    columns = [
        ("a", "char(3)", "@assert=[one_of(a), length(max=1)]"),
        ("b", "text", "@assert=[matches('\\S[^\\x{a0}]😀?'), matches('(?s).*\\x{85}.*')]"),
        ("c", "timestamp(9)", "@assert=[between(max='2026-01-01')]"),
        ("d", "decimal(38, 0)", "@assert=[lower_than(99999999999999999999999)]"),
        ("e", "interval day to second", "@assert=[not_null]"),
        ("f", "uuid", "@assert=[not_duplicates]"),
    ]
    key = "12151fd2-7586-11e9-8f9e-2a86e4085a59"
    rows = [
        ["a", "é\x85😀", "2026-01-01 23:59:59.999999999", 10**23 - 2, None, key],
        ["ab", "ab\n", "2026-01-02", 10**23 - 1, None, key],
        [None, "a\xa0", None, None, None, None],
    ]
    _, results = scanned(trino.table(columns, rows))
    assert [(r["status"], r["failed"]) for r in results] == [("fail", n) for n in (1, 1, 2, 2, 1, 1, 3, 1)]


def test_a_parent_may_be_in_another_catalog(trino, iceberg):
    iceberg.table([("id", "int", "")], [[1]], name="parent")
    _, results = scanned(trino.table([("id", "int", "@assert=[related_to(iceberg.qa.parent)]")], [[1], [2]]))
    assert found(results) == [("id", "related_to", "fail", 1)]


def test_descriptions_are_written_to_tables_and_views_and_removed(iceberg):
    iceberg.table([("a", "int", "Old")], [[None]])
    iceberg.run("CREATE VIEW qa.v AS SELECT a FROM qa.t")
    text = '{description: "It\'s \\\\ é", columns: {a: "@assert=[not_null]"}}'
    Path("a.yaml").write_text(f"tables:\n  qa.t: {text}\n  qa.v: {text}\n", encoding="utf-8")
    done = meta_qa("annotate", "push", iceberg.source, "a.yaml")
    assert done.exit_code == 0, done.output
    with connect(iceberg.source) as warehouse:
        written = [(t.type, t.description, t.columns[0].description) for t in warehouse.catalog().tables]
    assert written == [("table", "It's \\ é", "Old;@assert=[not_null]"), ("view", "It's \\ é", "@assert=[not_null]")]
    [backup] = Path("meta-qa-backups").iterdir()
    assert meta_qa("annotate", "push", iceberg.source, backup).exit_code == 0
    with connect(iceberg.source) as warehouse:
        assert [(t.description, t.columns[0].description) for t in warehouse.catalog().tables] == [
            ("", "Old"),
            ("", ""),
        ]


def test_a_slow_query_is_cancelled_on_the_server_and_no_error_quotes_a_row(iceberg):
    with connect(iceberg.table([("a", "text", "")], [["secret"]])) as warehouse:
        with pytest.raises(QueryError, match=r"^a value in the data broke the query \(INVALID_CAST_ARGUMENT\)"):
            warehouse.fetch("SELECT CAST(a AS bigint) FROM qa.t")
        with pytest.raises(QueryError, match="must start with SELECT"):
            warehouse.fetch("DROP TABLE qa.t")
        with pytest.raises(TableError, match="does not exist"):
            warehouse.fetch("SELECT 1 FROM qa.gone")
    with connect(iceberg.source, Access(timeout=2)) as warehouse, pytest.raises(TableError, match="cancelled after 2"):
        warehouse.fetch(ENDLESS)
    states = f"SELECT DISTINCT error_code FROM system.runtime.queries WHERE query = '{ENDLESS}'"
    for _ in range(50):
        if iceberg.run(states) == [("USER_CANCELED",)]:
            break
        time.sleep(0.1)
    assert iceberg.run(states) == [("USER_CANCELED",)]


@pytest.mark.parametrize(
    ("path", "message"),
    [("icebreg", 'Did you mean "iceberg"?'), ("iceberg/qaa", 'has no schema "qaa"'), ("", "names no catalog")],
)
def test_a_wrong_catalog_or_schema_is_named(iceberg, path, message):
    done = meta_qa("scan", f"trino://qa@127.0.0.1:{iceberg.port}/{path}")
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_a_suite_and_a_comparison_of_columns_read_it(iceberg, duck):
    columns = [("n", "int", ""), ("price", "decimal", ""), ("seen", "timestamptz", ""), ("word", "text", "")]
    rows = [[1, "0.5", "1969-12-31T23:59:59.000001Z", "é"], [2**63 - 1, "2", "2027-01-01T09:00:00+09:00", None]]
    source = iceberg.table(columns, rows)
    queries = [query("Q", "lake", "SELECT SUM(price) AS total FROM iceberg.qa.t")]
    sources = {"lake": source.removesuffix("/iceberg/qa")}
    assert verdicts(queries, "Q.total == 2.5", "Q.total > 3", sources=sources) == ["pass", "fail"]
    flags = ["--table", "qa.t", *(part for kind in ("--sum", "--min", "--max") for part in (kind, "*"))]
    status, results = compared("columns", source, duck.table(columns, rows), *flags)
    assert (status, set(results.statuses.values())) == (0, {"pass"})
    assert {column for column, _ in results.statuses} >= {"n", "price", "seen", "word"}


def test_compare_takes_queries_and_intervals(trino, duck):
    source, target = trino.table([("a", "int", "")], [[1]]), duck.table([("a", "int", "")], [[1]])
    rows = "SELECT * FROM (VALUES (1, INTERVAL '2' DAY + INTERVAL '3' MINUTE), (2, INTERVAL '{}' DAY)) AS t(id, took)"
    queries = "--source-query", rows.format(400), "--target-query", rows.format(401)
    assert compared("rows", source, target, *queries, "--primary-keys", "id")[1].failed == counts(changed=1)


def test_compare_takes_maps_in_any_order_and_arrays_of_arrays(trino):
    source = trino.table([("a", "int", "")], [[1]])
    rows = "SELECT * FROM (VALUES (1, MAP(ARRAY{0}, ARRAY{0}), NULL), (2, NULL, ARRAY[ARRAY{0}])) AS t(id, m, a)"
    queries = "--source-query", rows.format([1, 17]), "--target-query", rows.format([17, 1])
    assert compared("rows", source, source, *queries, "--primary-keys", "id")[1].failed == counts(changed=1)
