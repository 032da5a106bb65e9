"""dbt's files, imported, run under --annotations, and exported."""

import json
from pathlib import Path

import pytest
import re2
import yaml
from hypothesis import given
from hypothesis import strategies as st

import meta_qa as library
from meta_qa.exchange.dbt import jinja
from meta_qa.exchange.drafts import as_prose
from meta_qa.exchange.fragments import search_pattern
from meta_qa.language.parser import parse
from tests.exchange.documents import SHOP, contract, results, saved, verdicts, worst
from tests.warehouses import meta_qa

ROWS = """
CREATE TABLE qa.t (n INTEGER, m INTEGER, s VARCHAR, digit VARCHAR, "Odd Name" INTEGER, day DATE);
INSERT INTO qa.t VALUES (1, NULL, 'ab', '1', 1, current_date - 5), (1, NULL, 'l''eau', '2', NULL, NULL),
                        (5, 7, NULL, '2', NULL, NULL), (NULL, 7, 'x@y', '1', 2, NULL);
CREATE TABLE qa.parent (id INTEGER, live BOOLEAN);
INSERT INTO qa.parent VALUES (1, true), (5, false);
"""
UTILS, EXPECT = "dbt_utils.", "dbt_expectations.expect_"
RANGE = {"lower_bound_column": "n", "upper_bound_column": "m"}
# A column, a test, its arguments, and dbt's verdict on ROWS. test_peers.py has dbt confirm the built-in ones.
CASES = [
    ("n", "not_null", {}, "fail"),
    ("n", "not_null", {"config": {"severity": "warn"}}, "warn"),
    ("n", "not_null", {"config": {"where": "m is null"}}, "pass"),
    ("m", "not_null", {"config": {"error_if": ">2"}}, "warn"),
    ("m", "not_null", {"config": {"error_if": ">=2"}}, "fail"),
    ("m", "not_null", {"config": {"error_if": ">3", "warn_if": ">2"}}, "pass"),
    ("m", "not_null", {"config": {"severity": "WARN", "error_if": ">0", "warn_if": ">2"}}, "pass"),
    ("m", "not_null", {"config": {"error_if": "=2", "warn_if": "<0"}}, "fail"),
    ("Odd Name", "not_null", {"config": {"error_if": ">1"}}, "fail"),
    ("n", "unique", {}, "fail"),
    ("s", "unique", {}, "pass"),
    (None, "unique", {"column_name": "(n || '-' || digit)"}, "pass"),
    (None, "unique", {"column_name": "(m || '-')"}, "fail"),
    ("n", "accepted_values", {"values": [1, 5]}, "pass"),
    ("n", "accepted_values", {"values": [1], "quote": False}, "fail"),
    ("digit", "accepted_values", {"values": [1, 2]}, "pass"),
    ("s", "accepted_values", {"values": ["ab", "l''eau", "x@y"]}, "pass"),
    ("n", "accepted_values", {"values": [5], "config": {"error_if": ">1"}}, "warn"),  # two rows, but one value
    ("n", "relationships", {"to": "ref('parent')", "field": "id"}, "pass"),
    ("m", "relationships", {"to": "ref('parent')", "field": "id"}, "fail"),
    ("n", UTILS + "relationships_where", {"to": "ref('parent')", "field": "id", "to_condition": "live"}, "fail"),
    ("n", UTILS + "accepted_range", {"min_value": 1, "max_value": 5}, "pass"),
    ("n", UTILS + "accepted_range", {"min_value": 1, "inclusive": False}, "fail"),
    ("n", UTILS + "accepted_range", {"max_value": "m", "inclusive": False}, "pass"),
    ("n", UTILS + "expression_is_true", {"expression": "< m"}, "pass"),
    (None, UTILS + "expression_is_true", {"expression": "n + m = 11"}, "fail"),
    (None, UTILS + "unique_combination_of_columns", {"combination_of_columns": ["n", "m"]}, "fail"),  # (1, NULL) twice
    (None, UTILS + "unique_combination_of_columns", {"combination_of_columns": ["n", "digit"]}, "pass"),
    ("m", UTILS + "not_constant", {}, "fail"),
    ("n", UTILS + "not_constant", {}, "pass"),
    ("m", UTILS + "at_least_one", {}, "pass"),
    ("m", UTILS + "not_null_proportion", {"at_least": 0.5}, "pass"),
    ("m", UTILS + "not_null_proportion", {"at_least": 0.51}, "fail"),
    ("s", UTILS + "not_empty_string", {}, "pass"),
    ("s", UTILS + "not_accepted_values", {"values": ["ab"]}, "fail"),
    (None, UTILS + "recency", {"field": "day", "datepart": "week", "interval": 1}, "pass"),
    (
        None,
        UTILS + "recency",
        {"field": "day", "datepart": "day", "interval": 3, "ignore_time_component": True},
        "fail",
    ),
    (None, UTILS + "recency", {"field": "cast(day as timestamp)", "datepart": "day", "interval": 3}, "fail"),
    (None, UTILS + "recency", {"field": "day", "datepart": "day", "interval": 9, "group_by_columns": ["n"]}, "fail"),
    ("m", UTILS + "at_least_one", {"group_by_columns": ["digit"]}, "pass"),
    ("m", UTILS + "at_least_one", {"group_by_columns": ["n"]}, "fail"),
    ("s", UTILS + "not_constant", {"group_by_columns": ["digit"]}, "fail"),
    ("m", UTILS + "not_null_proportion", {"at_least": 0.5, "group_by_columns": ["digit"]}, "pass"),
    ("m", UTILS + "not_null_proportion", {"at_least": 0.5, "group_by_columns": ["n"]}, "fail"),
    (None, UTILS + "equal_rowcount", {"compare_model": "ref('parent')"}, "fail"),
    (None, UTILS + "equal_rowcount", {"compare_model": "ref('parent')", "config": {"where": "m = 7"}}, "pass"),
    ("Odd Name", UTILS + "sequential_values", {}, "pass"),
    ("n", UTILS + "sequential_values", {"group_by_columns": ["digit"]}, "fail"),  # 1, then 5
    ("m", UTILS + "sequential_values", {}, "fail"),  # 7 twice
    ("m", UTILS + "sequential_values", {"group_by_columns": ["digit"]}, "pass"),
    ("day", UTILS + "sequential_values", {"datepart": "day"}, "pass"),
    (None, UTILS + "mutually_exclusive_ranges", RANGE, "fail"),  # a bound is NULL
    (None, UTILS + "mutually_exclusive_ranges", RANGE | {"config": {"where": "n = 5"}}, "pass"),
    ("n", EXPECT + "column_sum_to_be_between", {"min_value": 2, "group_by": ["digit"]}, "fail"),
    (None, EXPECT + "table_row_count_to_equal", {"value": 2, "group_by": ["digit"]}, "pass"),
    ("s", EXPECT + "column_values_to_match_regex", {"regex": "[a@]", "row_condition": "s is not null"}, "pass"),
    ("s", EXPECT + "column_values_to_match_regex", {"regex": "^[a@]"}, "fail"),
    ("digit", EXPECT + "column_values_to_match_regex_list", {"regex_list": ["1", "2"]}, "pass"),
    ("digit", EXPECT + "column_values_to_match_regex_list", {"regex_list": ["1", "2"], "match_on": "all"}, "fail"),
    ("s", EXPECT + "column_values_to_not_match_regex", {"regex": "EAU", "flags": "i"}, "fail"),
    ("s", EXPECT + "column_values_to_not_match_regex", {"regex": r"\d"}, "pass"),
    ("s", EXPECT + "column_values_to_not_match_like_pattern", {"like_pattern": "%@%"}, "fail"),
    ("n", EXPECT + "column_values_to_be_in_set", {"value_set": [1, 5], "quote_values": False}, "fail"),  # the NULL
    ("n", EXPECT + "column_values_to_be_between", {"max_value": 5, "strictly": True}, "fail"),
    ("s", EXPECT + "column_value_lengths_to_be_between", {"min_value": 2, "max_value": 5}, "pass"),
    ("s", EXPECT + "column_value_lengths_to_be_between", {"min_value": 2, "strictly": True}, "fail"),
    ("n", EXPECT + "column_sum_to_be_between", {"min_value": 7}, "pass"),
    ("n", EXPECT + "column_sum_to_be_between", {"min_value": 7, "strictly": True}, "fail"),
    ("n", EXPECT + "column_distinct_count_to_be_less_than", {"value": 2}, "fail"),
    (
        "m",
        EXPECT + "column_proportion_of_unique_values_to_be_between",
        {"max_value": 0.5, "row_condition": "n = 1"},  # with no value, it is 1
        "fail",
    ),
    (None, EXPECT + "table_row_count_to_equal", {"value": 2, "row_condition": "m = 7"}, "pass"),
    (None, EXPECT + "compound_columns_to_be_unique", {"column_list": ["n", "m"]}, "fail"),
    (None, EXPECT + "column_pair_values_A_to_be_greater_than_B", {"column_A": "m", "column_B": "n"}, "pass"),
]


