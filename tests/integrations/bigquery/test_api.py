"""The catalog, logins and the service's bad days, through the real client."""

import json
import math
import os
import re
import signal
import socket
import threading
import time
import uuid
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

import meta_qa as library
from meta_qa.integrations import connect
from meta_qa.integrations.bigquery import catalog, information_schema, jobs, login, shards
from meta_qa.integrations.bigquery.tables import stored_names, table_of
from meta_qa.metadata import ForeignKey, Kind
from meta_qa.sources import resolve
from meta_qa.warehouse import Access
from tests.bigquery_beds import RealBed, field
from tests.warehouses import CASES, assert_case, meta_qa, scanned

QUICK = "text compares by code point, with its case and its spaces"  # the one case that the default suite runs here
# local-bigquery takes NaN for the largest number, which BigQuery does not. The analyzer runs those cases.
WITHOUT_NAN = [case for case in CASES if not re.search(r"\bnan\b", str(case["tables"]), re.IGNORECASE)]
CHECKED = [field("a", "INTEGER", "not_null")]


@pytest.fixture
def source(bigquery, monkeypatch):
    """A dataset with one sound table, on a service that is not waited for long."""
    monkeypatch.setattr(jobs, "FIRST_RETRY_DELAY", 0.01)
    bigquery.add_table("qa.t", CHECKED, [[1]])
    return f"bigquery://{bigquery.project}/qa"


def tables_of(source, **access):
    with connect(source, Access(**access)) as warehouse:
        return {table.full_name: table for table in warehouse.catalog().tables}, warehouse.bytes_billed


def facts(table):
    """All but which nested fields are required, which local-bigquery's INFORMATION_SCHEMA leaves out."""
    columns = [column._replace(nullable=None) if len(column.path) > 1 else column for column in table.columns]
    kept = ("description", "type", "primary_key", "foreign_keys", "partitioned_by", "needs_partition_filter", "shards")
    return columns, [getattr(table, key) for key in kept]


def table_gets(bigquery):
    return [each.path.rpartition("/")[2] for each in bigquery.requests if "/tables/" in each.path]


def refusal(*arguments):
    done = meta_qa(*arguments)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    return done.stderr


@pytest.mark.parametrize(
    "case", [pytest.param(c, id=c["name"], marks=[] if c["name"] == QUICK else pytest.mark.full) for c in WITHOUT_NAN]
)
def test_a_case_holds_on_the_emulator_alone_by_its_host_and_port(case, bigquery_api_url, monkeypatch):
    monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", bigquery_api_url.removeprefix("http://"))
    client = login.client_for(resolve(f"bigquery://test-{uuid.uuid4().hex[:12]}"))
    source = RealBed(client, client.create_dataset("qa").dataset_id).load(case["tables"])
    assert_case(case, source, "--samples", 3, "--docs", "docs")
    assert meta_qa("plan", source).exit_code == meta_qa("lint", source).exit_code


def test_real_schemas_are_linted_planned_scanned_and_documented(bigquery, samples, monkeypatch):
    schemas = {path.stem: json.loads(path.read_text()) for path in (samples / "bigquery-schemas").glob("*.json")}
    for name, schema in schemas.items():
        bigquery.add_table(f"real.{name}", schema, [{}], description="@assert=[row_count(min=1)]")
    source = f"bigquery://{bigquery.project}/real"
    singly, _ = tables_of(source)
    deepest = {name: max(table.columns, key=lambda column: len(column.path)).name for name, table in singly.items()}
    laid = {name: {"columns": {column: "@warn=[not_null]"}} for name, column in deepest.items()}
    Path("checks.yaml").write_text(json.dumps({"tables": laid}))
    for command in (["lint", source], ["plan", source], ["docs", source, "docs"]):
        assert meta_qa(*command, "--annotations", "checks.yaml").exit_code == 0
    assert deepest["real.fenix_baseline"] in next(Path("docs").rglob("*fenix_baseline.md")).read_text().replace(
        "\\", ""
    )
    status, results = scanned(source, "--annotations", "checks.yaml")
    assert (status, [r["status"] for r in results[::2]]) == (0, ["pass"] * len(schemas))
    assert {r["status"] for r in results[1::2]} == {"warn", "empty"}
    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    bigquery.requests.clear()
    assert {name: facts(t) for name, t in tables_of(source)[0].items()} == {n: facts(t) for n, t in singly.items()}
    assert table_gets(bigquery) == []


