"""Selection, annotation files, ids, messages and the design's promises, through the command line and the library."""

import gc
import json
import subprocess
import sys
from pathlib import Path

import pytest

import meta_qa as library
from meta_qa import operators
from meta_qa.garbage import NEW_OBJECTS
from meta_qa.language import near_misses
from tests.warehouses import NOW, meta_qa, scanned

SHOP = {
    "customers": {"columns": [["id", "int", "Key;@assert=[not_null]"]], "rows": [[1], [2]]},
    "orders": {
        "description": "@owner=finance",
        "columns": [
            ["id", "int", "@assert=[not_duplicates]"],
            ["customer_id", "int", "@assert=[related_to(customers, id)]"],
            ["note", "text", "@warn=[not_null]"],
        ],
        "rows": [[1, 1, "private"], [2, 7, None], [3, 8, "private"]],
    },
}


def one_table(bed, checks, description=""):
    bed.run("DROP TABLE IF EXISTS qa.t")
    columns = [["a", "int", checks], ["b", "int", ""], ["at", "timestamp", ""]]
    return scanned(bed.table(columns, [[1, 2, "2027-01-01"], [3, None, None], [4, 4, None]], description))[1]


def test_the_json_report_has_the_specs_shape(bed):
    done = meta_qa("scan", bed.load(SHOP), "--format", "json", "--now", NOW, "--label", "env=a=b", "--no-store")
    report = json.loads(done.stdout)
    assert (done.exit_code, done.stderr, report["format"]) == (1, "", 1)
    assert report["summary"] == {"pass": 2, "warn": 1, "fail": 1, "error": 0, "empty": 0}
    assert (report["run"]["now"], report["run"]["labels"], report["run"]["bytes_billed"]) == (NOW, {"env": "a=b"}, None)
    assert (
        report["results"][2].items()
        >= {
            "id": "c9881d0fadaa4d0c",  # stored history depends on it
            "table": "qa.orders",
            "column": "customer_id",
            "check": "related_to",
            "expression": "related_to(customers, id)",
            "status": "fail",
            "rows": 3,
            "failed": 2,
            "value": None,
            "message": "2 of 3 values have no match in qa.customers.id",
            "owner": "finance",
        }.items()
    )
    assert "private" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "tables"),
    [
        (["--table", "orders"], {"qa.orders"}),
        (["--table", "QA.c*", "--table", "ord?rs"], {"qa.customers", "qa.orders"}),
        (["--exclude", "*s", "--exclude", "other"], "every table"),
        (["--exclude", "qa.orders"], {"qa.customers"}),
        (["--table", "orders", "--table", "qaa.customers"], 'matches "qaa.customers". Did you mean "qa.customers"?'),
        (["--now", "tomorrow"], 'not "tomorrow"'),
        (["--window", "nan"], "number of days"),
        (["--output", "missing/report.json"], "folder does not exist"),
    ],
)
def test_flags_select_tables_or_say_why_they_cannot(duck, flags, tables):
    done = meta_qa("scan", duck.load(SHOP), "--format", "json", *flags)
    if isinstance(tables, str):
        assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1) and tables in done.stderr
    else:
        assert {result["table"] for result in json.loads(done.stdout)["results"]} == tables


def test_fail_on_turns_a_warning_or_an_empty_result_into_exit_1(duck):
    source = duck.table([["a", "int", "@warn=[not_null, not_duplicates]"]], [[None]])
    assert [scanned(source, *flags)[0] for flags in ([], ["--fail-on", "warn"], ["--fail-on", "empty"])] == [0, 1, 1]


def test_a_file_is_laid_over_the_catalog_and_its_strays_are_errors(duck):
    Path("a.yaml").write_text("""
tables:
  QA.Orders:
    description: "@owner=sales;@where='id < 3'"
    columns: {ID: "@assert=['NOT_DUPLICATES()', not_null]", nte: "@assert=[not_null]"}
  qa.payments: {description: "Gone"}
""")
    _, results = scanned(duck.load(SHOP), "--annotations", "a.yaml", "--table", "orders")
    assert [(r["table"], r["column"], r["check"], r["rows"], r.get("owner")) for r in results] == [
        ("qa.orders", "id", "not_duplicates", 2, "sales"),
        ("qa.orders", "id", "not_null", 2, "sales"),
        ("qa.orders", "customer_id", "related_to", 2, "sales"),
        ("qa.orders", "note", "not_null", 2, "sales"),
        ("qa.orders", "nte", None, None, None),
        ("qa.payments", None, None, None, None),
    ]
    assert 'Did you mean "note"?' in results[4]["message"]