def model(column, tests, **more):
    quote = {"quote": True} if column and " " in column else {}
    place = {"columns": [{"name": column, **quote, "data_tests": tests}]} if column else {"data_tests": tests}
    return {"version": 2, "models": [{"name": "t", **place, **more}]}


def imported(document, *flags):
    done = meta_qa("import", "dbt", saved(document), *flags)
    assert done.exit_code == 0, done.stderr
    return yaml.safe_load(done.stdout)["tables"], done.stderr.splitlines()


def test_each_test_has_dbts_verdict(bed):
    bed.run(ROWS)
    found = [
        worst(library.scan(bed.source, annotations=saved(model(column, [{name: given}]))).to_dict()["results"])
        for column, name, given, _ in CASES
    ]
    assert [(*case[:3], verdict) for case, verdict in zip(CASES, found, strict=True)] == CASES


def test_recent_data_leaves_out_every_time_in_the_future(bed):
    bed.run("CREATE TABLE qa.t (seen TIMESTAMP); INSERT INTO qa.t VALUES ('2026-12-01'), ('2027-01-01 03:00')")
    file = saved(model("seen", [{EXPECT + "row_values_to_have_recent_data": {"datepart": "day", "interval": 1}}]))
    at = [library.scan(bed.source, annotations=file, now=now).exit_code for now in ("2027-01-01", "2027-01-01T09:00")]
    assert at == [1, 0]