def test_queries_and_single_calls_give_the_same_catalog_in_pages(bigquery, monkeypatch):
    nested = field(
        "r", "RECORD", "", field("z", "DATE", mode="REQUIRED"), field("y", "JSON", "not_null"), mode="REPEATED"
    )
    parent = {"projectId": bigquery.project, "datasetId": "qa", "tableId": "keyed"}
    link = {
        "name": "fk",
        "referencedTable": parent,
        "columnReferences": [{"referencingColumn": "a", "referencedColumn": "a"}],
    }
    prose = '95% done, it\'s "%s" \\d é\nand more'
    bigquery.add_table(
        "qa.keyed", [*CHECKED, nested], description=prose, tableConstraints={"primaryKey": {"columns": ["a"]}}
    )
    bigquery.add_table("qa.linked", CHECKED, tableConstraints={"foreignKeys": [link]})
    bigquery.add_table("qa.log", CHECKED, timePartitioning={"type": "DAY"}, requirePartitionFilter=True)
    bigquery.add_table("qa.v", CHECKED, view={"query": "SELECT 1 AS a", "useLegacySql": False})
    for name in ("events_20261231", "events_20270101", "account_12345678"):
        bigquery.add_table(f"other.{name}", CHECKED, description=name)
    bigquery.page_size = 1
    source = f"bigquery://{bigquery.project}"
    singly, cost = tables_of(source)
    assert (cost, "events_20261231" in table_gets(bigquery)) == (0, False)
    family = singly["other.events_*"]
    assert family.description == stored_names(family)[-1] == "events_20270101"
    assert family.database == bigquery.project
    assert singly["qa.linked"].foreign_keys == (ForeignKey(("a",), "qa.keyed", ("a",)),)
    assert (singly["qa.keyed"].description, singly["qa.v"].type) == (prose, "view")
    assert (singly["qa.log"].partitioned_by, singly["qa.log"].needs_partition_filter) == ("_PARTITIONTIME", True)

    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    bigquery.requests.clear()
    bigquery.page_size = 3
    in_bulk, cost = tables_of(source)
    assert (cost, table_gets(bigquery), len(in_bulk)) == (2 * 5 * 10 * 2**20, ["log"], 6)
    assert {name: facts(t) for name, t in in_bulk.items()} == {name: facts(t) for name, t in singly.items()}


@pytest.mark.parametrize("obstacle", ["permission", "budget"])
def test_without_its_queries_the_catalog_is_read_table_by_table(bigquery, source, monkeypatch, obstacle):
    monkeypatch.setattr(catalog, "FEW_TABLES", 0)
    if obstacle == "permission":
        bigquery.fail("INFORMATION_SCHEMA", 403, math.inf)
    tables, cost = tables_of(source, max_bytes=100 * 2**20 if obstacle == "budget" else None)
    assert (list(tables), cost, table_gets(bigquery)) == (["qa.t"], 0, ["t"])


def test_rows_as_the_service_documents_them_keep_tags_collations_and_escapes():
    def path(name, type_, **rest):
        return {"table_name": "t", "field_path": name, "data_type": type_, "description": None, **rest}

    struct = "ARRAY<STRUCT<`to, b` STRING COLLATE 'und:ci' NOT NULL, n NUMERIC(10, 2), r RANGE<DATE>>>"
    column = {"table_name": "t", "column_name": "s", "ordinal_position": 1, "is_nullable": "NO"}
    views = {
        "COLUMNS": [column | {"column_name": "_PARTITIONTIME", "ordinal_position": None}, column],
        "COLUMN_FIELD_PATHS": [
            path("s.r", "RANGE<DATE>", collation_name="NULL"),
            path("s.n", "NUMERIC(10, 2)", policy_tags=["pii"]),
            path("s.to, b", "STRING", collation_name="und:ci", policy_tags=[]),
            path("s", struct),
        ],
        "TABLE_OPTIONS": [
            {"table_name": "t", "option_name": "description", "option_value": r'"\u0027\ud83d\ude00\\d\n"'}
        ],
    }
    listed = {"t": {"tableReference": {"projectId": "p", "datasetId": "d", "tableId": "t"}}}
    [table] = map(table_of, information_schema.completed(listed, views).values())
    assert table.description == "'😀\\d\n"
    assert [(c.name, c.type, c.kind, c.nullable, bool(c.hidden)) for c in table.columns] == [
        ("s", "ARRAY<STRUCT>", Kind.STRUCT, True, False),
        ("s.to, b", "STRING COLLATE 'und:ci'", Kind.TEXT, False, False),
        ("s.n", "NUMERIC(10, 2)", Kind.DECIMAL, True, True),
        ("s.r", "RANGE", Kind.OTHER, True, False),
    ]


def test_only_tables_that_end_in_real_days_make_a_family():
    names = ["e_20270102", "e_20270101", "a_12345678", "a_20271301", "n120270101", "n120270102", "one_20270101"]
    types = dict.fromkeys(names, "TABLE") | {"v_20270101": "VIEW", "v_20270102": "VIEW"}
    assert shards.families(types) == [("e_", ["20270101", "20270102"], False)]


