"""Queries in an annotations file: each is a SELECT of bad rows, and is judged like any other check."""

import json
from pathlib import Path

import pytest
import yaml

import meta_qa as library
from meta_qa.language import annotation_files
from meta_qa.language.annotation_files import BadRowsQuery, Entry
from tests.bigquery_beds import field
from tests.execution.test_hidden import reader  # noqa: F401
from tests.warehouses import meta_qa, scanned

LOCAL_BIGQUERY = False
ORDERS = """
CREATE TABLE qa.orders (id INTEGER, total INTEGER); INSERT INTO qa.orders VALUES (1, 10), (2, -5), (3, -7);
COMMENT ON TABLE qa.orders IS 'Orders;@owner=sales'
"""
NEGATIVE = "SELECT id, total FROM qa.orders WHERE total < 0 ORDER BY id"


def file(table="qa.orders", **queries):
    Path("a.yaml").write_text(yaml.safe_dump({"tables": {table: {"queries": queries}}}, sort_keys=False))
    return "--annotations", "a.yaml"


def outcomes(found):
    return [(each["expression"], each["status"], each["failed"]) for each in found]


def test_no_rows_is_a_pass_and_a_broken_query_spoils_nothing(bed):
    bed.run(ORDERS)
    flags = file(
        negative=NEGATIVE,
        clean="WITH big AS (SELECT * FROM qa.orders WHERE total > 99) SELECT * FROM big; -- 100% fine",
        gentle={"sql": NEGATIVE, "warn": True},
        missing="SELECT * FROM qa.nothing",
    )
    status, found = scanned(bed.source, *flags)
    assert (status, {each["owner"] for each in found}) == (1, {"sales"})
    assert outcomes(found) == [
        ("query(negative)", "fail", 2),
        ("query(clean)", "pass", 0),
        ("query(gentle)", "warn", 2),
        ("query(missing)", "error", None),
    ]
    assert bed.run(found[0]["sql"]) == [(2, -5), (3, -7)] and "samples" not in found[0]


def test_samples_are_the_querys_own_columns(bed):
    bed.run(ORDERS)
    _, [result] = scanned(bed.source, *file(negative=NEGATIVE), "--samples", "1")
    assert result["samples"] == [{"id": 2, "total": -5}]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"error_if": "> 2"}, ["pass", "warn"]),
        ({"error_if": "between 1 and 2", "warn_if": "> 5"}, ["fail", "pass"]),
        ({"fail_calc": "sum(total)", "warn": True, "warn_if": "< -11"}, ["warn"]),
        ({"fail_calc": "sum(total) + 12"}, ["pass"]),
        ({"fail_calc": "total"}, ["error"]),  # one number for each row
        ({"fail_calc": "sum(nullif(total, total))"}, ["error"]),
        ({"error_if": "> nullif(1, 1)", "warn_if": "> nullif(1, 1)"}, ["error"]),
    ],
)
def test_thresholds_judge_the_figure_of_fail_calc(bed, settings, expected):
    bed.run(ORDERS)
    assert [each["status"] for each in scanned(bed.source, *file(q={"sql": NEGATIVE, **settings}))[1]] == expected


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM qa.orders",
        "SELECT 1; DELETE FROM qa.orders",
        "SELECT 1) AS a, (SELECT 1",
        "WITH gone AS (DELETE FROM qa.orders RETURNING id) SELECT * FROM gone",
        "SELECT set_config('a.b', 'c', false)",
        "SELECT set_config('a.b', 'c', false) FROM FROM",
        {"sql": NEGATIVE, "fail_calc": "1; DELETE FROM qa.orders; SELECT 1"},
    ],
)
def test_a_query_that_may_do_more_than_read_is_a_mistake_and_is_never_sent(duck, query):
    duck.run(ORDERS)
    run = library.scan(duck.source, annotations=file(q=query)[1])
    assert ([each.status for each in run.results], run.queries) == (["error"], 0)
    assert meta_qa("lint", duck.source, *file(q=query)).exit_code != 0