@pytest.mark.parametrize("field", ["loaded::timestamp", "to_timestamp(epoch)"])
def test_a_sources_time_may_be_an_expression(duck, field):
    duck.run("CREATE TABLE qa.t AS SELECT '2026-03-01 10:00:00' AS loaded, 1772359200 AS epoch")
    table = {"name": "t", "loaded_at_field": field, "freshness": {"error_after": {"count": 2, "period": "day"}}}
    file = saved({"sources": [{"name": "qa", "tables": [table]}]})
    assert [library.scan(duck.source, annotations=file, now=f"2026-03-0{day}").exit_code for day in (3, 4)] == [0, 1]


@pytest.mark.parametrize("format", ["dbt", "odcs"])
def test_a_foreign_key_of_several_columns_finds_a_pair_that_the_parent_lacks(duck, format):
    duck.run("CREATE TABLE qa.p AS FROM (VALUES (1, 1), (2, 2)) v(x, y); CREATE TABLE qa.t AS SELECT 1 AS a, 2 AS b")
    key = {"type": "foreign_key", "columns": ["a", "b"], "to": "ref('p')", "to_columns": ["x", "y"]}
    link = {"from": ["t.a", "t.b"], "to": ["p.x", "p.y"]}
    document = model(None, [], constraints=[key]) if format == "dbt" else contract(relationships=[link])
    _, found = results("scan", duck.source, "--annotations", saved(document))
    assert [(r["expression"], r["status"]) for r in found] == [
        ("related_to(p, keys=[a, b], target_keys=[x, y])", "fail")
    ]


def test_elementarys_tests_become_monitors(duck):
    duck.run(ROWS)
    volume = {"timestamp_column": "day", "where_expression": "n > 0", "time_bucket": {"period": "day", "count": 1}}
    tests = [{"elementary.volume_anomalies": volume}, {"elementary.freshness_anomalies": {"timestamp_column": "day"}}]
    checks = "monitor(volume, on=day, where='n > 0'), monitor(arrival, on=day), monitor(schema)"
    assert imported(model(None, [*tests, "elementary.schema_changes"])) == (
        {"t": {"description": f"@assert=[{checks}]"}},
        [],
    )
    _, found = results("scan", duck.source, "--annotations", "schema.yml")
    assert [(each["check"], each["status"] == "error") for each in found] == [("monitor", False)] * 3