def test_an_id_depends_on_what_is_measured_and_not_on_spelling_order_severity_or_slack(duck):
    def ids(checks):
        return [result["id"] for result in one_table(duck, checks)]

    first = ids(
        "@assert=[lower_than(b), between(1, 2), not_null(where='b>1'), not_percentile_null, not_null(window=1)]"
    )
    second = ids(
        "@warn=[not_null(window=1.0, on=at), not_percentile_null(0.5), not_null(where='(B > 1)', tolerance=0.1), "
        "'BETWEEN(max=2.0, min=1)', lower_than(other=B, or_equal=false, mute_until='2030-01-01')]"
    )
    others = ids("@assert=[lower_than(b, true), between(1, 3), not_null(where='b>2'), not_null, not_null(window=2)]")
    assert first == second[::-1]
    assert len({*first, *others}) == 10


def test_checks_that_differ_only_in_slack_keep_ids_of_their_own_in_any_order(duck):
    checks = ["@warn=[not_null]", "@assert=[not_null(tolerance=0.1)]", "@assert=[not_null]"]
    forward, backward = ([r["id"] for r in one_table(duck, ";".join(order))] for order in (checks, checks[::-1]))
    assert forward == backward[::-1] and len(set(forward)) == 3


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (
            "lower_than(b)",
            "1 of 2 values is not lower than b; 1 row with a NULL was not judged; only equal values fail",
        ),
        ("larger_than(1, where='b > 0', window=2)", "(only rows where b > 0 and in the last 2 days by at)"),
        ("larger_than(1, tolerance=0.5)", "33.33% is within the tolerance of 50%"),
        ("larger_than(1, mute_until='2027-02-01')", "muted until 2027-02-01"),
        ("required", 'no such operator. Did you mean "not_null"?'),
        ("not_null(tolerence=0.1)", 'no argument "tolerence". Did you mean "tolerance"?'),
        ("not_null(tolerance=5)", "For 5%, write 0.05."),
        ("lower_than", '"other" is missing. Write lower_than(other, or_equal=false).'),
        ("lower_than(b, other=b)", '"other" is given twice'),
        ("lower_than(at)", 'cannot be compared with "at" (TIMESTAMP)'),
        ("aggregate('max(at)', min=1)", "max(at) is not a number"),
        ("aggregate('max(a)', min=1, tolerance=0.1)", "takes no tolerance"),
        ("satisfies('1 = 1')", "names no column"),
        ("not_null(where=b)", "is not a condition"),
        ("related_to(t)", "relates the column to itself"),
    ],
)
def test_a_message_says_what_happened_and_what_to_try(duck, check, message):
    [result] = one_table(duck, f"@assert=[{check}]")
    assert message in result["message"]


def test_a_mistake_names_its_place_and_points_at_the_spot(duck):
    columns = [["shipped_at", "date", "Sent;@assert=['lower_than(deliverd_at)']"], ["delivered_at", "date", ""]]
    done = meta_qa("lint", duck.table(columns, [], name="orders"), "--format", "json")
    assert done.exit_code == 3
    assert json.loads(done.stdout)["results"][0]["message"].splitlines() == [
        'qa.orders.shipped_at: lower_than: no column "deliverd_at". Did you mean "delivered_at"?',
        "    @assert=['lower_than(deliverd_at)']",
        "                         ^^^^^^^^^^^",
    ]


def test_lint_and_plan_read_no_row(pg):
    pg.run("CREATE VIEW qa.v AS SELECT 1 / (n - n) AS a FROM generate_series(1, 1) AS n")
    pg.run("COMMENT ON COLUMN qa.v.a IS '@assert=[not_null]'")
    assert (meta_qa("lint", pg.source).exit_code, meta_qa("plan", pg.source).exit_code, scanned(pg.source)[0]) == (
        0,
        0,
        3,
    )


