"""Catalogs that are large, or partly out of reach."""

import math
from dataclasses import replace
from datetime import date, timedelta

import pytest

from meta_qa.integrations import connect
from meta_qa.integrations.bigquery import catalog
from meta_qa.metadata import ForeignKey
from meta_qa.warehouse import Access
from tests.bigquery_beds import field
from tests.warehouses import meta_qa, scanned

LOCAL_BIGQUERY = False
CHECKED = [field("a", "INTEGER", "not_null")]


def fill(bigquery, view, rows):
    bigquery.engine.views[view] = replace(bigquery.engine.views[view], rows=rows)


def describe(bigquery, names):
    column = {"column_name": "a", "field_path": "a", "ordinal_position": 1, "is_nullable": "YES", "data_type": "INT64"}
    for view in ("COLUMNS", "COLUMN_FIELD_PATHS"):
        fill(bigquery, view, [column | {"table_name": name, "description": "@assert=[not_null]"} for name in names])


def gets(bigquery):
    return [each.path.rpartition("/")[2] for each in bigquery.requests if "/tables/" in each.path]


@pytest.mark.full
def test_a_thousand_tables_and_a_thousand_shards_take_a_few_calls(bigquery):
    names = [f"t{n}" for n in range(1000)] + [f"events_{date(2024, 1, 1) + timedelta(n):%Y%m%d}" for n in range(1000)]
    for name in names:
        bigquery.add_table(f"qa.{name}", CHECKED, [[1]])
    describe(bigquery, [*names[:1000], names[-1]])
    with connect(f"bigquery://{bigquery.project}/qa", Access()) as warehouse:
        found = [table.column("a").description for table in warehouse.catalog().tables]
    assert (found, gets(bigquery)) == (["@assert=[not_null]"] * 1001, [])
    assert sum(request.method == "POST" for request in bigquery.requests) == 10  # five queries and their dry runs


def test_only_a_foreign_key_of_several_columns_costs_a_call(bigquery, monkeypatch):
    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    names = ["parent", "single", "double"]
    for name in names:
        bigquery.add_table(f"qa.{name}", CHECKED)
    describe(bigquery, names)
    keys = [
        {"table_schema": "qa", "table_name": table, "constraint_name": f"{table}.fk$1", "column_name": column}
        for table, column in (("single", "a"), ("double", "a"), ("double", "b"))
    ]
    fill(bigquery, "KEY_COLUMN_USAGE", keys)
    fill(bigquery, "CONSTRAINT_COLUMN_USAGE", [key | {"table_name": "parent", "column_name": "id"} for key in keys])
    with connect(f"bigquery://{bigquery.project}/qa", Access()) as warehouse:
        assert warehouse.catalog().table("single").foreign_keys == (ForeignKey(("a",), "qa.parent", ("id",)),)
    assert gets(bigquery) == ["double"]


@pytest.mark.parametrize("lack", ["rows", "columns", "views"])
def test_an_endpoint_with_no_true_information_schema_is_read_table_by_table(bigquery, monkeypatch, lack):
    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    bigquery.add_table("qa.t", CHECKED, [[None]])
    views = bigquery.engine.views
    if lack == "columns":
        views["COLUMN_FIELD_PATHS"] = replace(views["COLUMNS"], fields=[field("TABLE_NAME", "STRING")])
    elif lack == "views":
        views.clear()
    assert (scanned(f"bigquery://{bigquery.project}/qa", "--no-store")[0], gets(bigquery)) == (1, ["t"])


@pytest.fixture
def project(bigquery):
    for name in ("qa.t", "qa.denied", "qa.dropped", "secret.t"):
        bigquery.add_table(name, CHECKED, [[1]])
    return f"bigquery://{bigquery.project}"


def deny(bigquery):
    bigquery.fail("GET .*/(secret/tables|denied) ", 403, math.inf)
    bigquery.fail("GET .*/dropped", 404, math.inf)


@pytest.mark.parametrize(
    ("flags", "unread"),
    [
        ([], ["qa.denied", "secret.*"]),
        (["--table", "t"], ["secret.*"]),
        (["--table", "qa.denied"], ["qa.denied"]),
        (["--table", "qa.t"], []),
        (["--exclude", "secret.*", "--exclude", "denied"], []),
    ],
)
def test_what_is_selected_and_cannot_be_described_is_an_error(bigquery, project, flags, unread):
    deny(bigquery)
    status, results = scanned(project, *flags)
    assert [r["table"] for r in results if r["status"] == "error"] == unread
    assert status == meta_qa("lint", project, *flags).exit_code == (3 if unread else 0)


def test_the_error_says_what_to_do_and_the_docs_are_written(bigquery, project):
    deny(bigquery)
    assert scanned(project, "--docs", "docs")[1][-1]["message"] == (
        "secret.*: its checks are unknown: Injected: accessDenied. Reading needs roles/bigquery.dataViewer. "
        "To leave it out, add --exclude 'secret.*'."
    )
    done = meta_qa("scan", f"{project}/secret")
    assert (done.exit_code, "roles/bigquery.dataViewer" in done.stderr) == (2, True)


def test_history_keeps_the_checks_of_a_table_that_was_out_of_reach(bigquery, project):
    assert scanned(project, "--store", "past.db")[0] == 0
    bigquery.fail("GET .*/secret/tables ", 403)
    status, results = scanned(project, "--store", "past.db")
    assert (status, [r["table"] for r in results if r["status"] == "error"]) == (3, ["secret.*"])
    assert scanned(project, "--store", "past.db")[0] == 0


@pytest.mark.parametrize("names", [["t"], ["e_20261230", "e_20261231"]])
def test_an_emptied_table_is_noticed_in_a_large_dataset(bigquery, monkeypatch, names):
    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    describe(bigquery, names)
    option = {"table_name": names[-1], "option_name": "description", "option_value": "\"@where='a > 5'\""}
    fill(bigquery, "TABLE_OPTIONS", [option])
    found = []
    for rows in ([[1]], []):
        for name in names:
            bigquery.add_table(f"qa.{name}", CHECKED, rows)
        _, results = scanned(f"bigquery://{bigquery.project}/qa", "--store", "past.db")
        found.append([r["check"] for r in results if r["status"] == "fail"])
    assert found == [[], ["has_rows"]]


def test_a_large_datasets_external_tables_are_asked_for_their_hive_keys(bigquery, monkeypatch):
    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    bigquery.add_table("qa.t", CHECKED, externalDataConfiguration={"hivePartitioningOptions": {"fields": ["a"]}})
    describe(bigquery, ["t"])
    with connect(f"bigquery://{bigquery.project}/qa", Access()) as warehouse:
        assert warehouse.catalog().table("t").partitioned_by == "a"