def test_recency_takes_a_date_for_its_midnight(duck):
    duck.table([["day", "DATE", ""]], [["2026-12-31"]])
    file = saved(model(None, [{UTILS + "recency": {"field": "day", "datepart": "day", "interval": 1}}]))
    at = [library.scan(duck.source, annotations=file, now=now).exit_code for now in ("2027-01-01", "2027-01-01T09:00")]
    assert at == [0, 1]


@pytest.mark.parametrize(
    "test",
    [
        {"accepted_values": {"values": ["a"], "severity": "warn", "where": "n > 0"}},
        {"accepted_values": {"arguments": {"values": ["a"]}, "config": {"severity": "warn", "where": "n > 0"}}},
        {"accepted_values": {"arguments": {"values": ["a"], "config": {"severity": "warn", "where": "n > 0"}}}},
        {"name": "mine", "test_name": "accepted_values", "values": ["a"], "severity": "warn", "where": "n > 0"},
    ],
)
@pytest.mark.parametrize("key", ["tests", "data_tests"])
def test_every_spelling_of_a_test_reads_alike(test, key):
    document = {"models": [{"name": "t", "columns": [{"name": "s", "description": "Words", key: [test]}]}]}
    assert imported(document) == ({"t": {"columns": {"s": "Words;@warn=[one_of(a, where='n > 0')]"}}}, [])


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("my_package.is_even", "my_package.is_even: no check does"),
        ({"unique": {"config": {"error_if": ">10"}}}, "unique: its error_if or warn_if needs a count"),
        ({"not_null": {"config": {"fail_calc": "sum(n)"}}}, "not_null: it has a fail_calc"),
        ({"not_null": {"config": {"limit": 5, "error_if": ">9"}}}, "not_null: its limit caps"),
        ({"not_null": {"config": {"where": "day > '{{ var(\"d\") }}'"}}}, 'its "where" is Jinja'),
        ({"not_null": {"config": {"enabled": "{{ target.name == 'prod' }}"}}}, 'its "enabled" is Jinja'),
        ({"not_null": {"config": {"where": "n in (select 1)"}}}, "has a subquery"),
        ({"accepted_values": {"values": "var('all')"}}, 'its "values" is Jinja'),
        ({"accepted_values": None, "values": ["a"]}, "should be indented further"),
        ({"relationships": {"to": "ref(var('p'))", "field": "id"}}, "is not a plain ref()"),
        ({UTILS + "at_least_one": {"group_by_columns": ["m + 1"]}}, "needs a column here"),
        ({UTILS + "at_least_one": {"per": ["m"]}}, 'argument "per"'),
        ({"not_null": {"config": {"where": "__last_3_days__"}}}, "has the placeholder __last_3_days__"),
        ({EXPECT + "column_values_to_match_regex": {"regex": "(?=a)"}}, "match_regex: "),
    ],
)
def test_a_test_that_cannot_be_carried_is_listed_and_is_an_error_in_a_scan(duck, test, reason):
    duck.run(ROWS)
    tables, (line,) = imported(model("s", ["unique", test]))
    assert tables == {"t": {"columns": {"s": "@assert=[not_duplicates]"}}}
    assert line.startswith("not carried over: t.s: ") and reason in line
    status, found = results("scan", duck.source, "--annotations", "schema.yml")
    assert (status, sorted(result["status"] for result in found)) == (3, ["error", "pass"])


def test_disabled_tests_and_models_are_not_run(duck):
    duck.run(ROWS)
    document = model("s", ["unique", {"not_null": {"config": {"enabled": False}}}])
    document["models"].append({"name": "gone", "config": {"enabled": False}, "data_tests": ["anything"]})
    assert imported(document)[1] == ["note: t.s: not_null: it is disabled in dbt."]
    assert results("scan", duck.source, "--annotations", "schema.yml")[0] == 0


def test_a_name_that_needs_quotes_in_sql_waits_for_the_engine():
    document = model("Odd Name", [{UTILS + "at_least_one": {}}])
    assert imported(document)[1][0].endswith("Give --engine.")
    assert imported(document, "--engine=bigquery") == (
        {"t": {"columns": {"Odd Name": "@assert=[aggregate('count(`Odd Name`)', min=1)]"}}},
        [],
    )


def test_a_misspelt_key_is_not_passed_over():
    document = {"models": [{"name": "t", "columns": [{"name": "s", "test": ["unique"]}]}]}
    assert imported(document)[1] == ['not carried over: t.s: test: dbt has no such key. Did you mean "tests"?']