def test_a_target_may_be_in_another_dataset_and_another_project_may_pay(bigquery):
    bigquery.add_table("crm.Users", [field("a", "INTEGER")], [[1]])
    checks = f"related_to(crm.users), related_to({bigquery.project}.crm.Users, where='a > 1'), related_to('crm.x/../y')"
    bigquery.add_table("qa.t", [field("a", "INTEGER", checks)], [[1], [2]])
    _, results = scanned(f"bigquery://{bigquery.project}/qa?billing_project=payer", "--timeout", 30)
    assert [(r["rows"], r["failed"]) for r in results] == [(2, 1), (1, 1), (None, None)]
    [job] = [job for job in bigquery.jobs.values() if not job.dry_run]
    assert (job.reference["projectId"], job.reference["location"]) == ("payer", "US")
    assert (job.configuration["labels"], job.configuration["jobTimeoutMs"]) == ({"meta-qa": "true"}, "30000")


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_service_is_asked_again_and_bills_once(bigquery, source, status):
    for call in ("GET .*/tables $", "GET .*/tables/t ", "POST .*/jobs ", "GET .*/queries/"):
        bigquery.fail(call, status)
        bigquery.fail(call, status, reason="anyOther")
    run = library.scan(source)
    assert (run.exit_code, run.bytes_billed, sum(job.billed for job in bigquery.jobs.values())) == (
        0,
        10 * 2**20,
        10 * 2**20,
    )


def test_a_job_that_hit_a_rate_limit_is_run_again(bigquery, source):
    bigquery.failing_jobs = ["jobRateLimitExceeded", "rateLimitExceeded"]
    assert scanned(source)[0] == 0
    assert [job.billed for job in bigquery.jobs.values() if not job.dry_run] == [0, 0, 10 * 2**20]


@pytest.mark.parametrize(("status", "words"), [(403, "dataViewer"), (404, "notFound"), (503, "stayed busy")])
def test_a_table_that_cannot_be_queried_costs_only_its_checks(bigquery, source, monkeypatch, status, words):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", 0.05)
    bigquery.add_table("qa.bad", [field("a", "INTEGER", "not_null, not_duplicates")], [[1]])
    bigquery.fail("POST .*`bad`", status, math.inf)
    exit_code, results = scanned(source)
    assert (exit_code, [(r["status"], words in r["message"]) for r in results]) == (
        3,
        [("error", True)] * 2 + [("pass", False)],
    )
    assert status == 503 or sum("`bad`" in request.sql for request in bigquery.requests) == 1


def test_only_a_select_is_run(bigquery, source):
    bigquery.judge = False
    with connect(source, Access()) as warehouse, pytest.raises(library.MetaQaError, match="only a SELECT"):
        warehouse.fetch("DROP TABLE qa.t")


def test_what_stops_a_whole_run_is_one_line(bigquery, source, monkeypatch):
    assert f'no dataset "qaa" in project {bigquery.project}. Did you mean "qa"?' in refusal("scan", source + "a")
    assert "Choose tables with --table" in refusal("scan", f"{source}/t")
    assert "bigquery://project/dataset" in refusal("scan", "bigquery://")
    assert 'Did you mean "billing_project"?' in refusal("scan", f"{source}?billing_project_id=p")
    bigquery.fail(
        "POST", 403, message="Access Denied: User does not have bigquery.jobs.create permission in project p."
    )
    assert "Grant roles/bigquery.jobUser there, or add ?billing_project=" in refusal("scan", source)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "cannot reach BigQuery" in refusal("scan", source)


def test_missing_or_broken_credentials_are_one_line_without_the_key(monkeypatch, tmp_path):
    for name in ("BIGQUERY_EMULATOR_HOST", "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    Path("key.json").write_text('{"type": "service_account", "private_key": "hunter2"}')
    assert "no credentials were found. Run `gcloud auth application-default login`" in refusal("scan", "bigquery://p")
    assert "cannot read the key file" in refusal("scan", "bigquery://p?credentials_path=absent.json")
    assert "is not a service account's JSON key" in refusal("scan", "bigquery://p?credentials_path=key.json")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", Path("key.json").read_text())
    message = refusal("scan", "bigquery://p")
    assert "missing or not valid" in message and "hunter2" not in message


def test_a_key_file_can_act_as_another_account():
    key = rsa.generate_private_key(65537, 1024).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"client_email": "own@example.com", "private_key": key.decode(), "token_uri": "http://127.0.0.1/unused"}
    Path("key.json").write_text(json.dumps(account))
    url = "bigquery://p?credentials_path=key.json"
    assert login.credentials_for(resolve(url)).service_account_email == "own@example.com"
    assert login.credentials_for(resolve(f"{url}&impersonate=qa@example.com")).service_account_email == "qa@example.com"


def started(bigquery):
    return [job for job in list(bigquery.jobs.values()) if not job.dry_run]


def test_a_slow_job_is_cancelled_at_the_timeout(bigquery, source):
    bigquery.hold_jobs = True
    [result] = scanned(source, "--timeout", 0.1)[1]
    assert result["message"].startswith("the query was cancelled after 0.1 s")
    assert [job.running for job in started(bigquery)] == [False]


def test_jobs_run_side_by_side_and_ctrl_c_cancels_them(bigquery, source):
    bigquery.add_table("qa.u", CHECKED, [[1]])
    bigquery.hold_jobs = True

    def interrupt():
        deadline = time.monotonic() + 30
        while len(started(bigquery)) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        library.scan(source)
    assert [job.running for job in started(bigquery)] == [False, False]