@pytest.mark.parametrize(
    ("query", "told"),
    [
        ("", '"sql" needs text'),
        ({"sql": NEGATIVE, "warm": True}, 'Did you mean "warn"'),
        ({"sql": NEGATIVE, "warn": "maybe"}, "true or false"),
        ({"sql": NEGATIVE, "warn": True, "error_if": "> 1"}, "it never fails"),
    ],
)
def test_a_misshapen_query_is_refused(duck, query, told):
    done = meta_qa("scan", duck.source, *file(q=query))
    assert done.exit_code == 2 and told in done.stderr


def test_a_description_cannot_hold_a_query_and_a_push_puts_none_there(duck):
    duck.run(ORDERS)
    done = meta_qa("annotate", "push", duck.source, file(negative=NEGATIVE)[1])
    assert "query negative: a query is never put in the catalog" in done.output
    assert duck.run("SELECT comment FROM duckdb_tables()") == [("Orders;@owner=sales",)]
    duck.run("COMMENT ON TABLE qa.orders IS '@assert=[query(''SELECT 1 WHERE false'')]'")
    assert [each["status"] for each in scanned(duck.source)[1]] == ["error"]


def test_pulling_or_suggesting_over_a_file_keeps_its_queries(duck):
    duck.run(ORDERS)
    flags = file(negative=NEGATIVE)
    suggested = yaml.safe_load(meta_qa("suggest", duck.source, *flags).stdout)
    meta_qa("annotate", "pull", duck.source, "--output", "a.yaml")
    for document in (suggested, yaml.safe_load(Path("a.yaml").read_text())):
        assert document["tables"]["qa.orders"]["queries"] == {"negative": {"sql": NEGATIVE}}


@pytest.mark.parametrize("text", ["SELECT 'a'\n\n  FROM t # x \nWHERE \"b\"", "SELECT\t1\r\nFROM t", "SELECT 1"])
def test_a_query_reads_back_as_it_was_written(text):
    entries = {"t": Entry(queries={"no": BadRowsQuery(text, True, "Words", "id", "sum(n)", warn_if="> 1")})}
    Path("a.yaml").write_text(annotation_files.dumps(entries))
    assert annotation_files.load("a.yaml") == entries


def test_plan_docs_and_export_know_of_a_query(duck):
    duck.run(ORDERS)
    flags = file(negative={"sql": NEGATIVE, "description": "No total is negative"})
    assert NEGATIVE in meta_qa("plan", duck.source, *flags).stdout
    scanned(duck.source, *flags, "--docs", "docs")
    assert "No total is negative" in "".join(page.read_text() for page in Path("docs").rglob("*.md"))
    assert (
        "query(negative): a query stays in its annotations file" in meta_qa("export", "sql", duck.source, *flags).stderr
    )


def test_history_follows_a_query_and_misses_it_when_it_goes(duck):
    duck.run(ORDERS)

    def scan(flags):
        done = meta_qa("scan", duck.source, *flags, "--store", "h.sqlite", "--format", "json")
        return [(each["check"], each["status"], each.get("change")) for each in json.loads(done.stdout)["results"]]

    assert scan(file(negative=NEGATIVE)) == [("query", "fail", "new")]
    assert scan(file(negative=NEGATIVE.replace("< 0", "< -9"))) == [("query", "pass", "fixed")]
    assert scan(file()) == [("has_checks", "error", "new")]
    assert "(table): query(negative)" in meta_qa("scan", duck.source, *file(), "--store", "h.sqlite").stdout


def test_a_view_of_bad_rows_gives_samples_and_may_become_empty(duck):
    duck.run(f"""{ORDERS}; CREATE VIEW qa.bad AS SELECT *, 'x' AS secret FROM qa.orders WHERE total < -5;
        COMMENT ON VIEW qa.bad IS '@assert=[row_count(max=0)]'; COMMENT ON COLUMN qa.bad.secret IS '@ignore=1'""")
    flags = ("--store", "h.sqlite", "--samples", "5")
    assert [each["samples"] for each in scanned(duck.source, *flags)[1]] == [[{"id": 3, "total": -7}]]
    duck.run("DELETE FROM qa.orders")
    assert [each["status"] for each in scanned(duck.source, *flags, "--now", "2027-01-02")[1]] == ["pass"]


