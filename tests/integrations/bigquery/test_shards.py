"""Families of shards whose wildcard BigQuery refuses, or gives the wrong columns."""

import json
from pathlib import Path

import pytest

import meta_qa as library
from meta_qa.integrations.bigquery import families
from tests.bigquery_beds import field
from tests.warehouses import NOW, meta_qa, scanned

LOCAL_BIGQUERY = False
DAYS = ("20261201", "20261230", "20261231")


@pytest.fixture
def source(bigquery):
    return f"bigquery://{bigquery.project}/qa"


def add_days(bigquery, checks, first=None, **resource):
    """Three shards of one row, of which the oldest has a NULL. `first` is more of the oldest shard's JSON."""
    for day, value in zip(DAYS, (None, 1, 1), strict=True):
        own = first if first and day == DAYS[0] else {}
        bigquery.add_table(f"qa.e_{day}", [field("a", "INTEGER", checks)], [[value]], **resource, **own)


def counts(results):
    return [(r["status"], r["rows"], r["failed"]) for r in results]


def tables_read(bigquery):
    jobs = [job for job in bigquery.jobs.values() if job.answer]
    return sorted({scan.table.rpartition(".")[2] for job in jobs for scan in job.cost.scans})


@pytest.mark.parametrize("obstacle", ["key", "capture", "clustering", "row policy", "masking"])
def test_where_a_wildcard_is_refused_the_shards_of_the_window_are_read_by_name(bigquery, source, obstacle):
    oddities = {
        "key": {"encryptionConfiguration": {"kmsKeyName": "k"}},
        "capture": {"maxStaleness": "0-0 0 0:15:0"},
        "clustering": {"clustering": {"fields": ["a"]}},
    }
    add_days(bigquery, "not_null, not_duplicates", oddities.get(obstacle), description="@assert=[fresh(days=1)]")
    bigquery.policies.filtered |= {"qa.e_20261201"} if obstacle == "row policy" else set()
    bigquery.policies.masked |= {"qa.e_20261201.a"} if obstacle == "masking" else set()
    _, results = scanned(source, "--window", 2, "--samples", 5)
    assert counts(results) == [("pass", None, None), ("pass", 2, 0), ("fail", 2, 1)]
    assert tables_read(bigquery) == ["e_20261230", "e_20261231"]
    assert (len(results[2]["samples"]), bigquery.engine.execute(results[2]["sql"]).rows) == (2, [(1, 2)] * 2)


def test_a_row_policy_met_in_the_union_is_never_a_pass(bigquery, source):
    add_days(bigquery, "one_of(1)")
    bigquery.policies.filtered.add("qa.e_20261230")
    [result] = scanned(source)[1]
    assert (result["status"], "row access policy" in result["message"]) == ("error", True)


@pytest.mark.parametrize(
    ("where", "rows", "read"),
    [
        ("_TABLE_SUFFIX = '20261230'", 1, DAYS[1:2]),
        ("_TABLE_SUFFIX IN ('20261201', '20261231')", 2, DAYS[::2]),
        ("_TABLE_SUFFIX < '20261230' OR _TABLE_SUFFIX > '20261230'", 2, DAYS[::2]),
        ("_TABLE_SUFFIX > '20261230' OR a IS NULL", 2, DAYS),
        ("NOT _TABLE_SUFFIX = '20261230'", 2, DAYS),
        ("_TABLE_SUFFIX NOT IN ('20261230') AND _TABLE_SUFFIX IS NOT NULL", 2, DAYS),
        ("_TABLE_SUFFIX NOT BETWEEN '20261230' AND '20261231'", 1, DAYS),
        ("_TABLE_SUFFIX > '2027'", 0, DAYS[2:]),
    ],
)
def test_a_union_leaves_out_only_the_shards_that_a_filter_rules_out(bigquery, source, where, rows, read):
    add_days(bigquery, f'not_null(where="{where}")', encryptionConfiguration={})
    assert [r["rows"] for r in scanned(source)[1]] == [rows]
    assert tables_read(bigquery) == [f"e_{day}" for day in read]


def test_a_backfilled_shard_does_not_hide_the_newer_columns_and_fields(bigquery, source):
    old, new = field("old", "INTEGER"), field("new", "STRING", "not_null")
    records = [field("r", "RECORD", "", new, old), field("items", "RECORD", "", new, old, mode="REPEATED")]
    added = field("added", "RECORD", "not_null", old, mode="REPEATED")
    row = {"new": "x", "r": {"new": "x"}, "items": [{"new": "x"}], "added": [{"old": 1}]}
    bigquery.add_table("qa.e_20261231", [new, *records, added], [row])
    before = [field("r", "RECORD", "", old), field("items", "RECORD", "", old, mode="REPEATED")]
    bigquery.add_table("qa.e_20261201", before, [{"r": {"old": 1}, "items": [{"old": 1}, {"old": 2}]}, {}])
    assert counts(scanned(source)[1]) == [("fail", 3, 2), ("fail", 2, 1), ("fail", 3, 2), ("fail", 3, 2)]


def test_a_column_of_another_type_in_one_shard_costs_its_own_checks_and_one_job(bigquery, source):
    bigquery.add_table("qa.e_20261201", [field("a", "STRING"), field("b", "INTEGER")], [["x", None]])
    checks = "not_null, one_of(1), between(0, 5), not_duplicates, not_null(window=2)"
    bigquery.add_table("qa.e_20261231", [field("a", "INTEGER", checks), field("b", "INTEGER", "not_null")], [[1, 1]])
    _, results = scanned(source)
    assert counts(results) == [("error", None, None)] * 4 + [("pass", 1, 0), ("fail", 2, 1)]
    assert results[0]["message"].startswith('"a" is STRING in e_20261201, and INT64 in the newest shard. Leave that')
    assert sum(bool(job.error) for job in bigquery.jobs.values()) == 1
    assert bigquery.engine.execute(results[-1]["sql"]).rows == [(None,)]