def test_names_follow_aliases_sources_and_the_schema_flag():
    tables, lines = imported(
        """
sources:
  - name: raw
    schema: landing
    loaded_at_field: at
    freshness: {warn_after: {count: 30, period: minute}, error_after: {count: 2, period: day}}
    tables:
      - {name: people, identifier: PEOPLE_V2, freshness: null}
      - {name: events, config: {freshness: {error_after: null, filter: "at > '2020-01-01'"}}}
models:
  - {name: parent, config: {alias: parents}}
  - name: child
    constraints: [{type: primary_key, columns: [a, b]}, {type: check, expression: a < b}]
    columns:
      - {name: a, tests: [relationships: {to: "ref('shop', 'parent')", field: id}]}
      - {name: b, tests: [relationships: {to: "{{ source('raw', 'people') }}", field: id}]}
""",
        "--schema=mart",
    )
    assert (tables, lines) == (
        {
            "mart.child": {
                "description": "@assert=[not_duplicates(a, b), satisfies('a < b')]",
                "columns": {
                    "a": "@assert=[not_null, related_to(mart.parents, id)]",
                    "b": "@assert=[not_null, related_to(landing.PEOPLE_V2, id)]",
                },
            },
            "landing.events": {
                "description": """@warn=[fresh(hours=0.5, on=at, whole_day=false, where="at > '2020-01-01'")]"""
            },
        },
        [],
    )


def test_a_folder_is_read_with_its_doc_blocks():
    Path("models/deep").mkdir(parents=True)
    saved("{% docs words %}\nLong words.\n{% enddocs %}", "models/docs.md")
    saved(model("s", ["unique"], description='{{ doc("words") }}'), "models/deep/a.yml")
    assert 'description: "Long words."' in library.import_dbt("models").text


def test_prose_that_looks_like_an_annotation_costs_no_test():
    tables, lines = imported(model("s", ["unique"], description="Tell @warn or a@b.example"))
    assert (parse(tables["t"]["description"]).prose, lines) == ("Tell \uff20warn or a@b.example", [])
    assert tables["t"]["columns"] == {"s": "@assert=[not_duplicates]"}


@pytest.mark.parametrize("description", ["Rows;@ignore=1", "Rows @where=n=99", "Rows;@assert=[row_count(1"])
def test_a_description_cannot_hide_a_test_or_lose_a_check(duck, description):
    duck.run(ROWS)
    file = saved(model("s", ["not_null"], description=description))
    assert worst(results("scan", duck.source, "--annotations", file)[1]) == "error"


@given(st.lists(st.sampled_from(["@", "assert", "warn", "where", "=", ";", " ", "[", "x", "'", "not_null", "."])))
def test_any_words_can_be_made_prose(parts):
    prose = as_prose("".join(parts))
    found = parse(f"{prose};@assert=[not_null]")
    assert (found.prose, found.params, len(found.checks)) == (prose, {}, 1)


@given(st.text("{}%#' ar", max_size=12))
def test_escaped_text_reads_back(text):
    assert jinja.rendered(jinja.escaped(text)) == text


@given(
    st.lists(st.sampled_from([*"^$ab|.*?\n", r"\$", "(a|b)", "[$|]", "(?m)", r"\\"]), max_size=5),
    st.text("ab$\n\\", max_size=4),
)
def test_a_search_becomes_a_whole_match_with_the_same_verdict(parts, value):
    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile("".join(parts), options)
    except re2.error:
        return
    assert bool(re2.fullmatch(search_pattern("".join(parts)), value)) == bool(search.search(value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not from dbt"),
        ("- a", "should hold keys"),
        ("models: {a: 1}", '"models" in schema.yml should be a list'),
        ("models: [{description: x}]", "the name of each item"),
        ("models: [{name: t, columns: [a]}]", "each item of the columns of t should hold keys"),
    ],
)
def test_a_misshapen_file_is_refused_with_its_cause(text, message):
    done = meta_qa("import", "dbt", saved(text))
    assert (done.exit_code, done.stdout) == (2, "") and message in done.stderr