def test_the_plan_can_be_run_as_it_is(pg):
    done = meta_qa("plan", pg.load(SHOP), "--table", "customers")
    assert (done.stdout.startswith("-- qa.customers"), pg.run(done.stdout)) == (True, [(2, 0)])


def test_all_of_a_tables_row_rules_share_one_query(bed):
    checks = "@assert=[not_null, not_duplicates, lower_than(9), one_of(1, where='a > 0'), aggregate('sum(a)', min=1)]"
    run = library.scan(bed.table([["a", "int", checks]], [[1]], "@assert=[row_count(min=1), satisfies('a > 0')]"))
    assert (run.queries, run.summary["pass"]) == (1, 7)


def test_an_enforced_key_is_not_counted(bed):
    bed.run("CREATE TABLE qa.t (id INT PRIMARY KEY); INSERT INTO qa.t VALUES (1), (2)")
    bed.run("COMMENT ON COLUMN qa.t.id IS '@assert=[not_duplicates]'")
    assert [(r.status, r.rows, r.failed) for r in library.scan(bed.source).results] == [("pass", 2, 0)]
    assert not any("DISTINCT" in step.sql for step in library.plan(bed.source).steps)


def test_samples_hold_the_key_and_the_columns_concerned_within_the_filter(bed):
    bed.run("""
        CREATE TABLE qa.t AS SELECT n AS id, n AS a, 0 AS b, 'private' AS c FROM generate_series(1, 1000) AS g(n);
        COMMENT ON COLUMN qa.t.id IS '@assert=[not_duplicates]';
        COMMENT ON COLUMN qa.t.a IS '@assert=[lower_than(b, where="id > 900")]'
    """)
    samples = scanned(bed.source, "--samples", 5)[1][1]["samples"]
    assert [(list(row), row["id"] > 900) for row in samples] == [(["id", "a", "b"], True)] * 5


def test_a_table_may_have_more_checks_than_a_select_list_has_room_for(pg):
    checks = "@assert=[not_null, not_duplicates, between(1, 2), one_of(1)]"
    run = library.scan(pg.table([[f"c{n}", "smallint", checks] for n in range(1500)], [[1] * 1500, [2] * 1500]))
    assert (run.summary["pass"], run.summary["fail"], len(run.results)) == (4500, 1500, 6000)


def test_the_library_gives_results_an_exit_code_and_a_dataframe(duck):
    run = library.scan(Path(duck.load(SHOP)), tables=["orders"], now=NOW, fail_on="warn")
    frame = run.to_dataframe()
    assert (run.exit_code, list(frame.status), list(frame.failed)) == (1, ["pass", "fail", "warn"], [0, 2, 1])
    assert library.parse("Key;@title=Id").params == {"title": "Id"}
    with pytest.raises(library.MetaQaError, match="nope"):
        library.scan(duck.source, tables="nope")
    with pytest.raises(TypeError, match="tabel"):
        library.scan(duck.source, tabel="orders")


def test_a_scan_puts_the_garbage_collectors_threshold_back(duck):
    duck.load(SHOP)
    before, during = gc.get_threshold(), []
    library.scan(duck.source, progress=lambda *_: during.append(gc.get_threshold()[0]))
    assert (set(during), gc.get_threshold()) == ({NEW_OBJECTS}, before)


def test_the_parser_knows_every_operator_by_name():
    assert set(near_misses.OPERATOR_NAMES) == set(operators.BUILT_IN)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], {"sqlglot", "duckdb", "lark", "yaml", "jinja2", "psycopg", "pandas"}),
        (["parse", "@assert=[not_null]"], {"duckdb", "yaml", "jinja2"}),
        (["scan", "test.duckdb"], {"pandas", "numpy", "sqlalchemy", "psycopg", "yaml", "jinja2", "apprise", "google"}),
    ],
)
def test_a_command_imports_only_what_it_needs(duck, arguments, unused):
    duck.load(SHOP)
    done = subprocess.run([sys.executable, "-v", "-m", "meta_qa", *arguments], capture_output=True, text=True)
    imported = {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}
    assert done.stdout and "click" in imported
    assert imported & unused == set()