@pytest.mark.parametrize("engine", ["sqlite", "mariadb", "snowflake"])
def test_a_query_reaches_other_engines_as_it_was_typed(request, engine):
    bed = request.getfixturevalue(engine)
    bed.table([("s", "text", "")], [["5% :off"], ["x"]])
    [table] = {
        each.table for each in library.scan(bed.source, annotations={"t": Entry("@assert=row_count(min=1)")}).results
    }
    schema, name = table.split(".")
    quote = "`" if engine == "mariadb" else '"'
    text = f"SELECT * FROM {schema}.{quote}{name}{quote} WHERE {quote}s{quote} LIKE '%:off'"
    _, found = scanned(bed.source, *file("t", plain=text, graded={"sql": text, "warn": True, "warn_if": "> 1"}))
    assert [(each["status"], each["failed"]) for each in found] == [("fail", 1), ("pass", 1)]


def test_a_query_reads_files_by_their_names():
    Path("data").mkdir()
    Path("data/orders.csv").write_text("id,customer\n1,7\n2,8\n")
    Path("data/customers.csv").write_text("id\n7\n")
    flags = file("orders", orphans="SELECT id FROM orders WHERE customer NOT IN (SELECT id FROM customers)")
    assert [each["samples"] for each in scanned("data", *flags, "--samples", "5")[1]] == [[{"id": 2}]]


def test_a_query_is_priced_within_the_budget_and_knows_what_bigquery_hides(bigquery):
    for name, scale in (("t", 1), ("huge", 2**40), ("filtered", 1), ("masked", 1)):
        bigquery.add_table(f"qa.{name}", [field("n", "INTEGER")], [(1,)], scale=scale)
    bigquery.policies.filtered.add("qa.filtered")
    bigquery.policies.masked.add("qa.masked.n")
    flags = file(
        "qa.t", **{name: f"SELECT n FROM qa.{name} WHERE n < 0" for name in ("t", "huge", "filtered", "masked")}
    )
    source = f"bigquery://{bigquery.project}/qa"
    _, found = scanned(source, *flags)
    assert [each["status"] for each in found] == ["pass", "error", "error", "error"]
    assert found[1]["message"].endswith("Narrow the query, or raise the budget.")
    assert found[2]["message"].endswith("--accept-hidden qa.filtered.") and "is masked" in found[3]["message"]
    assert scanned(source, *flags, "--accept-hidden", "filtered")[1][2]["status"] == "pass"


@pytest.mark.parametrize("rows", ["qa.secret", "(SELECT * FROM qa.peek()) AS s", "qa.secret /* */ ORDER BY 1 USING <"])
def test_a_query_of_a_filtered_table_outside_the_selection_is_no_pass(pg, reader, rows):  # noqa: F811
    pg.run("""CREATE TABLE qa.orders (id INTEGER);
        CREATE FUNCTION qa.peek() RETURNS SETOF qa.secret LANGUAGE sql AS 'SELECT * FROM qa.secret'""")
    flags = (*file(negative=f"SELECT * FROM (SELECT * FROM {rows}) AS r WHERE amount < 0"), "--table", "orders")
    [result] = scanned(reader, *flags)[1]
    assert result["status"] == "error" and "row-level security on qa.secret may hide rows" in result["message"]
    assert scanned(reader, *flags, "--accept-hidden", "*")[0] == 0
    assert scanned(pg.source, *flags)[0] == 1


def test_a_query_runs_in_every_scan_though_its_own_table_has_not_changed(bigquery):
    bigquery.add_table("qa.t", [field("n", "INTEGER", "not_null")], [(1,)], scale=2**26)
    flags = (*file("qa.t", bad="SELECT n FROM qa.t WHERE n < 0"), "--store", "h.sqlite")
    for day in ("2027-01-01", "2027-01-02"):
        assert scanned(f"bigquery://{bigquery.project}/qa", *flags, "--now", day)[0] == 0
    assert sum("WHERE n < 0" in job.sql and not job.dry_run for job in bigquery.jobs.values()) == 2