def test_with_too_many_shards_for_a_union_bigquerys_reason_is_passed_on(bigquery, source, monkeypatch):
    monkeypatch.setattr(families, "MAX_TABLES", 1)
    bigquery.add_table("qa.e_20261201", [field("a", "STRING")], [["x"]])
    bigquery.add_table("qa.e_20261231", [field("a", "INTEGER", "not_null")], [[1]])
    [result] = scanned(source)[1]
    assert result["message"].startswith("Cannot read field of type STRING as INT64 Field: a. Add a @window")


def test_a_longer_wildcard_has_constant_bounds_on_its_bare_suffix(bigquery, source):
    add_days(bigquery, "not_null")
    bigquery.add_table("qa.e_latest", [field("a", "INTEGER")], view={"query": "SELECT 1 AS a"})
    library.scan(source, now=NOW, window=2, tables="e_[*]")
    [job] = [job for job in bigquery.jobs.values() if job.answer]
    bounds = job.cost.scans[0].bounds["_TABLE_SUFFIX"]
    assert (tables_read(bigquery), bounds.low, bounds.high) == (["e_20*"], "261230", "261231")


def test_a_refused_wildcard_can_be_a_target(bigquery, source):
    add_days(bigquery, "", encryptionConfiguration={})
    bigquery.add_table("qa.t", [field("a", "INTEGER", "related_to('e_*')")], [[1], [2]])
    assert counts(scanned(source)[1]) == [("fail", 2, 1)]


def test_a_refused_wildcard_is_planned_and_compared_as_a_union(bigquery, source):
    add_days(bigquery, "not_null", encryptionConfiguration={})
    for day in DAYS:
        bigquery.add_table(f"copy.e_{day}", [field("a", "INTEGER")], [[1]])
    assert meta_qa("plan", source).stdout.count("UNION ALL") == 2
    done = meta_qa(
        "compare", "columns", source, source.replace("/qa", "/copy"), "--table", "qa.*=copy.*", "--format", "json"
    )
    assert (done.exit_code, [r["status"] for r in json.loads(done.stdout)["results"]]) == (0, ["pass"])


def laid(name):
    Path("checks.yaml").write_text(json.dumps({"tables": {name: {"columns": {"a": "@assert=[one_of(2)]"}}}}))
    return "--annotations", "checks.yaml"


def test_one_shard_can_be_scanned_with_its_familys_checks_and_is_not_missed_later(bigquery, source):
    bigquery.add_table("qa.e_20261201", [field("a", "INTEGER")], [[None], [1]])
    bigquery.add_table("qa.e_20261231", [field("a", "INTEGER", "not_null")], [[2]])
    flags = (*laid("qa.e_*"), "--store", "past.db")
    _, results = scanned(source, "--table", "e_20261201", *flags)
    assert (counts(results), tables_read(bigquery)) == ([("fail", 2, 1), ("fail", 1, 1)], ["e_20261201"])
    assert {r["table"] for r in results} == {"qa.e_20261201"}
    assert [r["table"] for r in scanned(source, *flags)[1]] == ["qa.e_*"] * 2


@pytest.mark.parametrize("name", ["e_intraday_*", "qa.e_intraday_*"])
def test_a_wildcard_in_an_annotations_file_names_a_family_of_one_shard(bigquery, source, name):
    add_days(bigquery, "")
    bigquery.add_table("qa.e_intraday_20270101", [field("a", "INTEGER")], [[1]])
    [alone] = scanned(source, *laid(name))[1]
    bigquery.add_table("qa.e_intraday_20270102", [field("a", "INTEGER")], [[1]])
    [both] = scanned(source, *laid(name))[1]
    assert (alone["table"], alone["id"], alone["failed"], both["failed"]) == ("qa.e_intraday_*", both["id"], 1, 2)


@pytest.mark.parametrize("first", ["e_[*]", "e_20261230"])
@pytest.mark.parametrize(
    ("checks", "rows", "lost"), [("", [[None]], ("has_checks", "error")), ("not_null", [], ("has_rows", "fail"))]
)
def test_a_new_shard_is_held_to_what_its_family_or_the_shard_before_had(bigquery, source, first, checks, rows, lost):
    for day in DAYS[:2]:
        bigquery.add_table(f"qa.e_{day}", [field("a", "INTEGER", "not_null")], [[1]])
    assert scanned(source, "--table", first, "--store", "past.db")[0] == 0
    bigquery.add_table("qa.e_20261231", [field("a", "INTEGER", checks)], rows)
    flags = ("--table", "e_20261231", "--store", "past.db")
    assert [(r["table"], r["check"], r["status"]) for r in scanned(source, *flags)[1][:1]] == [("qa.e_20261231", *lost)]
    assert meta_qa("history", "accept", "qa.e_20261231", "--store", "past.db").exit_code == 0
    assert lost[0] not in [r["check"] for r in scanned(source, *flags)[1]]


def test_the_name_of_a_family_that_is_gone_does_not_become_a_glob(bigquery, source):
    bigquery.add_table("qa.e_archive", [field("a", "INTEGER")], [[2]])
    status, [gone] = scanned(source, *laid("qa.e_*"))
    assert (status, gone["message"].partition("file: ")[2]) == (
        3,
        'no family of shards "qa.e_*". To match every table whose name starts so, write "qa.e_**".',
    )
    for glob in ("qa.e_**", "qa.*", "*"):
        assert [(r["table"], r["status"]) for r in scanned(source, *laid(glob))[1]] == [("qa.e_archive", "pass")]