def test_a_manifest_gives_schemas_versions_and_singular_tests():
    def built(name, **more):
        return {"resource_type": "model", "name": name, "schema": "mart", "package_name": "shop", **more}

    link = {"name": "relationships", "kwargs": {"column_name": "p", "to": "ref('parent')", "field": "id", "model": ""}}
    nodes = {
        "m.t": built("t", description="{{ as typed }}"),
        "m.p1": built("parent", alias="parent_v1", version=1, latest_version=2),
        "m.p2": built("parent", alias="parent_v2", version=2, latest_version=2),
        "t.1": {"resource_type": "test", "attached_node": "m.t", "test_metadata": link, "config": {"severity": "warn"}},
        "t.2": {"resource_type": "test", "name": "totals_add_up", "depends_on": {"nodes": ["m.t"]}},
    }
    found = library.import_dbt(saved(json.dumps({"nodes": nodes}), "manifest.json"))
    assert yaml.safe_load(found.text)["tables"] == {
        "mart.t": {"description": "{{ as typed }}", "columns": {"p": "@warn=[related_to(mart.parent_v2, id)]"}}
    }
    assert [(table, gap.rule) for table, gap in found.gaps] == [("mart.t", "totals_add_up")]


def test_a_pair_and_a_relationship_survive_import_and_export(duck):
    duck.run(ROWS)
    pair = {UTILS + "unique_combination_of_columns": {"combination_of_columns": ["n", "digit"]}}
    document = model("n", [{"relationships": {"to": "ref('parent')", "field": "id"}}, "is_even"], data_tests=[pair])
    done = meta_qa("import", "dbt", saved(document), "--output", "annotations.yaml")
    assert done.stderr == "not carried over: t.n: is_even: no check does what this test does.\n"
    saved(meta_qa("export", "dbt", duck.source, "--annotations", "annotations.yaml").stdout)
    _, exported = yaml.safe_load(Path("schema.yml").read_text())["models"]
    (together,), (link,) = exported["data_tests"], exported["columns"][0]["data_tests"]
    assert together["unique"]["arguments"] == {"column_name": 'CAST(ROW("digit", "n") AS VARCHAR)'}
    assert link["relationships"]["arguments"] == {"to": "ref('parent')", "field": "id"}
    assert [column["name"] for column in exported["columns"] if "data_tests" in column] == ["n"]
    _, found = results("scan", duck.source, "--annotations", "schema.yml")
    assert [result["expression"] for result in found] == [
        "not_duplicates(n, digit, nulls_equal=true)",
        "related_to(parent, id)",
    ]


@pytest.mark.parametrize("flags", [[], ["--as-sources"]])
def test_an_export_brings_the_same_checks_to_a_bare_warehouse(duck, flags):
    duck.run(SHOP)
    _, before = results("scan", duck.source)
    done = meta_qa("export", "dbt", duck.source, "--output", "schema.yml", *flags)
    assert [line.split(": ")[2] for line in done.stderr.splitlines()] == ["aggregate('sum(total)', min=0)"]
    assert "@qa" not in Path("schema.yml").read_text()
    for table in ("customers", "orders", "visits"):
        duck.run(f"CREATE OR REPLACE TABLE qa.{table} AS FROM qa.{table}")
    assert verdicts(results("scan", duck.source, "--annotations", "schema.yml")[1]) == verdicts(before)


@pytest.mark.parametrize("check", ["""not_null(where="s <> '\\x'")""", "one_of('{{ 1 }}')"])
def test_text_that_dbt_would_read_as_jinja_is_never_put_in_a_test(duck, check):
    duck.table([["s", "text", f"@assert=[{check}]"]], [])
    exported = library.export("dbt", duck.source)
    assert "data_tests" not in exported.text and [gap.rule for _, gap in exported.gaps] == [check]


def test_every_sample_imports_as_sound_annotations(samples):
    checks = {}
    for path in sorted([*(samples / "dbt").glob("*.yml"), *(samples / "odcs").glob("*.yaml")]):
        flags = ["--database=raw"] if "env_var" in path.read_text() else []  # only dbt could name it
        done = meta_qa("import", path.parent.name, path, *flags)
        assert done.exit_code == 0, done.stderr
        entries = [entry for entry in yaml.safe_load(done.stdout)["tables"].values() if entry]
        texts = [text for e in entries for text in (e.get("description", ""), *e.get("columns", {}).values())]
        checks[path.name] = sum(len(parse(text).checks) for text in texts), done.stderr.count("not carried over")
    assert all(carried for carried, _ in checks.values())
    assert (checks["jaffle_shop.yml"], checks["orders.odcs.yaml"]) == ((12, 0), (14, 1))
