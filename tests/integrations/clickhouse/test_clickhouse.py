"""What is particular to ClickHouse, on chDB. The shared cases run on it too."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from time import sleep

import pytest

from meta_qa.errors import Mistake, QueryError
from meta_qa.integrations import connect
from meta_qa.sql.queries import read_only_query
from meta_qa.warehouse import Access
from tests.commands.compare.comparing import compared, counts
from tests.oracle import random_case
from tests.warehouses import assert_case, meta_qa, scanned

pytestmark = pytest.mark.full
ENDLESS = "SELECT max(sipHash64(number)) AS n FROM numbers(1e13)"


@pytest.mark.parametrize("seed", range(2))
def test_fuzz_random_tables_give_the_counts_of_plain_python(clickhouse, seed):
    case = random_case(f"clickhouse {seed}")
    assert_case(case, clickhouse.load(case["tables"]))


@pytest.mark.parametrize(
    ("kind", "values", "check", "failed"),
    [
        ("Date", ["1970-01-01"], 'between(max="1960-01-01")', 1),
        ("Date", ["1970-01-01", "2000-01-01"], 'one_of("1960-01-01", "2000-01-01")', 1),
        ("DateTime", ["1970-01-01 09:00:00"], 'between(min="1960-01-01")', 0),
        ("Decimal(9, 1)", ["1.5", "2"], "one_of(1.55, 2)", 1),
        ("Decimal(9, 4)", ["1.5"], "larger_than(10000000000000)", 1),
        ("UInt8", [44, 1, 2], "one_of(300, 1.5, 2)", 2),
        ("UInt64", [2**64 - 1], f"lower_than({2**64 - 1})", 1),
        ("Float32", [1.1, "nan"], "between(1.1, 1.1)", 1),
        ("Float64", ["0.0", "-0.0", "nan", "-nan"], "not_duplicates", 2),
        ("String", ["a\nb", "aéb", "axb\n"], 'matches("a.b")', 2),
        ("LowCardinality(Nullable(String))", ["a", "A", None], "one_of(a)", 1),
        ("FixedString(3)", ["ab", "abc"], 'matches("ab")', 1),
        (r"Enum('it\'s (' = 1, 'b' = 2)", ["it's (", "b"], "one_of(b, c)", 1),
        ("UUID", ["00000000-0000-0000-0000-00000000000a"] * 2, "not_duplicates", 1),
        ("SimpleAggregateFunction(sum, Int64)", [1, 5], "lower_than(3)", 1),
    ],
)
def test_its_own_types_are_judged_exactly(clickhouse, kind, values, check, failed):
    clickhouse.run(f"CREATE TABLE qa.t (c {kind} COMMENT $$@assert=['{check}']$$) ENGINE MergeTree ORDER BY ()")
    texts = ("NULL" if value is None else f"$${value}$$" for value in values)
    clickhouse.run(f"INSERT INTO qa.t VALUES ({'), ('.join(texts)})")
    [result] = scanned(clickhouse.source)[1]
    assert result["failed"] == failed, result["message"]


@pytest.mark.parametrize(
    ("child", "value", "parent", "key"),
    [
        ("Decimal(9, 2)", "1.55", "Decimal(9, 1)", "1.5"),
        ("Int64", 300, "UInt8", 44),
        ("DateTime64(3)", "2000-01-01 00:00:00.5", "DateTime", "2000-01-01 00:00:00"),
        ("Float64", 2**53, "Int64", 2**53 + 1),
    ],
)
def test_a_key_is_not_cut_down_to_its_parents_type(clickhouse, child, value, parent, key):
    clickhouse.table([("k", parent, "")], [[key]], name="p")
    [result] = scanned(clickhouse.table([("c", child, "@assert=[related_to(qa.p, k)]")], [[value], [key]]))[1]
    assert result["failed"] == 1 + (child == "Float64"), result["message"]


def test_fields_of_tuples_and_arrays_are_checked(clickhouse, tmp_path):
    clickhouse.run("""CREATE TABLE qa.t ENGINE Memory AS SELECT CAST((1, ''), 'Tuple(Id Int8, `b c` String)') AS one,
        CAST([(1, [1, 9]), (7, [])], 'Array(Tuple(n Int8, more Array(Int8)))') AS items""")
    columns = dict.fromkeys(("one.Id", "items.n", "items.more"), "@assert=[lower_than(5)]")
    (tmp_path / "a.yaml").write_text(json.dumps({"tables": {"qa.t": {"columns": columns}}}))
    results = scanned(clickhouse.source, "--annotations", tmp_path / "a.yaml", "--samples", 5)[1]
    found = [(r["column"], r["rows"], r["failed"]) for r in results]
    assert found == [("one.Id", 1, 0), ("items.n", 2, 1), ("items.more", 2, 1)], results


def test_a_window_is_on_the_column_that_partitions_the_table(clickhouse):
    clickhouse.run("""CREATE TABLE qa.t (born Date, at DateTime('Asia/Tokyo'),
        n Int8 COMMENT '@assert=[larger_than(0)]')
        ENGINE MergeTree PARTITION BY toYYYYMM(at) ORDER BY n COMMENT '@window=2'""")
    clickhouse.run("INSERT INTO qa.t VALUES (0, '2026-01-01 00:00:00', 0), (0, '2027-01-01 00:00:00', 1)")
    [result] = scanned(clickhouse.source)[1]
    assert (result["status"], result["rows"]) == ("pass", 1), result["message"]


def test_a_query_is_killed_by_a_timeout_and_by_cancelling(clickhouse):
    with connect(clickhouse.source, Access(0.3)) as warehouse, pytest.raises(QueryError, match=r"after 0\.3 s"):
        warehouse.fetch(ENDLESS)
    with connect(clickhouse.source) as warehouse, ThreadPoolExecutor() as pool:
        running = pool.submit(warehouse.fetch, ENDLESS)
        while not clickhouse.run("SELECT 1 FROM system.processes WHERE query LIKE 'SELECT max%'"):
            sleep(0.05)
        warehouse.cancel()
        assert "cancelled" in str(running.exception(30))


def test_a_session_only_reads_and_its_errors_quote_no_row(clickhouse):
    with connect(clickhouse.table([("c", "text", "")], [["secret"]])) as warehouse:
        with pytest.raises(QueryError, match="readonly"):
            warehouse.ask("TRUNCATE qa.t")
        with pytest.raises(QueryError, match=r"^a value in the data broke the query \(CANNOT_PARSE_TEXT\)"):
            warehouse.fetch("SELECT toInt8(c) FROM qa.t")
        assert warehouse.fetch("SELECT c FROM qa.t WHERE 0") == (["c"], [])


def test_a_query_may_not_run_a_script_on_the_server():
    with pytest.raises(Mistake, match="calls executable"):
        read_only_query("SELECT * FROM executable('rows.py', TabSeparated, 'c Int8')", "clickhouse")


def test_an_option_that_would_end_a_read_early_is_overruled(clickhouse):
    source = clickhouse.table([("c", "int", "@assert=[larger_than(0)]")], [[1], [0]])
    assert scanned(f"{source}&max_rows_to_read=1&read_overflow_mode=break")[1][0]["status"] == "error"


def test_a_view_that_may_end_its_read_early_is_no_pass_whatever_it_lies_behind(clickhouse):
    clickhouse.run("CREATE TABLE qa.t (c Int64) ENGINE MergeTree ORDER BY () SETTINGS index_granularity = 100")
    clickhouse.run("INSERT INTO qa.t SELECT 299999 - number FROM numbers(300000)")
    cut = "SELECT c FROM qa.t SETTINGS max_rows_to_read = 10, read_overflow_mode = 'break'"
    grouped = "GROUP BY c SETTINGS max_rows_to_group_by = 10, group_by_overflow_mode = 'any', max_threads = 1"
    made = {
        "VIEW qa.cut": f"AS {cut}",
        "VIEW qa.grouped": f"AS SELECT c FROM qa.t {grouped}",
        "VIEW qa.inside": f"AS SELECT c FROM ({cut})",
        "VIEW qa.above": "AS SELECT c FROM qa.cut",
        "VIEW qa.merging": "AS SELECT c FROM merge(qa, '^cut$')",
        "TABLE qa.merged": "ENGINE Merge(REGEXP('^q'), '^cut$')",
        "TABLE qa.proxy": f"AS view({cut})",
        "VIEW qa.whole": "AS SELECT c FROM qa.t WHERE c > 0 SETTINGS read_overflow_mode = 'throw'",
    }
    for name, rest in made.items():
        clickhouse.run(f"CREATE {name} (c Int64 COMMENT '@assert=[larger_than(0)]') {rest}")
    clickhouse.run("CREATE TABLE qa.other ENGINE Alias(qa, cut) SETTINGS allow_experimental_alias_table_engine = 1")
    results = {each["table"]: each for each in scanned(clickhouse.source)[1]}
    assert results.pop("qa.whole")["status"] == "pass"
    assert [each["status"] for each in results.values()] == ["error"] * 8
    assert all("so it may give only some of its rows" in each["message"] for each in results.values())


def test_a_view_is_read_with_its_own_settings(clickhouse):
    clickhouse.run("CREATE TABLE qa.t (c Int8) ENGINE ReplacingMergeTree ORDER BY c")
    clickhouse.run("SYSTEM STOP MERGES qa.t")
    for _ in range(2):
        clickhouse.run("INSERT INTO qa.t VALUES (1)")
    clickhouse.run("CREATE VIEW qa.v AS (SELECT c FROM qa.t SETTINGS final = 1) COMMENT '@assert=[row_count(min=2)]'")
    assert [(each["status"], each["value"]) for each in scanned(clickhouse.source)[1]] == [("fail", 1)]


def test_descriptions_are_written_to_tables_views_and_databases(clickhouse, tmp_path):
    source, text = clickhouse.table([("c", "int", "")], [[1]]), "It's a \\ %s\nb;@assert=[not_null]"
    clickhouse.run("CREATE VIEW qa.v AS SELECT c FROM qa.t")
    entry = {"description": "Rows", "columns": {"c": text}}
    file = tmp_path / "a.yaml"
    file.write_text(json.dumps({"schemas": {"qa": {"description": "All"}}, "tables": {"qa.t": entry, "qa.v": entry}}))
    done = meta_qa("annotate", "push", source, file)
    assert done.exit_code == 0, done.output
    assert clickhouse.run("SELECT comment FROM system.columns WHERE database = 'qa'") == [(text,), (text,)]
    assert clickhouse.run("SELECT comment FROM system.tables WHERE database = 'qa'") == [("Rows",), ("Rows",)]
    assert clickhouse.run("SELECT comment FROM system.databases WHERE name = 'qa'") == [("All",)]


def test_compare_finds_the_one_changed_row_against_duckdb(clickhouse, duck):
    kinds = "int", "decimal", "float", "text", "bool", "date", "timestamp", "timestamptz"
    columns = [(f"c{at}", kind, "") for at, kind in enumerate(kinds)]
    times = date(1960, 1, 1), datetime(1960, 1, 1, 0, 0, 0, 250000), datetime(2027, 1, 1, tzinfo=UTC)
    rows = [[2**63 - 1 - n, Decimal("18.5"), 0.1 * n, "é|^", True, *times] for n in range(3)] + [[0, *[None] * 7]]
    sides = clickhouse.table(columns, rows), duck.table(columns, rows)
    status, results = compared("columns", *sides, "--table", "qa.t")
    assert status == 0, [each["message"] for each in results if each["status"] != "pass"]
    duck.run("UPDATE qa.t SET c3 = 'É|^' WHERE c2 = 0.1")
    assert compared("rows", *sides, "--table", "qa.t", "--primary-keys", "c0")[1].failed == counts(changed=1)


@pytest.mark.parametrize(
    ("kind", "values", "failed"),
    [
        ("UInt64", [2**63 - 1, 2**63 + 1], 1),
        ("Nullable(Int128)", [2**100, None, 2**100 + 3], 2),
        ("Decimal(38, 0)", [10**30, 10**30 + 2], 1),
        ("UInt64", [0, 1, 2**64 - 1], None),
        ("Int64", [-(2**63), 2**63 - 1], None),
        ("Int128", [1, 2**64 + 2], None),
        ("UInt256", [0, 2**256 - 1], None),
    ],
)
def test_gaps_in_wide_integers_are_counted_exactly_or_not_at_all(clickhouse, kind, values, failed):
    clickhouse.run(f"CREATE TABLE qa.t (c {kind} COMMENT '@assert=[no_gaps]') ENGINE Memory")
    clickhouse.run("INSERT INTO qa.t VALUES " + ", ".join("(NULL)" if n is None else f"('{n}')" for n in values))
    [result] = scanned(clickhouse.source, "--samples", 1)[1]
    assert (result["status"], result["failed"]) == ("fail" if failed else "error", failed), result["message"]


@pytest.mark.parametrize(
    ("condition", "values", "outcome"),
    [
        ("CAST(c AS Int64) > 1", ["1", "2", None], ("fail", 2)),
        ("c::Decimal(9, 2)::Float64 > 1", ["1.01", None], ("pass", 1)),
        ("CAST(c AS bigint) > 1", ["2", "x", None], ("error", None)),
        ("c::Date32 > '2000-01-01'", ["2020-01-01", "x", None], ("error", None)),
        ("CASE WHEN c = 'x' THEN true ELSE c::integer > 1 END", ["2", "x", None], ("pass", 2)),
        ("isNull(c) OR toDate(c) > '2000-01-01'", ["2020-01-01", None], ("pass", 2)),
    ],
)
def test_a_cast_takes_clickhouses_types_and_passes_over_no_bad_text(clickhouse, condition, values, outcome):
    source = clickhouse.table([("c", "text", f'@assert=[satisfies("{condition}")]')], [[each] for each in values])
    [result] = scanned(source)[1]
    assert (result["status"], result["rows"]) == outcome, result["message"]
    assert result["status"] != "error" or "CANNOT_PARSE" in result["message"]


def test_a_check_on_a_column_that_is_not_stored_is_an_error(clickhouse):
    clickhouse.run("""CREATE TABLE qa.t (raw Int8 EPHEMERAL 0 COMMENT '@assert=[larger_than(0)]',
        other Int8 EPHEMERAL 0, id Int8 COMMENT '@assert=[not_null]') ENGINE MergeTree ORDER BY ()""")
    clickhouse.run("INSERT INTO qa.t (raw, id) VALUES (-1, 1)")
    status, (unstored, stored) = scanned(clickhouse.source)
    assert (status, stored["status"], "is EPHEMERAL" in unstored["message"]) == (3, "pass", True)


def test_a_null_in_a_field_of_a_nested_column_fails_its_row(clickhouse):
    clickhouse.run("CREATE TABLE qa.t (items Nested(sku Nullable(String), n Int8)) ENGINE MergeTree ORDER BY ()")
    clickhouse.run("INSERT INTO qa.t VALUES (['a', NULL], [1, 2]), (['b'], [1]), ([], [])")
    for name in ("sku", "n"):
        clickhouse.run(f"ALTER TABLE qa.t COMMENT COLUMN items.{name} '@assert=[not_null]'")
    assert [(r["rows"], r["failed"]) for r in scanned(clickhouse.source)[1]] == [(3, 1), (3, 0)]


def test_a_column_keeps_its_checks_beside_a_field_of_the_same_name(clickhouse):
    clickhouse.run("CREATE TABLE qa.t (`a.b` Int8 COMMENT '@assert=[larger_than(0)]', a Tuple(b Int8)) ENGINE Memory")
    clickhouse.run("INSERT INTO qa.t VALUES (-1, (1))")
    assert [(r["column"], r["failed"]) for r in scanned(clickhouse.source)[1]] == [("a.b", 1)]
